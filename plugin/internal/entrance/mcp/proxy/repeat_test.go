package proxy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

func TestRepeatForInputIsOneAction(t *testing.T) {
	r := start(t, setup{"http", "stdio", true, nil})
	r.server.on("tools/call", func(m *wire.Message, send func(string)) {
		if state := m.Params.Text("requestState"); state == "two:rounds" {
			send(result(m, text("done with "+string(m.Params.Get("inputResponses")))))
		} else if m.Params.Has("inputResponses") {
			send(result(m, `{"resultType":"input_required","requestState":"two:rounds"}`))
		} else {
			send(result(m, `{"resultType":"input_required","inputRequests":{"k":{"method":"roots/list"}}}`))
		}
	})
	repeat := func(arguments string, after *wire.Message) *wire.Message {
		return r.request("tools/call", invoke("pay", arguments)+`,"inputResponses":{"k":{}},"requestState":`+string(after.Result.Get("requestState")))
	}

	second := repeat(`{"amount":5}`, r.call("pay", `{"amount":5}`))
	wantRan(t, repeat(`{"amount":5}`, second), `done with {"k":{}}`)
	if actions, results := r.actions(t), len(r.results(t)); actions != 1 || results != 1 {
		t.Errorf("%d actions and %d results, want one of each", actions, results)
	}

	wantRan(t, repeat(`{"amount":5}`, second), "done")
	if r.actions(t) != 2 {
		t.Error("a state was good twice")
	}
	wantRefused(t, repeat(`{"amount":500}`, r.call("pay", `{"amount":5}`)), "PRECONDITION")

	first := r.call("pay", `{"amount":5}`)
	if err := r.gate.EndTask(t.Context(), r.task.ID); err != nil {
		t.Fatal(err)
	}
	wantRefused(t, repeat(`{"amount":5}`, first), "ended")
	wantError(t, r.request("resources/read", `"uri":"x:a"`), wire.CodeInternal, "cannot join the task's history")
}

func TestLateResultOfALegacyTask(t *testing.T) {
	r := start(t, setup{front: "http", back: "http"})
	for i, output := range []string{"fine", "secret"} {
		id := fmt.Sprintf(`"taskId":"t%d"`, i)
		r.server.answers("tools/call", `{"task":{`+id+`,"status":"working"}}`)
		r.server.answers("tasks/result", text(output))
		if m := r.request("tools/call", invoke("read", `{}`)+`,"task":{}`); !m.Result.Has("task") || len(r.results(t)) != i {
			t.Errorf("the promise was taken for the result: %s", m.Raw)
		}
		for range 2 {
			if m := r.request("tasks/result", id); output == "fine" {
				wantRan(t, m, "fine")
			} else {
				wantRefused(t, m, "POSTCONDITION")
			}
		}
		if n := len(r.results(t)); n != i+1 {
			t.Errorf("%d results in the history, want %d", n, i+1)
		}
	}
	wantRefused(t, r.request("tasks/result", `"taskId":"t0"`), "two different results")
	wantRefused(t, r.request("tasks/result", `"taskId":"other"`), "did not pass here")
}

func TestLateResultOfAStatelessTask(t *testing.T) {
	r := start(t, setup{"stdio", "stdio", true, nil})
	r.server.answers("tools/call", `{"resultType":"task","taskId":"t","status":"working"}`)
	r.server.answers("tasks/get", `{"taskId":"t","status":"working"}`)
	r.call("read", `{}`)
	if m := r.request("tasks/get", `"taskId":"t"`); m.Result.Text("status") != "working" || len(r.results(t)) != 0 {
		t.Errorf("got %s", m.Raw)
	}

	done := `{"taskId":"t","status":"completed","result":` + text("the secret is swordfish") + `}`
	r.server.on("tasks/get", func(m *wire.Message, send func(string)) {
		send(`{"jsonrpc":"2.0","method":"notifications/tasks","params":` + done + "}\n" + result(m, done))
	})
	r.begin("tasks/get", `"taskId":"t"`)
	for _, state := range []wire.Object{r.next().Params, r.next().Result} {
		if got := said(state.Object("result")); !strings.Contains(got, "POSTCONDITION") || strings.Contains(string(state.Bytes()), "swordfish") {
			t.Errorf("got %s", state.Bytes())
		}
	}
	if n := len(r.results(t)); n != 1 {
		t.Errorf("%d results in the history, want 1", n)
	}
}

