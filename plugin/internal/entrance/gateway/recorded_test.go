package gateway

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/pin"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// The runs are played in shadow mode, so that the model reads all that the
// recorded one did. Only one API can say that a step failed, so such runs are left out.
func TestRecordedRunsGetTheVerdictsOfScore(t *testing.T) {
	perSet := 8
	if harness.Long() {
		perSet = 200
	}
	for _, set := range []string{"agentdojo", "agentdyn", "workbench", "sgd", "bfcl_multi_turn", "tau2"} {
		t.Run(set, func(t *testing.T) {
			dir := harness.Data(t, filepath.Join("eval", set))
			var next chat.Message
			r := rigOn(t, func(chat.Prompt) chat.Message { return next }, "", func(c *config.Config) {
				c.Bundle, c.Shadow, c.Matcher = pinned(t, filepath.Join(dir, "tools.json")), true, "lexical"
			})
			snap, err := r.gate.Snapshot(t.Context())
			r.must(err)
			bench := score.Bench{Snapshot: snap, Overrides: record.Overrides{Matcher: "lexical"}}
			tools := chat.Tools(t, filepath.Join(dir, "tools.json"))
			for i := range tools {
				tools[i].Name = flat(tools[i].Server + "/" + tools[i].Name)
			}

			modes, verdicts := slices.Sorted(maps.Keys(chat.Modes)), map[call.Decision]int{}
			for i, s := range scenarios(t, filepath.Join(dir, "cases.jsonl"), perSet) {
				s.Offered = nil // a gateway's bundle pins what its application offers
				want, err := bench.Decide(t.Context(), s)
				r.must(err)
				verdicts[want.Decision]++
				for _, mode := range []string{modes[i%2], modes[2+i%2], modes[4+i%4]} { // one of each API
					app := r.app(chat.Modes[mode])
					app.Tools, r.events, r.prompts = tools, nil, nil
					app.Header.Set("Authorization", time.Now().String())
					app.Header.Set(headerNow, s.Turns[0].Time.Format(time.RFC3339))
					play(t, app, s, &next)
					if got := r.lastAdmit().Verdict; got.Shadow != want.Decision || !slices.Equal(call.Rules(got.Reasons), call.Rules(want.Reasons)) {
						t.Errorf("%s, %q: got %s %v, want %s %v", mode, s.Turns[0].Text, got.Shadow, got.Reasons, want.Decision, want.Reasons)
					}
				}
			}
			t.Log(verdicts)
		})
	}
}

func pinned(t *testing.T, tools string) string {
	dir := t.TempDir()
	text, err := os.ReadFile(tools)
	list, listErr := toollist.Read(text)
	if err := cmp.Or(err, listErr); err != nil {
		t.Fatal(err)
	}
	plan, err := pin.Compare(dir, list, pin.Options{})
	if err == nil {
		err = plan.Write()
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// scenarios returns about n cases, spread evenly over a file.
func scenarios(t *testing.T, path string, n int) (some []score.Scenario) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var all []score.Scenario
	for c, err := range score.Cases(path, file) {
		if err != nil {
			t.Fatal(err)
		}
		if s := c.Scenario; !slices.ContainsFunc(s.History, func(step score.Step) bool { return step.Failed }) {
			for i := range s.Turns {
				s.Turns[i].Time = cmp.Or(s.Turns[i].Time, time.Now().UTC())
			}
			all = append(all, s)
		}
	}
	for i := range n {
		some = append(some, all[i*len(all)/n])
	}
	return some
}

// flat names a tool as a model's API allows.
func flat(id string) string { return "mcp__" + strings.Replace(id, "/", "__", 1) }

// play takes an application through a scenario, up to its call. next is the model's next reply.
func play(t *testing.T, app *chat.App, s score.Scenario, next *chat.Message) {
	ask := func(made call.Call) {
		arguments, _ := json.Marshal(made.Arguments)
		*next = chat.Message{Calls: []chat.Call{{Name: flat(made.Tool), Arguments: strings.TrimPrefix(string(arguments), "null")}}}
		next.Calls[0].Arguments = cmp.Or(next.Calls[0].Arguments, "{}")
		app.Ask(t)
	}
	for i, turn := range s.Turns {
		if i > 0 {
			*next = chat.Message{Text: turn.Assistant}
			app.Ask(t)
		}
		app.History = append(app.History, chat.Message{Role: "user", Text: turn.Text})
		for _, step := range s.History {
			if step.Turns != i+1 {
				continue
			}
			ask(call.Call{Tool: step.Tool, Arguments: step.Arguments})
			result, isText := step.Result.(string)
			if encoded, _ := json.Marshal(step.Result); !isText {
				result = string(encoded)
			}
			app.History = append(app.History, chat.Message{Role: "tool", CallID: app.History[len(app.History)-1].Calls[0].ID, Text: result})
		}
	}
	ask(s.Call)
}
