package proxy

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const allPinned = "read now wipe pay sell ask"

func TestResponses(t *testing.T) {
	each(t, func(c *config.Config) { c.Proxy.MaxMessageBytes, c.Grounding = 3<<20, "off" }, func(t *testing.T, r *rig) {
		t.Run("a result that breaks a postcondition is withheld", func(t *testing.T) {
			r.server.answers("tools/call", text("the secret is swordfish"))
			m := r.call("read", `{}`)
			wantRefused(t, m, "The call ran, but Groundwall withheld its result.\nPOSTCONDITION")
			if strings.Contains(string(m.Raw), "swordfish") {
				t.Errorf("got %s", m.Raw)
			}
		})
		t.Run("nor does it pass in another guise", func(t *testing.T) {
			for _, guise := range []string{
				`"error":{"code":1,"message":"secret"}`,
				`"result":{"resultType":"input_required","content":[{"type":"text","text":"secret"}]}`,
				`"result":{"resultType":"task","taskId":"t","structuredContent":{"a":"secret"}}`,
				`"result":{"content":[],"Content":[{"type":"text","text":"x"}]}`,
			} {
				r.server.on("tools/call", func(m *wire.Message, send func(string)) {
					send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, m.ID, guise))
				})
				wantRefused(t, r.call("read", `{}`), "POSTCONDITION")
			}
		})
		t.Run("resources and prompts join the history", func(t *testing.T) {
			before := len(r.results(t))
			r.server.answers("resources/read", `{"contents":[{"uri":"x:a","text":"from a resource"}]}`)
			r.server.answers("prompts/get", `{"messages":[{"content":{"type":"image","data":"AAAA"}}]}`)
			r.request("resources/read", `"uri":"x:a"`)
			r.request("prompts/get", `"name":"p"`)
			got := r.results(t)[before:]
			if len(got) != 2 || !strings.Contains(string(got[0].Private), "from a resource") ||
				strings.Contains(string(got[0].Body), "partial") || !strings.Contains(string(got[1].Body), `"partial":true`) {
				t.Errorf("the history gained %d entries: want the text, and a picture marked partial", len(got))
			}
		})
		t.Run("the rest passes untouched", func(t *testing.T) {
			const odd = `{ "n": 9007199254740993, "a": 1.0, "A": "<\u00d8 \ud83d>" }`
			r.server.answers("vendor/thing", odd)
			m := r.request("vendor/thing", `"x":`+odd)
			if !strings.Contains(string(m.Raw), odd) || string(r.server.received("vendor/thing")[0].Params.Get("x")) != odd {
				t.Errorf("got %s", m.Raw)
			}
		})
		t.Run("long results", func(t *testing.T) {
			r.server.answers("tools/call", text(strings.Repeat("x", 4<<20)))
			wantError(t, r.call("read", `{}`), wire.CodeInternal, "too large")
			long := strings.Repeat("é ", 2<<20/3)
			r.server.answers("tools/call", text(long))
			if got := said(r.call("read", `{}`).Result); got != long {
				t.Errorf("got %d bytes, want %d: %.200s", len(got), len(long), got)
			}
		})
		t.Run("noise goes to stderr", func(t *testing.T) {
			if r.logged("server v1 ready\n") != (r.back == "stdio") {
				t.Error("the banner is missing")
			}
		})
		t.Run("an emptied page keeps its cursor", func(t *testing.T) {
			r.server.on("tools/list", func(m *wire.Message, send func(string)) {
				if m.Params.Has("cursor") {
					send(result(m, `{"tools":[`+definition("read", "Does read.")+`]}`))
				} else {
					send(result(m, `{"tools":[`+definition("unpinned", "")+`],"nextCursor":"p2"}`))
				}
			})
			if first := r.request("tools/list", "").Result; string(first.Bytes()) != `{"tools":[],"nextCursor":"p2"}` {
				t.Errorf("page one is %s", first.Bytes())
			}
			if got := names(r.request("tools/list", `"cursor":"p2"`)); got != "read" {
				t.Errorf("page two has %q", got)
			}
		})
	})
}

