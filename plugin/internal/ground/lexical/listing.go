package lexical

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// Tools that answer in plain text still list things. The first lines show the
// tool's own layout, and only what follows that layout counts as data.

var (
	ruleRow   = regexp.MustCompile(`^[\s|:]*-[\s|:-]*$`)
	leadingID = regexp.MustCompile(`^\s*(?:[-*•] +)?[\[(#]*([\w.-]*(?:\d|[a-z]_[a-z])[\w-]*)[\])]?[:,]?(?:\s|$)`)
	labelled  = regexp.MustCompile(`^\s*(?:[-*•] +)?\**(\pL[\pL_-]*(?: \pL+){0,2})\**:\** +(\S.*)`)
	cellEdge  = regexp.MustCompile(`[|\t;()\[\]<>]|[,:] |  +| [-–—] `)
)

// plain adds the leaves of a text that is in no format for data.
func (w *walker) plain(text string) {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return
	}
	heading := 0
	if len(lines) > 1 && !wordy(lines[0]) && !leadingID.MatchString(lines[0]) && !labelled.MatchString(lines[0]) {
		heading = 1 // "Found 3 issues:"
	}
	switch rows := table(lines); {
	case rows != nil:
		w.walk(rows, "", false)
	case leadingID.MatchString(lines[heading]):
		w.add(strings.Join(lines[:heading], ""), Prose)
		w.records(lines[heading:], leadingID.MatchString, w.entry)
	case !slices.ContainsFunc(lines, wordy):
		w.add(text, Prose)
		for _, line := range lines {
			w.cells(line)
			w.items(line)
		}
	case labelled.MatchString(lines[heading]):
		w.add(strings.Join(lines[:heading], ""), Prose)
		first := label(lines[heading])
		w.records(strings.Split(text[strings.Index(text, lines[heading]):], "\n"), func(line string) bool { return label(line) == first }, w.form)
	default:
		w.add(text, Prose)
		w.cells(lines[0])
	}
}

// wordy reports whether a line is too long to be an item of a listing.
func wordy(line string) bool { return len(strings.Fields(line)) > 8+2*strings.Count(line, ", ") }

func label(line string) string {
	if m := labelled.FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return ""
}

// records has read add each run of lines, from one that starts a record to the next.
func (w *walker) records(lines []string, starts func(string) bool, read func([]string)) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && !starts(lines[n]) {
			n++
		}
		w.record++
		read(lines[:n])
		lines = lines[n:]
	}
}

// entry adds a record that opens with its id: "T-7 Printer jam (ann@example.com)".
func (w *walker) entry(lines []string) {
	m := leadingID.FindStringSubmatchIndex(lines[0])
	rest := lines[0][m[1]:]
	w.add(lines[0][m[2]:m[3]], ID)
	w.leaves = append(w.leaves, Leaf{Text: strings.Join(append([]string{rest}, lines[1:]...), "\n"), Kind: Prose, Title: true, Record: w.record})
	if w.cells(rest); !slices.ContainsFunc(lines, wordy) {
		w.items(rest)
		for _, line := range lines[1:] {
			w.cells(line)
			w.items(line)
		}
	}
}

// form adds a record of labelled lines, as the head of an email is. From the
// first line that is not one, or is blank, it is prose.
func (w *walker) form(lines []string) {
	for i, line := range lines {
		m := labelled.FindStringSubmatch(line)
		kind := w.lex.KindOf(label(line))
		runsOn := i+1 < len(lines) && label(lines[i+1]) == "" && strings.TrimSpace(lines[i+1]) != ""
		if m == nil || kind != Prose && !w.lex.terse(m[2]) || kind == Prose && runsOn {
			w.add(strings.Join(lines[i:], "\n"), Prose)
			return
		}
		if w.add(m[2], kind); kind != Prose {
			w.cells(m[2])
		}
	}
}

func (w *walker) excerpt(text string) {
	w.leaves = append(w.leaves, Leaf{Text: text, Field: true, Excerpt: true, Record: w.record})
}

// items adds a short line as a list of fields.
func (w *walker) items(line string) {
	if _, value, ok := strings.Cut(line, ": "); ok {
		line = value
	}
	for item := range strings.SplitSeq(line, ", ") {
		w.excerpt(item)
	}
}

// cells adds as fields the parts of a line that come before any sentence, and the values in them.
func (w *walker) cells(line string) {
	for _, cell := range cellEdge.Split(line, 32) {
		if !w.lex.terse(cell) {
			return
		}
		tokens := scan(cell)
		w.excerpt(cell)
		for _, t := range tokens {
			// An account among other words may be somebody's claim: "Mum new account 1234567".
			account := t.Shape == Digits || t.Shape == Number && len(t.Key) > 6
			if t.Shape > Name && !account && len(tokens) > 1 {
				w.excerpt(cell[t.Start:t.End])
			}
		}
	}
}

// terse reports whether text is a few names and values, and neither says nor asks anything.
func (lex *Lexicon) terse(text string) bool {
	if len(text) > 200 {
		return false
	}
	tokens := scan(text)
	return len(tokens) <= 8 && !slices.ContainsFunc(lex.terms(tokens), func(t term) bool {
		orders := t.first == 0 && len(tokens) > 1 && t.plain && !t.is(Noun)
		return orders || t.is(Toward) || t.is(function&^Preposition) && tokens[t.first].Shape == Word
	})
}

// table returns the rows of a Markdown, CSV or tab-separated table that has a
// header, or nil. Lines around a Markdown table are rows of their own, as prose.
func table(lines []string) (rows []any) {
	if at := slices.IndexFunc(lines, ruleRow.MatchString); at > 0 && at <= 3 && strings.Contains(lines[at-1], "|") {
		split := func(line string) []string { return strings.Split(strings.Trim(line, " |\r"), "|") }
		header, around := split(lines[at-1]), slices.Clone(lines[:at-1])
		for _, line := range lines[at+1:] {
			if cells := split(line); len(cells) <= len(header) && strings.Contains(line, "|") {
				rows = append(rows, row(header, cells))
			} else {
				around = append(around, line)
			}
		}
		return append(rows, prose(strings.Join(around, "\n")))
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	if strings.Contains(lines[0], "\t") {
		reader.Comma = '\t'
	}
	all, err := reader.ReadAll()
	if err != nil || len(all) < 2 || len(all[0]) < 2 || slices.ContainsFunc(all[0], notAHeading) {
		return nil
	}
	for _, cells := range all[1:] {
		rows = append(rows, row(all[0], cells))
	}
	return rows
}

// prose is text that somebody wrote, wherever it stands.
type prose string

func notAHeading(cell string) bool {
	return len(cell) > 32 || strings.HasPrefix(cell, " ") || strings.ContainsAny(cell, "0123456789@.:")
}

func row(header, cells []string) map[string]any {
	fields := map[string]any{}
	for i, cell := range cells {
		name := strings.TrimSpace(header[i])
		for fields[name] != nil {
			name = " " + name
		}
		fields[name] = strings.TrimSpace(cell)
	}
	return fields
}
