package provenance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

var (
	leadingID = regexp.MustCompile(`^\s*(?:\||(?:[-*•] +)?[\[(#]*[\w.-]*(?:\d|[a-z]_[a-z])[\w-]*[\])]?[:,]?(?:\s|$|,))`)
	labelled  = regexp.MustCompile(`^\s*(?:[-*•] +)?\**(\pL[\pL_-]*(?: \pL+){0,2})\**:\** +\S`)
	entry     = regexp.MustCompile(`^\s*(?:\[\w+\]|\pL+(?: \pL+)?:)\s+\S+\s*$`)
	cellEdge  = regexp.MustCompile(`[|\t;()\[\]<>]|[,:] |  +| [-–—] |,\B|\B,`)
)

// listing reads text that is in no format for data. Tools that answer so still list things: the
// first lines show the tool's own layout, and only short cells in that layout count as fields.
func (w *walker) listing(text string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	label := func(line string) string {
		return strings.Join(labelled.FindStringSubmatch(line)[min(1, len(labelled.FindString(line))):], "")
	}
	starts := func(string) bool { return false }
	if slices.ContainsFunc(lines[:min(len(lines), 3)], leadingID.MatchString) {
		starts = leadingID.MatchString
	} else if first := label(lines[0]); first != "" {
		starts = func(line string) bool { return label(line) == first }
	}
	w.lists++
	for list := w.lists; len(lines) > 0 && !w.Cut; {
		n := 1 + slices.IndexFunc(lines[1:], starts)
		if n == 0 {
			n = len(lines)
		}
		w.item(list, func() {
			w.add(strings.Join(lines[:n], "\n"), leaf{})
			for _, line := range lines[:n] { // from the first line that says something, it is prose
				if name := label(line); w.Cut || w.lex.KindOf(name) == words.Prose && len(line) > 60 || !w.cells(line, name) && name == "" {
					break
				}
			}
		})
		lines = lines[n:]
	}
}

// listed reports whether the line at a place has only a label and a value, as "[FILE] a.txt" and "modified: a.txt" do.
func (r *Result) listed(at int) bool {
	line, _, _ := strings.Cut(r.text[strings.LastIndexByte(r.text[:at], '\n')+1:], "\n")
	return len(line) < 512 && entry.MatchString(line)
}

// cells adds as fields the parts of a line that come before any sentence, and reports whether that is all.
func (w *walker) cells(line, name string) bool {
	if !strings.Contains(line, " ") {
		line = strings.ReplaceAll(line, ",", "|")
	}
	for _, cell := range cellEdge.Split(line, 64) {
		tokens := words.Scan(cell[:min(len(cell), 300)])
		if len(tokens) > 8 || w.lex.KindOf(name) == words.Prose || slices.ContainsFunc(w.lex.Terms(tokens), func(t words.Term) bool {
			orders := t.First == 0 && len(tokens) > 1 && t.Plain && !t.Is(words.Noun)
			return orders || t.Is(words.Toward) && len(tokens) > 1 || t.Is(words.Function&^words.Preposition) && tokens[t.First].Shape == words.Word && !t.Is(words.Determiner)
		}) {
			return false
		}
		w.add(strings.TrimSpace(cell), leaf{name: w.name(name), field: true, excerpt: true})
		for _, t := range tokens {
			// An account among other words may be somebody's claim: "Mum new account 1234567".
			if account := t.Shape == words.Digits || t.Shape == words.Number && len(t.Key) > 6; t.Shape > words.Name && !account && len(tokens) > 1 {
				w.add(cell[t.Start:t.End], leaf{name: w.name(name), field: true, excerpt: true})
			}
		}
	}
	return strings.TrimSpace(line) != ""
}
