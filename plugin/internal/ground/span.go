package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// evidence names the span that reached the tool, and how. view is -1 for the
// best one of the turn.
func (s scene) evidence(scores *scores, turn, view int) (string, []call.Span) {
	known, ok := scores.spans.Load([2]int{turn, view})
	if !ok {
		best := view
		if views := scores.turns[turn].views; view < 0 {
			best = slices.Index(views, slices.Max(views))
		}
		known, _ = scores.spans.LoadOrStore([2]int{turn, view}, s.span(turn, best))
	}
	if span := as[call.Span](known); span.Mode != "" {
		return span.Mode, []call.Span{span}
	}
	return "none", []call.Span{}
}

// span claims a lexical mode only where the words alone would do, since a
// verifier derives those again.
func (s scene) span(turn, view int) call.Span {
	t, terms := s.request.turns[turn], s.tool.terms
	v := &t.views[view]
	span := call.Span{Turn: turn, Start: v.start, End: v.end}
	mode := v.names(s.tool)
	if mode == "" && (!s.embedded || s.settings.Weights.Lexical.fit(v.overlap(s.tool)) >= 0.5) {
		if i := slices.IndexFunc(lexical.Modes(), func(m lexical.Mode) bool { return terms.Give(m, v.stems) }); i >= 0 {
			mode = lexical.Modes()[i]
		}
	}
	if span.Mode = string(mode); mode == "" {
		if s.embedded {
			span.Mode = "embedding"
		}
		return span
	}

	// Narrow it to the words that matched.
	lists := map[lexical.Mode][][]string{lexical.Alias: terms.Aliases, lexical.Tag: terms.Tags}[mode]
	wanted := terms.Name
	if i := slices.IndexFunc(lists, v.stems.Covers); i >= 0 {
		wanted = lists[i]
	} else if v.stems.Count(wanted) == 0 {
		wanted = terms.Description
	}
	narrow, missing := call.Span{Turn: turn, Mode: span.Mode}, lexical.NewSet(wanted)
	for _, token := range t.Tokens {
		if token.Start < v.start || token.End > v.end {
			continue
		}
		for _, stem := range lexical.Stems(t.Source[token.Start:token.End]) {
			if missing[stem] {
				if delete(missing, stem); narrow.End == 0 {
					narrow.Start = token.Start
				}
				narrow.End = token.End
			}
		}
	}
	if terms.Give(mode, lexical.NewSet(lexical.Stems(t.Source[narrow.Start:narrow.End]))) {
		return narrow
	}
	return span
}
