package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
func (a *analysis) run(words []word, w world, in stream) stream { return a.start(words, w, in, false) }

// start is run for a program that may have been vouched for by its runner's entry.
func (a *analysis) start(words []word, w world, in stream, vouched bool) stream {
	if !a.spend(8 * len(words)) {
		return stream{}
	}
	if !words[0].known() {
		a.unknown("the program %s is not known before the command runs", words[0])
		return stream{}
	}
	name, args := words[0].text(), words[1:]
	if folder, base := path.Split(name); slices.Contains(systemFolders, folder) {
		name = base
	}
	if !a.former && a.lookThrough(name, args, w, in) {
		return stream{}
	}
	command, s := bare(name, args), a.standingOf(name, args, w)
	if name == "gh" && s.looks && len(command) > 1 && command[1].is("api") {
		if words = words[:1]; githubActs(command[2:]) { // its operand is no path
			words, s = slices.Concat(words, args), standing{trusted: a.granted(command) > 0}
		}
	}
	s.trusted = s.trusted || vouched && !a.trust.excepts(command)
	model, modelled := programs()[name]
	if s.trusted {
		model.group = "trusted"
	}
	note(a, &a.facts.Programs, Program{name, model.group})
	if !in.own && (awaitsCommands(name, args) || name == "less" || name == "more") {
		note(a, &a.facts.Interactive, name)
	}
	line := name
	for _, word := range args[:min(len(args), 2)] {
		if !word.known() || strings.ContainsAny(word.text(), "-./= ") {
			break
		}
		line += " " + word.text()
	}
	note(a, &a.facts.Subcommands, line)
	// A trusted shell, as in "bash scripts/test.sh", runs what we cannot see.
	if modelled && (!s.trusted || !isShell(name)) {
		inv := &invocation{analysis: a, program: name, name: name, args: args, world: w, in: in, trusted: s.trusted}
		model.follow(inv, args)
		// It could stop in the middle of a line, and leave the rest to pass for one.
		if a.sharing > 0 && !in.own && inv.mayReadInput(model.group) {
			a.unknown("%s shares its input with other commands", name)
		}
		return inv.out
	}
	if a.former {
		a.formerGlance(name, words, w, s.trusted)
		return stream{}
	}
	if fetchesCode(command) {
		a.unknown("%s runs code from the network", name)
	}
	if !s.trusted {
		if a.offer(command, 1); usesNetwork(name, args) {
			note(a, &a.facts.Network, name)
		}
	}
	a.glance(words, w, s)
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
