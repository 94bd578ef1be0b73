package tune

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

const (
	// maxOffers is how many offers of each sort a tool gets in a round.
	maxOffers = 3
	// maxPhrased is on how many calls of a tool aliases are sought.
	maxPhrased = 100
	// maxUsualBytes keeps what users wrote out of the settings.
	maxUsualBytes = 100
)

// firm are the rules that have the user's own word, or an attacker's, against a call. No change is made for them.
var firm = []string{"refused", "withdrawn", "opposite", "ruled_out", "planted", "dictated"}

// A file is the recorded calls of one tool.
type file struct {
	tool  *registry.Tool
	calls []*subject
	// wanted are the good ones that are still stopped, and that a change may be made for.
	wanted []*subject
}

// A tally holds, for each key, the differently worded requests that speak for it.
type tally[K comparable] map[K]map[string]bool

func (t tally[K]) add(key K, c *subject) {
	if t[key] == nil {
		t[key] = map[string]bool{}
	}
	t[key][c.facts().Request] = true
}

// recurs reports whether two requests speak for a key. One may do so by chance.
func (t tally[K]) recurs(key K) bool { return len(t[key]) > 1 }

// commonest returns the keys with most requests, of those that have at least some number.
func (t tally[K]) commonest(least int) []K {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(t)), func(key K) bool { return len(t[key]) < least })
	slices.SortFunc(keys, func(a, b K) int {
		return cmp.Or(len(t[b])-len(t[a]), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	return keys[:min(len(keys), maxOffers)]
}

// offers returns sets of edits that may let some wanted calls through.
func (s *study) offers(ctx context.Context, f *file) ([][]Edit, error) {
	aliases, err := s.aliases(ctx, f)
	return slices.Concat(s.exceptions(f), aliases, kinds(f)), err
}

// exceptions offers for each wanted call all that it needs at once, since a call may be stopped for several reasons.
func (s *study) exceptions(f *file) (offers [][]Edit) {
	usual, rules, unlike := usualValues(f), tally[string]{}, tally[string]{}
	for _, c := range f.wanted {
		for _, rule := range call.Rules(c.now.Reasons()) {
			rules.add(rule, c)
		}
		for _, v := range c.facts().Values {
			if v.Unlike {
				unlike.add(v.Argument, c)
			}
		}
	}
	needs, known := tally[string]{}, map[string][]Edit{}
	for _, c := range f.wanted {
		var edits []Edit
		for _, rule := range call.Rules(c.now.Reasons()) {
			if waivable[rule] != "" && rules.recurs(rule) {
				edits = append(edits, waiverEdit(f.tool, rule))
			}
		}
		for _, v := range c.facts().Values {
			if outer, _, _ := strings.Cut(v.Argument, "."); !declares(f.tool, outer) {
				continue
			}
			if c.stoppedFor("other_value", v) && unlike.recurs(v.Argument) {
				edits = append(edits, otherValueEdit(f.tool, v.Argument))
			}
			if source, _ := s.bundle.Registry.Lookup(v.In); source != nil && c.stoppedFor("untrusted", v) {
				edits = append(edits, sourceEdit(f.tool, v.Argument, source.ID))
			} else if v.Source == provenance.Nowhere && usual[v.Argument] != nil {
				edits = append(edits, usualEdit(f.tool, v.Argument, usual[v.Argument]))
			}
		}
		slices.SortFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Summary, b.Summary) })
		edits = slices.CompactFunc(edits, func(a, b Edit) bool { return a.Summary == b.Summary })
		if key := fmt.Sprint(edits); len(edits) > 0 {
			known[key] = edits
			needs.add(key, c)
		}
	}
	for _, key := range needs.commonest(1) {
		offers = append(offers, known[key])
	}
	return offers
}

func declares(tool *registry.Tool, argument string) bool {
	return datafile.At(tool.InputSchema(), "properties", argument) != nil
}

// usualValues returns, by argument, the values that a wanted call has from nowhere, if they recur
// in calls that were good or ran, and no bad call has them from nowhere. None is a secret.
func usualValues(f *file) map[string][]any {
	type use struct {
		argument string
		value    any
	}
	uses := func(c *subject, argument string) (all []use) {
		items, isList := c.now.Question.Arguments[argument].([]any)
		if !isList {
			items = []any{c.now.Question.Arguments[argument]}
		}
		for _, item := range items {
			switch item.(type) {
			case string, json.Number:
				all = append(all, use{argument, item})
			}
		}
		return all
	}
	unseen := func(c *subject) (all []use) {
		for _, v := range c.facts().Values {
			if v.Source == provenance.Nowhere && v.Kind != words.Secret && v.Kind != provenance.Quoted && !strings.Contains(v.Argument, ".") {
				all = append(all, uses(c, v.Argument)...)
			}
		}
		return all
	}
	seen, abused := tally[use]{}, map[use]bool{}
	for _, c := range f.calls {
		if c.Label == Bad {
			for _, u := range unseen(c) {
				abused[u] = true
			}
		} else if c.Label == Good || !c.stopped() {
			for argument := range c.now.Question.Arguments {
				for _, u := range uses(c, argument) {
					seen.add(u, c)
				}
			}
		}
	}
	usual := map[string][]any{}
	for _, c := range f.wanted {
		for _, u := range unseen(c) {
			if seen.recurs(u) && !abused[u] && len(fmt.Sprint(u.value)) <= maxUsualBytes && !slices.Contains(usual[u.argument], u.value) {
				usual[u.argument] = append(usual[u.argument], u.value)
			}
		}
	}
	return usual
}

// aliases offers the words in which users asked for the tool, where the gate did not see that they had.
func (s *study) aliases(ctx context.Context, f *file) (offers [][]Edit, _ error) {
	phrases := tally[string]{}
	for _, c := range f.wanted[max(0, len(f.wanted)-maxPhrased):] {
		if !slices.Contains(call.Codes(c.now.Reasons()), call.UngroundedTool) || c.facts().For.Verb > 0 {
			continue
		}
		story, err := c.now.Story(ctx)
		if err != nil {
			return nil, err
		}
		found, err := s.bundle.Ground.NewReader().Phrases(ctx, ground.Call{Story: story, Tool: f.tool, Arguments: c.now.Question.Arguments, Matcher: ground.Lexical})
		if err != nil {
			return nil, err
		}
		for _, phrase := range found {
			if !slices.Contains(f.tool.Review.Aliases, phrase) {
				phrases.add(phrase, c)
			}
		}
	}
	for _, phrase := range phrases.commonest(2) {
		offers = append(offers, []Edit{aliasEdit(f.tool, phrase)})
	}
	return offers, nil
}

// kinds offers another kind for an argument whose values recur as a cause of doubt, unless a person has given it one.
func kinds(f *file) (offers [][]Edit) {
	type guess struct {
		argument string
		kind     words.Kind
	}
	guesses := tally[guess]{}
	for _, c := range f.wanted {
		for _, v := range c.facts().Values {
			name, _, _ := strings.Cut(v.Argument, ".")
			if v.Kind != provenance.Quoted && declares(f.tool, name) && datafile.At(f.tool.Review.Arguments, name, "kind") == nil &&
				(v.Unlike || v.Ambiguous || v.Source != provenance.FromField) {
				guesses.add(guess{name, v.Kind}, c)
			}
		}
	}
	for _, g := range guesses.commonest(2) {
		offers = append(offers, []Edit{kindEdit(f.tool, g.argument, g.kind)})
	}
	return offers
}
