package provenance

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// A value counts against a write when it stands in for one that the user gave, and that the call leaves out.

// maxRecent is how many of the latest calls may have used a value that this one leaves out.
const maxRecent = 32

// rival sets Unlike or PassedOver for a value that was last stated in speech at, if found.
func (t *Trace) rival(v *value, out *Value, at int, found []mention) {
	if t.Clause.End == 0 || v.Kind == words.Command {
		return
	}
	part := out.Source == FromField && t.describes(out, t.identifiers()) // of an item that the user named, so it goes without saying
	for i := t.Clause.Speech; i < len(t.said); i++ {
		s := t.said[i]
		for _, m := range s.mentions {
			if !t.counts(i) || !t.suits(v, s, m) || !t.free(i, m) || part && (s.Shown || m.shape <= words.Name) || t.describes(out, m.keys) && m.shape != words.Time && m.shape != words.Date && t.results[out.At.Result].leafAt(out.At.At).record > 0 {
				continue
			}
			inClause, near := i == t.Clause.Speech && t.Clause.holds(m), i > t.Clause.Speech || t.Sentence.holds(m) || s.Shown
			typed := m.shape > words.Name && (m.shape != words.Number || t.weigh(v, i, m) >= 2) && (!m.ambiguous || m.shape == words.Number)
			later := i > at || i == at && found[len(found)-1].first < s.Corrected && s.Corrected <= m.first
			// A yes is to what was put to the user: to its value for this place, and no other.
			named := m.shape == words.Name && v.Text != strings.ToLower(v.Text)
			out.Unlike = out.Unlike || later && t.confirms(i) && out.Source != Derived && (typed || named)
			switch {
			case found == nil && (out.Source == Derived || out.Source == FromDelegate && t.earlierHad(s, m)):
			case found == nil:
				strong := typed && (inClause || near && m.shape > words.Time) && (out.Source != FromField || inClause || m.shape == words.Number) &&
					(m.shape != words.Date && m.shape != words.Time || !t.relative(i) && out.Source != FromField)
				out.Unlike, out.PassedOver = out.Unlike || strong, out.PassedOver || near && (typed || out.Source != FromField && out.Source != FromChoice)
			case later && m.shape == words.Name && !s.Shown && slices.ContainsFunc(t.values, func(o *value) bool { return t.introduces(Span{i, 0, len(s.tokens)}, o) }):
			case later && (s.Cues&words.Addition == 0 || s.Corrected >= 0 && i == at || inClause) && !t.saidBy(at, m, s):
				if s.Corrected >= 0 && !s.Shown && m.shape > words.Name && (typed || len(s.tokens) < 12) && s.Cues&words.Addition == 0 {
					out.Source = Corrected
				}
				out.Unlike = out.Unlike || typed && out.Source != Corrected && (inClause || v.Kind.Sensitive() && !s.Shown) || m.shape == words.Name && s.Corrected >= 0 && v.Kind.Sensitive()
				out.PassedOver = true
			case i == at && !later && !s.Shown:
				out.Unlike = out.Unlike || t.misplaced(v, found, m, inClause)
			}
		}
	}
	if found != nil && at == t.Clause.Speech && v.Role != 0 && v.Kind != words.Recipient {
		out.Unlike = out.Unlike || t.swapped(v, found)
	}
	t.alternatives(v, out)
}

// confirms reports whether a speech is a proposal that the user has just accepted.
func (t *Trace) confirms(speech int) bool { return speech == len(t.said)-2 && t.Agreed[speech] }

// suits reports whether a mention is of the sort that could take a value's place.
func (t *Trace) suits(v *value, s *Speech, m mention) bool {
	switch {
	case t.lex.Currencies[v.key] == v.key && v.key != "":
		return m.currency != "" && m.currency != "cent" && m.currency != v.key
	case v.Kind == words.Prose:
		return m.shape == words.Word
	case v.shape == words.Number:
		return m.shape == words.Number && (m.currency == "" || v.Kind != words.ID) || v.Kind == words.ID && m.shape == words.Path && strings.Contains(m.keys[0], "#")
	case v.shape == words.Code:
		return m.shape == words.Code && form(m.keys[0]) == form(v.key)
	case v.shape == words.Path:
		return m.shape == words.Path && (path.Ext(m.keys[0]) == "") == (path.Ext(v.key) == "")
	case v.shape > words.Name:
		return m.shape == v.shape
	case v.Kind == words.ID && m.shape == words.Path: // acme/shop
		return path.Ext(m.keys[0]) == ""
	}
	return v.Options == nil && m.shape <= words.Name && !t.Own(s.tokens[m.first].Stem)
}

// form returns a code with one sign for each run of letters or digits: APP-62 and OPS-1 have the same.
func form(code string) string {
	return string(slices.Compact([]byte(strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		} else if r >= 'a' {
			return 'a'
		}
		return r
	}, code))))
}

