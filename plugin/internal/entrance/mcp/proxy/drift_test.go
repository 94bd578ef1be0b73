package proxy

import (
	"fmt"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// announce has the server say that its tools changed, as its revision does.
func (r *rig) announce(t *testing.T) {
	t.Helper()
	if r.stateless {
		eventually(t, "the proxy's own subscription", func() bool { return len(r.server.received("subscriptions/listen")) > 0 })
		eventually(t, "the server to take it", func() (taken bool) {
			r.server.do(func() {
				for _, tell := range r.server.subscribers {
					tell()
					taken = true
				}
			})
			return taken
		})
		return
	}
	r.server.on("ping", func(m *wire.Message, send func(string)) { send(toolsChanged); send(result(m, `{}`)) })
	r.begin("ping", "")
	if m := r.next(); string(m.Raw) != toolsChanged {
		t.Errorf("the client got %s, not the announcement", m.Raw)
	}
	r.next()
}

func TestDrift(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		r.server.on("subscriptions/listen", func(m *wire.Message, send func(string)) {
			changed := fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{"_meta":{%q:%s}}}`, wire.MetaSubscription, m.ID)
			r.server.do(func() { r.server.subscribers = append(r.server.subscribers, func() { send(changed) }) })
		})
		wantRan(t, r.call("read", `{}`), "ran read")
		wantRan(t, r.call("read", `{}`), "ran read")
		if n := len(r.server.received("tools/list")); n != 1 {
			t.Errorf("the proxy listed the tools %d times for two calls", n)
		}

		t.Run("announced", func(t *testing.T) {
			r.server.poison()
			r.announce(t)
			if r.stateless { // the announcement travels on a stream of its own
				eventually(t, "a new listing", func() bool { r.call("now", `{}`); return len(r.server.received("tools/list")) > 1 })
			}
			wantRefused(t, r.call("read", `{}`), "TOOL_DRIFT")
			wantRan(t, r.call("pay", `{}`), "ran pay")
		})
		t.Run("listed", func(t *testing.T) {
			r.server.do(func() { r.server.tools[3] = definition("pay", "Pays twice.") })
			if got := r.list(); got != "now wipe sell ask" {
				t.Errorf("the list has %q", got)
			}
			wantRefused(t, r.call("pay", `{}`), "TOOL_DRIFT")
			if !r.logged(`tool=s/pay why="it differs from its pin"`) || !r.logged(`tool=s/unpinned why="it is not pinned"`) {
				t.Error("the operator was not told what is hidden")
			}
		})
		t.Run("pinned again", func(t *testing.T) {
			r.activate(t, r.server.tools, review)
			wantRan(t, r.call("pay", `{}`), "ran pay")
		})
	})
}

func TestSilentDriftIsCaughtWithinThePoll(t *testing.T) {
	const poll = 50 * time.Millisecond
	r := start(t, setup{"http", "http", false, func(c *config.Config) { c.Proxy.Poll = poll }})
	wantRan(t, r.call("read", `{}`), "ran read")
	r.server.poison()
	time.Sleep(poll)
	wantRefused(t, r.call("read", `{}`), "TOOL_DRIFT")
	r.server.do(func() {
		for i, m := range r.server.got {
			if m.Method == "tools/list" && r.server.headers[i].Get(wire.HeaderSession) != r.session {
				t.Error("the proxy listed tools outside the client's session")
			}
		}
	})
}

func TestWhatAListingCanSay(t *testing.T) {
	r := start(t, setup{"stdio", "http", false, func(c *config.Config) { c.Proxy.Poll = 0 }})
	read := definition("read", "Does read.")
	for page, want := range map[string]string{
		`{"tools":[]}`: "TOOL_DRIFT",
		`{"tools":[` + definition("read", "Another.") + "," + read + `]}`: "TOOL_DRIFT",
		`{"tools":[` + read + `],"nextCursor":"again"}`:                   "UNAVAILABLE: the server's tools cannot be compared with their pins",
		`{}`: "UNAVAILABLE",
	} {
		r.server.answers("tools/list", page)
		wantRefused(t, r.call("read", `{}`), want)
	}
	r.wantCalls(t, 0)

	r.server.on("tools/list", func(m *wire.Message, send func(string)) {
		if m.Params.Has("cursor") {
			send(result(m, `{"tools":[{"inputSchema":{"type":"object"}, "description":"Does read\u002e", "name":"read"}]}`))
		} else {
			send(result(m, `{"tools":[`+definition("now", "Does now.")+`],"nextCursor":""}`))
		}
	})
	wantRan(t, r.call("read", `{}`), "ran read")
	wantRan(t, r.call("now", `{}`), "ran now")
}
