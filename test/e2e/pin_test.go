package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestPinACommand(t *testing.T) {
	bundle := t.TempDir()
	out := harness.Must(t, "pin", "--bundle", bundle, "--", harness.Program(t, "mcp-server-filesystem"), t.TempDir())
	if tools := harness.Must(t, "tools", "--bundle", bundle); !strings.Contains(tools, `"secure-filesystem-server/write_file"`) {
		t.Errorf("after %q, the tools are %s", out, tools)
	}
}

func TestPinAURLWithPagesAndACredential(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "crm"}, &sdk.ServerOptions{PageSize: 1})
	add := func(name string) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, nil)
	}
	add("find")
	add("merge")
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	url := envoyServe(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer opensesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/api-docs":
			http.ServeFile(w, r, harness.Root("test/e2e/testdata/envoy/shop.yaml"))
		default:
			handler.ServeHTTP(w, r)
		}
	})).URL

	t.Setenv("CRM_TOKEN", "opensesame")
	bundle := t.TempDir()
	pin := func(exit int, want string, args ...string) {
		t.Helper()
		out := harness.Run(t, "", append([]string{"pin", "--bundle", bundle}, args...)...)
		if out.Exit != exit || !strings.Contains(out.Stdout+out.Stderr, want) {
			t.Errorf("pin %q: got %+v, want exit %d and %q", args, out, exit, want)
		}
	}
	const credential = "--header=Authorization: Bearer ${CRM_TOKEN}"
	pin(2, "401", url)
	pin(0, "pinned 2 tools of crm", credential, url)
	pin(0, "pinned 3 tools of shop", credential, url+"/api-docs")
	pin(0, "no drift", credential, "--check", url)
	add("erase")
	pin(1, "crm/erase: new", credential, "--check", url)
	if text, err := os.ReadFile(filepath.Join(bundle, "groundwall/pins/crm/data.json")); err != nil || strings.Contains(string(text), "opensesame") {
		t.Errorf("the pins: %v\n%s", err, text)
	}
}
