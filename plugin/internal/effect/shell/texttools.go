package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

func concatenate(v *invocation) {
	if reads(v); len(v.given) == 0 && len(v.operands) == 0 {
		v.out = v.in
	}
}

// printable models strings, which takes its arguments from @file, and prints those that are no files.
func printable(v *invocation) {
	for _, arg := range v.args {
		if strings.HasPrefix(arg.pattern, "@") && !v.former {
			v.refuse(arg)
		}
	}
	reads(v)
}

// page refuses an operand such as +!command, which a pager obeys.
func page(v *invocation) {
	for _, name := range v.operands {
		if v.use(files.Read, false, name); strings.HasPrefix(name.pattern, "+") {
			v.refuse(name)
		}
	}
}

// filter models a program that passes whole lines on, unless it is given one of
// the options that cut or add to them.
func filter(except ...string) func(*invocation) {
	return func(v *invocation) {
		if reads(v); len(v.operands) == 0 && !v.has(except...) && !v.has("--verbose", "help", "version") && len(v.in.lines) > 0 {
			v.out.lines = v.in.each()
		}
	}
}

func count(v *invocation) {
	if reads(v); len(v.operands) == 0 && len(v.given) == 1 && v.has("l", "c", "w", "m") {
		v.out = exactly(anyNumber)
	}
}

// readsThenWrites models "program [input [output]]".
func readsThenWrites(v *invocation) {
	for i, name := range v.operands {
		if v.use(files.Read, false, name); i > 0 || name.many {
			v.use(files.Write, false, name)
		}
	}
}

func split(v *invocation) {
	prefix := literal("x")
	if reads(v); len(v.operands) > 0 && (len(v.operands) > 1 || v.operands[0].many) {
		prefix = v.operands[len(v.operands)-1]
	}
	v.change(false, prefix.join(word{pattern: "?*"}))
}

func compare(v *invocation) { v.use(files.Read, true, v.operands...) }

// patch changes the files that the patch names, all below the working folder.
func patch(v *invocation) {
	v.deedWhen(v.has("R") && !v.has("dry-run"), discardChanges)
	if len(v.operands) > 0 {
		v.change(false, v.operands[0])
		v.use(files.Read, false, v.operands[1:]...)
		return
	}
	v.applies()
}

// applies records a patch on standard input, by name where its text is known.
func (v *invocation) applies() {
	v.fill(false, here.below())
	if !v.in.exact || !v.in.lines[0].known() {
		return
	}
	accesses, err := files.Base{Directory: files.Unescape(v.world.dir)}.Patch(v.in.lines[0].text())
	if err != nil {
		v.unknown("%v", err)
	}
	for _, access := range accesses {
		v.change(false, literal(access.Path))
	}
}

// search models grep and rg.
func search(v *invocation) {
	targets := v.operands
	if !v.has("e", "f", "files") && len(targets) > 0 && !targets[0].many {
		targets = targets[1:]
	}
	tree := v.name == "rg" || v.has("r", "d") || v.hasPrefix("--rec", "--der")
	if len(targets) == 0 && tree {
		targets = []word{here}
	}
	op := files.Read
	if v.has("files") {
		op = files.List
	}
	v.use(op, tree, targets...)
	for _, include := range v.given["include"] {
		patterns, err := files.Alternatives(include.text())
		if v.former {
			patterns = slices.DeleteFunc([]string{include.text()}, func(text string) bool { return !include.known() || strings.ContainsAny(text, "!{") })
		} else if err != nil {
			v.unknown("%v", err)
		}
		for _, pattern := range patterns {
			for _, target := range targets {
				if !strings.HasPrefix(pattern, "!") && !strings.Contains(pattern, "..") {
					v.use(op, false, target.below().join(literal("/")).join(glob(pattern)))
				}
			}
		}
	}
	switch {
	case v.has("help", "version", "V", "color", "--json"):
	case v.has("l", "L", "files") && len(targets) > 0:
		for _, target := range targets {
			if tree {
				target = target.below()
			}
			v.out.lines = append(v.out.lines, target)
		}
	case len(targets) > 0 && (len(targets) > 1 || tree || targets[0].many):
	case v.has("c") && len(v.given) == 1:
		v.out = exactly(anyNumber)
	case len(targets) == 0 && len(v.in.lines) > 0 && v.only("v", "i", "E", "F", "e", "w", "x"):
		v.out.lines = v.in.each()
	}
}

func (v *invocation) only(names ...string) bool {
	for name := range v.given {
		if !slices.Contains(names, name) {
			return false
		}
	}
	return true
}

func (v *invocation) hasPrefix(prefixes ...string) bool {
	for name := range v.given {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return true
		}
	}
	return false
}

var jqOptions = lazy("r,raw-output j,join-output c,compact-output n,null-input e,exit-status s,slurp S,sort-keys R,raw-input " +
	"a,ascii-output C,color-output M,monochrome-output tab indent= arg= argjson= slurpfile< rawfile< stream seq")

func jq(v *invocation, args []word) {
	// These options take a name and a value; the grammar sees just the value.
	args = slices.Clone(args)
	for i := 0; i+2 < len(args); i++ {
		if slices.Contains([]string{"--arg", "--argjson", "--slurpfile", "--rawfile"}, args[i].pattern) && args[i+1].known() {
			args = slices.Delete(args, i+1, i+2)
			i++
		}
	}
	if v.parse(jqOptions(), args); len(v.operands) == 0 {
		return
	}
	program := v.operands[0]
	if !program.known() {
		v.use(files.Read, false, program)
	}
	notName := func(r rune) bool { return !isName(r) && r != '.' && r != '$' }
	before := ""
	for name := range strings.FieldsFuncSeq(program.text(), notName) {
		switch name, _, _ = strings.Cut(name, "."); {
		case name == "env", name == "$ENV", name == "ENV" && before == "$" && !v.former:
			note(v.analysis, &v.facts.Secrets, "*")
		case name == "import", name == "include":
			v.refuse(name)
		}
		before = name
	}
	v.use(files.Read, false, v.operands[1:]...)
}

func isName(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

// prints models programs that open no file, whatever their arguments.
func prints(v *invocation, args []word) {
	other := func(arg word) bool {
		return !arg.number && (!arg.known() || strings.Trim(arg.text(), "0123456789") != "")
	}
	switch {
	case v.name == "nproc" && len(args) == 0:
		v.out = exactly(anyNumber)
	case v.name == "seq" && !slices.ContainsFunc(args, other):
		v.out.lines = []word{anyNumber}
	}
}

// date knows when its output is fit for a file's name.
func date(v *invocation) {
	for _, operand := range v.operands {
		if !strings.HasPrefix(operand.pattern, "+") {
			v.refuse("setting the clock")
		}
	}
	if len(v.operands) != 1 || !v.operands[0].known() || v.has("help", "version") {
		return
	}
	format := strings.TrimPrefix(v.operands[0].text(), "+")
	rest := strings.NewReplacer("%Y", "", "%m", "", "%d", "", "%H", "", "%M", "", "%S", "", "%F", "", "%T", "", "%s", "", "%y", "", "%N", "").Replace(format)
	switch {
	case format == "%s":
		v.out = exactly(anyNumber)
	case strings.HasPrefix(format, "%") && strings.Trim(rest, "-_:.TZ") == "":
		v.out = exactly(word{pattern: "[^.]*"})
	}
}

func hostname(v *invocation) {
	if v.noOperands(); !v.former {
		v.out = exactly(word{pattern: "[^.]*"})
	}
}
