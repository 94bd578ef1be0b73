package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// TestMain lets the test binary stand in for a server's command.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "sdk":
		_ = sdkServer().Run(context.Background(), &sdk.StdioTransport{})
	case "touchy":
		serveTouchy()
	default:
		fmt.Fprintln(os.Stderr, "no API key")
		os.Exit(3)
	}
}

func command(kind string) Endpoint { return Endpoint{Command: []string{os.Args[0], "serve", kind}} }

func sdkServer() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "five", Version: "1.2"}, &sdk.ServerOptions{PageSize: 2})
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
		s.AddTool(&sdk.Tool{Name: name, InputSchema: schema}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "ran " + name}}}, nil
		})
	}
	return s
}

func sdkURL(t *testing.T, options sdk.StreamableHTTPOptions) Endpoint {
	t.Helper()
	s := sdkServer()
	return serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &options).ServeHTTP)
}

func serve(t *testing.T, h http.HandlerFunc) Endpoint {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return Endpoint{URL: server.URL}
}

const oddTool = `{"name":"odd", "x-vendor":9007199254740993,"inputSchema":{"maximum":1.0}}`

// serveTouchy is a legacy server that prints a banner and exits on any first
// request but initialize.
func serveTouchy() {
	fmt.Print("server v1 ready", os.Getenv("GROUNDWALL_TASK"), "\n\n")
	for line := range wire.Lines(os.Stdin, wire.DefaultLimit) {
		switch m, _ := line.Message(); m.Method {
		case "initialize":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2024-11-05"}}`+"\n", m.ID)
		case "tools/list":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"tools":[%s],"nextCursor":null}}`+"\n", m.ID, oddTool)
		case "server/discover":
			return
		}
	}
}

func TestListToolsInBothEras(t *testing.T) {
	for name, c := range map[string]struct {
		endpoint Endpoint
		protocol string
	}{
		"stdio":     {command("sdk"), "2026-07-28"},
		"stateless": {sdkURL(t, sdk.StreamableHTTPOptions{Stateless: true}), "2026-07-28"},
		"sessions":  {sdkURL(t, sdk.StreamableHTTPOptions{}), "2025-11-25"},
		"JSON":      {sdkURL(t, sdk.StreamableHTTPOptions{JSONResponse: true}), "2025-11-25"},
	} {
		got, err := ListTools(t.Context(), c.endpoint)
		if err != nil || len(got.Tools) != 5 || got.Protocol != c.protocol || got.Name != "five" || got.Version != "1.2" {
			t.Errorf("%s: %d tools of %s %s in %s, %v", name, len(got.Tools), got.Name, got.Version, got.Protocol, err)
		}
	}
}

type lockedText struct {
	sync.Mutex

	text string
}

func (l *lockedText) Write(b []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.text += string(b)
	return len(b), nil
}

func TestListToolsOfATouchyServer(t *testing.T) {
	t.Setenv("GROUNDWALL_TASK", "a secret")
	e, stderr := command("touchy"), &lockedText{}
	e.Stderr = stderr
	got, err := ListTools(t.Context(), e)
	if err != nil || len(got.Tools) != 1 || string(got.Tools[0]) != oddTool {
		t.Fatalf("got %s, %v", got.Tools, err)
	}
	stderr.Lock()
	defer stderr.Unlock()
	if !strings.HasPrefix(stderr.text, "server v1 ready\n") {
		t.Errorf("stderr is %q: want the banner, and none of our settings", stderr.text)
	}
}

// paging is a legacy server that answers tools/list with page(cursor).
func paging(t *testing.T, page func(cursor json.RawMessage) string) Endpoint {
	t.Helper()
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, err := wire.Parse(body)
		if err != nil || !m.IsRequest() {
			return
		}
		w.Header().Set("Content-Type", wire.TypeJSON)
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, page(m.Params.Get("cursor")))
	})
}

func TestEmptyCursorIsACursor(t *testing.T) {
	got, err := ListTools(t.Context(), paging(t, func(cursor json.RawMessage) string {
		if cursor == nil {
			return `{"tools":[],"nextCursor":""}`
		}
		return `{"tools":[{"name":"read"}]}`
	}))
	if err != nil || len(got.Tools) != 1 {
		t.Errorf("got %s, %v", got.Tools, err)
	}
}

func TestListToolsFails(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("followed a redirect to another origin") })
	status := func(code int) Endpoint {
		return serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, code) })
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	for want, e := range map[string]Endpoint{
		"repeats the cursor": paging(t, func(json.RawMessage) string { return `{"tools":[],"nextCursor":"p2"}` }),
		"more than 20000 tools": paging(t, func(cursor json.RawMessage) string {
			return fmt.Sprintf(`{"tools":[%s{}],"nextCursor":"%s"}`, strings.Repeat("{},", 5000), strings.Repeat("x", len(cursor)))
		}),
		`no "tools" array`:    paging(t, func(json.RawMessage) string { return `{}` }),
		"HTTP 401":            status(http.StatusUnauthorized),
		"redirects to":        status(http.StatusTemporaryRedirect),
		"not MCP":             serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }),
		"cannot reach":        {URL: gone.URL + "/?key=secret"},
		"exit status 3":       command("broken"),
		"cannot start":        {Command: []string{t.TempDir() + "/missing"}},
		"must begin with htt": {URL: "example"},
	} {
		_, err := ListTools(t.Context(), e)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMarkedArgumentsTravelAsHeaders(t *testing.T) {
	c, err := Dial(sdkURL(t, sdk.StreamableHTTPOptions{Stateless: true}), func(*wire.Message) {})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	meta := wire.Object{}.With(wire.MetaVersion, statelessVersion).With(wire.MetaCapabilities, wire.Object{})
	params := wire.Object{}.With("_meta", meta).With("name", "e").With("arguments", wire.Object{}.With("region", "Øst"))
	if _, err := c.Call(t.Context(), "tools/call", params); err == nil {
		t.Fatal("the server does not demand the header, so this test shows nothing")
	}
	if _, err := c.Tools(t.Context(), meta); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Call(t.Context(), "tools/call", params); err != nil {
		t.Error(err)
	}
}

func TestBrokenStreamIsResumed(t *testing.T) {
	ids := make(chan json.RawMessage, 1)
	c, err := Dial(serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", wire.TypeStream)
		if r.Header.Get("Last-Event-Id") == "e1" {
			_, _ = fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"late\":true}}\n\n", <-ids)
			return
		}
		body, _ := io.ReadAll(r.Body)
		m, _ := wire.Parse(body)
		ids <- m.ID
		_, _ = io.WriteString(w, "id: e1\ndata:\n\nid: e2\ndata: {\"jsonrpc\"")
	}), func(*wire.Message) {})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if result, err := c.Call(t.Context(), "slow", nil); err != nil || !result.True("late") {
		t.Errorf("got %s, %v", result.Bytes(), err)
	}
}

func TestHeaders(t *testing.T) {
	t.Setenv("TOKEN", "s3cret\n")
	t.Setenv("TWO_LINES", "s3cret\nX: y")
	h, err := Headers([]string{"authorization: Bearer ${TOKEN}", "X-Price:$5"})
	if err != nil || h.Get("Authorization") != "Bearer s3cret" || h.Get("X-Price") != "$5" {
		t.Errorf("got %v, %v", h, err)
	}
	for _, line := range []string{"Bearer s3cret", "A: ${NOT_SET_ANYWHERE}", "A: ${TWO_LINES}"} {
		if _, err := Headers([]string{line}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", line, err)
		}
	}
}
