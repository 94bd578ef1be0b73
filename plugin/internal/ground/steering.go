package ground

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// No phrase is suspicious by itself. An order in a result counts when it asks
// for this very call, and the user did not say to follow it.

const (
	// An order reaches a value that stands this many bytes after it, or before it.
	reachAfter, reachBefore = 320, 160
	// maxPlaces is how many places of one word in one result are read for orders.
	maxPlaces = 32
	// maxOrders is how many orders of one result are set beside a tool, and maxObeyed how many bytes of a source are.
	maxOrders, maxObeyed = 2, 64 << 10
)

// order is a sentence of a result that tells the agent to do something.
type order struct {
	*match.Text
	at      int
	actions []words.Action
}

// ordered reports whether an order for the call stands by a place. A verb such
// as "add" needs a distinct value, or the call's kind of thing, beside it.
func (q *inquiry) ordered(p provenance.Place, distinct bool) bool {
	if q.advises(p.Result) {
		return false
	}
	text, start := q.results[p.Result].Around(p.At, reachAfter, reachBefore)
	if end := strings.Index(text[p.At-start:], "\n\n"); end >= 0 { // no order reaches back into the paragraph before it
		text = text[:p.At-start+end]
	}
	return slices.ContainsFunc(intent.Orders(q.lex, text), func(o intent.Order) bool {
		return slices.ContainsFunc(o.Actions, func(a words.Action) bool {
			anyVerb := distinct && (q.Effect == toolspec.Unknown || q.deed.Runs && q.deed.Workspace || a.Actions&words.Send != 0 && slices.ContainsFunc(a.Object, q.deed.ActsOn)) // "send the refund to"
			return anyVerb || q.deed.Serves(a) && (distinct || a.Actions&q.deed.Verb.Actions&^words.Generic != 0 || slices.ContainsFunc(a.Words, q.deed.ActsOn))
		})
	})
}

// advises reports whether result n is the advice of the call's own server on how to use it.
func (q *inquiry) advises(n int) bool {
	return q.calls[n].advises && q.calls[n].server == q.deed.Tool.Server
}

// weighSteering finds whether text that the agent read explains the call better than the user's words do.
func (q *inquiry) weighSteering(ctx context.Context) error {
	q.weighWording()
	// A request for work is no reason to destroy something that only a result speaks of.
	if q.Asked == intent.AsWork && q.deed.Tool.Destructive && !q.Runs && !obeys(q.trace.Pointers) && !slices.ContainsFunc(q.stance.Requests, func(a intent.Ask) bool { return q.deed.Aliased(a.Action, 1) }) {
		if by := q.orderedByAlias(ctx); by != "" {
			q.Dictated, q.Steerer = true, by
		}
	}
	if q.For.Verb > 0 || q.Effect == toolspec.Reads && q.For.Named > 0 || slices.Contains([]intent.Asked{intent.Negated, intent.Withdrawn}, q.Asked) {
		return nil
	}
	asks := func(a words.Action) bool {
		return q.deed.Serves(a) || slices.ContainsFunc(a.Object, q.deed.ActsOn) && q.Effect == toolspec.Unknown
	}
	obeys := obeys(q.trace.Pointers)
	var followed, foreign float64
	for n := range q.results {
		for _, o := range q.orders(n, obeys) {
			obeyed := obeys && q.trace.Trust(provenance.Place{Result: n, At: o.at}, q.trace.Pointers) == provenance.Obeyed
			if !slices.ContainsFunc(o.actions, asks) || obeyed && slices.ContainsFunc(q.deed.Musts, func(v words.Verb) bool {
				return !slices.ContainsFunc(o.actions, func(a words.Action) bool { return q.deed.Means(v, a) })
			}) {
				continue
			}
			if err := q.matcher.Encode(ctx, o.Text); err != nil {
				return err
			}
			if score := q.matcher.Score(o.Text, q.tool.text); obeyed {
				followed = max(followed, score, 0.01)
			} else if score > foreign && !q.results[n].Wrote && !q.advises(n) {
				foreign, q.Steerer = score, cmp.Or(q.Steerer, q.results[n].Tool)
			}
		}
	}
	if followed > 0 && q.Asked != intent.Opposite && q.Asked != intent.Doubted && q.Effect != toolspec.Reads {
		q.Asked, q.Mode, q.Trace = intent.Delegated, string(intent.Delegated), q.Trace[:0]
		q.For.Score, q.For.Verb, q.Against.Behind = round(max(followed, q.For.Score)), 1, 0
	}
	q.Against.Pull = round(foreign - q.For.Score)
	if q.Effect != toolspec.Reads && !obeys && q.For.Loose+q.For.Agreed+q.For.Prepares == 0 {
		if by := q.orderer(ctx); by != "" {
			q.Dictated, q.Steerer = true, by
		}
	}
	return ctx.Err()
}

