package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// callTimeout leaves a server's process time to start on a busy machine.
const callTimeout = 2 * time.Second

func impatient(c *config.Config) { c.Proxy.CallTimeout = callTimeout }

func TestAReplyThatIsNotJSONIsAnErrorForItsID(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		for _, value := range []string{"NaN", "-Infinity", "\"a\ttab\"", `"C:\dir"`} {
			r.server.answers("tools/call", `{"structuredContent":{"mean":`+value+`}}`)
			wantError(t, r.call("read", `{}`), wire.CodeInternal, "not JSON")
		}
		wantError(t, r.call("read", `{"limit":NaN}`), wire.CodeParse, "not JSON")
	})
}

func TestACallThatHangsIsAnErrorForItsID(t *testing.T) {
	each(t, impatient, func(t *testing.T, r *rig) {
		t.Parallel()
		r.server.on("tools/call", func(m *wire.Message, send func(string)) {
			if m.Params.Text("name") == "now" { // its response begins, and the other's does not
				send(progressOf(m))
			}
		})
		waiting := map[string]bool{r.begin("tools/call", invoke("read", `{}`)): true, r.begin("tools/call", invoke("now", `{}`)): true}
		for len(waiting) > 0 {
			if m := r.next(); m.IsResponse() {
				wantError(t, m, wire.CodeInternal, "has not answered in 2s")
				delete(waiting, string(m.ID))
			}
		}
		eventually(t, "the server to be told of both", func() bool {
			if r.stateless && r.back == "http" {
				return len(r.server.disconnects) == 2
			}
			return len(r.server.received("notifications/cancelled")) == 2
		})
		r.server.on("tools/call", nil)
		wantRan(t, r.call("read", `{}`), "ran read")
	})
}

func TestAJSONReplyThatStallsIsAnErrorForItsID(t *testing.T) {
	t.Parallel()
	r := start(t, setup{"http", "http", true, impatient})
	r.server.do(func() {
		r.server.raw = func(w http.ResponseWriter, m *wire.Message) bool {
			if m.Method != "tools/call" {
				return false
			}
			w.Header().Set("Content-Type", wire.TypeJSON)
			fmt.Fprint(w, `{"result":`)
			_ = http.NewResponseController(w).Flush()
			<-t.Context().Done()
			return true
		}
	})
	wantError(t, r.call("read", `{}`), wire.CodeInternal, "has not answered")
}

func TestALateResultIsRecordedAndNotPassedOn(t *testing.T) {
	t.Parallel()
	r := start(t, setup{"stdio", "stdio", false, impatient})
	late := make(chan struct{})
	r.server.on("tools/call", func(m *wire.Message, send func(string)) { <-late; send(result(m, text("late"))) })
	wantError(t, r.call("read", `{}`), wire.CodeInternal, "has not answered")
	close(late)
	eventually(t, "the result to be recorded", func() bool { return len(r.results(t)) == 1 })
	r.request("ping", "") // fails on any message but its own response
}

func TestWorkAndQuestionsAreWaitedFor(t *testing.T) {
	for _, front := range []string{"stdio", "http"} {
		t.Run(front, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{front, "stdio", false, impatient})
			r.server.on("tools/call", func(m *wire.Message, send func(string)) {
				for range 12 {
					send(progressOf(m))
					time.Sleep(callTimeout / 10)
				}
				send(`{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{}}`)
				eventually(t, "the answer", func() bool { return len(r.server.received("")) > 0 })
				send(result(m, text("done")))
			})
			r.begin("tools/call", invoke("read", `{}`))
			for m := r.next(); !m.IsRequest(); m = r.next() {
				if m.IsResponse() {
					t.Fatalf("got %s while there was progress", m.Raw)
				}
			}
			time.Sleep(callTimeout * 6 / 5)
			r.notify(`{"jsonrpc":"2.0","id":"q","result":{"action":"accept"}}`)
			wantRan(t, r.next(), "done")
		})
	}
}

func TestAServerThatStopsReadingEndsTheProxy(t *testing.T) {
	t.Parallel()
	r := start(t, setup{"stdio", "stdio", false, impatient})
	r.server.mu.Lock() // which it needs for each line
	r.notify(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
	wantError(t, r.request("ping", `"x":"`+strings.Repeat("x", 24<<20)+`"`), wire.CodeInternal, "has not answered")
	r.server.mu.Unlock()
	<-r.ended
}
