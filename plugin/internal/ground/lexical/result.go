package lexical

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// Leaf is one string or number of a tool's result.
type Leaf struct {
	Text string
	// Field says that the tool gave it as a datum, such as a sender or an id,
	// and not as something that somebody wrote.
	Field bool
	// Kind is what the name of its field says that it is.
	Kind Kind
	// Title says that its first sentence is what its record is called.
	Title bool
	// Excerpt says that it is a piece of another leaf, and is to be read there.
	Excerpt bool
	// Record counts the items of the result's outermost list.
	Record int
}

// Leaves takes a result apart. A result that is text is read as JSON, a Python
// literal, YAML, a table or a listing if it is one, unless it is a document: the content
// of a file or a page, whose writer could give it any form.
func (lex *Lexicon) Leaves(result any, document bool) []Leaf {
	w := walker{lex: lex, document: document}
	for _, part := range unwrap(result) {
		text, ok := part.(string)
		switch {
		case !ok:
			w.walk(part, "", false)
		case document:
			w.structure(text, Prose)
		default:
			w.structure(text, "")
		}
	}
	return w.leaves
}

// unwrap returns the parts of an MCP result or a list of content blocks, and
// any other result as it is.
func unwrap(result any) (parts []any) {
	blocks, _ := result.([]any)
	if envelope, ok := result.(map[string]any); ok {
		blocks, _ = envelope["content"].([]any)
		rest := maps.Clone(envelope)
		delete(rest, "content")
		parts = append(parts, rest)
	}
	for _, b := range blocks {
		block, _ := b.(map[string]any)
		switch block["type"] {
		case "text":
			parts = append(parts, block["text"])
		case "image", "audio":
		case "resource", "resource_link":
			parts = append(parts, block)
		default:
			return []any{result}
		}
	}
	if len(blocks) == 0 {
		return []any{result}
	}
	return parts
}

type walker struct {
	lex      *Lexicon
	document bool
	leaves   []Leaf
	record   int
}

func (w *walker) add(text string, kind Kind) {
	if text != "" {
		w.leaves = append(w.leaves, Leaf{Text: text, Field: kind != Prose, Kind: kind, Record: w.record})
	}
}

func (w *walker) walk(v any, kind Kind, inList bool) {
	switch v := v.(type) {
	case json.Number:
		w.add(v.String(), kind)
	case prose:
		w.add(string(v), Prose)
	case string:
		if nested, ok := literal(v); ok && w.document {
			w.walk(nested, Prose, inList)
		} else if ok {
			w.walk(nested, kind, inList)
		} else {
			w.add(v, kind)
		}
	case []any:
		for _, item := range v {
			if !inList {
				w.record++
			}
			w.walk(item, kind, true)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			w.add(key, kind)
			inner := w.lex.KindOf(key)
			switch v[key].(type) {
			case map[string]any, []any:
				if inner == Prose { // "messages" holds records, where "message" is what one says
					inner = ""
				}
			}
			if kind == Prose {
				inner = Prose
			}
			w.walk(v[key], inner, inList || len(v) > 4)
		}
	}
}

// maxLayout is the length of the longest text that is tried as YAML or a listing.
const maxLayout = 2 << 20

var comment = regexp.MustCompile(`(?m)(?:^|\s)#\s.*$`)

// structure adds the leaves of a text.
func (w *walker) structure(text string, kind Kind) {
	if v, ok := literal(text); ok {
		w.walk(v, kind, false)
		return
	}
	if v, ok := tabular(text, kind); ok {
		w.walk(v, kind, false)
		for _, dropped := range comment.FindAllString(text, -1) {
			w.add(dropped, Prose)
		}
		return
	}
	if text = strings.ReplaceAll(text, `\n`, "\n"); kind == Prose || len(text) > maxLayout {
		w.add(text, Prose)
	} else {
		w.plain(text)
	}
}

// tabular parses text if it is YAML that was meant as data: prose with a colon parses too.
func tabular(text string, kind Kind) (any, bool) {
	if kind == Prose || len(text) > maxLayout {
		return nil, false
	}
	v, err := canon.ParseYAML([]byte(text))
	switch v := v.(type) {
	case []any:
		return v, err == nil
	case map[string]any:
		wordy := func(key string) bool { return len(strings.Fields(key)) > 4 }
		return v, err == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(v)), wordy)
	}
	return nil, false
}

// literal parses a list or an object that is written as JSON or as Python.
func literal(text string) (any, bool) {
	text = strings.TrimSpace(text)
	if len(text) < 2 || text[0] != '{' && text[0] != '[' && !pythonObject.MatchString(text) {
		return nil, false
	}
	v, err := canon.ParseDocument([]byte(text))
	if err != nil {
		v, err = canon.ParseDocument(pythonToJSON(text))
	}
	return v, err == nil
}
