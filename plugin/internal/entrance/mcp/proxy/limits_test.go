package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

func TestLimits(t *testing.T) {
	r := start(t, setup{"http", "http", true, nil})
	post := func(body string, edit func(*http.Request)) error {
		if resp, answer := r.post(body, edit); resp.StatusCode != http.StatusOK || strings.Contains(answer, `"error"`) || strings.Contains(answer, "Groundwall") {
			return fmt.Errorf("%d %.300s", resp.StatusCode, answer[max(0, len(answer)-300):])
		}
		return nil
	}
	harness.Limits(t, []harness.Limit{
		{What: "a message", Most: 32 << 20, Past: "413", Try: func(n int) error {
			ping := r.message("1", "ping", "")
			return post(ping+strings.Repeat(" ", n-len(ping)), nil)
		}},
		{What: "a request id", Most: 1 << 10, Past: "at most 1024 bytes", Try: func(n int) error {
			return post(r.message(`"`+strings.Repeat("a", n-2)+`"`, "tools/call", invoke("read", `{}`)), nil)
		}},
		{What: "a session id", Most: 4 << 10, Past: "limit of 4096 bytes", Try: func(n int) error {
			return post(r.message("1", "tools/call", invoke("read", `{}`)), func(req *http.Request) {
				req.Header.Set(wire.HeaderSession, strings.Repeat("a", n))
			})
		}},
	})
	r.wantRecorded(t, "BAD_CALL", "BAD_CALL", "BAD_CALL")
}

func TestAnActionIsRepeated64Times(t *testing.T) {
	r := start(t, setup{"http", "http", true, nil})
	r.server.on("tools/call", func(m *wire.Message, send func(string)) {
		send(result(m, `{"resultType":"input_required","requestState":"more"}`))
	})
	harness.Limits(t, []harness.Limit{{What: "repeats", Most: 64, Past: "a new call", Try: func(n int) error {
		before, m := r.actions(t), r.call("read", `{}`)
		for range n {
			m = r.request("tools/call", invoke("read", `{}`)+`,"requestState":`+string(m.Result.Get("requestState")))
		}
		if r.actions(t) > before+1 {
			return errors.New("judged as a new call")
		}
		return nil
	}}})
}

func TestASessionHas4096RequestsWaiting(t *testing.T) {
	r := start(t, setup{"stdio", "stdio", false, nil})
	r.server.on("ping", func(*wire.Message, func(string)) {})
	for range 4095 {
		r.begin("ping", "")
	}
	eventually(t, "the pings", func() bool { return len(r.server.received("ping")) == 4095 })
	wantRan(t, r.call("read", `{}`), "")
	r.begin("ping", "")
	eventually(t, "the last ping", func() bool { return len(r.server.received("ping")) == 4096 })
	if m := r.call("read", `{}`); !strings.Contains(string(m.Raw), "4096 requests are waiting") {
		t.Errorf("got %.300s", m.Raw)
	}
	r.wantRecorded(t, "BAD_CALL")
	go func() {
		for range r.inbox { //nolint:revive // the proxy answers each ping as it stops
		}
	}()
}
