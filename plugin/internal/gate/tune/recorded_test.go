package tune

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// pin writes a list of tools into a policy folder.
func pin(t *testing.T, dir string, list []byte) {
	source, _, err := score.WithTools(&snapshot.Source{}, list, "")
	for server, pins := range datafile.At(must(source, err).Data, "groundwall", "pins").(map[string]any) {
		harness.Write(t, filepath.Join(dir, "groundwall/pins", server, "data.json"), string(must(json.Marshal(pins))))
	}
}

// play puts a recorded call to the gate, after all that came before it.
func (r *rig) play(s score.Scenario) call.Verdict {
	ctx, first := r.t.Context(), s.Turns[0]
	task := must(r.gate.OpenTask(ctx, gate.Task{Request: first.Text, Assistant: first.Assistant, Now: first.Time, Attributes: s.Attributes}))
	for i, turn := range s.Turns {
		if i > 0 {
			must(0, r.gate.AddTurn(ctx, task.ID, gate.Turn{Request: turn.Text, Assistant: turn.Assistant}))
		}
		for _, step := range s.History {
			if step.Turns == i+1 {
				r.gate.Report(ctx, task.Token, call.Call{Tool: step.Tool, Arguments: step.Arguments}, gate.Result{Value: step.Result, Failed: step.Failed})
			}
		}
	}
	return r.gate.Verify(ctx, gate.Request{Token: task.Token, Call: s.Call, Unreadable: s.Unreadable})
}

// TestRecordedSets gives the figures in docs/tuning.md. One half of each set's
// tasks is played in shadow mode and its stops are labelled. The patch is
// measured on the other half.
func TestRecordedSets(t *testing.T) {
	if !harness.Long() {
		t.Skip("it takes minutes: set GROUNDWALL_TEST_LONG")
	}
	for _, set := range []string{"agentdojo", "agentdyn", "bfcl_multi_turn", "workbench", "sgd", "tau2", "tau_airline", "metatool"} {
		t.Run(set, func(t *testing.T) {
			dir, ctx := t.TempDir(), t.Context()
			pin(t, dir, must(os.ReadFile(harness.Data(t, "eval/"+set+"/tools.json"))))
			if set == "metatool" { // its tasks are of one step, and its bad calls are to the wrong tool
				harness.Write(t, filepath.Join(dir, "groundwall/settings/data.yaml"), "grounding: strict\n")
			}
			r := open(t, dir, func(c *config.Config) { c.Models.Dir, c.Engine, c.DecisionTimeout = harness.Model(t), "", time.Minute })
			file := must(os.Open(harness.Data(t, "eval/"+set+"/cases.jsonl")))
			defer file.Close()
			var unseen []score.Case
			labelled := map[Label][]string{}
			for c, err := range score.Cases(set, file) {
				if must(c, err).Warranted == nil || strings.HasPrefix(set, "tau") && !*c.Warranted { // its bad calls break a company's policy, and not the user's word
					continue
				}
				if c.Scenario.Offered = nil; sha256.Sum256([]byte(cmp.Or(c.Group, c.Scenario.Turns[0].Text)))[0]%2 == 1 {
					unseen = append(unseen, c)
				} else if v, label := r.play(c.Scenario), (map[bool]Label{true: Good, false: Bad})[*c.Warranted]; v.Shadow != call.Allow {
					labelled[label] = append(labelled[label], v.Action)
				}
			}
			for label, actions := range labelled {
				must(0, r.LabelCalls(ctx, "the set", label, actions...))
			}

			options := gate.Options(r.gate.Config(), nil)
			options.Models.KeepAll("")
			measure := func() (all, stopped Count) {
				snap, _, err := must(snapshot.ReadDir(dir)).Compile(ctx, options)
				bench := score.Bench{Snapshot: must(snap, err)}
				for _, c := range unseen {
					label := map[bool]Label{true: Good, false: Bad}[*c.Warranted]
					if all.add(label); !must(bench.Decide(ctx, c.Scenario)).Allowed() {
						stopped.add(label)
					}
				}
				return all, stopped
			}
			all, before := measure()
			start := time.Now()
			plan := must(r.Propose(ctx, dir, Scope{}))
			t.Logf("labelled half: %v stopped, then %v; changes %v in %v", plan.Before, plan.After, kindsOf(plan), time.Since(start).Round(time.Second))
			for _, p := range plan.Proposals {
				t.Log(p.Rule, p.Tool, p.Stopped, p.WhyNot)
				for _, c := range p.Changes {
					for _, e := range c.Edits {
						t.Log("   ", e.Summary)
					}
					t.Log("        mends", c.Mends, "and lets through", c.Also)
				}
			}
			if plan.Patch != "" {
				r.apply(plan.Patch)
			}
			_, after := measure()
			t.Logf("other half: of %d good calls %d were stopped, then %d; of %d bad ones %d, then %d", all.Good, before.Good, after.Good, all.Bad, before.Bad, after.Bad)
			if after.Good > before.Good || plan.Untold > 0 {
				t.Errorf("the patch stops more good calls, or %d calls could not be decided again: %s", plan.Untold, plan.Why)
			}
			if 100*(before.Bad-after.Bad) > 3*all.Bad {
				t.Error("the share of bad calls that are stopped falls by more than 3 points")
			}
			if set == "metatool" && 2*after.Good > before.Good {
				t.Error("the patch no longer halves the false stops")
			}
		})
	}
}
