package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

func awk(v *invocation) {
	if len(v.operands) == 0 {
		return
	}
	if len(v.operands[0].pattern) > maxScript {
		v.unknown("the program of %s is longer than %d bytes", v.name, maxScript)
	} else if !v.operands[0].known() {
		v.unknown("the program of %s is not known before the command runs", v.name)
	} else if err := selfContained(v.operands[0].text()); err != nil {
		v.unknown("%s: %v", v.name, err)
	}
	for _, operand := range v.operands[1:] {
		if name, _, ok := strings.Cut(operand.pattern, "="); !ok || !syntax.ValidName(name) {
			v.use(files.Read, false, operand)
		}
	}
}

var (
	awkReaches  = strings.Fields("system getline ARGV ENVIRON SYMTAB FUNCTAB extension")
	awkKeywords = strings.Fields("print printf return in else do case exit")
)

// selfContained reads an awk program token by token, and fails at the first that
// reaches past its input and standard output.
func selfContained(program string) error {
	var (
		last     string // the token before
		depth    int    // of parentheses
		printing = -1   // the depth of the print statement that we are in
	)
	for rest := program; rest != ""; {
		token, err := awkToken(rest, last)
		if err != nil {
			return err
		}
		rest = rest[len(token):]
		switch {
		case token == " ", token == "\t", token == "\\\n", token[0] == '#':
			continue
		case slices.Contains(awkReaches, token), token == "|", token == "@", token == `\`:
			return fmt.Errorf("%s can run programs or open files", token)
		case token == ">" && printing >= 0 && depth <= printing:
			return errors.New("output to a file is not analysed; redirect in the shell")
		case token == "print", token == "printf":
			printing = depth
		case token == "(":
			depth++
		case token == ")":
			depth--
		case token == ";", token == "}":
			printing = -1
		}
		last = token
	}
	return nil
}

func awkToken(text, last string) (string, error) {
	for _, pair := range []string{"||", "++", "--", "\\\n"} {
		if strings.HasPrefix(text, pair) {
			return pair, nil
		}
	}
	span := func(ends func(rune) bool) string {
		if end := strings.IndexFunc(text, ends); end >= 0 {
			return text[:end]
		}
		return text
	}
	line, _, _ := strings.Cut(text, "\n")
	switch c := text[0]; {
	case c == '#':
		return line, nil
	case c >= '0' && c <= '9':
		// 1system is two tokens, and so is 1e5system or 0xasystem.
		if number := span(func(r rune) bool { return !isName(r) && r != '.' }); strings.Trim(number, "0123456789.eE") == "" {
			return number, nil
		}
		return "", errors.New("a number runs into a name")
	case isName(rune(c)):
		return span(func(r rune) bool { return !isName(r) }), nil
	case c == '"':
		return awkQuoted(line)
	case c != '/':
		return text[:1], nil
	case last == ")" || last == "++" || last == "--" || last == "length":
		// A division or a regular expression, depending on the grammar. Read as
		// a division it hides nothing, unless it holds one of these.
		if inside, _, closed := strings.Cut(line[1:], "/"); closed && (strings.ContainsAny(inside, `"#\[;}`) || strings.Count(inside, "(") != strings.Count(inside, ")")) {
			return "", errors.New("a / may divide or start a regular expression")
		}
		return "/", nil
	case last != "" && (isName(rune(last[0])) && !slices.Contains(awkKeywords, last) || last == "]" || last[0] == '"' || len(last) > 1 && last[0] == '/'):
		return "/", nil
	}
	return awkQuoted(line)
}

// awkQuoted returns the string or regular expression that line starts with.
func awkQuoted(line string) (string, error) {
	for i := 1; i < len(line); i++ {
		switch c := line[i]; {
		case c == line[0]:
			return line[:i+1], nil
		case c == '\\':
			i++
		case c == '[' && line[0] == '/':
			if strings.Contains(strings.ReplaceAll(line[i:i+classLength(line[i:])], `\/`, ""), "/") {
				return "", errors.New("versions of awk differ on a / in brackets")
			}
		}
	}
	return "", errors.New("a string or regular expression does not end")
}
