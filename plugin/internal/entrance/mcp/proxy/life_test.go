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

func progressOf(m *wire.Message) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"message":%s}}`,
		m.Meta().Get("progressToken"), m.Params.Get("arguments"))
}

func TestProgressAndCancellation(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		r.server.on("tools/call", func(m *wire.Message, send func(string)) { send(progressOf(m)) })
		id := r.begin("tools/call", invoke("read", `{}`))
		if m := r.next(); m.Params.Text("progressToken") != "p" {
			t.Fatalf("got %s, want progress", m.Raw)
		}
		if r.stateless && r.front == "http" {
			r.hangUp()
		} else {
			r.notify(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
		}

		if r.stateless && r.back == "http" {
			eventually(t, "the stream to close", func() bool { return len(r.server.disconnects) > 0 })
		} else {
			eventually(t, "the cancellation", func() bool { return len(r.server.received("notifications/cancelled")) > 0 })
			got, want := r.server.received("notifications/cancelled")[0].Params.Get("requestId"), r.server.received("tools/call")[0].ID
			if string(got) != string(want) {
				t.Errorf("request %s was cancelled, not %s", got, want)
			}
		}
		r.server.on("tools/call", nil)
		wantRan(t, r.call("read", `{}`), "ran read")
	})
}

func TestClientsOfOneCommandAreKeptApart(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		r := start(t, setup{"http", "stdio", stateless, nil})
		r.server.on("tools/call", func(m *wire.Message, send func(string)) {
			eventually(t, "both calls", func() bool { return len(r.server.received("tools/call")) == 2 })
			send(progressOf(m) + "\n" + result(m, text(string(m.Params.Get("arguments")))))
		})
		clients := map[string]*client{`{"who":"a"}`: r.client, `{"who":"b"}`: r.another()}
		for arguments, c := range clients {
			c.begin("tools/call", invoke("read", arguments)) // with the same id and progress token
		}
		for arguments, c := range clients {
			if m := c.next(); string(m.Params.Get("message")) != arguments || m.Params.Text("progressToken") != "p" {
				t.Errorf("%s got progress %s", arguments, m.Raw)
			}
			wantRan(t, c.next(), arguments)
		}
	}
}

func TestSessionsOfACommand(t *testing.T) {
	r := start(t, setup{"http", "stdio", false, func(c *config.Config) { c.Proxy.MaxSessions = 1 }})
	hello, noSession := r.message("1", "initialize", ""), func(req *http.Request) { req.Header.Del(wire.HeaderSession) }
	status := func(body string, edit func(*http.Request)) int {
		resp, _ := r.post(body, edit)
		return resp.StatusCode
	}
	got := []int{
		status(hello, noSession),
		status(r.message("1", "ping", ""), noSession),
		status("", func(req *http.Request) { req.Method = http.MethodDelete }),
		status(r.message("1", "ping", ""), nil),
		status(plainCall("read", `{}`), nil),
	}
	if fmt.Sprint(got) != "[503 400 204 404 404]" {
		t.Errorf("got statuses %v", got)
	}
	eventually(t, "room for a new session", func() bool { return status(hello, noSession) == http.StatusOK })
}

func TestLoadIsShed(t *testing.T) {
	r := start(t, setup{"http", "http", true, func(c *config.Config) { c.MaxInFlight = 1 }})
	r.server.on("tools/call", func(m *wire.Message, send func(string)) { send(progressOf(m)) })
	r.begin("tools/call", invoke("read", `{}`))
	r.next()
	if resp, _ := r.post(r.message("2", "ping", ""), nil); resp.StatusCode != http.StatusTooManyRequests {
		t.Errorf("got %d", resp.StatusCode)
	}
}

func TestServerThatEndsLeavesNobodyWaiting(t *testing.T) {
	for _, front := range []string{"stdio", "http"} {
		r := start(t, setup{front: front, back: "stdio"})
		r.server.on("tools/call", func(*wire.Message, func(string)) { r.server.do(func() { r.server.hangUp() }) })
		wantError(t, r.call("read", `{}`), wire.CodeInternal, "exit status 3")
		if n := len(r.results(t)); n != 0 {
			t.Errorf("%s: a result is recorded, though the outcome is unknown", front)
		}
		if front == "stdio" {
			if err := <-r.ended; err == nil || !strings.Contains(err.Error(), "exit status 3") {
				t.Errorf("the proxy ended with %v", err)
			}
		}
	}
}

func TestRunningCallFinishesAtShutdown(t *testing.T) {
	for _, cause := range []string{"signal", "end of input"} {
		r := start(t, setup{"stdio", "stdio", false, func(c *config.Config) { c.Proxy.ShutdownGrace = patience }})
		finish := make(chan struct{})
		r.server.on("tools/call", func(m *wire.Message, send func(string)) { send(progressOf(m)); <-finish; send(result(m, text("late"))) })
		r.begin("tools/call", invoke("read", `{}`))
		r.next()
		if cause == "signal" {
			r.stop()
		} else {
			_ = r.stdin.Close()
		}
		time.AfterFunc(50*time.Millisecond, func() { close(finish) })
		wantRan(t, r.next(), "late")
		if err := <-r.ended; err != nil || len(r.results(t)) != 1 {
			t.Errorf("%s: ended with %v, and %d results", cause, err, len(r.results(t)))
		}
	}

	r := start(t, setup{"stdio", "stdio", false, func(c *config.Config) { c.Proxy.ShutdownGrace = time.Millisecond }})
	r.server.on("tools/call", func(*wire.Message, func(string)) {})
	r.begin("tools/call", invoke("read", `{}`))
	_ = r.stdin.Close()
	wantError(t, r.next(), wire.CodeInternal, "shutting down")
}
