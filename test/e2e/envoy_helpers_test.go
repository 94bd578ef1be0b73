package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/groundwall/groundwall/internal/harness"
)

// envoyConfigs are the configurations that the manual ships, under docs/envoy.
var envoyConfigs = []string{"ext_proc", "ext_authz", "ext_authz_http"}

// An envoyRig is a gate, and the servers that Envoy leads to.
type envoyRig struct {
	*harness.Gate

	bundle      string
	grpc, http  string // the gate's listeners
	files, shop *envoyUpstream
}

// An envoyUpstream is a server that remembers the requests that reach it.
type envoyUpstream struct {
	*httptest.Server

	mu   sync.Mutex
	seen []envoyHit
}

type envoyHit struct {
	line, body string
	header     http.Header
}

func envoyServe(t *testing.T, handler http.Handler) *envoyUpstream {
	t.Helper()
	u := &envoyUpstream{}
	u.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		u.mu.Lock()
		u.seen = append(u.seen, envoyHit{r.Method + " " + r.RequestURI, string(body), r.Header.Clone()})
		u.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { u.CloseClientConnections(); u.Close() })
	return u
}

// hits returns, and forgets, the requests that have text in their line or body.
func (u *envoyUpstream) hits(text string) []envoyHit {
	u.mu.Lock()
	defer u.mu.Unlock()
	seen := u.seen
	u.seen = nil
	return slices.DeleteFunc(seen, func(h envoyHit) bool { return !strings.Contains(h.line+h.body, text) })
}

// envoyFilesystem puts the reference file server, which speaks only stdio, on
// HTTP. A test may change what the returned server publishes.
func envoyFilesystem(t *testing.T, dir string, stateless bool) (*envoyUpstream, func(edit func(*sdk.Tool))) {
	t.Helper()
	child := mcpConnect(t, mcpTarget{Command: []string{harness.Program(t, "mcp-server-filesystem"), dir}, Legacy: true})
	listed, err := child.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "files"}, nil)
	publish := func(edit func(*sdk.Tool)) {
		for _, original := range listed.Tools {
			tool := *original
			edit(&tool)
			server.AddTool(&tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return child.CallTool(ctx, &sdk.CallToolParams{Name: req.Params.Name, Arguments: req.Params.Arguments})
			})
		}
	}
	publish(func(*sdk.Tool) {})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless})
	return envoyServe(t, handler), publish
}

// envoyPin pins the servers of a rig into a new bundle, with these further files.
func envoyPin(t *testing.T, files, shop *envoyUpstream, extra map[string]string) *envoyRig {
	t.Helper()
	r := &envoyRig{bundle: filepath.Join(t.TempDir(), "policy"), grpc: harness.FreeAddr(t), http: harness.FreeAddr(t), files: files, shop: shop}
	if files != nil {
		harness.Must(t, "pin", "--bundle", r.bundle, "--server", "files", files.URL+"/mcp")
	}
	if shop != nil {
		harness.Must(t, "pin", "--bundle", r.bundle, shop.URL+"/openapi.yaml")
	}
	for name, text := range extra {
		harness.Write(t, filepath.Join(r.bundle, name), text)
	}
	return r
}

// serve starts the gate. Settings continue the section "envoy" of its file.
func (r *envoyRig) serve(t *testing.T, settings string, args ...string) *envoyRig {
	t.Helper()
	file := harness.Write(t, filepath.Join(t.TempDir(), "groundwall.yaml"),
		fmt.Sprintf("matcher: lexical\nenvoy:\n  grpc_addr: %s\n  http_addr: %s\n%s\n", r.grpc, r.http, settings))
	r.Gate = harness.Serve(t, r.bundle, append(args, "--config", file)...)
	return r
}

func envoyShipped(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(harness.Root("docs", "envoy", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// envoy runs Envoy on a configuration in which only the ports are changed, and
// returns its URL.
func (r *envoyRig) envoy(t *testing.T, config string) string {
	t.Helper()
	addr := harness.FreeAddr(t)
	changes := []string{"0.0.0.0", "127.0.0.1"}
	for shipped, actual := range map[string]string{"10000": addr, "9191": r.grpc, "9192": r.http, "3001": r.files.addr(t), "8000": r.shop.addr(t)} {
		_, port, _ := net.SplitHostPort(actual)
		changes = append(changes, "port_value: "+shipped, "port_value: "+port)
	}
	file := harness.Write(t, filepath.Join(t.TempDir(), "envoy.yaml"), strings.NewReplacer(changes...).Replace(config))
	cmd := exec.CommandContext(context.Background(), harness.Program(t, "envoy"),
		"--config-path", file, "--concurrency", "1", "--disable-hot-restart", "--log-level", "warn", "--file-flush-interval-msec", "50")
	mcpListening(t, harness.Start(t, cmd), addr)
	return "http://" + addr
}

func (u *envoyUpstream) addr(t *testing.T) string {
	t.Helper()
	if u == nil {
		return harness.FreeAddr(t)
	}
	return u.Listener.Addr().String()
}

// envoyCertified fails the test unless a request came with a certificate that
// the gate signed and without the task's token, and returns the claims.
func envoyCertified(t *testing.T, hit envoyHit, task harness.Task) string {
	t.Helper()
	if strings.Contains(fmt.Sprint(hit), task.Token) {
		t.Errorf("the task's token went upstream: %v", hit)
	}
	certificates := hit.header.Values("Groundwall-Certificate")
	if len(certificates) != 1 || strings.Count(certificates[0], ".") != 2 || len(hit.header.Values("Groundwall-Arguments-Salt")) != 1 {
		t.Fatalf("went upstream with %v", hit.header)
	}
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(certificates[0], ".")[1])
	if err != nil {
		t.Fatal(err)
	}
	return string(claims)
}

// envoySend makes one request of a task, with further headers as names and values.
func envoySend(t *testing.T, task harness.Task, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if task.Token != "" {
		header.Set("Groundwall-Task", task.Token)
	}
	for pair := range slices.Chunk(headers, 2) {
		if header.Set(pair[0], pair[1]); pair[1] == "" {
			header.Del(pair[0])
		}
	}
	status, reply, err := harness.Send(t, method, url, header, body)
	if err != nil {
		t.Fatal(err)
	}
	return status, reply
}

// An envoyAnswer is a status, and text that the body must hold.
type envoyAnswer struct {
	status int
	text   string
}

func (want envoyAnswer) of(t *testing.T) func(int, string) {
	return func(status int, body string) {
		t.Helper()
		if status != want.status || !strings.Contains(body, want.text) {
			t.Errorf("got %d %.400q, want %d with %.200q", status, body, want.status, want.text)
		}
	}
}
