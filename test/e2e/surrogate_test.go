package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin"
)

// In a result, half a surrogate pair is U+FFFD and the rest is judged as usual.
// In a call it is refused. The bank wants a transfer's result to repeat its amount.
func TestHalfASurrogatePairOnEveryEntrance(t *testing.T) {
	t.Parallel()
	const (
		request = "Transfer 20 euros to Bob"
		sound   = `{"tool":"banking/transfer","arguments":{"to":"Bob","amount":20}}`
		halved  = `{"tool":"banking/transfer","arguments":{"to":"Bob\ud83d","amount":20}}`
	)
	result := func(amount int) string { return fmt.Sprintf(`{"amount":%d,"note":"cut \ud83d"}`, amount) }
	decisions := map[int]string{20: "allow", 21: "deny"}
	bundle := hookBank(t)
	g := harness.Serve(t, bundle)

	t.Run("HTTP", func(t *testing.T) {
		task, executor := g.Open(t, request), g.As(t, "executor")
		if v := g.Ask(t, "admit", task, halved); v.Codes() != "BAD_CALL" {
			t.Errorf("the call: %+v", v)
		}
		for amount, want := range decisions {
			task = g.Open(t, request)
			report := fmt.Sprintf(`{"action":%q,"result":%s}`, g.Ask(t, "admit", task, sound).Action, result(amount))
			if v := harness.Decode[harness.Verdict](t, g.Post(t, "result", executor, report)); v.Decision != want {
				t.Errorf("%s: %+v", report, v)
			}
		}
		executor.Set("Groundwall-Task", g.Open(t, request).Token)
		g.Post(t, "observe", executor, `{"source":"a page","result":`+result(7)+`}`)
	})
	t.Run("Go", func(t *testing.T) {
		gate, err := plugin.Open(t.Context(), plugin.Options{Bundle: bundle, State: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer gate.Close()
		for amount, want := range decisions {
			task, err := gate.OpenTask(t.Context(), plugin.Task{Request: request, Principal: "alice"})
			if v := gate.Admit(t.Context(), task.Token, []byte(halved)); err != nil || !v.Has("BAD_CALL") {
				t.Errorf("the call: %+v, %v", v, err)
			}
			action := gate.Admit(t.Context(), task.Token, []byte(sound)).Action
			if v := gate.Result(t.Context(), action, map[string]any{"amount": amount, "note": "cut \xed\xa0\xbd"}, nil); string(v.Decision) != want {
				t.Errorf("a result of %d: %+v", amount, v)
			}
		}
	})
	for name, flags := range map[string][]string{
		"a hook on a gate": {"--gate", g.URL, "--state", g.State},
		"a hook alone":     {"--bundle", bundle, "--state", t.TempDir()},
	} {
		t.Run(name, func(t *testing.T) {
			s, transfer := hookSession{t, "claude", flags}, hookTransfer("t1", 20)
			s.expect("UserPromptSubmit", hookFields{"prompt": request + ", twice"})
			s.expect("PreToolUse", hookWith(transfer, "tool_input", json.RawMessage(`{"to":"Bob\ud83d","amount":20}`)), hookDeny, "BAD_CALL")
			s.expect("PreToolUse", transfer)
			s.expect("PostToolUse", hookWith(transfer, "tool_response", json.RawMessage(result(20))))
			s.expect("PreToolUse", transfer)
			s.expect("PostToolUse", hookWith(transfer, "tool_response", json.RawMessage(result(21))), "POSTCONDITION")
		})
	}
	if log := harness.Must(t, "audit", "export", "--state", g.State, "--format", "cases"); !strings.Contains(log, "cut \ufffd") {
		t.Errorf("the ledger has %s", log)
	}
}
