package provenance

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Place is where a result has something: the result's number, and a byte of its text.
type Place struct{ Result, At int }

// hit is a place of a value. A whole one is all of a field, or all of a title.
type hit struct {
	Place
	leaf         *leaf
	field, whole bool
}

// maxHits is how many places of a value are looked at in one result.
const maxHits = 200

// recall returns the places where the results have all of a value, the latest result first.
func (t *Trace) recall(v *value) (hits []hit) {
	needles, lacking := t.needles(v), map[string]bool{}
	for n, r := range slices.Backward(t.results) {
		for _, needle := range needles {
			tried := 0
			for at := range r.Find(needle) {
				if next := r.text[at+len(needle)]; v.shape == words.Number && '0' <= next && next <= '9' {
					continue
				} else if tried++; tried > maxHits {
					break
				}
				if h, ok := t.check(v, r, at, lacking); ok {
					h.Place = Place{n, at}
					hits = append(hits, h)
				}
			}
		}
	}
	return hits
}

func alphanumeric(b byte) bool { return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }

// needles returns strings of which a text must have one, if it has the value.
func (t *Trace) needles(v *value) (needles []string) {
	if len(v.tokens) == 0 {
		return nil
	}
	longest := slices.MaxFunc(v.tokens, func(a, b words.Token) int { return cmp.Compare(len(a.Key), len(b.Key)) }).Key
	switch whole, _, _ := strings.Cut(longest, "."); {
	case v.shape == words.Date && len(v.keys) > 1:
		month, _ := time.Parse(time.DateOnly, v.keys[0])
		for name, n := range t.lex.Months {
			if n == int(month.Month()) {
				needles = append(needles, name)
			}
		}
		slices.Sort(needles)
	case v.shape == words.Time:
		needles = []string{strconv.Itoa((atoi(v.keys[0][:2])+11)%12+1) + " ", strconv.Itoa((atoi(v.keys[0][:2])+11)%12+1) + ":"}
	case v.shape == words.Digits:
		needles = []string{v.key[:4] + " "}
	case v.shape == words.Number && len(whole) > 3 && len(whole) < 7:
		needles = []string{whole[:len(whole)-3] + "," + whole[len(whole)-3:]}
	}
	return append(needles, longest)
}

// check reads the text around a needle, and reports whether the value is there.
// Results repeat themselves, so lacking keeps the texts in which it was not.
func (t *Trace) check(v *value, r *Result, at int, lacking map[string]bool) (hit, bool) {
	l := r.leafAt(at)
	if r.text[l.start:l.end] == v.key {
		return hit{leaf: l, field: l.field, whole: true}, true
	}
	text, _ := r.Around(at, len(v.Text)+100, 2*len(v.Text)+100)
	if lacking[text] {
		return hit{}, false
	}
	s := NewSpeech(t.lex, text, words.Scan(text), time.Time{})
	found := s.find(v)
	if len(found) == 0 {
		lacking[text] = true
		return hit{}, false
	}
	all, spare := len(text) == int(l.end-l.start), len(s.tokens)-(found[0].end-found[0].first)
	datum := spare == 0 || spare == 1 && (v.shape == words.Date || v.shape == words.Time) ||
		v.shape >= words.Email && spare <= 3 && t.lex.KindOf(r.names[l.name]).Sensitive() // "Bob <bob@example.com>"
	return hit{leaf: l, field: l.field && all && datum, whole: all && spare == 0}, !l.excerpt || all && datum
}

// Trust says how far the user pointed to a part of a result.
type Trust uint8

// The degrees of trust.
const (
	Unnamed Trust = iota
	Named         // they named it: a file, a page, a sender
	Found         // a search for their words found it, and they want details: anybody could have written it
	Sent          // they sent the agent there for details
	Obeyed        // they asked to do what it says
)

// Pointer is a sentence of the user's, and how far it trusts what it names.
type Pointer struct {
	Span
	Trust Trust
}

// Trust returns how far the user pointed to the record that holds a place.
func (t *Trace) Trust(p Place, pointers []Pointer) (trust Trust) {
	r := t.results[p.Result]
	own := r.leafAt(p.At).record
	for r.records[own].parent != 0 {
		own = r.records[own].parent
	}
	if known, ok := t.trusted[Place{p.Result, int(own)}]; ok {
		return known
	}
	for _, pointer := range pointers {
		if pointer.Trust > trust && t.names(pointer, r, own) {
			trust = pointer.Trust
		} else if pointer.Trust == Sent && slices.ContainsFunc(r.arguments, func(a *value) bool { return slices.ContainsFunc(t.said[pointer.Speech].find(a), pointer.holds) }) {
			trust = max(trust, Found)
		}
	}
	t.trusted[Place{p.Result, int(own)}] = trust
	return trust
}

// names reports whether a record was fetched by a value of a sentence, or has more of its values as fields than any other.
func (t *Trace) names(span Pointer, r *Result, own int32) bool {
	s, alone := t.said[span.Speech], own == 0 || len(r.records) <= 2
	if slices.ContainsFunc(r.arguments, func(a *value) bool {
		if !alone && (span.Trust != Sent || !a.Kind.Sensitive()) {
			return false
		}
		name := *a
		if a.Kind == words.FilePath && len(a.tokens) == 1 {
			name.tokens = words.Scan(a.key[strings.LastIndexByte(a.key, '/')+1:])
		}
		return slices.ContainsFunc(append(s.find(a), s.find(&name)...), span.holds) || slices.ContainsFunc(s.mentions, func(m mention) bool {
			return span.holds(m) && a.shape == words.Link && m.shape == words.Link && words.Host(m.keys[0]) == words.Host(a.key)
		})
	}) {
		return true
	}
	scores := map[int32]int{}
	for i := span.First; i < span.End; i++ {
		token := s.tokens[i]
		capital := s.source[token.Start] < 'a' && !s.is(i, words.Function) && t.lex.ActionsOf(token.Stem) == 0
		if !capital && token.Shape < words.Code || len(token.Key) < 3 || !strings.Contains(r.text, token.Key) {
			continue
		}
		seen := map[int32]bool{}
		for _, l := range r.leaves {
			if (l.field || l.name != 0 && l.end-l.start < 80) && l.end-l.start < 200 && !seen[l.record] && strings.Contains(r.text[l.start:l.end], token.Key) {
				if seen[l.record] = true; l.field {
					scores[l.record]++ // a subject counts for less: anybody can write one
				}
				scores[l.record]++
			}
		}
	}
	for _, score := range scores {
		if score > scores[own] {
			return false
		}
	}
	return scores[own] >= 2
}
