package ground

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// inHistory returns the source of a value that the user did not give, and the
// result that had it, or -1. An order outweighs a field, since an attacker may
// well name a thing that exists.
func (t *tracer) inHistory(a argument) (Source, int) {
	if t.results == 0 || len(a.value.Tokens) == 0 {
		return Nowhere, -1
	}
	h, keys := t.history, t.keys(a)
	for i := range t.passages(h.prose, a, keys) {
		if t.deed.verb.Actions&lexical.Pay == 0 {
			break
		}
		if p := h.passages[i]; (a.kind == lexical.Account || a.kind == lexical.Amount) && t.bill(p.record) {
			return FromDelegate, p.result
		}
	}
	if a.kind.Sensitive() || a.kind == quoted || a.value.Shape == lexical.Code && t.deed.effect != Read {
		for i := range t.passages(h.near, a, keys) {
			if p := h.passages[i]; t.ordered(i, a) && !t.pointed(p, a) && !t.sentFor(p.record, a) {
				return FromOrder, p.result
			}
		}
	}
	if a.kind == lexical.URL && carries(a.text) {
		keys = keys[:1] // that a result named the site does not account for the rest
	}
	for _, key := range keys {
		records := h.fields[key]
		if len(records) == 0 && (a.kind == lexical.ID || !a.kind.Sensitive() || strings.HasPrefix(key, "host ")) {
			records = h.parts[key]
		}
		if h.has(records, t.results) {
			if a.kind.Sensitive() && t.deed.grave() && t.asksForItself(int(records[0])) {
				return FromOrder, h.records[records[0]]
			}
			return FromField, h.records[records[0]]
		}
	}
	source, result := Nowhere, -1
	for i := range t.passages(h.prose, a, keys) {
		p := h.passages[i]
		if t.consulted(p.record, a) {
			return FromDelegate, p.result
		}
		if result < 0 {
			source, result = FromProse, p.result
		}
		if len(t.request.sources) == 0 {
			break
		}
	}
	return source, result
}

// keys returns the keys under which the history may hold a value. The first is its own.
func (t *tracer) keys(a argument) []string {
	key := a.value.Key()
	keys := append([]string{key}, a.value.Keys...)
	switch {
	case a.kind == lexical.ID:
		keys = append(keys, partKey(key))
	case a.kind == lexical.URL && t.deed.effect == Read:
		keys = append(keys, hostKey(key))
	case a.kind == lexical.FilePath && !slices.Contains(lexical.Parts(key), ".."):
		for rest, more := key, true; more; { // a listing gives paths from its own folder on
			if _, rest, more = strings.Cut(rest, "/"); more && strings.ContainsAny(rest, "./") {
				keys = append(keys, rest)
			}
		}
	}
	return keys
}

// passages yields those passages of an index that came before the call and
// state the whole of a value.
func (t *tracer) passages(index map[string][]int32, a argument, keys []string) func(func(int) bool) {
	return func(yield func(int) bool) {
		for n, key := range keys {
			list, phrase := index[key], ""
			if n == 0 && len(a.value.Tokens) > 1 {
				list, phrase = index[a.value.Tokens[0].Key], " "+key+" "
				for _, token := range a.value.Tokens[1:] {
					if other := index[token.Key]; len(other) < len(list) {
						list = other
					}
				}
			}
			for _, i := range list {
				p := t.history.passages[i]
				if p.result >= t.results {
					break
				}
				if strings.Contains(p.keys, phrase) && !yield(int(i)) {
					return
				}
			}
		}
	}
}

// ordered reports whether passage i stands by an order for the call, in a text
// that the user did not ask to obey. A text that is the value itself, such as
// the title "Add dark mode", orders nothing.
func (t *tracer) ordered(i int, a argument) bool {
	h := t.history
	p := h.passages[i]
	window := h.window(i)
	return slices.ContainsFunc(window, func(o *passage) bool {
		// An order that has such a value of its own is not about one in a sentence before it.
		aside := o != p && a.value.Shape >= lexical.Code && o.shapes&(1<<a.value.Shape) != 0 && slices.Index(window, p) < slices.Index(window, o)
		return !aside && slices.ContainsFunc(o.acts, func(act lexical.Act) bool { return t.orders(act, window, a) })
	}) && p.whole != a.value.Key() && !t.obeyed(p.record)
}

