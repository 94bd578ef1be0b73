package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

func (a *analysis) call(cmd *syntax.CallExpr, w world, in stream) outcome {
	words := a.fields(cmd.Args, w)
	set := w
	for _, as := range cmd.Assigns {
		// IFS= read is the usual way to read whole lines.
		if as.Name != nil && as.Name.Value == "IFS" && as.Value == nil && as.Array == nil && as.Index == nil && len(words) > 0 && words[0].is("read") {
			continue
		}
		set = a.assignment(as, set)
	}
	if len(words) == 0 {
		return either(set)
	}
	// Whether an assignment outlasts its command depends on command and shell.
	for _, as := range cmd.Assigns {
		if as.Name != nil {
			w = w.with(as.Name.Value, anything)
		}
	}
	if builtin, ok := builtins[words[0].text()]; ok && words[0].known() {
		note(a, &a.facts.Programs, Program{words[0].text(), "builtin"})
		return builtin(a, words[1:], w, in)
	}
	result := either(w)
	result.out = a.run(words, w, in)
	return result
}

var systemFolders = []string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"}

// run follows a program in a process of its own, and returns its output.
func (a *analysis) run(words []word, w world, in stream) stream {
	if !a.spend(8 * len(words)) {
		return stream{}
	}
	if !words[0].known() {
		a.unknown("the program %s is not known before the command runs", words[0])
		return stream{}
	}
	name := words[0].text()
	if folder, base := path.Split(name); slices.Contains(systemFolders, folder) {
		name = base
	}
	trusted := a.trusts(name, words[1:])
	model, modelled := programs()[name]
	if trusted {
		model.group = "trusted"
	}
	note(a, &a.facts.Programs, Program{name, model.group})
	// A trusted shell, as in "bash scripts/test.sh", runs what we cannot see.
	if modelled && (!trusted || !isShell(name)) {
		inv := &invocation{analysis: a, name: name, world: w, in: in, trusted: trusted}
		model.follow(inv, words[1:])
		// It could stop in the middle of a line, and leave the rest to pass for one.
		if a.sharing > 0 && !in.own && inv.mayReadInput(model.group) {
			a.unknown("%s shares its input with other commands", name)
		}
		return inv.out
	}
	if !trusted && usesNetwork(name, words[1:]) {
		note(a, &a.facts.Network, name)
	}
	a.glance(words, w, trusted)
	return stream{}
}

// run follows a program that another one starts.
func (v *invocation) run(words []word, w world, in stream) stream {
	if !v.descend() {
		return stream{}
	}
	defer v.ascend()
	return v.analysis.run(words, w, in)
}

func (a *analysis) trusts(name string, args []word) bool {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return false
	}
	return slices.ContainsFunc(a.trust, func(entry []string) bool {
		if ok, _ := path.Match(entry[0], name); !ok || len(entry) > len(args)+1 {
			return false
		}
		for i, want := range entry[1:] {
			if ok, _ := path.Match(want, args[i].text()); !ok || !args[i].known() {
				return false
			}
		}
		return true
	})
}

// glance records what can be told of a program without a model: it works in
// its folder, and any argument may be a path.
func (a *analysis) glance(words []word, w world, trusted bool) {
	if trusted {
		a.touch(w, files.Write, false, literal("."))
	}
	if strings.Contains(words[0].pattern, "/") {
		a.touch(w, files.Read, false, words[0])
	}
	output := false
	for _, arg := range words[1:] {
		if option, value, ok := strings.Cut(arg.pattern, "="); ok && !strings.ContainsAny(option, "/ ") {
			arg.pattern, output = value, isOutput(option)
		}
		op := files.Read
		if output {
			op = files.Write
		}
		switch {
		case arg.opaque && !trusted, strings.ContainsAny(arg.pattern, " \n"), strings.Contains(arg.pattern, "://"):
		case !strings.HasPrefix(arg.pattern, "-"):
			arg.pattern = strings.TrimPrefix(arg.pattern, "@") // curl -d @file, and response files
			a.touch(w, op, false, arg)
		}
		output = isOutput(arg.pattern)
	}
}

func isOutput(option string) bool {
	name := strings.TrimLeft(option, "-")
	return name != option && slices.Contains([]string{
		"o", "out", "output", "outdir", "out-dir", "outDir", "outfile", "output-dir", "prefix", "target", "coverprofile", "junitxml", "C",
	}, name)
}

// usesNetwork recognises well-known clients, so that a refusal can name the
// effect. It permits nothing: they are unknown programs in any case.
func usesNetwork(name string, args []word) bool {
	clients := "curl wget nc ncat netcat socat ssh scp sftp rsync ftp telnet ping dig nslookup host http aria2c gh aws gcloud kubectl"
	installers := "npm pnpm yarn pip pip3 uv cargo gem go apt apt-get brew docker"
	verbs := "install i ci add get publish pull push update upgrade download"
	has := func(list, item string) bool { return slices.Contains(strings.Fields(list), item) }
	return has(clients, name) || has(installers, name) && len(args) > 0 && has(verbs, args[0].text())
}
