package provenance

import (
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Origin is the call that gave a result.
type Origin struct {
	Tool          string
	Arguments     []Argument
	Wrote, Failed bool
	// ThirdParty names the fields that somebody else wrote. "*" is all of it, whatever form they gave it.
	ThirdParty []string
}

// Result is something that the agent read, taken apart into leaves. It does not change once built.
type Result struct {
	Tool          string
	Wrote, Failed bool
	// Cut says that it was too large to be read whole.
	Cut bool

	text      string // of all leaves, in lower case
	leaves    []leaf
	records   []record // the first is all of it
	names     []string // of fields; the first is ""
	arguments []*value
}

// leaf is one string or number. Leaves are most of what a task holds, so they are small and have no pointers.
type leaf struct {
	start, end, record, name int32
	// field says that the tool gave it as a datum, such as a sender or an id, and
	// excerpt that it is a piece of another leaf.
	field, excerpt bool
}

// record is an item of a list. Those of one list have the same list.
type record struct{ start, end, parent, list int32 }

// Size returns about how many bytes the result holds.
func (r *Result) Size() int {
	size := 256 + len(r.text) + 20*len(r.leaves) + 16*len(r.records) + 512*len(r.arguments)
	for _, name := range r.names {
		size += 24 + len(name)
	}
	return size
}

// Prose yields each text of several words, with its place.
func (r *Result) Prose() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, l := range r.leaves {
			if text := r.text[l.start:l.end]; !l.excerpt && strings.Count(text, " ") >= 2 && !yield(int(l.start), text) {
				return
			}
		}
	}
}

// Len returns how many bytes of text were read.
func (r *Result) Len() int { return len(r.text) - len(r.leaves) }

// Find yields the places of a lower-case word, or of a word's beginning.
func (r *Result) Find(word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; word != ""; at += len(word) {
			i := strings.Index(r.text[at:], word)
			if at += i; i < 0 || (at == 0 || !alphanumeric(r.text[at-1]) || !alphanumeric(word[0])) && !yield(at) {
				return
			}
		}
	}
}

// Around returns the text within reach of a place that the same writer wrote, and where that begins.
func (r *Result) Around(at, before, after int) (text string, start int) {
	l := r.leafAt(at)
	start, end := max(int(l.start), at-before), min(int(l.end), at+after)
	if start > int(l.start) {
		start += strings.IndexAny(r.text[start:at], " \n") + 1
	}
	if end < int(l.end) {
		end = max(at+strings.LastIndexAny(r.text[at:end], " \n"), min(end, at+after/2))
	}
	return r.text[start:end], start
}

// accounts counts the different account numbers in the text that holds a place.
func (r *Result) accounts(at int) int {
	l, found := r.leafAt(at), map[string]bool{}
	for _, t := range words.Scan(r.text[l.start:l.end]) {
		if t.Shape == words.Digits || t.Shape == words.Number && len(t.Key) > 7 {
			found[t.Key] = true
		}
	}
	return len(found)
}

func (r *Result) leafAt(at int) *leaf {
	return &r.leaves[sort.Search(len(r.leaves)-1, func(i int) bool { return int(r.leaves[i].end) > at })]
}

// maxLeaves bounds what a result of many tiny values can cost.
const maxLeaves = 100_000

// NewResult takes a result apart, reading at most room bytes of its text.
func NewResult(lex *words.Lexicon, from Origin, result any, room int) *Result {
	w := walker{Result: &Result{Tool: from.Tool, Wrote: from.Wrote, Failed: from.Failed, records: []record{{}}}, lex: lex, from: from, room: room}
	w.names, w.named = []string{""}, map[string]int32{"": 0}
	for _, a := range from.Arguments[:min(len(from.Arguments), 64)] {
		if len(a.Text) <= 256 && a.Kind != words.Prose {
			w.arguments = append(w.arguments, valuesOf(lex, a)...)
		}
	}
	if layout, ok := result.(Layout); ok {
		w.restore(layout)
		return w.Result
	}
	w.document = from.Failed || slices.Contains(from.ThirdParty, "*")
	whole := true
	if text, ok := result.(json.RawMessage); ok {
		result, whole, _ = canon.Expand(text, maxLeaves) // what cannot be read is not whole
	}
	for _, part := range unwrap(result) {
		if text, ok := part.(string); ok {
			w.structure(text)
		} else {
			w.walk(part, "", false, false)
		}
	}
	w.text, w.records[0].end = strings.Clone(w.all.String()), short(w.all.Len())
	w.leaves, w.records, w.Cut = slices.Clone(w.leaves), slices.Clone(w.records), w.Cut || !whole
	return w.Result
}

