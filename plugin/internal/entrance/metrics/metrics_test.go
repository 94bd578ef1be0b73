package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func TestLabelsAreBounded(t *testing.T) {
	m := New()
	stop := func(tool, rule string) {
		m.Decided(gate.Event{Step: "admit", Tool: tool, Verdict: call.Verdict{
			Decision: call.Allow, Shadow: call.Review, Tool: "the agent's text", Reasons: []call.Reason{{Code: call.Precondition, Rule: rule}},
		}})
	}
	stop("", "unknown_tool")
	stop("bank/pay", strings.Repeat("é", 100)+"\xff")
	for i := range 2 * maxRules {
		stop(fmt.Sprint("many/tool", i), "score")
		stop("bank/pay", fmt.Sprint("rule", i))
	}
	w := httptest.NewRecorder()
	m.Handler().ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	text := w.Body.String()

	if calls, stops := strings.Count(text, "\ngroundwall_calls_total"), strings.Count(text, "\ngroundwall_stops_total"); calls != maxTools+1 || stops > maxRules+maxTools+1 {
		t.Errorf("there are %d series of calls, and %d of stops", calls, stops)
	}
	for _, want := range []string{
		`calls_total{decision="review",mode="shadow",server="bank",tool="pay"} 4001`,
		`calls_total{decision="review",mode="shadow",server="(other)",tool="(other)"} 3502`,
		`stops_total{mode="shadow",rule="unknown_tool",server="(not pinned)",tool="(not pinned)"} 1`,
		`stops_total{mode="shadow",rule="(other)",server="bank",tool="pay"}`,
		`rule="` + strings.Repeat("é", maxRuleBytes/2) + `"`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s", want)
		}
	}
}
