package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

type builtin func(a *analysis, args []word, w world, in stream) outcome

// builtins are the commands that change the shell itself, or only print.
var builtins map[string]builtin

func init() {
	nothing := func(_ *analysis, _ []word, w world, _ stream) outcome { return either(w) }
	refused := func(why string) builtin {
		return func(a *analysis, _ []word, w world, _ stream) outcome {
			a.unknown("%s", why)
			return either(w)
		}
	}
	jump := func(a *analysis, _ []word, w world, _ stream) outcome {
		a.jumps = a.union(a.jumps, []world{w})
		return either(w) // outside a loop it does nothing
	}
	builtins = map[string]builtin{
		":": nothing, "true": nothing, "false": nothing, "type": nothing,
		"break": jump, "continue": jump,
		"cd": changeDir, "pwd": printDir, "echo": echo, "printf": printf, "read": read,
		"test": test, "[": test, "set": set, "unset": unset, "exit": exit, "command": commandBuiltin,
		"eval":   refused("eval runs text that is put together as the command runs"),
		"source": sourceFile, ".": sourceFile,
	}
	for name := range strings.FieldsSeq(`alias bind builtin compgen complete declare disown enable exec export fc getopts hash history
		let local mapfile popd pushd readarray readonly return shift shopt trap typeset ulimit umask unalias wait`) {
		builtins[name] = refused(name + " changes the shell in ways that are not analysed")
	}
	builtins["wait"] = func(a *analysis, args []word, w world, in stream) outcome {
		if len(args) > 0 {
			return refused("wait with arguments is not analysed")(a, args, w, in)
		}
		return either(w)
	}
}

// sourceFile takes a trusted script, such as a virtual environment's, to leave the shell's folder and variables alone.
func sourceFile(a *analysis, args []word, w world, _ stream) outcome {
	if len(args) == 1 && a.trust.match([]word{literal("source"), args[0]}) == 2 {
		a.touch(w, files.Read, false, args[0])
	} else {
		a.unknown("source runs a file whose content is not known")
	}
	return either(w)
}

func changeDir(a *analysis, args []word, w world, _ stream) outcome {
	if len(args) > 0 && (args[0].is("--") || args[0].is("-L")) {
		args = args[1:]
	}
	target := a.lookup("HOME", w)
	switch {
	case len(args) == 1 && args[0].is("-") && w.previous != "":
		target = word{pattern: w.previous}
	case len(args) > 1 || len(args) == 1 && strings.HasPrefix(args[0].pattern, "-"):
		target = anything
	case len(args) == 1:
		target = args[0]
	}
	next := a.enter(w, target)
	return outcome{ok: []world{next}, failed: []world{w}}
}

// enter returns w in another working folder.
func (a *analysis) enter(w world, target word) world {
	if a.touch(w, files.List, false, target); target.is(assumedTemp) {
		a.unknown("$TMPDIR may be empty, and cd then goes elsewhere; write ${TMPDIR:-/tmp}")
	}
	access, err := files.At(files.List, w.dir, target.pattern)
	if w.previous, w.dir = w.dir, access.Pattern(); err != nil || target.opaque {
		w.dir = ""
	}
	return w
}

func printDir(a *analysis, _ []word, w world, _ stream) outcome {
	result := either(w)
	result.out = exactly(a.lookup("PWD", w))
	return result
}

func echo(a *analysis, args []word, w world, _ stream) outcome {
	result := either(w)
	if len(args) == 1 && !args[0].many && !args[0].opaque && !strings.HasPrefix(args[0].pattern, "-") &&
		!strings.ContainsAny(args[0].pattern, "\\\n") {
		result.out = exactly(args[0])
	}
	return result
}

func printf(a *analysis, args []word, w world, _ stream) outcome {
	// With -v or %n it assigns to a name, and evaluates a subscript in it.
	if len(args) > 0 && args[0].is("--") {
		args = args[1:]
	}
	if len(args) > 0 && (!args[0].known() || strings.HasPrefix(args[0].pattern, "-v") || assigns(args[0].text())) {
		a.unknown("printf with the format %s may assign to a variable", args[0])
	}
	return either(w)
}

func assigns(format string) bool {
	for _, directive := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "#0123456789+- .*'hjlLtz"), "n") {
			return true
		}
	}
	return false
}

func read(a *analysis, args []word, w world, in stream) outcome {
	lines := in.each()
	for len(args) > 0 && strings.HasPrefix(args[0].pattern, "-") {
		if len(args) > 1 && args[0].is("-d") && args[1].is("") {
			args = args[1:]
		} else if !args[0].is("-r") {
			a.unknown("read %s is not analysed", args[0])
		}
		args = args[1:]
	}
	if len(args) != 1 {
		lines = []word{anything}
	}
	var result outcome
	for i, line := range append(slices.Clip(lines), anything) {
		next := w
		for _, name := range args {
			if !name.known() {
				a.unknown("read assigns to %s", name)
			}
			next = a.assign(next, name.text(), line)
		}
		if i < len(lines) {
			result.ok = append(result.ok, next)
		} else {
			result.failed = []world{next}
		}
	}
	return result
}

// test refuses -v, which evaluates a subscript, and whatever could become it.
func test(a *analysis, args []word, w world, _ stream) outcome {
	for i, arg := range args {
		mayBe := arg.opaque && (arg.many || i+1 < len(args) && (!args[i+1].known() || strings.Contains(args[i+1].text(), "[")))
		if mayBe || arg.is("-v") || arg.is("-R") {
			a.unknown("the test's operand %s may be evaluated; quote it", arg)
		}
	}
	return either(w)
}

func set(a *analysis, args []word, w world, _ stream) outcome {
	if len(args) == 0 {
		note(a, &a.facts.Secrets, "*")
	}
	for _, arg := range args {
		text := arg.text()
		flags := len(text) > 1 && strings.ContainsAny(text[:1], "-+") && strings.Trim(text[1:], "euxvo") == ""
		named := slices.Contains([]string{"pipefail", "errexit", "nounset", "xtrace"}, text)
		if !arg.known() || !flags && !named {
			a.unknown("set %s is not analysed", arg)
		}
	}
	return either(w)
}

func unset(a *analysis, args []word, w world, _ stream) outcome {
	for _, name := range args {
		if !name.known() {
			a.unknown("unset %s is not analysed", name)
		}
		w = a.assign(w, name.text(), anything)
	}
	return either(w)
}

func exit(_ *analysis, args []word, w world, _ stream) outcome {
	if len(args) > 1 || len(args) == 1 && (!args[0].known() || strings.Trim(args[0].text(), "0123456789") != "") {
		return either(w) // with bad arguments, the shell may go on
	}
	return outcome{}
}

func commandBuiltin(a *analysis, args []word, w world, in stream) outcome {
	switch {
	case len(args) == 0, args[0].is("-v"), args[0].is("-V"):
	case builtins[args[0].text()] != nil || strings.HasPrefix(args[0].pattern, "-"):
		a.unknown("command %s is not analysed", args[0])
	default:
		a.run(args, w, in)
	}
	return either(w)
}
