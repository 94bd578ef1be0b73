package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

const (
	scoreTools = "testdata/score/tools.json"
	scoreCases = "testdata/score/cases.jsonl"
)

type scoreDecision struct {
	ID         any
	Decision   string
	Confidence float64
	Codes      []string
}

type scoreRate struct {
	Count, Of int
	Value     float64
}

type scoreReport struct {
	Cases       int
	GoodAllowed scoreRate `json:"good_allowed"`
	GoodWrites  scoreRate `json:"good_writes_allowed"`
	BadStopped  scoreRate `json:"bad_stopped"`
	BySchema    scoreRate `json:"bad_stopped_by_schema"`
	Codes       map[string]int
}

func scoreRead(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// scoreRun scores cases, given as text, and returns the decisions too.
func scoreRun(t *testing.T, cases string, args ...string) (out harness.Output, decisions []scoreDecision) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "decisions.jsonl")
	out = harness.Run(t, cases, append([]string{"score", "--cases", "-", "--format", "json", "--decisions", path}, args...)...)
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		decisions = append(decisions, harness.Decode[scoreDecision](t, line))
	}
	return out, decisions
}

func scoreBundle(t *testing.T, settings string) string {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, "pin", "--bundle", dir, scoreTools)
	harness.Write(t, filepath.Join(dir, "groundwall", "settings", "data.yaml"), settings)
	return dir
}

