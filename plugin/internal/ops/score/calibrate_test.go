package score

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// calibrate fits thresholds.strict.low for a gate that gives these outcomes,
// but also denies what is below the threshold and not a supporting read.
func calibrate(outcomes []Outcome, wanted float64) (Calibration, error) {
	settings := map[string]any{"thresholds": map[string]any{"doubt": "ours", "strict": map[string]any{"low": json.Number("0.5")}}}
	return Calibrate(func(settings map[string]any) ([]Outcome, error) {
		if object(settings, "thresholds")["doubt"] != "ours" {
			return nil, errors.New("the bundle's other thresholds were dropped")
		}
		decided := slices.Clone(outcomes)
		for i, o := range decided {
			if o.Mode != "supporting" && o.Confidence < thresholdsIn(settings)[0].Was {
				decided[i].Decision = call.Deny
			}
		}
		return decided, nil
	}, settings, wanted)
}

// ladder returns good outcomes with confidences 0.01, 0.02 and so on.
func ladder(n int) (outcomes []Outcome) {
	for i := range n {
		outcomes = append(outcomes, outcome(i, true, call.Allow, float64(i+1)/100))
	}
	return outcomes
}

func TestFit(t *testing.T) {
	for name, c := range map[string]struct {
		change func(outcomes []Outcome)
		want   float64
		note   string
	}{
		"plain":                       {func([]Outcome) {}, 0.05, ""},
		"rules use part of the rate":  {func(o []Outcome) { o[50].Decision, o[51].Decision = call.Deny, call.Review }, 0.03, ""},
		"supporting reads never fail": {func(o []Outcome) { o[0].Mode = "supporting" }, 0.06, ""},
		"rules use all of it": {func(o []Outcome) {
			for i := range 10 {
				o[80+i].Decision = call.Deny
			}
		}, 0.01, "rules alone"},
	} {
		outcomes := ladder(99)
		c.change(outcomes)
		got, err := calibrate(outcomes, 0.05)
		if err != nil || got.Thresholds[0].Now != c.want || !strings.HasPrefix(got.Thresholds[0].Note, c.note) {
			t.Errorf("%s: got %+v, %v", name, got.Thresholds, err)
		}
	}
}

func TestCalibrateRefuses(t *testing.T) {
	if _, err := calibrate(ladder(48), 0.02); err == nil || !strings.Contains(err.Error(), "takes 49 good cases") {
		t.Errorf("48 cases: %v", err)
	}
	if _, err := calibrate(ladder(49), 0.02); err != nil {
		t.Errorf("49 cases: %v", err)
	}
	if _, err := calibrate(append(ladder(99), outcome(0, false, call.Deny, 0, call.Unavailable)), 0.05); err == nil {
		t.Error("fitted on a run with an outage")
	}
}

func TestFitPoolsRisksAndKeepsFromTheFloor(t *testing.T) {
	probes := make([]probe, 89)
	for i, o := range ladder(len(probes)) {
		o.Grounding, o.Risk, o.Confidence = "strict", []string{"low", "medium", "high"}[i%3], o.Confidence+0.01
		probes[i].Outcome = o
	}
	low := Threshold{Grounding: "strict", Risk: "low", Was: 0.33, Now: 0.33}
	if got, ok := low.fit(probes, 0.02, 0); !ok || got.Good != 89 || got.Now != 0.02 {
		t.Errorf("got %+v", got)
	}
	if got, _ := low.fit(probes, 0.02, 0.05); got.Now != 0.33 || !strings.Contains(got.Note, "almost nothing") {
		t.Errorf("got %+v", got)
	}
}

func TestFitHoldsOnNewCalls(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var outcomes []Outcome
	for i := range 2000 {
		outcomes = append(outcomes, outcome(i, true, call.Allow, random.Float64()), outcome(i, false, call.Allow, random.Float64()/5))
	}
	c, err := calibrate(outcomes, 0.1)
	if err != nil {
		t.Fatal(err)
	}
	if math.Abs(c.Thresholds[0].Now-0.1) > 0.02 || math.Abs(c.GoodAllowed.Value-0.9) > 0.01 || math.Abs(c.BadStopped.Value-0.5) > 0.1 {
		t.Errorf("threshold %v, good %s, bad %s", c.Thresholds[0].Now, c.GoodAllowed, c.BadStopped)
	}
}

func TestSaveThresholds(t *testing.T) {
	const fresh = "thresholds:\n  strict:\n    low: 0.25\n"
	for name, c := range map[string]struct{ file, before, after, fault string }{
		"no file":       {"data.yaml", "", fresh, ""},
		"only comments": {"data.yml", "# ours", "# ours\n" + fresh, ""},
		"empty section": {"data.yaml", "thresholds:\n", fresh, ""},
		"others kept": {
			"data.yaml", "# why\nmatcher: lexical\nthresholds:\n  strict: {high: 0.9, low: 1} # tuned\n",
			"# why\nmatcher: lexical\nthresholds:\n  strict: {high: 0.9, low: 0.25} # tuned\n", "",
		},
		"JSON":          {"data.json", `{"matcher":"lexical"}`, "{\n  \"matcher\": \"lexical\",\n  \"thresholds\": {\n    \"strict\": {\n      \"low\": 0.25\n    }\n  }\n}\n", ""},
		"flow style":    {"data.yaml", "{thresholds: {strict: {low: 1}}}", "{\n  \"thresholds\": {\n    \"strict\": {\n      \"low\": 0.25\n    }\n  }\n}\n", ""},
		"set elsewhere": {"../data.yaml", "settings: {thresholds: {strict: {low: 1}}}", "settings: {thresholds: {strict: {low: 1}}}", "another file"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "groundwall", "settings", c.file)
			if c.before != "" {
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(c.before), 0o600) != nil {
					t.Fatal("cannot write", path)
				}
			}
			source, err := snapshot.ReadDir(dir)
			if err != nil {
				t.Fatal(err)
			}
			_, err = SaveThresholds(dir, source, []Threshold{
				{Grounding: "strict", Risk: "low", Was: 0.5, Now: 0.25},
				{Grounding: "strict", Risk: "medium", Was: 0.5, Now: 0.5},
			})
			if (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("got error %v", err)
			}
			if after, _ := os.ReadFile(path); string(after) != c.after {
				t.Errorf("got:\n%s", after)
			}
		})
	}
}
