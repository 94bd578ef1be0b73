package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// protectedServer starts a server behind OAuth, and returns its origin. The browser of this test agrees to any sign-in.
func protectedServer(t *testing.T, options ...string) string {
	t.Helper()
	node, addr := harness.Program(t, "node"), harness.FreeAddr(t)
	t.Setenv("BROWSER", node+" -e fetch(process.argv[1])")
	cmd := exec.CommandContext(context.Background(), node, append([]string{harness.Root("test/e2e/testdata/mcp/protected.cjs"), addr}, options...)...)
	cmd.Env = append(os.Environ(), "NODE_PATH="+harness.Installed(t, "node", "node_modules"))
	mcpListening(t, harness.Start(t, cmd), addr)
	return "http://" + addr
}

// filesWith returns the files below dir that match a pattern.
func filesWith(t *testing.T, dir, pattern string) (found []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); err == nil && !entry.IsDir() && regexp.MustCompile(pattern).Match(text) {
			found = append(found, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestProxySignsInAndRefreshes(t *testing.T) {
	origin, home := protectedServer(t), t.TempDir()
	bundle, state := filepath.Join(home, "policy"), filepath.Join(home, "state")
	common := []string{"--bundle", bundle, "--state", state}
	if out := harness.Run(t, "", append([]string{"pin", "--check", "--server", "s", origin + "/mcp"}, common...)...); out.Exit != 2 || !strings.Contains(out.Stderr, "sign in with") {
		t.Errorf("pin --check, which asks nobody: %+v", out)
	}
	harness.Must(t, append([]string{"pin", "--server", "s", origin + "/mcp"}, common...)...)

	// Two proxies share the sign-in, though each refresh token is good only once.
	settings := harness.Write(t, filepath.Join(home, "mcp.json"), fmt.Sprintf(`{"servers": {"s": {"type": "http", "url": "%s/mcp"}}}`, origin))
	proxy := append([]string{harness.Binary(t), "proxy", "--grounding", "off"}, common...)
	one := mcpConnect(t, mcpTarget{Command: append(proxy[:len(proxy):len(proxy)], "--server", "s", origin+"/mcp")})
	team := mcpConnect(t, mcpTarget{Command: append(proxy, "--servers", settings)})
	for _, step := range [][2]string{{"", "1 sign-ins, 0 refreshes"}, {"/expire", "1 sign-ins, 1 refreshes"}, {"/expire", "1 sign-ins, 2 refreshes"}, {"/revoke-all", "2 sign-ins, 2 refreshes"}} {
		if _, _, err := harness.Send(t, http.MethodGet, origin+step[0], nil, nil); err != nil {
			t.Fatal(err)
		}
		mcpRan(t, one.take(t, mcpStep{Tool: "count", Arguments: map[string]any{}}), step[1])
		mcpRan(t, team.take(t, mcpStep{Tool: "s__count", Arguments: map[string]any{}}), step[1])
	}

	holders := filesWith(t, home, `(access|refresh)-[0-9a-f]{8}-`)
	if len(holders) != 1 || filepath.Dir(holders[0]) != filepath.Join(state, "oauth") {
		t.Fatalf("tokens are in %q", holders)
	}
	if info, err := os.Stat(holders[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info.Mode(), err)
	}
}

func TestClientsSignInThroughTheProxy(t *testing.T) {
	// The Python client signs in anew for a token that ends before its time.
	for _, c := range []struct{ client, option, after string }{
		{"typescript", "", "2 sign-ins, 1 refreshes"},
		{"python", "iss", "sign-ins"},
	} {
		t.Run(c.client, func(t *testing.T) {
			origin, state := protectedServer(t, c.option), t.TempDir()
			bundle := proxyPinned(t, "--state", state, origin+"/mcp")
			target := proxyTarget(t, "http", bundle, "--grounding", "off", "--state", state, origin+"/mcp")

			// The operator's own sign-in is lent to nobody.
			status, _, err := harness.Send(t, http.MethodPost, target.URL, http.Header{"Content-Type": {"application/json"}}, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
			if status != http.StatusUnauthorized {
				t.Errorf("without a sign-in: %d, %v", status, err)
			}
			target.SignIn = true
			got := mcpClients[c.client](t, target, mcpStep{Tool: "count"}, mcpStep{Tool: "count", Before: origin + "/expire"})
			mcpRan(t, got[0], "2 sign-ins, 0 refreshes")
			if mcpRan(t, got[1], c.after); got[1].Text == got[0].Text {
				t.Error("the token did not expire")
			}
		})
	}
}
