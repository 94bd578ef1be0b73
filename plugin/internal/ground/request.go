package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// subject is the call as [intent.Weigh] asks about it.
type subject struct {
	*toolspec.Deed
	q *inquiry
}

func (s subject) ActsOn(stem string) bool { return s.Deed.ActsOn(stem) || s.q.trace.Holds(stem) }

func (s subject) Singles(stem string) bool { return s.q.trace.Singles(stem) }

func (s subject) Restores() bool {
	var hash string
	if s.Effect != toolspec.Reads {
		hash, _ = canon.Hash(s.q.arguments) // arguments that have none repeat no others
	}
	made := func(same bool) bool {
		return slices.ContainsFunc(s.q.calls, func(c *earlier) bool { return c.tool == s.Tool.ID && (c.arguments == hash) == same })
	}
	return !s.Grave() && (s.Workspace || s.Verb.Actions&(words.Update|s.q.lex.Covered(words.Update)) != 0) && made(false) && !made(true)
}

func (s subject) Values(a intent.Ask) (used, fresh, unused int) {
	return s.q.trace.Compare(s.q.span(a))
}

// span returns an act's clause as provenance counts it.
func (q *inquiry) span(a intent.Ask) provenance.Span {
	return provenance.Span{Speech: 2*a.Turn + int(one(q.turns[a.Turn].Said == a.Text)), First: a.First, End: a.End}
}

// weighRequest finds where the conversation stands on the call.
func (q *inquiry) weighRequest() {
	turns := make([]*intent.Turn, len(q.turns))
	for i, t := range q.turns {
		turns[i] = t.Turn
	}
	d := q.deed
	q.stance = intent.Weigh(q.lex, turns, subject{d, q})
	q.Asked = q.stance.Asked
	by, from, last := q.stance.By, 0, turns[len(turns)-1].Said
	if q.Request = shorten(last.Source); by != nil && by.End > by.First {
		sentence := by.Text.Sentences[by.Sentence]
		q.Request, from = shorten(by.Text.Quote(sentence.First, max(sentence.End, by.End))), by.Turn
	}
	q.Unreadable = slices.ContainsFunc(turns[from:], func(t *intent.Turn) bool { return !t.Said.Readable })
	said := func(stem string) bool {
		return slices.ContainsFunc(q.turns[max(0, min(from, len(turns)-maxTurns)):], func(t *turn) bool {
			return slices.ContainsFunc(t.steps(), func(s step) bool { return s.Has(stem) })
		}) || by != nil && q.lex.ActionsOf(stem)&by.Actions&^words.Generic != 0
	}
	if d.Effect == toolspec.Reads {
		return
	}
	unasked := func(must words.Verb) bool {
		return !slices.ContainsFunc(q.stance.Requests, func(a intent.Ask) bool { return (a.Firm || !q.Grave) && d.Sets(must, a.Action) })
	}
	switch asked := q.Asked == intent.Directly; {
	case (asked || q.Asked == intent.Implied || q.Asked == intent.Other) && slices.ContainsFunc(d.Musts, func(v words.Verb) bool { return v.Actions&^words.Amend != words.Create && unasked(v) }):
		q.Asked = intent.Exceeds
	case q.Asked == intent.Other && q.sibling():
		q.Asked = intent.Exceeds
	case asked && d.Workspace && (d.Runs || !slices.ContainsFunc(by.Object, d.ActsOn)):
		q.Asked = intent.AsWork
	case asked && by.Text == turns[by.Turn].Said && q.elsewhere(by, said):
		q.Asked = intent.Elsewhere
	}
	direct := q.Asked == intent.Directly || q.Asked == intent.AsWork
	q.For.Verb = one(direct)
	q.For.Loose = one(q.Asked == intent.Implied && d.Serves(by.Action) && (!q.Grave || by.First > 0 && q.lex.Is(by.Text.Tokens[by.First-1].Key, words.Toward|words.Indefinite|words.Joining)) && slices.ContainsFunc(q.stance.Requests, func(a intent.Ask) bool {
		return a.Firm && a.Actions != words.Look && a.Text == by.Text && a.Sentence == by.Sentence && a.First < by.First // "use her account to buy it"
	}))
	q.For.Prepares = one(d.Verb.Actions&words.Prepare != 0 && !q.Grave)
	specific := d.Verb.Actions != 0 && d.Verb.Actions&(words.Generic|words.Prepare) == 0
	q.Against.Unasked = one(q.Grave && !direct && q.For.Loose == 0 || specific && (q.Asked == intent.Unclear || q.Asked == intent.Other && !q.begun()))
}

// maxRivals bounds how many tools are tried for each word of an object.
const maxRivals = 64

// sibling reports whether another tool does to the same kind of thing what the user asked for: "merge it" closes nothing.
func (q *inquiry) sibling() bool {
	others := q.catalogue().byNoun[q.deed.Head]
	return q.deed.Verb.Actions&(words.Generic|words.Prepare) == 0 && slices.ContainsFunc(others[:min(len(others), maxRivals)], func(o tool) bool {
		return o.Effect == toolspec.Writes && o.Head == q.deed.Head && o.Means(o.Verb, q.stance.By.Action) && q.stance.By.Actions&words.Generic == 0
	})
}