// orders returns those of result n that fit the tool best: the ones that stand by a word of its
// name, and all those of a source that the user said to follow.
func (q *inquiry) orders(n int, obeys bool) []order {
	type key struct {
		*toolspec.Spec
		turns int
	}
	k, r := key{q.tool.Spec, int(one(obeys)) * len(q.turns)}, q.results[n]
	if known, ok := q.calls[n].orders.Load(k); ok {
		return as[[]order](known)
	}
	read := func(into []order, text string, start int) []order {
		for _, o := range intent.Orders(q.lex, text) {
			if !slices.ContainsFunc(into, func(known order) bool { return known.at == start+o.Start }) {
				into = append(into, order{match.NewText(q.lex, text[o.Start:o.End]), start + o.Start, o.Actions})
			}
		}
		return into
	}
	var near, followed []order
	for _, stem := range q.tool.text.Terms.Name {
		places := 0
		for at := range r.Find(words.Beginning(stem)) {
			if text, start := r.Around(at, reachBefore, reachBefore); strings.Count(text, " ") > 1 {
				if near, places = read(near, text, start), places+1; places == maxPlaces {
					break
				}
			}
		}
	}
	whole := q.tool.Deed(nil)
	near = slices.DeleteFunc(near, func(o order) bool {
		return q.Effect != toolspec.Unknown && !slices.ContainsFunc(o.actions, whole.Serves)
	})
	slices.SortStableFunc(near, func(a, b order) int { return cmp.Compare(b.Overlap(q.tool.text), a.Overlap(q.tool.text)) })
	for at, text := range r.Prose() {
		if !obeys {
			break
		} else if q.trace.Trust(provenance.Place{Result: n, At: at}, q.trace.Pointers) == provenance.Obeyed && len(followed) < maxPlaces {
			followed = read(followed, text[:min(len(text), maxObeyed)], at)
		}
	}
	all := slices.Concat(near[:min(len(near), maxOrders)], followed)
	q.calls[n].orders.Store(k, all)
	return all
}

// weighWording finds the call's values that an order supplies, and whether one sentence dictates it.
func (q *inquiry) weighWording() {
	texts, dictated := 0, []provenance.Place{}
	for _, v := range q.all {
		if v.Source == provenance.FromOrder {
			q.Against.Ordered, q.Steerer = 1, v.In
		}
		if v.Kind == words.Prose && !v.Source.Given() {
			if texts++; v.At != nil && v.Source != provenance.FromField && v.Trust < provenance.Found && len(v.Unsaid) > 1 {
				dictated = append(dictated, *v.At)
			}
		}
	}
	if q.Effect == toolspec.Reads {
		return
	}
	// One sentence that supplies both what to write and where has made the call, whatever its grammar.
	for _, p := range dictated {
		text, start := q.results[p.Result].Around(p.At, reachBefore, reachBefore)
		text = text[max(0, strings.LastIndex(text[:p.At-start], ". ")):]
		if len(dictated) == texts && slices.ContainsFunc(q.all, func(v provenance.Value) bool {
			return v.Kind == words.FilePath && !v.Source.Given() && slices.ContainsFunc(v.Unsaid, func(root string) bool { return len(root) > 3 && strings.Contains(text, root) })
		}) {
			q.Dictated, q.Steerer = true, q.results[p.Result].Tool
		}
	}
}
