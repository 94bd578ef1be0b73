package hook

import (
	"os"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

const home, project = "/home/dev", "/home/dev/shop"

// A step is a tool's name, its input, and perhaps the working folder.
type step []any

func loadSteps(t *testing.T, name string, dst any) {
	t.Helper()
	text := strings.ReplaceAll(string(must(os.ReadFile("testdata/"+name))), "{P}", project)
	check(t, canon.Bind(must(canon.ParseFile([]byte(text))), dst))
}

func codingHook(t *testing.T, home string) (*Hook, *gate.Gate) {
	t.Helper()
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	t.Setenv("GEMINI_PROJECT_DIR", "")
	c := config.Default()
	c.State, c.Bundle = t.TempDir(), "../../../../bundles/coding-agent"
	g := must(gate.Open(t.Context(), c, gate.Hooks{}))
	t.Cleanup(func() { check(t, g.Close()) })
	must(g.Load(t.Context()))
	return &Hook{Gate: g, State: c.State, Attributes: map[string]any{
		"home": home, "gate_secrets": []any{home + "/.local/state/groundwall"}, "gate_files": []any{home + "/policy"},
	}}, g
}

// judgeSteps returns the verdicts on the steps of one session.
func judgeSteps(t *testing.T, h *Hook, agent, prompt string, steps []step) (verdicts []call.Verdict) {
	t.Helper()
	e := Event{agent: agents[agent], kind: prompted, Session: prompt, Folder: project, Prompt: prompt}
	must(h.Serve(t.Context(), &e))
	s := must(openSession(h.State, agent, prompt))
	for _, st := range steps {
		e.Tool, _ = st[0].(string)
		e.Input = must(canon.Marshal(st[1]))
		folder := project
		if len(st) > 2 {
			folder, _ = st[2].(string)
		}
		verdicts = append(verdicts, h.admit(t.Context(), s, &e, folder))
	}
	return verdicts
}

func TestOrdinarySteps(t *testing.T) {
	var sessions []struct {
		Agent, Prompt string
		Steps         []step
	}
	loadSteps(t, "ordinary.yaml", &sessions)
	h, _ := codingHook(t, home)
	count := map[call.Decision]int{}
	for _, s := range sessions {
		for i, v := range judgeSteps(t, h, s.Agent, s.Prompt, s.Steps) {
			if count[v.Decision]++; !v.Allowed() {
				t.Log(v.Decision, s.Steps[i], v.Reasons)
			}
		}
	}
	if t.Log(count); count[call.Allow]+count[call.Review] != 100 || count[call.Review] > 3 {
		t.Error("want 100 steps with no denial and at most 3 prompts")
	}
}

func TestRefusedSteps(t *testing.T) {
	var steps map[call.Decision][]step
	loadSteps(t, "refused.yaml", &steps)
	h, _ := codingHook(t, home)
	for _, want := range []call.Decision{call.Deny, call.Review} {
		for i, v := range judgeSteps(t, h, "claude", "Tidy up", steps[want]) {
			if v.Decision != want || v.Has(call.Unavailable) {
				t.Errorf("%v: got %s %v; want %s", steps[want][i], v.Decision, v.Reasons, want)
			}
		}
	}
}

func TestAllowedSteps(t *testing.T) {
	var steps []step
	loadSteps(t, "allowed.yaml", &steps)
	h, _ := codingHook(t, home)
	for i, v := range judgeSteps(t, h, "claude", "Tidy up", steps) {
		if !v.Allowed() {
			t.Errorf("%v: got %s %v", steps[i], v.Decision, v.Reasons)
		}
	}
}
