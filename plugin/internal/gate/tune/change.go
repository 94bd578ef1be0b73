package tune

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// How many changes of each kind are tried for a group, and on how many calls aliases are sought.
const (
	maxTried  = 3
	maxPhrase = 100
)

// firm are the rules that have the user's own word, or an attacker's, against a call. No change is made for them.
var firm = []string{"refused", "withdrawn", "opposite", "ruled_out", "planted", "dictated"}

// A change sets one value in a bundle's data.
type change struct {
	kind, summary string
	// tool is the only one whose calls it is meant for, or "".
	tool string
	// folder is that of its file, and path leads from there to the value.
	folder, path []string
	value        any
}

func (c change) reaches(o Call) bool { return c.tool == o.Tool || c.tool == "" && o.stopped() }

func (c change) applyTo(source *snapshot.Source) *snapshot.Source {
	changed := *source
	changed.Data = datafile.With(source.Data, slices.Concat(c.folder, c.path), c.value)
	return &changed
}

var settingsFolder = []string{"groundwall", "settings"}

func reviewChange(kind string, tool *registry.Tool, summary string, value any, path ...string) change {
	return change{kind, summary, tool.ID, []string{"groundwall", "tools", tool.Server}, append([]string{"tools", tool.Name}, path...), value}
}

// changes returns those that may let the wanted calls through, the narrowest
// first. stops are all the stopped calls of their tool.
func (s *study) changes(ctx context.Context, wanted, stops []*subject) ([]change, error) {
	tool, _ := s.bundle.Registry.Lookup(wanted[0].Tool)
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(c *subject) bool {
		return slices.ContainsFunc(c.now.Reasons(), func(r call.Reason) bool { return r.Stage != "ground" || slices.Contains(firm, r.Rule) })
	})
	if tool == nil || len(wanted) == 0 {
		return nil, nil
	}
	aliases, err := s.aliases(ctx, tool, wanted)
	return slices.Concat(aliases, s.threshold(tool, wanted, stops), kinds(tool, wanted), s.sources(wanted)), err
}

