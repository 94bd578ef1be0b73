package shell

import (
	"errors"
	"fmt"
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
	documents := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if node != nil && err == nil {
			err = unambiguous(node, text, documents)
		}
		return err == nil
	})
	return file, err
}

var errTooManyParts = fmt.Errorf("a word has more than %d parts or braces", maxParts)

// unambiguous refuses words past the limits, and what the parser and Bash are
// known to read differently. TestAgainstBash looks for more of that.
func unambiguous(node syntax.Node, script string, documents map[*syntax.Word]bool) error {
	written := func(node syntax.Node) string {
		end := min(int(node.End().Offset()), len(script))
		return script[min(int(node.Pos().Offset()), end):end]
	}
	switch node := node.(type) {
	case *syntax.DblQuoted:
		if len(node.Parts) > maxParts {
			return errTooManyParts
		}
	case *syntax.Word:
		braces := 0
		for _, part := range node.Parts {
			if lit, ok := part.(*syntax.Lit); ok {
				braces += strings.Count(lit.Value, "{")
			}
		}
		if len(node.Parts)+braces > maxParts && !documents[node] {
			return errTooManyParts
		}
	case *syntax.Comment:
		if strings.HasSuffix(strings.TrimSuffix(node.Text, "\n"), `\`) {
			return errors.New("a comment ends in a backslash")
		}
	case *syntax.CmdSubst:
		if node.Backquotes && (strings.ContainsAny(written(node), `\#`) || strings.Count(written(node), "`") > 2) {
			return errors.New("backquotes hold a backslash, a backquote or a comment; write $(…)")
		}
	case *syntax.ParamExp, *syntax.TestClause:
		if text := joined(written(node)); strings.Contains(text, "<(") || strings.Contains(text, ">(") {
			return errors.New("${…} or [[ … ]] may hold a process substitution")
		}
	case *syntax.Redirect:
		if node.Hdoc != nil {
			documents[node.Hdoc] = true
			return endsOnce(written(node.Hdoc), strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(written(node.Word)))
		}
	}
	return nil
}

func joined(text string) string { return strings.ReplaceAll(text, "\\\n", "") }

// endsOnce checks that Bash cannot end a here-document before the parser does.
// It looks for the delimiter in joined lines and before any expansion, and inside
// $(…) it takes a line that only starts with the delimiter and has a bracket.
func endsOnce(body, delimiter string) error {
	for _, text := range []string{body, joined(body)} {
		lines := strings.Split(text, "\n")
		for _, line := range lines[:len(lines)-1] {
			if rest, ok := strings.CutPrefix(strings.TrimLeft(line, "\t"), delimiter); ok && (rest == "" || strings.Contains(rest, ")")) {
				return fmt.Errorf("a line of a here-document may be taken for its delimiter %s", delimiter)
			}
		}
	}
	if strings.ContainsAny(delimiter, "$`\n") {
		return errors.New("the delimiter of a here-document is not a plain word")
	}
	return nil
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
