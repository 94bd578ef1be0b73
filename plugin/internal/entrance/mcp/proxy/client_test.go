package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A client writes exactly the bytes that a test gives it, on stdio or HTTP.
type client struct {
	t      *testing.T
	modern bool
	token  string // goes in _meta
	inbox  chan *wire.Message
	serial int

	stdin   io.WriteCloser
	url     string
	session string
	header  http.Header
	hangUp  func() // closes the last HTTP request
}

const capabilities = `{"elicitation":{}}`

func (c *client) handshake() {
	if c.modern {
		return
	}
	hello := `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"capabilities":` + capabilities + `}}`
	if c.url == "" {
		c.send(hello)
		c.next()
	} else {
		c.session = ""
		resp, _ := c.post(hello, nil)
		c.session = resp.Header.Get(wire.HeaderSession)
	}
	c.notify(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// another returns a second client of the same listener.
func (c *client) another() *client {
	other := &client{t: c.t, modern: c.modern, token: c.token, url: c.url, inbox: make(chan *wire.Message, 64)}
	other.handshake()
	return other
}

// message returns a request. The params are members, without braces.
func (c *client) message(id, method, params string) string {
	meta := `"progressToken":"p"`
	if c.token != "" {
		meta += fmt.Sprintf(`,"groundwall/task":%q`, c.token)
	}
	if c.modern {
		meta += fmt.Sprintf(`,%q:"2026-07-28",%q:%s`, wire.MetaVersion, wire.MetaCapabilities, capabilities)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":{%s}}`, id, method, strings.TrimPrefix(params+`,"_meta":{`+meta+`}`, ","))
}

func (c *client) httpRequest(ctx context.Context, body string) *http.Request {
	req := must(http.NewRequestWithContext(ctx, http.MethodPost, c.url, strings.NewReader(body)))
	req.Header.Set("Content-Type", wire.TypeJSON)
	if c.session != "" {
		req.Header.Set(wire.HeaderSession, c.session)
	}
	for name, values := range c.header {
		req.Header[name] = values
	}
	return req
}

// A head is what comes before the body of a response.
type head struct {
	StatusCode int
	Header     http.Header
}

// post makes one HTTP request, changed by edit, and returns the whole response.
func (c *client) post(body string, edit func(*http.Request)) (head, string) {
	req := c.httpRequest(c.t.Context(), body)
	if edit != nil {
		edit(req)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	return head{resp.StatusCode, resp.Header}, string(must(io.ReadAll(resp.Body)))
}

// notify sends a message that has no response.
func (c *client) notify(raw string) {
	if c.url == "" {
		c.send(raw)
	} else if resp, body := c.post(raw, nil); resp.StatusCode != http.StatusAccepted {
		c.t.Fatalf("%s: %d %s", raw, resp.StatusCode, body)
	}
}

// send sends a message. Whatever comes back arrives through next.
func (c *client) send(raw string) {
	if c.url == "" {
		must(io.WriteString(c.stdin, raw+"\n"))
		return
	}
	ctx, cancel := context.WithCancel(c.t.Context())
	c.hangUp = cancel
	req := c.httpRequest(ctx, raw)
	go func() {
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return
		}
		defer resp.Body.Close()
		for e, err := range must(wire.NewBody(resp.Header, wire.DefaultLimit)).Events(resp.Body) {
			if err == nil && e.Data != nil && !e.Data.Blank() {
				c.inbox <- must(e.Data.Message())
			}
		}
	}()
}

func (c *client) next() *wire.Message {
	c.t.Helper()
	select {
	case m := <-c.inbox:
		return m
	case <-time.After(patience):
		c.t.Fatal("no message came")
		return nil
	}
}

// begin sends a request with a new id, which it returns.
func (c *client) begin(method, params string) string {
	c.serial++
	id := strconv.Itoa(c.serial)
	c.send(c.message(id, method, params))
	return id
}

func (c *client) request(method, params string) *wire.Message {
	c.t.Helper()
	id := c.begin(method, params)
	m := c.next()
	if string(m.ID) != id {
		c.t.Fatalf("%s with id %s got %.300s", method, id, m.Raw)
	}
	return m
}

func invoke(name, arguments string) string {
	return fmt.Sprintf(`"name":%q,"arguments":%s`, name, arguments)
}

func (c *client) call(name, arguments string) *wire.Message {
	c.t.Helper()
	return c.request("tools/call", invoke(name, arguments))
}

func (c *client) list() string {
	c.t.Helper()
	return names(c.request("tools/list", ""))
}

func names(m *wire.Message) string {
	var tools []struct{ Name string }
	_ = json.Unmarshal(m.Result.Get("tools"), &tools)
	return strings.NewReplacer("{", "", "}", "", "[", "", "]", "").Replace(fmt.Sprint(tools))
}

func said(result wire.Object) string {
	var content []struct{ Text string }
	if json.Unmarshal(result.Get("content"), &content) != nil || len(content) == 0 {
		return ""
	}
	return content[0].Text
}

func wantRan(t *testing.T, m *wire.Message, want string) {
	t.Helper()
	if m.Result == nil || m.Result.True("isError") || !strings.Contains(said(m.Result), want) {
		t.Errorf("got %.400s, want a result with %.80q", m.Raw, want)
	}
}

func wantRefused(t *testing.T, m *wire.Message, want string) {
	t.Helper()
	if !m.Result.True("isError") || !strings.Contains(said(m.Result), "Groundwall") || !strings.Contains(said(m.Result), want) {
		t.Errorf("got %.400s, want a refusal with %q", m.Raw, want)
	}
}

func wantError(t *testing.T, m *wire.Message, code int, want string) {
	t.Helper()
	if string(m.Error.Get("code")) != strconv.Itoa(code) || !strings.Contains(m.Error.Text("message"), want) {
		t.Errorf("got %.400s, want error %d with %q", m.Raw, code, want)
	}
}
