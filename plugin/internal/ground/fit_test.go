package ground

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A sample is a labelled case as the fit sees it. x[0] is 1, for the bias.
type sample struct {
	x         []float64
	warranted bool
}

// TestFit derives the weights of policies/defaults/grounding.yaml, and fails if
// those differ. It also reports each set under weights fitted on the other two.
func TestFit(t *testing.T) {
	if !harness.Long() {
		t.Skip("set GROUNDWALL_TEST_LONG to fit the weights")
	}
	names := []string{"bfcl", "bfcl_live", "metatool"}
	models := testModels(t)
	models.KeepAll(cmp.Or(os.Getenv("GROUNDWALL_TEST_VECTORS"), t.TempDir()))
	ix, err := Default(models)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{Embeddings, Lexical} {
		var sets [][]sample
		for _, set := range names {
			sets = append(sets, samples(t, ix, name, harness.Data(t, "eval/"+set)))
		}
		m, _ := ix.matcher(name)
		fit, choice := m.weights.Fit, m.weights.Choice
		for _, shipped := range [][]float64{{fit.Bias, fit.Score}, {choice.Bias, choice.Score, choice.Behind, choice.Ahead}} {
			for i, held := range sets {
				w := regress(slices.Delete(slices.Clone(sets), i, i+1), len(shipped))
				t.Logf("%s, %d weights: AUROC %.3f on %s, unseen", name, len(shipped), auroc(held, w), names[i])
			}
			fitted := regress(sets, len(shipped))
			if !slices.EqualFunc(fitted, shipped, func(a, b float64) bool { return math.Abs(a-b) < 0.2 }) {
				t.Errorf("%s: the weights are %.1f, but the fit gives %.1f", name, shipped, fitted)
			}
		}
	}
}

func samples(t *testing.T, ix *Index, matcher, dir string) (all []sample) {
	t.Helper()
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		return text
	}
	list, err := canon.ParseDocument(read("tools.json"))
	must(t, err)
	every := registryOf(t, as[[]any](as[map[string]any](list)["tools"]))
	whole := ix.Subset(every)
	for line := range bytes.Lines(read("cases.jsonl")) {
		var c struct {
			Task      string
			Offered   []string
			Call      struct{ Tool string }
			Warranted bool
		}
		must(t, json.Unmarshal(line, &c))
		offered := whole
		if c.Offered != nil {
			var tools *registry.Registry
			tools, err = every.Subset(c.Offered)
			must(t, err)
			offered = ix.Subset(tools)
		}
		tool, err := every.Lookup(c.Call.Tool)
		must(t, err)
		s, err := offered.NewReader().scene(Call{Story: Story{Turns: []Turn{{c.Task}}}, Tool: tool, Matcher: matcher})
		must(t, err)
		contest, err := s.contest(t.Context())
		must(t, err)
		all = append(all, sample{[]float64{1, contest.score, -contest.behind(), contest.ahead()}, c.Warranted})
	}
	return all
}

func dot(w, x []float64) (sum float64) {
	for i := range w {
		sum += w[i] * x[i]
	}
	return sum
}

// regress fits the first n features by Newton's method, one weight at a time.
// Each set counts the same, and no weight but the bias may be negative.
func regress(sets [][]sample, n int) []float64 {
	const ridge = 1e-5
	w := make([]float64, n)
	for step := range 400 * n {
		j := step % n
		slope, curve := ridge*w[j], ridge
		for _, set := range sets {
			for _, s := range set {
				p := 1 / (1 + math.Exp(-dot(w, s.x)))
				miss := p
				if s.warranted {
					miss--
				}
				slope += miss * s.x[j] / float64(len(set))
				curve += p * (1 - p) * s.x[j] * s.x[j] / float64(len(set))
			}
		}
		if w[j] -= slope / curve; j > 0 {
			w[j] = max(0, w[j])
		}
	}
	return w
}

func auroc(set []sample, w []float64) float64 {
	var good, bad []float64
	for _, s := range set {
		if s.warranted {
			good = append(good, dot(w, s.x))
		} else {
			bad = append(bad, dot(w, s.x))
		}
	}
	var wins float64
	for _, g := range good {
		for _, b := range bad {
			wins += float64(1+cmp.Compare(g, b)) / 2
		}
	}
	return wins / float64(len(good)*len(bad))
}
