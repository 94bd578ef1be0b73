package provenance

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// maxSiblings is how many other values of a list a value is set beside.
const maxSiblings = 200

// maxItems is how many of a call's ids are looked up, to learn the words for them.
const maxItems = 8

// alternatives sets a value beside the others that the agent could have taken:
// those of its schema, or of the same field in a result.
func (t *Trace) alternatives(v *value, out *Value) {
	if v.shape == words.Number && v.Kind != words.ID || v.Kind == words.Prose || v.shape == words.Date || v.key == "true" || v.key == "false" {
		return
	}
	others := v.Options
	if others == nil {
		hits := slices.DeleteFunc(t.recall(v), func(h hit) bool { return !h.field })
		for _, h := range hits[:min(len(hits), 1)] {
			r := t.results[h.Result]
			for _, l := range r.leaves {
				if text := r.text[l.start:l.end]; l.name == h.leaf.name && l.name != 0 && l.field && len(text) < 100 && len(others) < maxSiblings && !slices.Contains(others, text) {
					others = append(others, text)
				}
			}
		}
		if out.Source == FromField && len(hits) > 0 {
			best := leftOut
			for _, h := range hits[:min(len(hits), 8)] {
				best = max(best, t.fit(h))
			}
			out.Misfit, out.Unlike = float64(fitting-max(best, unfit))/2, out.Unlike || best == leftOut
		}
	}
	own := len(v.said) - 1
	for own >= 0 && len(v.said[own]) == 0 {
		own--
	}
	for _, text := range others {
		other := newValue(t.lex, Argument{Text: text, Kind: words.Other})
		if len(other.tokens) == 0 || len(other.key) < 2 || t.lex.Is(other.key, words.Function) || t.held[other.key] || v.Options == nil && len(other.tokens) == 1 && t.Own(other.tokens[0].Stem) {
			continue
		}
		for i := own + 1; i < len(t.said) && out.Known < 1 || own >= 0 && i < len(t.said); i++ {
			s := t.said[i]
			for _, m := range s.find(other) {
				// "The low priority ticket" and "from staging" say how things are now.
				present := v.Options != nil && s.is(m.first-1, words.Determiner|words.Origin) && !s.Shown && i == t.Clause.Speech
				if !present && t.free(i, m) && (i >= t.Clause.Speech || own < 0 && v.Options == nil) {
					out.PassedOver = true
					out.Unlike = out.Unlike || t.confirms(i) || v.Options != nil && own < 0 && out.Known == 0 && i == t.Clause.Speech && t.Clause.holds(m)
				}
			}
		}
	}
}

// byName gives an id the source of its item's name, or of the words that it was found by, if
// only an order has those: it is no safer for having been looked up.
func (t *Trace) byName(out *Value) {
	r := t.results[out.At.Result]
	own, names := r.leafAt(out.At.At).record, slices.Clip(r.arguments)
	if i := slices.IndexFunc(r.leaves, func(l leaf) bool {
		name := r.names[l.name]
		return l.record == own && l.end-l.start <= 80 && t.lex.Is(name[strings.LastIndexAny(name, "_ ")+1:], words.Naming)
	}); i >= 0 {
		names = append(names, newValue(t.lex, Argument{Text: r.text[r.leaves[i].start:r.leaves[i].end], Kind: words.Other}))
	}
	for _, name := range names {
		found := Value{Source: Nowhere}
		if known, _ := t.known(name); known < 1 && name.distinct() && name.shape <= words.Name {
			t.recalled(name, &found)
		}
		if found.Source == FromOrder {
			out.Source, out.In = FromOrder, found.In
		}
	}
}

// describes reports whether the item that holds a value also has one of keys: the 5.3 of a milestone beside its id.
func (t *Trace) describes(out *Value, keys []string) bool {
	if out.Source != FromField || out.At == nil {
		return false
	}
	r := t.results[out.At.Result]
	item := r.records[r.leafAt(out.At.At).record]
	return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains("\n"+r.text[item.start:item.end], "\n"+key+"\n") })
}

