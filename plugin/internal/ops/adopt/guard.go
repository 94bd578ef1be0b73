package adopt

import (
	"maps"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/clientconfig"
)

// newGuard returns the entry that runs the chosen servers. It keeps what people
// have made of the former one, which may be nil.
func newGuard(former *clientconfig.Guard, file *clientconfig.File, chosen map[clientconfig.Key]bool, servers string, o Options) *clientconfig.Guard {
	guard, args := &clientconfig.Guard{Label: "groundwall", Entry: map[string]any{"type": "stdio"}}, []string{"proxy", "--shadow"}
	if former != nil {
		guard.Label, guard.Entry, args = former.Label, maps.Clone(former.Entry), former.Args()
	} else if file.Project() != "" { // under one name, it would hide the guard of the user's own servers
		guard.Label += "-project"
	}
	env, _ := guard.Entry["env"].(map[string]any)
	if env == nil {
		env = map[string]any{}
	}
	staying := map[string]bool{}
	for _, s := range file.Servers() {
		if !chosen[s.Key] {
			staying[s.Label] = true
			continue
		}
		for carrier, variable := range s.Relayed {
			env[carrier] = variable
		}
	}
	for staying[guard.Label] {
		guard.Label += "-2"
	}
	for _, flag := range [][2]string{{"--bundle", o.Bundle}, {"--servers", servers}, {"--state", o.State}, {"--config", o.Config}} {
		args = withFlag(args, flag[0], flag[1])
	}
	list := make([]any, len(args))
	for i, arg := range args {
		list[i] = arg
	}
	if guard.Entry["command"], guard.Entry["args"] = o.Program, list; len(env) > 0 {
		guard.Entry["env"] = env
	}
	return guard
}

// withFlag sets a flag, unless value is "". A new one goes before --shadow, which is to be easy to find.
func withFlag(args []string, name, value string) []string {
	switch at := slices.IndexFunc(args, func(arg string) bool { return arg == name || strings.HasPrefix(arg, name+"=") }); {
	case value == "":
	case at < 0 && args[len(args)-1] == "--shadow":
		return slices.Insert(args, len(args)-1, name, value)
	case at < 0:
		return append(args, name, value)
	case args[at] != name || at == len(args)-1:
		args[at] = name + "=" + value
	default:
		args[at+1] = value
	}
	return args
}

func shadowed(guard *clientconfig.Guard) bool {
	return slices.Contains(guard.Args(), "--shadow") || guard.Flag("--shadow") == "true"
}
