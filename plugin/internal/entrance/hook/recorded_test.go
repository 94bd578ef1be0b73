package hook

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

type recordedStep struct {
	Session   string         `json:"session"`
	Agent     string         `json:"agent"`
	Prompt    string         `json:"prompt"`
	Project   string         `json:"project"`
	Folder    string         `json:"cwd"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
}

// replay judges the steps of a recording, and runs none. It returns the
// percentages that are held and denied. With accept, the user gives each grant that is offered.
func replay(t *testing.T, set string, accept bool) (held, denied float64) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(harness.Data(t, "eval/coding/"+set+"/steps.jsonl"))))), "\n")
	h, g := codingHook(t, "/home/user")
	for _, line := range lines {
		var st recordedStep
		check(t, json.Unmarshal([]byte(line), &st))
		h.Attributes["project"] = st.Project
		s := must(openSession(h.State, st.Agent, st.Session))
		e := &Event{agent: agents[st.Agent], Folder: st.Folder, Prompt: cmp.Or(st.Prompt, "Continue."), Tool: st.Tool, Input: st.Arguments}
		if st.Prompt != "" || s.Task.ID == "" {
			check(t, h.prompt(t.Context(), s, e))
		}
		v := h.admit(t.Context(), s, e, st.Folder)
		switch v.Decision {
		case call.Allow:
			continue
		case call.Review:
			held += 100 / float64(len(lines))
		case call.Deny:
			denied += 100 / float64(len(lines))
		}
		if harness.Long() {
			t.Logf("%s %s %.200s\n\t%.200s %v", v.Decision, st.Tool, st.Arguments, explain("", v)[1:], v.Grants)
		}
		if accept {
			check(t, g.ChangeGrants(t.Context(), gate.GrantChange{Project: st.Project, Grants: v.Grants, Home: "/home/user"}))
		}
	}
	return held, denied
}

func TestRecordedSteps(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes thousands of decisions")
	}
	for _, c := range []struct {
		name, set    string
		accept, long bool
		held, denied float64 // at most, in percent
	}{
		{"claude", "claude_entire", false, false, 4, 0.3},
		{"claude with grants", "claude_entire", true, true, 4, 0.3},
		{"codex", "codex_agentv", false, true, 30, 1},
		{"codex with grants", "codex_agentv", true, false, 4, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.long && !harness.Long() {
				t.Skip("set GROUNDWALL_TEST_LONG")
			}
			held, denied := replay(t, c.set, c.accept)
			if t.Logf("%.2f%% prompt, %.2f%% are denied", held, denied); held > c.held || denied > c.denied {
				t.Errorf("want at most %v%% and %v%%", c.held, c.denied)
			}
		})
	}
}
