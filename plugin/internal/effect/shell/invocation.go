package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// An invocation is one start of a program that we have a model of.
type invocation struct {
	*analysis
	program string
	name    string // with its subcommand, once that is read
	args    []word
	world   world
	in, out stream
	trusted bool

	given    map[string][]word // by the first name of each option
	operands []word
	// opened says that it reads a file, and stdin that it names its standard input.
	opened, stdin bool
	// blurred says that one of given may only be the value of the option before it.
	blurred bool
}

func (v *invocation) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(v.given[name]) > 0 })
}

func (v *invocation) use(op files.Op, tree bool, names ...word) {
	for _, name := range names {
		if op == files.Read {
			v.opened, v.stdin = true, v.stdin || name.is("-") || strings.Contains(name.pattern, "dev/")
		}
		if !name.is("-") || op == files.Remove {
			v.touch(v.world, op, tree, name)
		}
	}
}

func (v *invocation) refuse(what any) { v.unknown("%s %s is not analysed", v.name, what) }

func (v *invocation) network(what string) {
	if !v.trusted {
		note(v.analysis, &v.facts.Network, what)
		v.offer(literals(strings.Fields(v.name)), len(strings.Fields(v.name)))
	}
}

// mayReadInput reports whether the program may take bytes from standard input.
func (v *invocation) mayReadInput(group string) bool {
	switch {
	case slices.Contains([]string{"dd", "tee", "xargs", "patch"}, v.name), v.stdin, group == "files" && v.has("i", "I"):
		return true
	case group == "files", group == "shells", group == "trusted", slices.Contains([]string{"date", "sleep"}, v.name):
		return false
	}
	return !v.opened || group == "git"
}