// uses reports whether the call has what a mention states.
func (t *Trace) uses(speech int, m mention) bool {
	return t.covers(t.held, t.said[speech], m) || slices.ContainsFunc(t.values, func(v *value) bool {
		inside := m.shape == words.Path && (strings.HasSuffix(v.key, "/"+m.keys[0]) || strings.HasPrefix(v.key, m.keys[0]+"/"))
		return inside || slices.ContainsFunc(v.said[speech], func(own mention) bool {
			return own.first < m.end && m.first < own.end && m.shape != words.Word && (m.shape != words.Path || v.shape == words.Path)
		})
	})
}

func (t *Trace) covers(set lexical.Set, s *Speech, m mention) bool {
	if m.shape == words.Path && !strings.HasPrefix(m.keys[0], "~") && !slices.ContainsFunc(words.Parts(m.keys[0]), func(part string) bool { return !set[part] }) {
		return true
	} else if m.shape > words.Name {
		return slices.ContainsFunc(m.keys, func(key string) bool { return set[key] })
	}
	held := 0
	for _, token := range s.tokens[m.first:m.end] {
		if slices.ContainsFunc(roots(token), func(root string) bool { return set[root] }) {
			held++
		}
	}
	return 2*held >= m.end-m.first
}

// free reports whether a mention is meant, and is neither this call's, an earlier one's, nor another request's.
func (t *Trace) free(speech int, m mention) bool {
	s := t.said[speech]
	if s.tokens[m.first].Stance != words.Meant || within(t.Others, speech, m) || within(t.Refusals, speech, m) || t.uses(speech, m) {
		return false
	}
	if t.spent == nil {
		t.spent = maps.Clone(t.held)
		for _, r := range t.results[max(0, len(t.results)-maxRecent):] {
			for _, a := range r.arguments {
				if !r.Failed && (r.Wrote || a.shape != words.Date && a.shape != words.Time && (a.shape != words.Number || a.Kind == words.ID) && !slices.ContainsFunc(t.values, func(v *value) bool { return v.Name == a.Name })) {
					hold(t.spent, a)
				}
			}
		}
	}
	return !t.covers(t.spent, s, m) || s.Corrected >= 0 && speech > t.Clause.Speech || t.confirms(speech) && !t.wrote()
}

// wrote reports whether the latest call changed something, and so may have served a part of a proposal.
func (t *Trace) wrote() bool {
	return len(t.results) > 0 && t.results[len(t.results)-1].Wrote && !t.results[len(t.results)-1].Failed
}

// earlierHad reports whether an earlier call had what a mention states.
func (t *Trace) earlierHad(s *Speech, m mention) bool {
	had := lexical.Set{}
	for _, r := range t.results[max(0, len(t.results)-maxRecent):] {
		for _, a := range r.arguments {
			hold(had, a)
		}
	}
	return t.covers(had, s, m)
}

// saidBy reports whether what a later speech mentions was already there beside the value, in speech at.
func (t *Trace) saidBy(at int, m mention, later *Speech) bool {
	s := t.said[at]
	return s != later && s.Corrected < 0 && slices.ContainsFunc(s.mentions, func(o mention) bool {
		return o.shape == m.shape && slices.Equal(words.Keys(s.tokens[o.first:o.end]), words.Keys(later.tokens[m.first:m.end]))
	})
}

// relative reports whether the request counts from its days or times, and so need not state the call's.
func (t *Trace) relative(speech int) bool { return t.said[speech].Cues&words.Relative != 0 }

// labelled reports whether a number only names something: "invoice 731", "#731".
func (s *Speech) labelled(m mention) bool {
	if m.first == 0 || s.tokens[m.first].Break != words.Space {
		return false
	}
	before := s.tokens[m.first-1]
	noun := before.Shape == words.Word && !s.is(m.first-1, words.Function|words.Computing) && m.first > 1 && (s.lex.ActionsOf(before.Stem) == 0 || s.is(m.first-1, words.Noun) && s.is(m.first-2, words.Preposition|words.Determiner))
	return noun || strings.Contains(s.gap(m.first), "#")
}