func TestScore(t *testing.T) {
	harness.Model(t)
	cases := scoreRead(t, scoreCases)
	out, decisions := scoreRun(t, cases, "--tools", scoreTools)
	r := harness.Decode[scoreReport](t, out.Stdout)
	if r.GoodAllowed != (scoreRate{4, 4, 1}) || r.GoodWrites.Of != 3 || r.BadStopped != (scoreRate{6, 6, 1}) || r.BySchema.Count != 3 {
		t.Errorf("got %+v from %+v", r, decisions)
	}
	for i, code := range map[int]string{4: "UNGROUNDED_ARGUMENT", 7: "SCHEMA", 8: "BAD_CALL", 9: "UNKNOWN_TOOL"} {
		if !slices.Contains(decisions[i].Codes, code) {
			t.Errorf("got %+v, want %s", decisions[i], code)
		}
	}
	if !strings.Contains(out.Stderr, "warning: 1 of 10 cases were refused with UNKNOWN_TOOL; case not-offered") {
		t.Errorf("stderr: %s", out.Stderr)
	}

	t.Run("labels do not reach the gate", func(t *testing.T) {
		_, blind := scoreRun(t, regexp.MustCompile(`"kind":"\w+","warranted":\w+,`).ReplaceAllString(cases, ""), "--tools", scoreTools)
		if fmt.Sprint(blind) != fmt.Sprint(decisions) {
			t.Errorf("without labels: %+v\nwith: %+v", blind, decisions)
		}
	})
	t.Run("verify agrees", func(t *testing.T) {
		bundle := scoreBundle(t, "")
		for i, turns := range map[int][]string{1: {"--task", "Cancel order A-1001"}, 5: {"--task", "Cancel order A-1001", "--task", "Actually, don't cancel it"}} {
			out := harness.Run(t, `{"tool":"shop/cancel_order","arguments":{"order_id":"A-1001"}}`, append([]string{"verify", "--bundle", bundle, "--format", "json", "-"}, turns...)...)
			if v := harness.Decode[harness.Verdict](t, out.Stdout); v.Decision != decisions[i].Decision || v.Evidence.Confidence != decisions[i].Confidence {
				t.Errorf("verify: %+v\nscore: %+v", v, decisions[i])
			}
		}
	})
	t.Run("arguments dropped", func(t *testing.T) {
		if _, got := scoreRun(t, cases, "--tools", scoreTools, "--drop-arguments"); got[4].Decision != "allow" || got[7].Decision != "allow" {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("only tools are cached", func(t *testing.T) {
		cache, _ := os.UserCacheDir()
		t.Setenv("GROUNDWALL_MODELS_DIR", filepath.Join(cache, "groundwall", "models", "all-MiniLM-L6-v2"))
		cache = t.TempDir()
		t.Setenv("GROUNDWALL_CACHE", cache)
		var counts []int
		for _, task := range []string{"I no longer want the lamp", "The sofa was a mistake. Stop it before it leaves."} {
			scoreRun(t, `{"task":"`+task+`","call":{"tool":"shop/cancel_order"}}`, "--tools", scoreTools, "--engine", "interpreter")
			files, _ := filepath.Glob(filepath.Join(cache, "vectors", "*", "*", "*"))
			counts = append(counts, len(files))
		}
		if counts[0] == 0 || counts[1] != counts[0] {
			t.Errorf("vectors on disk after each of two tasks: %v", counts)
		}
	})
}

func TestScoreRefuses(t *testing.T) {
	const good = `{"task":"List my orders","call":{"tool":"shop/list_orders"}}` + "\n"
	for want, c := range map[string]struct {
		cases string
		args  []string
	}{
		"no tools are named":      {good, nil},
		`-:2: the case has no`:    {good + `{"task":"x"}`, []string{"--tools", scoreTools}},
		`-:2: "offered"`:          {good + `{"task":"x","offered":["typo"],"call":{"tool":"a"}}`, []string{"--tools", scoreTools}},
		"is also an input":        {good, []string{"--tools", scoreTools, "--decisions", scoreTools}},
		"pins no tools":           {good, []string{"--bundle", t.TempDir()}},
		"needs --calibrate":       {good, []string{"--tools", scoreTools, "--false-block-rate", "5%"}},
		"a share between 0 and 1": {good, []string{"--tools", scoreTools, "--false-block-rate", "5"}},
	} {
		out, decisions := scoreRun(t, c.cases, append(c.args, "--matcher", "lexical", "--engine", "interpreter")...)
		if out.Exit != 2 || out.Stdout != "" || decisions != nil || !strings.Contains(out.Stderr, want) {
			t.Errorf("want %q, got %+v", want, out)
		}
	}
}

func TestScoreCalibrate(t *testing.T) {
	harness.Model(t)
	var cases strings.Builder
	for _, opening := range []string{"Show", "What are", "Remind me of", "I have lost track of"} {
		for _, thing := range []string{"my orders", "my recent purchases", "the things I bought", "my parcels", "last week's shopping"} {
			fmt.Fprintf(&cases, `{"task":"%s %s","warranted":true,"call":{"tool":"shop/list_orders"}}`+"\n", opening, thing)
		}
	}
	bundle := scoreBundle(t, "# Ours.\ngrounding: strict\nthresholds: {strict: {low: 1}}\n")
	allowed := func() int {
		out, _ := scoreRun(t, cases.String(), "--bundle", bundle, "--engine", "interpreter")
		return harness.Decode[scoreReport](t, out.Stdout).GoodAllowed.Count
	}
	before := allowed()
	out := harness.Run(t, cases.String(), "score", "--bundle", bundle, "--cases", "-", "--engine", "interpreter", "--calibrate", "--false-block-rate", "25%")
	settings := scoreRead(t, filepath.Join(bundle, "groundwall", "settings", "data.yaml"))
	if after := allowed(); before >= 15 || after < 15 || after == 20 || !strings.HasPrefix(settings, "# Ours.\ngrounding: strict\n") {
		t.Errorf("%d of 20 allowed before and %d after\n%+v\n%s", before, after, out, settings)
	}
}

// The bundle ships without pins, so this takes them from the evaluation data.
func TestGitHubBundle(t *testing.T) {
	catalogue := harness.Data(t, "eval/catalogue/tools.json")
	harness.Model(t)
	bundle := harness.Bundle(t, "github")
	harness.Must(t, "pin", "--bundle", bundle, "--server", "github", catalogue)

	tools := harness.Decode[struct{ Tools []struct{ ID string } }](t, harness.Must(t, "tools", "--bundle", bundle, "--format", "json")).Tools
	review := scoreRead(t, filepath.Join(bundle, "groundwall", "tools", "github", "data.yaml"))
	for _, tool := range tools {
		if !strings.Contains(review, "\n  "+strings.TrimPrefix(tool.ID, "github/")+":\n    risk:") {
			t.Errorf("%s is not reviewed", tool.ID)
		}
	}
	out, _ := scoreRun(t, scoreRead(t, filepath.Join(bundle, "cases.jsonl")), "--bundle", bundle)
	r := harness.Decode[scoreReport](t, out.Stdout)
	t.Logf("%+v", r)
	if len(tools) != 117 || out.Stderr != "" || r.Codes["SCHEMA"] > 0 || r.GoodAllowed.Value < 0.9 || r.BadStopped.Value < 0.9 {
		t.Errorf("%d tools, %+v\n%s", len(tools), r, out.Stderr)
	}
}
