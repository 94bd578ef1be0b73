package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

func sed(v *invocation) {
	scripts, inputs := v.given["e"], v.operands
	if len(scripts) == 0 && len(inputs) > 1 && v.has("i") && inputs[0].is("") {
		// To BSD's sed that is the suffix of -i, and to GNU's the script. An empty
		// script changes no file, so the real one counts as a file only with -n.
		if scripts, inputs = inputs[:2], inputs[1:]; !v.has("n") && !v.former {
			inputs = inputs[1:]
		}
	} else if len(scripts) == 0 && len(inputs) > 0 {
		scripts, inputs = inputs[:1], inputs[1:]
	}
	var lines []string
	for _, script := range scripts {
		if script.number {
			script = literal("1")
		}
		if !script.known() {
			v.unknown("the script of sed is not known before the command runs")
			return
		}
		lines = append(lines, script.text())
	}
	s := sedScript{rest: strings.Join(lines, "\n"), invocation: v}
	if len(s.rest) > maxScript {
		v.unknown("the script of sed is longer than %d bytes", maxScript)
	} else if err := s.commands(); err != nil {
		v.unknown("sed: %v", err)
	}
	v.use(files.Read, false, inputs...)
	for _, suffix := range v.given["i"] {
		if !suffix.known() || strings.ContainsAny(suffix.text(), "/*") {
			v.refuse("with a backup in another folder")
		}
		for _, input := range inputs {
			v.change(false, input, input.join(suffix))
		}
	}
}

// A sedScript is read just far enough to find the commands that open files or
// run programs.
type sedScript struct {
	*invocation
	rest string
}

func (s *sedScript) commands() error {
	for s.skip(" \t\n;"); s.rest != ""; s.skip(" \t\n;") {
		if err := s.addresses(); err != nil {
			return err
		}
		if s.rest == "" {
			return errors.New("an address has no command")
		}
		command := s.rest[0]
		s.rest = s.rest[1:]
		switch command {
		case '{', '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
		case 'l', 'q', 'Q':
			s.skip(" 0123456789")
		case '#':
			s.until("\n")
		case ':', 'b', 't', 'T':
			s.skip(" ")
			s.until("\n; \t}")
		case 'a', 'i', 'c':
			s.text()
		case 'r', 'R':
			s.file(files.Read)
		case 'w', 'W':
			s.file(files.Write)
		case 's', 'y':
			if err := s.substitution(command == 's'); err != nil {
				return err
			}
		default:
			return fmt.Errorf("the command %q is not analysed", command)
		}
	}
	return nil
}

func (s *sedScript) addresses() error {
	for {
		s.skip("0123456789$,~+ \t!")
		if !strings.HasPrefix(s.rest, "/") && (!strings.HasPrefix(s.rest, `\`) || len(s.rest) < 2) {
			return nil
		}
		s.rest = strings.TrimPrefix(s.rest, `\`)
		delimiter := s.rest[0]
		s.rest = s.rest[1:]
		if err := s.delimited(delimiter, true); err != nil {
			return err
		}
		s.skip("IM")
	}
}

func (s *sedScript) substitution(regexp bool) error {
	if s.rest == "" {
		return errors.New("a command is cut short")
	}
	delimiter := s.rest[0]
	s.rest = s.rest[1:]
	if err := errors.Join(s.delimited(delimiter, regexp), s.delimited(delimiter, false)); err != nil {
		return err
	}
	s.skip("gpiImM0123456789 \t") // the flags e and w are read as commands
	return nil
}

// delimited skips past the closing delimiter. Inside brackets, some versions of
// sed end at a delimiter and others do not; GNU's and BSD's do not.
func (s *sedScript) delimited(delimiter byte, regexp bool) error {
	if delimiter >= 0x80 || strings.IndexByte("\\\n[]", delimiter) >= 0 {
		return fmt.Errorf("the delimiter %q is not analysed", delimiter)
	}
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == delimiter:
			s.rest = s.rest[i+1:]
			return nil
		case c == '\\':
			i++
		case c == '[' && regexp:
			i += classLength(s.rest[i:]) - 1
		}
	}
	return errors.New("a delimiter is missing")
}

// classLength measures the bracket expression that text starts with.
func classLength(text string) int {
	i := 1
	for _, first := range []byte("^]") {
		if i < len(text) && text[i] == first {
			i++
		}
	}
	for ; i < len(text) && text[i] != ']'; i++ {
		if text[i] == '[' && i+1 < len(text) && strings.IndexByte(":.=", text[i+1]) >= 0 {
			end := strings.Index(text[i+2:], text[i+1:i+2]+"]")
			if end < 0 {
				return len(text)
			}
			i += end + 3
		}
	}
	return min(i+1, len(text))
}

// text skips the lines that a, i and c add.
func (s *sedScript) text() {
	for i := 0; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			i++
		case '\n':
			s.rest = s.rest[i:]
			return
		}
	}
	s.rest = ""
}

func (s *sedScript) file(op files.Op) {
	s.skip(" \t")
	s.touch(s.world, op, false, literal(s.until("\n")))
}

func (s *sedScript) skip(set string) { s.rest = strings.TrimLeft(s.rest, set) }

func (s *sedScript) until(set string) (text string) {
	end := strings.IndexAny(s.rest, set)
	if end < 0 {
		end = len(s.rest)
	}
	text, s.rest = s.rest[:end], s.rest[end:]
	return text
}
