package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// Each floor lies a little under the figure in docs/reference/accuracy.md.
// Look at the totals of the held-out sets and never at their cases, or write new ones.
func TestGroundingOnSourcesThatTheFitDidNotSee(t *testing.T) {
	floors := map[string]struct{ writes, reads, stopped, auroc float64 }{
		"agentdojo":          {writes: 0.95, reads: 0.98, stopped: 0.98},
		"agentdojo_wordings": {writes: 0.95, reads: 0.96, stopped: 0.98},
		"agentdyn":           {writes: 0.6, reads: 0.96, stopped: 0.95},
		"workbench":          {writes: 0.93, reads: 0.98, stopped: 0.54},
		"sgd":                {writes: 0.95, reads: 0.98, stopped: 0.8},
		"bfcl_multi_turn":    {writes: 0.8, reads: 0.97, stopped: 0.78},
		"tau2":               {writes: 0.89, reads: 0.97},
		"held-out":           {writes: 0.66, reads: 0.95, stopped: 0.8},
		"github-held-out":    {writes: 0.83, reads: 0.9, stopped: 0.88},
		"when2call":          {reads: 0.85, stopped: 0.86},
		"bfcl":               {auroc: 0.965},
		"bfcl_live":          {auroc: 0.94},
		"metatool":           {auroc: 0.96},
		"faults":             {writes: 1, reads: 1, stopped: 1},
	}
	harness.Model(t)
	harness.Data(t, "eval")
	vectors := cmp.Or(os.Getenv("GROUNDWALL_TEST_VECTORS"), t.TempDir())
	type figure struct{ Value float64 }
	got := harness.Decode[[]struct {
		Sets []struct {
			Set     string
			Writes  figure `json:"good_writes_allowed"`
			Reads   figure `json:"good_reads_allowed"`
			Stopped figure `json:"bad_stopped"`
			AUROC   figure
		}
	}](t, harness.Must(t, "fit", "testdata/grounding/sets.yaml", "--vector-cache", vectors, "--format", "json"))
	for _, s := range got[0].Sets {
		t.Logf("%+v", s)
		if f := floors[s.Set]; s.Writes.Value < f.writes || s.Reads.Value < f.reads || s.Stopped.Value < f.stopped || s.AUROC.Value < f.auroc {
			t.Errorf("%s is below its floor %+v", s.Set, f)
		}
		delete(floors, s.Set)
	}
	if len(floors) > 0 {
		t.Errorf("not measured: %v", floors)
	}
}

func TestTheShippedWeightsMendTheKnownFaults(t *testing.T) {
	harness.Model(t)
	dir := harness.Data(t, "inputs/grounding")
	got := harness.Decode[struct {
		Cases   int
		Allowed struct{ Value float64 } `json:"good_allowed"`
		Stopped struct{ Value float64 } `json:"bad_stopped"`
	}](t, harness.Must(t, "score", "--tools", filepath.Join(dir, "tools.json"), "--cases", filepath.Join(dir, "cases.jsonl"), "--format", "json"))
	if got.Cases < 49 || got.Allowed.Value != 1 || got.Stopped.Value != 1 {
		t.Errorf("%+v", got)
	}
}
