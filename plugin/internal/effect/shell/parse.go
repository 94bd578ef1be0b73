package shell

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads a script. The parser recurses once for each level of nesting and
// has no limit of its own, so it is fed by a reader that watches the stack.
func parse(text string, dialect syntax.LangVariant) (*syntax.File, error) {
	parser := syntax.NewParser(syntax.Variant(dialect), syntax.KeepComments(true))
	file, err := parser.Parse(shallowReader{strings.NewReader(text)}, "")
	if err != nil {
		return nil, err
	}
	// Refuse what the parser and Bash are known to read differently.
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			if strings.HasSuffix(strings.TrimSuffix(node.Text, "\n"), `\`) {
				err = errors.New("a comment ends in a backslash")
			}
		case *syntax.CmdSubst:
			if inner := text[node.Left.Offset()+1 : node.Right.Offset()]; node.Backquotes && strings.ContainsAny(inner, "\\`#") {
				err = errors.New("backquotes hold a backslash, a backquote or a comment; write $(…)")
			}
		}
		return err == nil
	})
	return file, err
}

type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 4000
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return r.text.Read(p)
}

// source returns a node as it would be typed, for messages.
func source(node syntax.Node) string {
	var text strings.Builder
	if err := syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, node); err != nil {
		return "a part of the command"
	}
	return strings.TrimSpace(text.String())
}
