package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// fields expands words into arguments: braces, tildes, parameters, commands,
// splitting and wildcards.
func (a *analysis) fields(words []*syntax.Word, w world) []word {
	var fields []word
	for _, written := range words {
		if !a.spend(0) {
			return nil
		}
		braced := &syntax.Word{Parts: slices.Clone(written.Parts)} // a loop visits a word again
		if !syntax.SplitBraces(braced) {
			fields = append(fields, a.split(written, w)...)
			continue
		}
		count := 0
		for alternative, err := range expand.BracesSeq(nil, braced) {
			if count++; err != nil || count > maxFields {
				a.unknown("braces expand to more than %d words", maxFields)
				break
			}
			fields = append(fields, a.split(a.rejoin(alternative), w)...)
		}
	}
	return fields
}

// rejoin merges the literals that brace expansion left side by side. Bash reads
// the result anew, so {$,}HOME is a variable there.
func (a *analysis) rejoin(split *syntax.Word) *syntax.Word {
	var parts []syntax.WordPart
	for _, part := range split.Parts {
		lit, ok := part.(*syntax.Lit)
		if param, short := part.(*syntax.ParamExp); short && param.Short || ok && strings.ContainsAny(lit.Value, "$`\\") {
			a.unknown("braces are mixed with a variable or a backslash; write ${name}")
		}
		if len(parts) > 0 && ok {
			if before, ok := parts[len(parts)-1].(*syntax.Lit); ok {
				parts[len(parts)-1] = &syntax.Lit{Value: before.Value + lit.Value}
				continue
			}
		}
		parts = append(parts, part)
	}
	return &syntax.Word{Parts: parts}
}

func (a *analysis) split(written *syntax.Word, w world) []word {
	if !a.spend(0) || len(written.Parts) == 0 {
		return nil
	}
	expanded := func(part syntax.WordPart) word { return a.part(part, w, false) }
	if sub, ok := written.Parts[0].(*syntax.CmdSubst); ok && len(written.Parts) == 1 {
		out := a.list(sub.Stmts, []world{w}, stream{}).out
		if !out.exact {
			lines := slices.Clone(out.each())
			for i := range lines {
				lines[i].many = true
			}
			return lines
		}
		// To follow it again would double the work at each level.
		a.spend(len(out.lines[0].pattern))
		expanded = func(syntax.WordPart) word { return out.lines[0] }
	}
	var (
		fields  []word
		current word
		started bool
	)
	for i, part := range written.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if !a.spend(len(text)) {
				return nil
			}
			if i == 0 {
				current, text = a.tilde(text, len(written.Parts) == 1)
			}
			if strings.Contains(text, "=~") { // as in dd of=~/x, where Bash expands it
				text = text[:strings.Index(text, "=~")+1]
				current = current.join(glob(text)).join(anything)
			}
			current, started = current.join(glob(text)), true
		case *syntax.SglQuoted, *syntax.DblQuoted, *syntax.ProcSubst:
			current, started = current.join(expanded(part)), true
		default:
			value := expanded(part)
			if !value.known() {
				if strings.ContainsAny(value.pattern, " \t\n\\") {
					value = anything
				}
				if value.opaque { // it can end this argument and start any other
					fields = append(fields, current.join(value))
					current, value = word{}, word{opaque: true, many: true}
				}
				current, started = current.join(value), true
				continue
			}
			for j, piece := range strings.Split(blanks.Replace(value.text()), " ") {
				if !a.spend(0) {
					return nil
				}
				if j > 0 && started {
					fields, current, started = append(fields, current), word{}, false
				}
				if strings.Contains(piece, `\`) {
					current = current.join(anything)
				}
				current, started = current.join(glob(piece)), started || piece != ""
			}
		}
	}
	if started {
		fields = append(fields, current)
	}
	return fields
}

var blanks = strings.NewReplacer("\t", " ", "\n", " ")

// value expands a word where nothing is split or matched, as in an assignment.
func (a *analysis) value(written *syntax.Word, w world) (value word) {
	if written == nil || !a.spend(0) {
		return value
	}
	for i, part := range written.Parts {
		if lit, ok := part.(*syntax.Lit); ok && i == 0 {
			home, rest := a.tilde(lit.Value, len(written.Parts) == 1)
			value = home.join(literal(files.Unescape(rest)))
			continue
		}
		value = value.join(a.part(part, w, false))
	}
	value.many = false
	return value
}

// tilde expands a leading ~, and returns the rest of the text.
func (a *analysis) tilde(text string, whole bool) (word, string) {
	switch {
	case !strings.HasPrefix(text, "~"):
		return word{}, text
	case a.base.Home != "" && (text == "~" && whole || strings.HasPrefix(text, "~/")):
		return literal(a.base.Home), text[1:]
	}
	return anything, ""
}

func (a *analysis) part(part syntax.WordPart, w world, quoted bool) (value word) {
	if !a.spend(0) {
		return anything
	}
	defer func() { a.spend(len(value.pattern)) }()
	switch part := part.(type) {
	case *syntax.Lit:
		if quoted {
			return literal(unquoter.Replace(part.Value))
		}
		return literal(files.Unescape(part.Value))
	case *syntax.SglQuoted:
		if !part.Dollar {
			return literal(part.Value)
		}
		if text, err := strconv.Unquote(`"` + part.Value + `"`); err == nil && !strings.Contains(text, "\x00") {
			return literal(text)
		}
	case *syntax.DblQuoted:
		for _, inner := range part.Parts {
			value = value.join(a.part(inner, w, true))
		}
		return value
	case *syntax.ParamExp:
		return a.parameter(part, w)
	case *syntax.CmdSubst:
		if out := a.list(part.Stmts, []world{w}, stream{}).out; out.exact {
			return out.lines[0]
		}
	case *syntax.ArithmExp:
		a.arithmetic(part.X, w, false)
		return anyNumber
	case *syntax.ProcSubst:
		a.list(part.Stmts, []world{w}, stream{})
		return word{pattern: "/dev/fd/63", pipe: true}
	default:
		a.unknown("%s is not analysed", source(part))
	}
	return anything
}

var unquoter = strings.NewReplacer(`\$`, `$`, "\\`", "`", `\"`, `"`, `\\`, `\`, "\\\n", "")

// glob turns unquoted text into a pattern that matches no less than the shell
// would. Without globstar, ** is *.
func glob(text string) word {
	var pattern strings.Builder
	wild := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			pattern.WriteString(files.Escape(text[i : i+1]))
		case c == '*' && i > 0 && text[i-1] == '*' && wild:
		case c == '*' || c == '?':
			pattern.WriteByte(c)
			wild = true
		case c == '[' && text != "[":
			class, length := bracket(text[i:])
			pattern.WriteString(class)
			i, wild = i+length-1, true
		default:
			pattern.WriteString(files.Escape(text[i : i+1]))
		}
	}
	return word{pattern: pattern.String(), many: wild}
}

// bracket widens a class to any character, or to the rest of the name where it
// is more than a plain list.
func bracket(text string) (class string, length int) {
	end := strings.IndexAny(text[1:], `][\/`) + 1
	switch {
	case end < 2 || text[end] != ']' || end == 2 && strings.ContainsAny(text[1:2], "!^"):
		if end = strings.IndexByte(text, '/'); end < 0 {
			end = len(text)
		}
		return "?*", end
	case strings.ContainsAny(text[1:2], "!^") && strings.Contains(text[:end], "."):
		return "[^.]", end + 1
	}
	return "?", end + 1
}