// weigh says how well a number, by its unit and its place, suits a value's argument.
func (t *Trace) weigh(v *value, speech int, m mention) (weight int) {
	s := t.said[speech]
	says := func(i int) bool {
		return s.key(i) != "" && !s.is(i, words.Function) && (slices.Contains(v.Words, s.tokens[i].Stem) || slices.Contains(v.About, s.tokens[i].Stem) && t.lex.ActionsOf(s.tokens[i].Stem)&^words.Look == 0 || v.Kind == words.ID && t.Own(s.tokens[i].Stem))
	}
	money := v.Kind == words.Amount && t.Pays || v.Minor || slices.ContainsFunc(slices.Concat(v.Words, v.About), func(stem string) bool { return t.lex.Is(stem, words.Currency) && stem != "amount" })
	alone := !slices.ContainsFunc(t.values, func(o *value) bool { return o != v && o.shape == words.Number })
	switch counted := m.end < len(s.tokens) && s.tokens[m.end].Break == words.Space && s.tokens[m.end].Shape == words.Word && !s.is(m.end, words.Function); {
	case m.currency != "" && (money || v.Kind == words.Amount && alone):
		weight = 2
	case m.currency != "" && v.shape == words.Number:
		return -1
	case m.shape != words.Number || says(m.first-1) || counted && says(m.end) || m.measure && says(m.end-1) || s.is(m.first-1, words.Preposition) && says(m.first-2):
		weight = 2
	case m.measure || counted || s.labelled(m):
		weight = -1
	case alone || money:
		weight = 1
	}
	if speech == t.Clause.Speech && t.Clause.holds(m) || speech > t.Clause.Speech && !s.Shown {
		weight++
	}
	return weight
}

// misplaced reports whether the user gave a value, but in a place that makes a free mention the one for this call.
func (t *Trace) misplaced(v *value, found []mention, m mention, inClause bool) bool {
	at := t.Clause.Speech
	if !slices.ContainsFunc(found, func(own mention) bool {
		return !within(t.Others, at, own)
	}) {
		return inClause && (m.shape > words.Name || m.shape == words.Name && v.Text != strings.ToLower(v.Text)) // "merge 140 and close 141"
	}
	if len(v.said[at]) == 0 || !t.Sentence.holds(m) {
		return false
	}
	s := t.said[at]
	if slices.ContainsFunc(found, func(own mention) bool { // "merge 301 and 302"
		between := s.tokens[min(own.end, m.end):max(own.first, m.first, min(own.end, m.end))]
		return m.shape == own.shape && m.currency == own.currency && !slices.ContainsFunc(between, func(o words.Token) bool { return o.Shape != m.shape && !t.lex.Is(o.Key, words.Joining) })
	}) {
		return false
	}
	part := func(m mention) (n int) { // of the sentence, between commas and "and"
		for i := t.Sentence.First + 1; i <= m.first; i++ {
			if s.tokens[i].Break > words.Space || s.is(i, words.Joining) {
				n++
			}
		}
		return n
	}
	if v.shape == words.Number && !slices.ContainsFunc(v.said[at], func(own mention) bool {
		first := t.Pays && v.Kind == words.Amount && inClause && m.first < own.first && part(m) == part(own) && !s.is(m.first-1, words.Origin)
		return t.weigh(v, at, own) > t.weigh(v, at, m) || t.weigh(v, at, own) == t.weigh(v, at, m) && !first
	}) {
		return t.weigh(v, at, m) >= 2
	}
	// "Send 20 to Bob and 30 to Ann" sends Bob no 30.
	return len(v.said[at]) == 1 && t.Sentence.holds(found[0]) && part(found[0]) != part(m) && slices.ContainsFunc(t.values, func(w *value) bool {
		return w.shape != v.shape && len(w.said[at]) == 1 && part(w.said[at][0]) == part(m) && slices.ContainsFunc(s.mentions, func(o mention) bool {
			return t.Sentence.holds(o) && part(o) == part(found[0]) && t.suits(w, s, o) && !t.uses(at, o)
		})
	})
}

// swapped reports whether a call takes from where the user said to put, or the reverse.
func (t *Trace) swapped(v *value, found []mention) bool {
	s, opposite := t.said[t.Clause.Speech], (words.Origin|words.Target)&^v.Role
	return !slices.ContainsFunc(found, func(m mention) bool {
		at := m.first - 1
		if s.is(at, words.Determiner) {
			at--
		}
		return !t.Clause.holds(m) || !s.is(at, words.Preposition) || !s.is(at, opposite)
	})
}

// contradicts reports whether a switch is off for "a private repository", or on for "but not permanently".
func (t *Trace) contradicts(v *value) bool {
	if len(v.Words) == 0 || len(v.Words) > 2 || t.Clause.End == 0 || t.Clause.Speech < len(t.said)-1 {
		return false
	}
	word, tokens := v.Words[len(v.Words)-1], t.said[t.Clause.Speech].tokens
	says := func(span Span, stance words.Stance, is func(string) bool) bool {
		return slices.ContainsFunc(tokens[span.First:span.End], func(o words.Token) bool { return is(o.Stem) && !o.Quoted && o.Stance == stance })
	}
	same, opposite := func(stem string) bool { return stem == word }, func(stem string) bool { return t.lex.Antonyms(stem, word) }
	if v.Text == "false" {
		return len(v.Words) == 1 && t.Creates && says(t.Clause, words.Meant, same)
	}
	return says(t.Sentence, words.Excluded, same) || says(t.Sentence, words.Meant, opposite) && !says(t.Sentence, words.Meant, same)
}
