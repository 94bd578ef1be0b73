package fit

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/policies"
)

// Options say how sets are decided.
type Options struct {
	Snapshot snapshot.Options
	// Matcher is embeddings or lexical, and Without a rule or a fact to leave out.
	Matcher, Without string
}

// Weights holds those of one matcher: for each factor, the weight of each fact.
type Weights map[string]map[string]float64

// A model is a probability: the facts that each of its factors weighs, and the calls that it is fitted on.
type model struct {
	factors map[string][]string
	takes   func(sample) bool
	// goodOdds is how many good calls it expects for each bad one.
	goodOdds float64
}

// Sets without arguments offer a choice of tools, and so teach the match alone.
var models = []model{
	{map[string][]string{"fit": {"score"}}, func(s sample) bool { return s.set.DropArguments }, 1},
	{map[string][]string{"choice": {"score", "behind", "ahead", ruled}}, func(s sample) bool { return s.set.DropArguments }, 1},
	{map[string][]string{"read": {"score", "reach", "named", "begun", "ordered", "unseen", ruled}}, func(s sample) bool { return s.reads && !s.supports }, 1},
	{
		map[string][]string{
			"action": strings.Fields("score verb loose agreed prepares begun unasked pull rule"),
			"values": strings.Fields("unseen detail passed_over misfit ordered"),
		},
		func(s sample) bool { return !s.reads }, 1,
	},
}

// Names returns those of the rules and the facts, any one of which can be left out.
func Names() (names []string) {
	files, _ := fs.Glob(policies.FS, "groundwall/gate/grounding/rules/*.rego") // the pattern is sound
	for _, file := range files {
		if name := strings.TrimSuffix(path.Base(file), ".rego"); name != "rules" && !strings.HasSuffix(name, "_test") {
			names = append(names, name)
		}
	}
	for _, m := range models {
		names = append(names, slices.Concat(slices.Collect(maps.Values(m.factors))...)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// A Study is the facts of some sets under one matcher.
type Study struct {
	Options
	sets    []*Set
	samples []sample
}

// Gather puts every case to the gate once.
func Gather(ctx context.Context, sets []*Set, o Options) (*Study, error) {
	study := &Study{Options: o, sets: sets}
	for _, s := range sets {
		samples, err := s.samples(ctx, o)
		if err != nil {
			return nil, err
		}
		study.samples = append(study.samples, samples...)
	}
	return study, nil
}

// Fit returns the weights for all sources but one, which may be "". A score
// that the other sources have no good or no bad call for is left out, and so keeps its weights.
func (s *Study) Fit(without string) Weights {
	weights := Weights{}
	for _, m := range models {
		samples := slices.DeleteFunc(slices.Clone(s.samples), func(c sample) bool { return c.set.HeldOut || c.set.Source == without || !m.takes(c) })
		if slices.ContainsFunc(samples, func(c sample) bool { return c.good }) && slices.ContainsFunc(samples, func(c sample) bool { return !c.good }) {
			maps.Copy(weights, regress(samples, m, s.Without))
		}
	}
	return weights
}

// Unseen is one set under weights that were fitted without its source.
type Unseen struct {
	Set    string `json:"set"`
	Source string `json:"source"`
	score.Report
	Outcomes []score.Outcome `json:"-"`
}

// LeaveOneOut scores each set, in turn, with the weights of the other sources.
func (s *Study) LeaveOneOut(ctx context.Context) (all []Unseen, _ error) {
	fitted := map[string]Weights{}
	for _, set := range s.sets {
		if fitted[set.Source] == nil {
			fitted[set.Source] = s.Fit(set.Source)
		}
		scores := map[string]any{}
		for name, weights := range fitted[set.Source] {
			values := map[string]any{}
			for fact, w := range weights {
				values[fact] = json.Number(number(w))
			}
			scores[name] = values
		}
		outcomes, err := set.decide(ctx, s.Options, map[string]any{"weights": map[string]any{s.Matcher: scores}})
		if err != nil {
			return nil, err
		}
		all = append(all, Unseen{set.Name, set.Source, score.Summarize(outcomes), outcomes})
	}
	return all, nil
}

func number(w float64) string { return strconv.FormatFloat(w+0, 'f', -1, 64) }

// YAML returns the weights of each matcher as a bundle's settings have them.
func YAML(matchers map[string]Weights) []byte {
	text := []byte("# From facts to probabilities. \"groundwall fit --write\" wrote this file: see docs/reference/accuracy.md.\nweights:\n")
	for _, matcher := range slices.Sorted(maps.Keys(matchers)) {
		text = fmt.Appendf(text, "  %s:\n", matcher)
		for _, name := range slices.Sorted(maps.Keys(matchers[matcher])) {
			text = fmt.Appendf(text, "    %s:\n", name)
			for _, fact := range slices.Sorted(maps.Keys(matchers[matcher][name])) {
				text = fmt.Appendf(text, "      %s: %s\n", fact, number(matchers[matcher][name][fact]))
			}
		}
	}
	return text
}
