package shell

import (
	"slices"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// A grammar lists a program's options, in the manner of getopt_long. It is
// written as words such as "o,output>": the names of one option, then a mark
// for what follows it.
//
//	(none)  nothing
//	=       text
//	?       text, but only after = on a long name
//	~       text, but only if attached
//	<  >    a path that is read, or written
//	!       something that is not analysed
//
// Some words stand alone:
//
//	"*"  all other options are harmless
//	"%"  we may be wrong about which options take a value
//	"#"  -5 is an option
//	"+"  options end at the first operand
//	"^"  the program groups letters in a way of its own
type grammar struct {
	options                                     map[string]option
	open, unsure, digits, inSequence, ungrouped bool
}

type option struct {
	name string // the first of its names
	mark byte
}

func compile(text string) *grammar {
	g := &grammar{options: map[string]option{"--help": {name: "help"}, "--version": {name: "version"}}}
	for entry := range strings.FieldsSeq(text) {
		switch entry {
		case "*":
			g.open = true
		case "%":
			g.unsure = true
		case "^":
			g.ungrouped = true
		case "#":
			g.digits = true
		case "+":
			g.inSequence = true
		default:
			var mark byte
			if last := entry[len(entry)-1]; strings.IndexByte("=?~<>!", last) >= 0 {
				mark, entry = last, entry[:len(entry)-1]
			}
			names := strings.Split(entry, ",")
			for _, name := range names {
				g.options["--"[:min(2, len(name))]+name] = option{names[0], mark}
			}
		}
	}
	return g
}

// long finds an option by its name. An open grammar cannot tell an
// abbreviation from an option that it does not list, so it refuses those that
// would matter.
func (g *grammar) long(name string) (option, bool) {
	if o, ok := g.options[name]; ok || !g.open {
		return o, ok
	}
	for full, o := range g.options {
		if o.mark != 0 && o.mark != '?' && strings.HasPrefix(full, name) {
			return option{}, false
		}
	}
	return option{name: name}, true
}

// parse splits arguments into options and operands, and records the paths that
// options name.
func (v *invocation) parse(g *grammar, args []word) {
	v.given, v.operands = map[string][]word{}, nil
	for settled := true; len(args) > 0; {
		arg := args[0]
		args = args[1:]
		mayBeValue := g.unsure && (!settled || v.former) // of the option before it
		o, listed := g.options[arg.pattern]
		settled = listed && o.mark == 0
		switch {
		case arg.is("--"):
			if i := slices.IndexFunc(args, looksLikeOption); mayBeValue && i >= 0 {
				v.refuse(args[i])
			}
			v.operands = append(v.operands, args...)
			return
		case arg.opaque && arg.pattern == "":
			v.unknown("an argument of %s is not known before the command runs, and may be any option", v.name)
			v.operands = append(v.operands, arg)
		case !strings.HasPrefix(arg.pattern, "-") || arg.is("-"):
			if v.operands = append(v.operands, arg); g.inSequence {
				v.operands = append(v.operands, args...)
				return
			}
		case strings.HasPrefix(arg.pattern, "--"):
			args = v.longOption(g, arg, args)
		default:
			args = v.shortOptions(g, arg, args)
		}
	}
}

func (v *invocation) longOption(g *grammar, arg word, rest []word) []word {
	name, value, attached := strings.Cut(arg.pattern, "=")
	o, ok := g.long(name)
	if !ok || files.IsGlob(name) || arg.opaque && !attached {
		v.refuse(arg)
		return rest
	}
	// A wildcard here matches nothing, as no file's name starts with a dash.
	arg.pattern, arg.many = value, arg.many && arg.opaque
	return v.take(g, o, name, arg, attached, rest)
}

func (v *invocation) shortOptions(g *grammar, arg word, rest []word) []word {
	for i := 1; i < len(arg.pattern); i++ {
		letter := arg.pattern[i : i+1]
		o, ok := g.options["-"+letter]
		switch {
		case files.IsGlob(letter), !ok && !g.open && (!g.digits || !strings.Contains("0123456789", letter)):
			v.refuse(arg)
			return rest
		case !ok:
			v.given[letter] = append(v.given[letter], word{})
		case o.mark == 0, o.mark == '?':
			v.given[o.name] = append(v.given[o.name], word{})
		case g.ungrouped && (i > 1 || strings.Trim(arg.pattern[2:], "0123456789") != ""):
			v.refuse(arg)
			return rest
		default:
			if arg.pattern = arg.pattern[i+1:]; arg.opaque && arg.pattern == "" {
				v.refuse("-" + letter + " with a value that may be empty")
			}
			return v.take(g, o, "-"+letter, arg, arg.pattern != "", rest)
		}
	}
	if arg.opaque {
		v.refuse(arg)
	}
	return rest
}

// take handles an option's value, and returns the arguments after it.
func (v *invocation) take(g *grammar, o option, written string, value word, attached bool, rest []word) []word {
	if !attached && len(rest) > 0 && strings.IndexByte("=<>", o.mark) >= 0 {
		if value = rest[0]; !g.unsure || !looksLikeOption(value) {
			rest = rest[1:]
		} else {
			v.blurred = true
		}
		if value.many { // the further matches are operands
			defer func() { v.operands = append(v.operands, value) }()
		}
	}
	switch {
	case o.mark == '!', value.opaque && value.many:
		v.refuse(written)
	case o.mark == '<':
		v.use(files.Read, false, value)
	case o.mark == '>':
		v.use(files.Write, false, value)
	}
	v.given[o.name] = append(v.given[o.name], value)
	return rest
}

func looksLikeOption(arg word) bool {
	return len(arg.pattern) > 1 && arg.pattern[0] == '-' && arg.pattern[1] != ' '
}

// lazy compiles a grammar when it is first needed, to keep start-up quick.
func lazy(text string) func() *grammar {
	return sync.OnceValue(func() *grammar { return compile(text) })
}