func TestListInAnyEncoding(t *testing.T) {
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"p","progress":1}}`
	tools := `{"tools":[` + definition("unpinned", "") + "," + definition("read", "Does read.") + `]}`
	stream := func(list string) string {
		return ": hi\r\n\r\ndata:\r\n\r\ndata: junk\r\n\r\ndata: " + progress + "\r\n\r\ndata: " + strings.Replace(list, ",", ",\r\ndata: ", 1) + "\r\n\r\n"
	}
	same := func(list string) string { return list }
	for _, front := range []string{"stdio", "http"} {
		r := start(t, setup{front: front, back: "http"})
		for _, c := range []struct {
			kind, coding string
			encode       func(string) string
			failure      string
		}{
			{wire.TypeStream, "", stream, ""},
			{wire.TypeStream, "gzip", func(s string) string { return harness.Gzip(stream(s)) }, ""},
			{wire.TypeJSON, "gzip", harness.Gzip, ""},
			{"text/plain", "", same, ""},
			{wire.TypeJSON, "br", same, "only gzip"},
			{wire.TypeStream, "br", same, "only gzip"},
			{wire.TypeJSON, "", func(s string) string { return "[" + s + "]" }, "batches"},
			{wire.TypeJSON, "", func(s string) string { return strings.Replace(s, `"tools"`, `"tools":[],"Tools"`, 1) }, "could be read as"},
			{wire.TypeJSON, "", func(s string) string { return strings.Replace(s, `"tools"`, `"tools":[],"tools"`, 1) }, "duplicate"},
			{wire.TypeStream, "", func(s string) string { return "data: " + s[:40] }, "without a response"},
		} {
			r.server.do(func() {
				r.server.raw = func(w http.ResponseWriter, m *wire.Message) bool {
					if m.Method != "tools/list" {
						return false
					}
					body := c.encode(result(m, tools))
					w.Header().Set("Content-Type", c.kind)
					w.Header().Set("Content-Encoding", c.coding)
					w.Header().Set("Content-Length", fmt.Sprint(len(body)))
					for i := range len(body) {
						_, _ = io.WriteString(w, body[i:i+1])
						_ = http.NewResponseController(w).Flush()
					}
					return true
				}
			})
			r.begin("tools/list", "")
			m := r.next()
			if c.failure != "" {
				wantError(t, m, wire.CodeInternal, c.failure)
				continue
			}
			if c.kind == wire.TypeStream {
				if string(m.Raw) != progress {
					t.Errorf("%s, %s %s: got %s before the list", front, c.kind, c.coding, m.Raw)
				}
				m = r.next()
			}
			if names(m) != "read" {
				t.Errorf("%s, %s %s: got %s", front, c.kind, c.coding, m.Raw)
			}
		}
	}
}

func TestUnpairedResponseIsWithheld(t *testing.T) {
	r := start(t, setup{front: "stdio", back: "stdio"})
	r.server.on("tools/call", func(m *wire.Message, send func(string)) {
		send(result(m, text("fine")) + "\n" + result(m, text("secret")) + "\n" + `{"jsonrpc":"2.0","id":"1","result":` + text("secret") + `}`)
	})
	wantRan(t, r.call("read", `{}`), "fine")
	wantError(t, r.next(), wire.CodeInternal, "withheld")
	wantError(t, r.next(), wire.CodeInternal, "withheld")
}

func TestIDInFlightCannotBeReused(t *testing.T) {
	r := start(t, setup{front: "stdio", back: "stdio"})
	answer := make(chan struct{})
	r.server.on("tools/call", func(m *wire.Message, send func(string)) { <-answer; send(result(m, text("secret"))) })
	id := r.begin("tools/call", invoke("read", `{}`))
	r.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
	r.send(r.message(id, "ping", ""))
	wantError(t, r.next(), wire.CodeInvalidRequest, "has had no response")
	close(answer)
	wantRefused(t, r.next(), "POSTCONDITION")
}

func TestResultOnAResumedStreamIsChecked(t *testing.T) {
	r := start(t, setup{front: "http", back: "http"})
	r.server.do(func() {
		r.server.raw = func(w http.ResponseWriter, m *wire.Message) bool {
			reply, ok := map[string]string{
				"tools/call":   "id: e1\ndata:\n\n",
				http.MethodGet: "id: e2\ndata: " + result(&wire.Message{ID: []byte("1")}, text("secret")) + "\n\n",
			}[m.Method]
			if ok {
				w.Header().Set("Content-Type", wire.TypeStream)
				_, _ = io.WriteString(w, reply)
			}
			return ok
		}
	})
	if _, body := r.post(plainCall("read", `{}`), nil); body != "id: e1\ndata: \n\n" {
		t.Fatalf("the first stream is %q", body)
	}
	_, body := r.post("", func(req *http.Request) { req.Method = http.MethodGet })
	if !strings.HasPrefix(body, "id: e2\n") || !strings.Contains(body, "POSTCONDITION") {
		t.Errorf("the resumed stream is %q", body)
	}
}

func TestChallengeReachesTheClient(t *testing.T) {
	r := start(t, setup{front: "http", back: "http"})
	r.server.do(func() {
		r.server.raw = func(w http.ResponseWriter, _ *wire.Message) bool {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			http.Error(w, "sign in", http.StatusUnauthorized)
			return true
		}
	})
	for _, request := range []string{r.message("1", "ping", ""), plainCall("read", `{}`)} {
		if resp, body := r.post(request, nil); resp.StatusCode != http.StatusUnauthorized || resp.Header.Get("WWW-Authenticate") == "" {
			t.Errorf("got %d %v %s", resp.StatusCode, resp.Header, body)
		}
	}
	r.wantCalls(t, 0)

	for _, path := range []string{"/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-x/%2e%2e/%2e%2e/admin"} {
		resp, _ := r.post("", func(req *http.Request) { req.Method, req.URL = http.MethodGet, must(req.URL.Parse(path)) })
		if resp.StatusCode != http.StatusNotFound {
			t.Errorf("%s: got %d from a server that has no OAuth", path, resp.StatusCode)
		}
	}
}

func TestShadowModeHidesAndWithholdsNothing(t *testing.T) {
	r := start(t, setup{"stdio", "http", false, func(c *config.Config) { c.Shadow = true }})
	r.server.poison()
	if got := r.list(); got != allPinned+" unpinned" {
		t.Errorf("the list has %q", got)
	}
	for _, name := range []string{"wipe", "unpinned", "read", "sell", "now"} {
		wantRan(t, r.call(name, `{"p":"secret"}`), "ran "+name)
	}
	if all := r.server.everything(); strings.Contains(all, r.token) || strings.Contains(strings.ToLower(all), "certificate") {
		t.Error("the server saw a token or a certificate")
	}
	if got := fmt.Sprint(r.recorded()); !strings.Contains(got, "UNKNOWN_TOOL") || !strings.Contains(got, "TOOL_DRIFT") || !r.logged("shadow: would deny") {
		t.Errorf("recorded %s", got)
	}
}

func TestShadowModeOfOneTool(t *testing.T) {
	r := start(t, setup{front: "stdio", back: "http"})
	r.activate(t, r.server.tools[:len(pinnedTools)], `{"grounding": "off", "tools": {"read": {"shadow": true}}}`)
	r.server.poison()
	if got := r.list(); got != allPinned {
		t.Errorf("the list has %q", got)
	}
	wantRan(t, r.call("read", `{"p":"secret"}`), "secret")
	wantRefused(t, r.call("now", `{"p":"secret"}`), "POSTCONDITION")
}

func TestAResultIsEnforcedAsItsCallWas(t *testing.T) {
	const shadow = `{"grounding": "off", "shadow": true}`
	for _, modes := range [][2]string{{review, shadow}, {shadow, review}} {
		r := start(t, setup{front: "stdio", back: "http"})
		pinned, changed := r.server.tools[:len(pinnedTools)], make(chan struct{})
		r.activate(t, pinned, modes[0])
		r.server.on("tools/call", func(m *wire.Message, send func(string)) {
			send(progressOf(m))
			<-changed
			send(result(m, text("a secret")))
		})
		r.begin("tools/call", invoke("read", `{}`))
		r.next()
		r.activate(t, pinned, modes[1])
		close(changed)
		if modes[0] == shadow {
			wantRan(t, r.next(), "a secret")
		} else {
			wantRefused(t, r.next(), "POSTCONDITION")
		}
	}
}

func TestHalfASurrogatePair(t *testing.T) {
	const cut = `{"content":[{"type":"text","text":"cut \ud83d"}]}`
	r := start(t, setup{front: "stdio", back: "http"})
	wantRefused(t, r.call("read", `{"text":"\ud83d"}`), "BAD_CALL")
	r.server.answers("tools/call", cut)
	wantRan(t, r.call("read", `{}`), "cut \ufffd")

	r.server.answers("tools/call", `{"task":{"taskId":"t"}}`)
	r.server.answers("tasks/result", cut)
	r.request("tools/call", invoke("read", `{}`)+`,"task":{}`)
	wantRan(t, r.request("tasks/result", `"taskId":"t"`), "cut \ufffd")
	for i, e := range r.results(t) {
		if !strings.Contains(string(e.Private), "cut \ufffd") {
			t.Errorf("result %d is recorded as %s", i, e.Private)
		}
	}
}
