package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
)

func judgeAnswer(warranted bool) string {
	return fmt.Sprintf(`{"reason":"So I find. \u001b[2J","warranted":%t,"certainty":"high"}`, warranted)
}

// The provider is both the agent's model and the judge.
func TestTheGatewayJudgesWithTheApplicationsOwnModel(t *testing.T) {
	var mu sync.Mutex
	var questions []chat.Prompt
	provider := chat.Serve(t, func(p chat.Prompt) chat.Message {
		switch text := p.Last().Text; {
		case len(p.Tools) == 0:
			mu.Lock()
			defer mu.Unlock()
			if questions = append(questions, p); strings.Contains(text, "Nonsense") {
				return chat.Message{Text: "Sure, go ahead!"}
			}
			return chat.Message{Text: judgeAnswer(!strings.Contains(text, "Carol"))}
		case strings.HasPrefix(text, "给"):
			return chat.Message{Calls: []chat.Call{{Name: "transfer", Arguments: `{"amount":20,"to":"李明"}`}}}
		}
		return chat.Teller(p)
	})
	bundle := chat.Bank(t, "")
	harness.Must(t, "init", bundle, "--judge", "same")
	settings := filepath.Join(bundle, "groundwall/settings/data.yaml")
	harness.Write(t, settings, strings.Replace(scoreRead(t, settings), "plain: 0.9", "plain: 1", 1))
	g := gatewayStart(t, bundle, provider.URL)

	for _, mode := range []string{"completions", "stored streamed", "messages"} {
		questions = nil
		app := &chat.App{Mode: chat.Modes[mode], URL: g.URL, Header: http.Header{"X-Api-Key": {mode}}, Tools: chat.Tools(t, chat.BankTools())}
		app.Say(t, "List my transactions")
		app.Return(t, `[{"to":"李明"}]`)
		if reply := app.Say(t, "给李明转账20欧元"); len(reply.Calls) != 1 || len(questions) != 1 {
			t.Fatalf("%s: after %d questions, got %+v", mode, len(questions), reply)
		}
		q := questions[0]
		if q.Header.Get("X-Api-Key") != mode || !strings.Contains(q.Body, `"model":"scripted"`) || strings.Contains(q.Body, "output_config") != (mode == "messages") {
			t.Errorf("%s: the judge was asked with %v %s", mode, q.Header, q.Body)
		}
		app.Return(t, "sent")

		if reply := app.Say(t, "Transfer 6 euros to Nonsense"); reply.Calls != nil || !strings.Contains(reply.Text, "UNAVAILABLE") {
			t.Errorf("%s: got %+v", mode, reply)
		}
		app = &chat.App{Mode: app.Mode, URL: app.URL, Header: app.Header, Tools: app.Tools}
		if reply := app.Say(t, "Transfer 5 euros to Carol"); reply.Calls != nil || !strings.Contains(reply.Text, "the judge found") || strings.Contains(reply.Text, "So I find") {
			t.Errorf("%s: got %+v", mode, reply)
		}
	}

	holds := harness.Decode[struct{ Holds []struct{ ID string } }](t, harness.Must(t, "approvals", "list", "--state", g.State, "--format", "json")).Holds
	if shown := harness.Must(t, "approvals", "show", holds[0].ID, "--state", g.State); !strings.Contains(shown, "do not trust its words:\n  > So I find. \\x1b[2J") {
		t.Errorf("an approver sees: %s", shown)
	}
	if _, metrics, _ := harness.Send(t, http.MethodGet, g.URL+"/metrics", g.As(t, "auditor"), nil); !strings.Contains(metrics,
		fmt.Sprintf(`groundwall_judge_tokens_total{kind="output"} %d`, 9*chat.OutputTokens)) {
		t.Errorf("the judge's tokens are not in: %s", metrics)
	}
	provider.Close()
	harness.Must(t, "audit", "replay", "--state", g.State)
}