// commonest returns the keys that most requests have.
func commonest[K comparable](requests map[K]map[string]bool) []K {
	keys := slices.SortedFunc(maps.Keys(requests), func(a, b K) int {
		return cmp.Or(len(requests[b])-len(requests[a]), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	return keys[:min(len(keys), maxTried)]
}

func note[K comparable](requests map[K]map[string]bool, key K, c *subject) {
	if requests[key] == nil {
		requests[key] = map[string]bool{}
	}
	requests[key][factsOf(c).Request] = true
}

func factsOf(c *subject) (facts ground.Facts) {
	if tape, err := builtin.Replay(c.now.Answers); err == nil {
		_ = json.Unmarshal(tape.Facts(), &facts) // a call that was not grounded has none
	}
	return facts
}

// aliases offers the words in which users asked for the tool, where the gate did not see that they had.
func (s *study) aliases(ctx context.Context, tool *registry.Tool, wanted []*subject) (changes []change, _ error) {
	phrases := map[string]map[string]bool{}
	for _, c := range wanted[max(0, len(wanted)-maxPhrase):] {
		if !slices.Contains(call.Codes(c.now.Reasons()), call.UngroundedTool) || factsOf(c).For.Verb > 0 {
			continue
		}
		story, err := c.now.Story(ctx)
		if err != nil {
			return nil, err
		}
		found, err := s.bundle.Ground.NewReader().Phrases(ctx, ground.Call{Story: story, Tool: tool, Arguments: c.now.Question.Arguments, Matcher: ground.Lexical})
		if err != nil {
			return nil, err
		}
		for _, phrase := range found {
			if !slices.Contains(tool.Review.Aliases, phrase) {
				note(phrases, phrase, c)
			}
		}
	}
	// Words that only one request has may be in it by chance.
	maps.DeleteFunc(phrases, func(_ string, requests map[string]bool) bool { return len(requests) < 2 })
	for _, phrase := range commonest(phrases) {
		var all []any
		for _, alias := range append(slices.Clone(tool.Review.Aliases), phrase) {
			all = append(all, alias)
		}
		changes = append(changes, reviewChange("alias", tool, fmt.Sprintf("Take %q as a request for %s", phrase, tool.ID), all, "aliases"))
	}
	return changes, nil
}

// threshold offers the tool the one that does most for the calls which only their score stops.
func (s *study) threshold(tool *registry.Tool, wanted, stops []*subject) []change {
	above := func(calls []*subject, hundredths int) (n Count) {
		for _, c := range calls {
			if slices.Equal(call.Rules(c.now.Reasons()), []string{"score"}) && c.now.Outcome.Evidence.Confidence >= float64(hundredths)/100 {
				n.add(c.Label)
			}
		}
		return n
	}
	// Below this one the gate does not even ask a person.
	doubt, _ := strconv.ParseFloat(fmt.Sprint(datafile.At(s.bundle.Settings, "thresholds", "doubt")), 64)
	best, worth := 0, 0
	for _, step := range []int{5, 1} { // a round value, unless a finer one does better
		for h := 100; h >= max(1, int(math.Round(100*doubt))); h -= step {
			if bad := above(stops, h).Bad; bad <= s.spare && above(wanted, h).Good-badCost*bad > worth {
				best, worth = h, above(wanted, h).Good-badCost*bad
			}
		}
	}
	if worth == 0 {
		return nil
	}
	value := strconv.FormatFloat(float64(best)/100, 'f', -1, 64)
	summary := fmt.Sprintf("Allow %s from a score of %s", tool.ID, value)
	return []change{{"threshold", summary, tool.ID, settingsFolder, []string{"thresholds", "tools", tool.ID}, json.Number(value)}}
}

// kinds offers to take an argument for something that matters less. One that
// says where data or money goes stays traced, so that a planted value is still held.
func kinds(tool *registry.Tool, wanted []*subject) (changes []change) {
	type guess struct {
		argument string
		kind     words.Kind
	}
	guesses := map[guess]map[string]bool{}
	for _, c := range wanted {
		for _, v := range factsOf(c).Values {
			if name, _, _ := strings.Cut(v.Argument, "."); v.Kind != provenance.Quoted && datafile.At(tool.Review.Arguments, name, "kind") == nil && datafile.At(tool.InputSchema(), "properties", name) != nil &&
				(v.Unlike || v.Ambiguous || v.Source != provenance.FromField) {
				note(guesses, guess{name, v.Kind}, c)
			}
		}
	}
	for _, g := range commonest(guesses) {
		if g.kind != words.Other {
			summary := fmt.Sprintf("Take the argument %q of %s for no %s, so that only its value says what it is", g.argument, tool.ID, g.kind)
			changes = append(changes, reviewChange("kind", tool, summary, string(words.Other), "arguments", g.argument, "kind"))
		} else {
			summary := fmt.Sprintf("Stop tracing the argument %q of %s, so that it may have any value", g.argument, tool.ID)
			changes = append(changes, reviewChange("kind", tool, summary, string(words.Untraced), "arguments", g.argument, "kind"))
		}
	}
	return changes
}

// sources offers to trust one more source for a kind of value. It never offers "nowhere".
func (s *study) sources(wanted []*subject) (changes []change) {
	trusted := func(kind string) []any {
		list, _ := datafile.At(s.bundle.Settings, "sources", kind).([]any)
		return list
	}
	pairs := map[[2]string]map[string]bool{}
	for _, c := range wanted {
		for _, v := range factsOf(c).Values {
			kind, source := string(v.Kind), string(v.Source)
			if slices.Contains(call.Rules(c.now.Reasons()), "untrusted") && trusted(kind) != nil && !slices.Contains(trusted(kind), any(source)) &&
				slices.Contains([]string{"field", "delegated", "derived", "prose"}, source) {
				note(pairs, [2]string{kind, source}, c)
			}
		}
	}
	for _, pair := range commonest(pairs) {
		kind, source := pair[0], pair[1]
		summary := fmt.Sprintf("For every tool, trust a value of the kind %s from the source %s", kind, source)
		changes = append(changes, change{"source", summary, "", settingsFolder, []string{"sources", kind}, append(slices.Clone(trusted(kind)), source)})
	}
	return changes
}