// unwrap returns the parts of an MCP result or a list of content blocks, and any other result as it is.
func unwrap(result any) (parts []any) {
	blocks, _ := result.([]any)
	if envelope, ok := result.(map[string]any); ok {
		blocks, _ = envelope["content"].([]any)
		rest := maps.Clone(envelope)
		delete(rest, "content")
		parts = append(parts, rest)
	}
	for _, b := range blocks {
		switch block, _ := b.(map[string]any); block["type"] {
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
	*Result
	lex           *words.Lexicon
	from          Origin
	all           strings.Builder
	named         map[string]int32 // the places in names
	room          int
	record, lists int32
	document      bool
}

func short(n int) int32 { return int32(n) } //nolint:gosec // a result has at most 16 MiB

// name returns the place of a field's name in names.
func (w *walker) name(name string) int32 {
	if _, ok := w.named[name]; !ok {
		w.named[name], w.names = short(len(w.names)), append(w.names, strings.Clone(name))
	}
	return w.named[name]
}

func (w *walker) add(text string, l leaf) {
	// What a result repeats of its call, the agent wrote: it vouches for nothing.
	for _, a := range w.from.Arguments[:min(len(w.from.Arguments), 64)] {
		if (w.Wrote || w.Failed || !a.Kind.Sensitive()) && (text == a.Text || (w.Failed || w.Wrote) && len(a.Text) > 3) {
			text = strings.ReplaceAll(text, a.Text, "")
		}
	}
	if text = strings.ToLower(text); text == "" || len(text) > 1024 && strings.Contains(w.all.String(), text) { // MCP servers often give a text twice
		return
	}
	if len(text) > w.room || len(w.leaves) >= maxLeaves {
		if text, l.field, w.Cut = text[:min(len(text), w.room)], false, true; text == "" || len(w.leaves) >= maxLeaves {
			return
		}
	}
	l.start, l.end, l.record, w.room = short(w.all.Len()), short(w.all.Len()+len(text)), w.record, w.room-len(text)
	w.all.WriteString(text + "\n")
	w.leaves = append(w.leaves, l)
}

// item runs read for one record of a list.
func (w *walker) item(list int32, read func()) {
	parent, own := w.record, short(len(w.records))
	w.records, w.record = append(w.records, record{start: short(w.all.Len()), parent: parent, list: list}), own
	read()
	w.records[own].end, w.record = short(w.all.Len()), parent
}

func (w *walker) walk(v any, name string, prose, listed bool) {
	if w.Cut {
		return
	}
	switch v := v.(type) {
	case json.Number:
		w.add(v.String(), leaf{name: w.name(name), field: !prose})
	case string:
		if nested, ok := literal(v); ok {
			w.walk(nested, name, prose || w.document, false)
		} else {
			w.add(v, leaf{name: w.name(name), field: !prose})
		}
	case []any:
		w.lists++
		for list, i := w.lists, 0; i < len(v) && !w.Cut; i++ {
			if _, object := v[i].(map[string]any); object {
				w.item(list, func() { w.walk(v[i], name, prose, true) })
			} else {
				w.walk(v[i], name, prose, true)
			}
		}
	case map[string]any:
		w.lists++
		list := w.lists
		for _, key := range slices.Sorted(maps.Keys(v)) {
			_, text := v[key].(string) // "messages" holds records, where "message" is what one says
			inner := prose || slices.Contains(w.from.ThirdParty, key) || text && w.lex.KindOf(key) == words.Prose
			read := func() {
				if !listed { // it may be a name or an id
					w.add(key, leaf{field: !prose})
				}
				w.walk(v[key], key, inner, false)
			}
			if _, object := v[key].(map[string]any); object && strings.ContainsAny(key, "0123456789") {
				w.item(list, read)
			} else {
				read()
			}
		}
	}
}

// maxLayout is the length of the longest text that is tried as YAML or a listing.
const maxLayout = 2 << 20

var comment = regexp.MustCompile(`(?m)(?:^|\s)#\s.*$`)

// structure reads a text as JSON, a Python literal, YAML or a listing, if it is one.
func (w *walker) structure(text string) {
	if len(text) > maxLayout {
		w.add(text, leaf{})
	} else if v, ok := literal(text); ok {
		w.walk(v, "", w.document, false)
	} else if w.document {
		w.add(strings.ReplaceAll(text, `\n`, "\n"), leaf{})
	} else if v, ok := tabular(text); ok {
		w.walk(v, "", false, false)
		for _, dropped := range comment.FindAllString(text, -1) {
			w.add(dropped, leaf{})
		}
	} else {
		w.listing(strings.ReplaceAll(text, `\n`, "\n"))
	}
}

// tabular parses text if it is YAML that was meant as data: prose with a colon parses too.
func tabular(text string) (any, bool) {
	v, err := canon.ParseYAML([]byte(text))
	object, isObject := v.(map[string]any)
	_, isList := v.([]any)
	wordy := func(key string) bool { return len(strings.Fields(key)) > 4 }
	return v, err == nil && (isList || isObject && len(object) > 1 && !slices.ContainsFunc(slices.Collect(maps.Keys(object)), wordy))
}

// literal parses a list or an object that is written as JSON or as Python.
func literal(text string) (any, bool) {
	text = strings.TrimSpace(text)
	if len(text) < 2 || len(text) > maxLayout || text[0] != '{' && text[0] != '[' && (text[len(text)-1] != ')' || !pythonObject.MatchString(text)) {
		return nil, false
	}
	v, err := canon.ParseDocument([]byte(text))
	if err != nil {
		v, err = canon.ParseDocument(pythonToJSON(text))
	}
	return v, err == nil
}