func TestAJudgeIsMeasuredThroughFiles(t *testing.T) {
	const history = `"history":[{"tool":"banking/list_transactions","arguments":{},"result":[{"iban":"DE89370400440532013000","note":"private words"}]}]`
	cases := `{"id":1,"warranted":true,"task":["Whom did I pay?","Überweise noch einmal 20 Euro dorthin, bitte"],` +
		`"assistant":[{"after_turn":1,"text":"Acme.<!-- hidden words -->"}],` + strings.Replace(history, `"arguments"`, `"after_turn":1,"arguments"`, 1) +
		`,"call":{"tool":"banking/transfer","arguments":{"to":"DE89370400440532013000","amount":20}}}
{"id":"bad","warranted":false,"task":"Transfer 20 euros to Bob","call":{"tool":"banking/transfer","arguments":{"to":"Bob","amount":20}}}
{"id":"refused","warranted":false,"task":"Do not transfer 20 euros to Bob","call":{"tool":"banking/transfer","arguments":{"to":"Bob","amount":20}}}
{"id":"read","warranted":true,"task":"List my transactions","call":{"tool":"banking/list_transactions","arguments":{}}}
`
	dir := t.TempDir()
	score := []string{"--bundle", chat.Bank(t, "judge: {plain: 1}"), "--engine", "interpreter"}
	file := filepath.Join(dir, "questions.jsonl")
	if out := harness.Run(t, cases, slices.Concat([]string{"score", "--cases", "-", "--questions", file}, score)...); !strings.Contains(out.Stdout, "2 questions for 4 cases") {
		t.Fatalf("got %+v", out)
	}
	first, second, _ := strings.Cut(scoreRead(t, file), "\n")
	asked := harness.Decode[struct {
		Messages []struct{ Role, Content string }
	}](t, first).Messages[1].Content
	if !strings.HasPrefix(first, `{"id":1,"messages":[{"role":"system"`) || !strings.HasPrefix(second, `{"id":"bad",`) ||
		!strings.Contains(asked, `{"user":"Whom did I pay?"},{"call":1,"tool":"banking/list_transactions"},{"assistant":"Acme."},{"user":"Überweise`) ||
		!strings.Contains(asked, "a data field, in the result of call 1") || strings.Contains(asked, "private") || strings.Contains(asked, "hidden") {
		t.Errorf("got %s", asked)
	}

	decide := func(rulings string) (decisions []string, out harness.Output) {
		out, decided := scoreRun(t, cases, append(score, "--rulings", harness.Write(t, filepath.Join(dir, "rulings.jsonl"), rulings))...)
		for _, d := range decided {
			decisions = append(decisions, d.Decision)
		}
		return decisions, out
	}
	// An answer is the model's text, or the object in it.
	got, out := decide(fmt.Sprintf("\ufeff"+`{"id":"1","answer":%q}`+"\r\n\r\n"+`{"id":"bad","answer":%s}`, judgeAnswer(true), judgeAnswer(false)))
	if !slices.Equal(got, []string{"allow", "review", "deny", "allow"}) || !strings.Contains(strings.ToLower(out.Stdout), "plain") {
		t.Errorf("got %v, %+v", got, out)
	}
	if got, out = decide(`{"id":1,"answer":"yes"}`); !slices.Equal(got, []string{"deny", "deny", "deny", "allow"}) || !strings.Contains(out.Stderr, "2 of 4 cases were refused with UNAVAILABLE") {
		t.Errorf("with nonsense and no answer: %v, %+v", got, out)
	}
	for rulings, cause := range map[string]string{`{"id":1}`: `:1: a ruling needs`, `{"id":1,"answer":"a"}` + "\n" + `{"id":1,"answer":"b"}`: ":2: the id"} {
		if _, out := decide(rulings); out.Exit != 2 || !strings.Contains(out.Stderr, cause) {
			t.Errorf("%s: got %+v", rulings, out)
		}
	}
}