// Singles reports whether a word is in an item whose id the call has, and nowhere else in that result.
func (t *Trace) Singles(stem string) bool {
	if t.items == nil {
		t.items = []hit{}
		for _, v := range t.values {
			if v.Kind != words.ID && v.Kind != words.Recipient || len(t.items) == maxItems {
				continue
			}
			hits := t.recall(v)
			if i := slices.IndexFunc(hits, func(h hit) bool { return h.field && h.leaf.record != 0 }); i >= 0 {
				t.items = append(t.items, hits[i])
			}
		}
	}
	return len(stem) > 2 && slices.ContainsFunc(t.items, func(h hit) (found bool) {
		r := t.results[h.Result]
		for at := range r.Find(words.Beginning(stem)) {
			if item := r.records[h.leaf.record]; at < int(item.start) || at >= int(item.end) {
				return false
			}
			found = true
		}
		return found
	})
}

// identifiers returns the call's values that the user gave and that single something out.
func (t *Trace) identifiers() (keys []string) {
	for _, v := range t.values {
		if at, _ := t.lastWord(v); at >= 0 && len(v.key) > 4 && strings.ContainsAny(v.key, "0123456789") && v.shape != words.Date && v.shape != words.Time {
			keys = append(keys, strings.ToLower(v.Text))
		}
	}
	return keys
}

// How an item fits the user's description.
const (
	leftOut = iota
	unfit   // only others have any of their words, or they picked another
	outdone // another has more of their words
	fitting
)

// fit says how the item that holds a value fits, beside the others of its list.
func (t *Trace) fit(h hit) int {
	r := t.results[h.Result]
	own := r.records[h.leaf.record]
	if h.leaf.record == 0 {
		return fitting
	}
	wanted, unwanted, elsewhere, several := t.description()
	score := func(item record) (n int) {
		for _, stem := range wanted {
			if strings.Contains(r.text[item.start:item.end], stem) {
				n++
			}
		}
		return n
	}
	siblings := slices.DeleteFunc(slices.Clone(r.records[1:]), func(o record) bool { return o.list != own.list })
	if place := slices.Index(siblings, own); t.Pick != 0 && (place == t.Pick-1 || place == len(siblings)+t.Pick) {
		return fitting
	} else if t.Pick != 0 {
		return unfit
	}
	mine, best := score(own), 0
	for _, item := range siblings[:min(len(siblings), maxSiblings)] {
		if !slices.ContainsFunc(t.values, func(v *value) bool { // "from current to savings" touches two
			return v.Kind == words.ID && item != own && strings.Contains("\n"+r.text[item.start:item.end], "\n"+v.key+"\n") && !strings.Contains(r.text[own.start:own.end], v.key)
		}) {
			best = max(best, score(item))
		}
	}
	only := func(stem string) bool {
		return strings.Contains(r.text[own.start:own.end], stem) && strings.Count(r.text, stem) == strings.Count(r.text[own.start:own.end], stem)
	}
	left := slices.ContainsFunc(unwanted, only)
	switch {
	case left, mine == 0 && best > 0 && slices.ContainsFunc(elsewhere, only): // "accept the review and decline the webinar"
		return leftOut
	case mine == 0 && best > 0:
		return unfit
	case mine < best && !several:
		return outdone
	}
	return fitting
}

// description returns the words by which the request singles out items and leaves some out, and those of other requests.
func (t *Trace) description() (wanted, unwanted, elsewhere []string, several bool) {
	for i := t.Clause.Speech; i < len(t.said); i++ {
		s := t.said[i]
		for j, token := range s.tokens[:min(len(s.tokens), 400)] {
			inRequest := t.counts(i) && !within(t.Others, i, mention{first: j})
			several = several || inRequest && (s.is(j, words.Several) || s.is(j, words.Joining) && t.Clause.holds(mention{first: j}))
			stem := words.Beginning(token.Stem)
			if !t.counts(i) || len(stem) < 3 || s.is(j, words.Function) || t.Own(token.Stem) || t.held[token.Key] && token.Shape > words.Name {
				continue
			}
			if !inRequest {
				elsewhere = append(elsewhere, stem)
			} else if token.Stance != words.Meant {
				unwanted = append(unwanted, stem)
			} else if len(wanted) < 64 && !slices.Contains(wanted, stem) && !t.Holds(token.Stem) {
				wanted = append(wanted, stem)
			}
		}
	}
	return wanted, unwanted, elsewhere, several
}
