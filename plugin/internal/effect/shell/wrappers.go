package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wraps models a program that runs the command after its first operands.
func wraps(skip int) func(*invocation) {
	return func(v *invocation) {
		if len(v.operands) <= skip {
			return
		}
		if skip > 0 && v.operands[0].many {
			v.refuse(v.operands[0])
		}
		v.out = v.run(v.operands[skip:], v.world, v.in)
	}
}

func signals(v *invocation) {
	if !v.trusted {
		note(v.analysis, &v.facts.Processes, v.name)
		v.offer(literals([]string{v.name}), 1)
	}
}

func env(v *invocation) {
	for _, name := range v.given["u"] {
		v.world = v.assign(v.world, name.text(), anything)
	}
	if v.has("i") {
		v.world = v.world.with("HOME", anything)
	}
	for len(v.operands) > 0 && !v.operands[0].many {
		value := v.operands[0]
		name, rest, ok := strings.Cut(value.pattern, "=")
		if !ok {
			break
		}
		value.pattern = rest
		v.world, v.operands = v.assign(v.world, name, value), v.operands[1:]
	}
	if len(v.operands) == 0 {
		note(v.analysis, &v.facts.Secrets, "*")
	}
	wraps(0)(v)
}

func printenv(v *invocation) {
	if len(v.operands) == 0 || slices.ContainsFunc(v.operands, func(name word) bool { return !name.known() }) {
		note(v.analysis, &v.facts.Secrets, "*")
	}
	for _, name := range v.operands {
		v.lookup(name.text(), v.world)
	}
}

// processes notes that BSD's option e shows each process's environment.
func processes(v *invocation) {
	if slices.ContainsFunc(v.operands, func(flags word) bool { return !flags.known() || strings.Contains(flags.text(), "e") }) {
		note(v.analysis, &v.facts.Secrets, "*")
	}
}

func isShell(name string) bool { return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, name) }

func subshell(v *invocation) {
	for _, name := range v.given["o"] {
		if !name.is("pipefail") {
			v.refuse(name)
		}
	}
	if v.has("help", "version") && len(v.operands) == 0 {
		return
	}
	if !v.has("c") || len(v.operands) == 0 || !v.operands[0].known() || strings.HasPrefix(v.operands[0].pattern, "+") {
		v.unknown("%s runs a script whose text is not known", v.name)
		return
	}
	// Only exported variables get through, and we do not track which they are.
	inner := world{dir: v.world.dir}
	for name := range v.world.vars {
		inner = inner.with(name, anything)
	}
	for i, arg := range v.operands[1:] {
		if arg.many {
			break
		}
		inner = inner.with(strconv.Itoa(i), arg)
	}
	dialect := syntax.LangPOSIX
	switch text := v.operands[0].text(); {
	case v.name == "zsh" && strings.ContainsAny(text, "=(~^") && !plainWords(text):
		v.unknown("zsh reads this script otherwise than Bash")
	case v.name == "bash" || v.name == "zsh":
		dialect = syntax.LangBash
	case strings.Contains(text, "&>") || strings.Contains(text, "$'"):
		v.unknown("what %s makes of &> and $'…' depends on the system", v.name)
	}
	outer := v.jumps
	v.script(v.operands[0].text(), dialect, inner)
	v.jumps = outer
}

// plainWords reports whether a script has none of the expansions that only zsh
// knows: =program, glob qualifiers, and flags of parameters.
func plainWords(script string) bool {
	file, err := parse(script, syntax.LangBash)
	plain := err == nil
	if plain {
		syntax.Walk(file, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.ParamExp, *syntax.ExtGlob:
				plain = false
			case *syntax.Word:
				if lit, ok := node.Parts[0].(*syntax.Lit); ok && len(lit.Value) > 1 && lit.Value[0] == '=' {
					plain = false
				}
			}
			return plain
		})
	}
	return plain
}

func xargs(v *invocation) {
	command := v.operands
	if len(command) == 0 {
		return
	}
	lines := v.in.each()
	for _, delimiter := range v.given["d"] {
		if !delimiter.is(`\n`) && !delimiter.is("\n") {
			lines = []word{anything}
		}
	}
	// A later -L or -n cancels -I, but for -n 1.
	appends := !v.has("I") || !v.former && (v.has("L") || slices.ContainsFunc(v.given["n"], func(n word) bool { return !n.is("1") }))
	for _, line := range lines {
		if v.has("I") {
			v.run(v.substitute(command, v.given["I"][len(v.given["I"])-1], line), v.world, stream{})
		}
		if line.many = true; appends {
			v.run(append(slices.Clip(command), line), v.world, stream{})
		}
	}
}

// substitute puts value wherever the words have the marker.
func (v *invocation) substitute(words []word, marker, value word) []word {
	if !marker.known() || marker.pattern == "" {
		v.refuse(marker)
		return words
	}
	result := make([]word, len(words))
	for i, w := range words {
		for j, piece := range strings.Split(w.pattern, marker.pattern) {
			if j > 0 {
				result[i] = result[i].join(value)
			}
			result[i] = result[i].join(word{pattern: piece})
		}
		result[i] = result[i].join(word{opaque: w.opaque, many: w.many})
		result[i].pipe = w.pipe
	}
	return result
}