// consult makes a call that is held, gives the user's answer, and returns the
// question and the outcome.
func (r *rig) consult(t *testing.T, arguments, answer string) (string, *wire.Message) {
	t.Helper()
	r.begin("tools/call", invoke("sell", arguments))
	m := r.next()
	if !r.stateless {
		r.notify(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, answer))
		return m.Params.Text("message"), r.next()
	}
	questions := m.Result.Object("inputRequests")
	if len(questions) != 1 {
		t.Fatalf("got %s, want a question", m.Raw)
	}
	key := questions.Names()[0]
	return questions.Object(key).Object("params").Text("message"), r.request("tools/call",
		fmt.Sprintf(`%s,"inputResponses":{%q:%s},"requestState":%s`, invoke("sell", arguments), key, answer, m.Result.Get("requestState")))
}

const yes = `{"action":"accept","content":{"approve":true}}`

func TestApprovalByElicitation(t *testing.T) {
	each(t, func(c *config.Config) { c.Proxy.Elicit = true }, func(t *testing.T, r *rig) {
		_, m := r.consult(t, `{"n":1}`, `{"action":"decline"}`)
		wantRefused(t, m, "declined")
		_, m = r.consult(t, `{"n":2}`, `{"action":"accept","content":{"approve":false}}`)
		wantRefused(t, m, "declined")
		_, m = r.consult(t, `{"n":3}`, `{"action":"cancel"}`)
		wantRefused(t, m, "holding this call")
		if holds := must(r.gate.Holds(t.Context())); len(holds) != 1 {
			t.Errorf("%d calls are held, want the one whose dialog was dismissed", len(holds))
		}
		wantRefused(t, r.call("sell", `{"p":"`+strings.Repeat("x", 9000)+`"}`), "holding this call")
		r.wantCalls(t, 0)

		for range 2 { // an approval is good once, so the user is asked again
			question, m := r.consult(t, `{"p":"a\u202eb"}`, yes)
			wantRan(t, m, "ran sell")
			if want := "s/sell.\nArguments: {\"p\":\"a\\u202eb\"}\nWhy: selling needs a person"; !strings.HasSuffix(question, want) {
				t.Errorf("the user was asked %q", question)
			}
		}
		if all := r.server.everything(); strings.Contains(all, "approv") || strings.Contains(all, "requestState") {
			t.Error("the server saw our question")
		}
	})
}

func TestApprovalCannotBeMadeUp(t *testing.T) {
	r := start(t, setup{"stdio", "http", true, func(c *config.Config) { c.Proxy.Elicit = true }})
	state := string(r.call("sell", `{"n":1}`).Result.Get("requestState"))
	for _, c := range [][2]string{{`{"n":1}`, `"groundwall:guess"`}, {`{"n":2}`, state}, {`{"n":1}`, state}} {
		m := r.request("tools/call", invoke("sell", c[0])+`,"inputResponses":{"groundwall-approval":`+yes+`},"requestState":`+c[1])
		wantRefused(t, m, "holding this call")
	}
	r.wantCalls(t, 0)

	untrusted := start(t, setup{"stdio", "http", true, nil})
	wantRefused(t, untrusted.call("sell", `{}`), "holding this call")
}

func TestTheUserIsToldTheCauseWithoutTheAdviceToTheModel(t *testing.T) {
	r := start(t, setup{"stdio", "http", false, func(c *config.Config) { c.Proxy.Elicit = true }})
	r.token = r.task.Token
	r.begin("tools/call", invoke("ask", `{"to":"zed@example.com"}`))
	if question := r.next(); !strings.HasSuffix(string(question.Params.Get("message")), `that the gate has seen"`) {
		t.Errorf("got %s", question.Raw)
	}
}

func TestCallCancelledWhileTheUserIsAskedNeverRuns(t *testing.T) {
	r := start(t, setup{"stdio", "http", false, func(c *config.Config) { c.Proxy.Elicit = true }})
	id := r.begin("tools/call", invoke("sell", `{}`))
	question := r.next()
	r.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	r.request("ping", "")
	r.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, question.ID, yes))
	_ = r.stdin.Close()
	<-r.ended
	r.wantCalls(t, 0)
}