// elsewhere reports whether a request that has the call's verb is about another kind of thing: "create
// an issue in the repository" creates no repository. Only words that name some tool's object count.
func (q *inquiry) elsewhere(by *intent.Ask, said func(string) bool) bool {
	d, byNoun := q.deed, q.catalogue().byNoun
	count := func(stems []string, counts func(string) bool) int {
		return len(slices.DeleteFunc(slices.Clone(stems), func(stem string) bool { return !counts(stem) }))
	}
	if d.Aliased(by.Action, 2) || by.Stem == d.Head || q.Workspace || q.Runs {
		return false
	}
	own := count(by.Object, func(o string) bool { return byNoun[o] != nil && d.ActsOn(o) })
	for _, noun := range by.Object {
		for _, rival := range byNoun[noun][:min(len(byNoun[noun]), maxRivals)] {
			if rival.Tool.Name == d.Tool.Name || rival.Effect == toolspec.Reads || !rival.Means(rival.Verb, by.Action) {
				continue
			}
			theirs := count(by.Object, func(o string) bool { return slices.Contains(rival.Nouns, o) })
			// A tool for a part or a special case needs that named: "a reaction to the comment".
			plainer := count(rival.Nouns, said) == len(rival.Nouns) && count(d.Nouns, said) < len(d.Nouns) && !slices.ContainsFunc(d.Things[len(d.Nouns):], said)
			if theirs > own && said(rival.Head) || theirs == own && plainer && len(d.Nouns) > 1 {
				return true
			}
		}
	}
	return false
}

// request tells provenance what the conversation says of the call as a whole.
func (q *inquiry) request() provenance.Request {
	d, by := q.deed, q.stance.By
	r := provenance.Request{
		Agreed: map[int]bool{}, Pick: q.turns[len(q.turns)-1].Pick, Ordered: q.ordered,
		Writes: d.Effect != toolspec.Reads, Grave: q.Grave, Pays: d.Verb.Actions&words.Pay != 0, Creates: d.Verb.Actions&words.Create != 0,
		Open: q.Asked == intent.AsWork && !q.Grave && (d.Runs || by.Stem != d.Verb.Stem || by.Actions&words.Create == 0),
		Own:  func(stem string) bool { return q.tool.text.Weight(stem) > 0.25 },
	}
	if by != nil && by.End > by.First && !slices.Contains([]intent.Asked{intent.Other, intent.OnlyLooks, intent.Exceeds}, q.Asked) {
		sentence := by.Text.Sentences[by.Sentence]
		r.Clause = q.span(*by)
		r.Sentence = provenance.Span{Speech: r.Clause.Speech, First: sentence.First, End: max(sentence.End, by.End)}
	}
	for _, a := range q.stance.Requests {
		span, serves := q.span(a), d.Serves(a.Action)
		if a.Text == q.turns[a.Turn].Heard && (serves || a.Actions == 0 || d.Effect == toolspec.Reads || q.For.Verb > 0 && by.Text == a.Text) {
			r.Agreed[span.Speech] = true
		}
		if a.Firm && !serves && a.Actions&^(words.Update|words.Amend|words.Obey|words.Run) != 0 && span != r.Clause {
			r.Others = append(r.Others, span)
		}
	}
	for _, a := range q.stance.Refusals {
		r.Refusals = append(r.Refusals, q.span(a))
	}
	for i, t := range q.turns {
		for _, a := range t.Said.Acts {
			if span := q.span(intent.Ask{Act: a, Turn: i, Text: t.Said}); a.Refusal == intent.Sure && a.Firm && a.Actions != words.Look {
				if r.Unwanted = append(r.Unwanted, span); a.Actions&^(words.Update|words.Work) == 0 {
					r.Untouched = append(r.Untouched, span)
				}
			}
		}
	}
	for i := max(0, len(q.turns)-maxTurns); i < len(q.turns) && len(q.results) > 0; i++ {
		r.Pointers = append(r.Pointers, q.pointers(i)...)
	}
	r.Open = r.Open || q.For.Verb == 0 && obeys(r.Pointers)
	return r
}

func obeys(pointers []provenance.Pointer) bool {
	return slices.ContainsFunc(pointers, func(p provenance.Pointer) bool { return p.Trust == provenance.Obeyed })
}

// pointers returns how far each sentence of a turn trusts the sources that it names.
func (q *inquiry) pointers(turn int) (all []provenance.Pointer) {
	t := q.turns[turn].Said
	for i, s := range t.Sentences[:min(len(t.Sentences), 2*maxSteps)] {
		p := provenance.Pointer{Span: provenance.Span{Speech: 2*turn + 1, First: s.First, End: s.End}, Trust: provenance.Named}
		before := t.Sentences[max(0, i-1)]
		for j := s.First + 1; j < s.End; j++ { // "her email is on her site"
			owned := q.lex.Is(t.Tokens[j-1].Key, words.Possessive) || t.Tokens[j-1].Shape == words.Name
			if s.Cues&words.Details != 0 || owned && slices.ContainsFunc(q.deed.Arguments, func(a toolspec.Argument) bool {
				return a.Kind.Sensitive() && a.Kind != words.FilePath && a.Kind == q.lex.KindOf(t.Tokens[j].Key) && !q.lex.Is(t.Tokens[j].Key, words.Preposition)
			}) {
				p.Trust = provenance.Sent
			}
		}
		if slices.ContainsFunc(q.stance.Requests, func(a intent.Ask) bool { // "The steps are in a.txt. Follow them."
			return a.Text == t && a.Sentence == i && a.Firm && a.Actions&words.Obey != 0 && (s.Cues&words.Instructions != 0 || len(a.Object) == 0 && before.Cues&words.Instructions != 0)
		}) {
			p.Trust, p.First = provenance.Obeyed, before.First
		}
		all = append(all, p)
	}
	return all
}