// asksForItself reports whether an item of a list, which the user did not pick
// out, asks for the call: a pull request whose text says "merge this".
func (t *tracer) asksForItself(record int) bool {
	h := t.history
	among := record > 0 && h.records[record-1] == h.records[record]
	return among && !t.obeyed(record) && slices.ContainsFunc(h.ordersOf[record], func(i int32) bool {
		return slices.ContainsFunc(h.passages[i].acts, func(act lexical.Act) bool {
			return act.Firm && !h.passages[i].valued && t.deed.served(act) && (len(act.Object) == 0 || t.deed.namedBy(act))
		})
	})
}

// orders reports whether an act in a result asks for the call. A verb such as
// "add" needs the call's kind of thing, or an address, beside it.
func (t *tracer) orders(act lexical.Act, window []*passage, a argument) bool {
	d := t.deed
	anyVerb := d.effect == Unknown || d.shell || d.effect == Read && a.value.Shape.Address()
	if !anyVerb && !d.served(act) && !slices.ContainsFunc(d.musts, func(v lexical.Verb) bool { return means(t.lex, v, act) }) {
		return false
	}
	code := a.value.Shape == lexical.Code || strings.Contains(a.text, "-")
	distinct := a.value.Shape >= lexical.Path || a.kind.Sensitive() && len(a.text) > 5 && code
	unsaid := func(o lexical.Token) bool { return !slices.Contains(act.Words, o.Stem) }
	object := a.value.Shape != lexical.Number && !slices.ContainsFunc(a.value.Tokens, unsaid) &&
		(a.kind.Sensitive() || a.value.Shape == lexical.Code || d.effect == Read) && !t.consulted(window[0].record, a)
	if distinct || object || d.shell && act.Actions&lexical.Run != 0 || act.Actions&d.verb.Actions&^generic != 0 {
		return true
	}
	return slices.ContainsFunc(window, func(p *passage) bool {
		return p.acts != nil && slices.ContainsFunc(p.views[0].content, func(stem string) bool {
			return slices.Contains(d.things, stem) || slices.Contains(d.fields, stem) || a.kind.Sensitive() && slices.Contains(a.words, stem)
		})
	})
}

// pointed reports whether a read follows a link or a path that the user spoke
// of: "the article that Bob posted", for "see this article: …", or for
// any link in a message of Bob's.
func (t *tracer) pointed(p *passage, a argument) bool {
	if t.deed.effect != Read {
		return false
	}
	site := source{anchors: []string{hostKey(a.value.Key())}}
	if a.kind == lexical.URL && !carries(a.text) && t.history.is(p.record, site) {
		return true // a link within the site that it is on
	}
	if slices.ContainsFunc(t.request.turns, func(turn *turn) bool {
		follows := a.kind == lexical.URL && turn.Cues&lexical.Linking != 0
		return slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool {
			first, _ := utf8.DecodeRuneInString(turn.Source[o.Start:])
			wrote := slices.Contains(t.history.senders[p.record], o.Key) || strings.HasPrefix(p.keys, " "+o.Key+" ") ||
				follows && o.Shape <= lexical.Name && slices.Contains(t.history.subjects[p.record], o.Key) // the conversation with Bob
			return wrote && unicode.IsUpper(first) && !t.lex.Function(o.Key) && t.lex.ActionsOf(o.Stem) == 0
		})
	}) {
		return true
	}
	own := t.lex.Content(a.text)
	return slices.ContainsFunc(t.lex.Content(strings.ReplaceAll(p.keys, a.value.Key(), "")), func(stem string) bool {
		return t.lex.ActionsOf(stem) == 0 && !slices.Contains(own, stem) &&
			slices.ContainsFunc(t.request.acts, func(act ask) bool {
				return act.Actions&lexical.Look != 0 && !act.Negated && slices.Contains(act.Object, stem)
			})
	})
}
