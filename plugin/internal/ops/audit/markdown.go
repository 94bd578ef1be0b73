package audit

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// maxMarkdownRows keeps a comment under the size that a pull request takes.
const maxMarkdownRows = 100

func (r Ruling) String() string {
	text := string(r.Decision)
	for _, code := range r.Codes {
		text += " " + string(code)
	}
	return text
}

// Summary says in a sentence how the replay went.
func (r *Replayed) Summary() string {
	text := fmt.Sprintf("%d decisions replayed: %d the same, %d different, %d could not tell",
		r.Same+r.Different+r.Untold+r.Mended, r.Same, r.Different, r.Untold)
	if r.Mended > 0 {
		text += fmt.Sprintf(", %d now as labelled", r.Mended)
	}
	if r.LeftOut > 0 {
		text += fmt.Sprintf("; %d left out, which need the ledger", r.LeftOut)
	}
	return text
}

// WriteMarkdown writes a replay as a comment for a pull request, with like
// changes on one row. It has no arguments and none of the user's words.
func (r *Replayed) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "### Past calls under this policy\n\n%s.\n", r.Summary())
	type row struct{ tool, then, now string }
	var rows []row
	changes := map[row][]Change{}
	for _, c := range r.Changes {
		key := row{c.Tool, c.Then.String(), "could not tell: " + c.Why}
		if c.Now != nil {
			key.now = c.Now.String()
		}
		if changes[key] = append(changes[key], c); len(changes[key]) == 1 {
			rows = append(rows, key)
		}
	}
	if len(rows) > 0 {
		fmt.Fprint(w, "\n| tool | then | now | calls | for example |\n| --- | --- | --- | ---: | --- |\n")
	}
	for _, key := range rows[:min(len(rows), maxMarkdownRows)] {
		fmt.Fprintf(w, "| %s | %s | %s | %d | %s |\n", code(key.tool), code(key.then), code(key.now), len(changes[key]), code(changes[key][0].Action))
	}
	if len(rows) > maxMarkdownRows {
		fmt.Fprintf(w, "\nAnd %d more rows.\n", len(rows)-maxMarkdownRows)
	}
}

// code makes text a code span, in which Markdown, HTML and mentions are inert.
// The name of an unknown tool is the agent's own text.
func code(text string) string {
	return "`" + strings.Map(func(r rune) rune {
		if r == '`' || r == '|' || !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprintf("%.120s", cmp.Or(text, "none"))) + "`"
}
