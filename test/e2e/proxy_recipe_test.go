package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// TestProxyDesktopRecipe follows the section of docs/proxy.md as it is written.
func TestProxyDesktopRecipe(t *testing.T) {
	page, err := os.ReadFile(harness.Root("docs/proxy.md"))
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	_, recipe, _ := strings.Cut(string(page), "\n## Desktop clients\n")
	recipe = strings.NewReplacer("/home/me", home, "mcp-server-filesystem", harness.Program(t, "mcp-server-filesystem")).Replace(recipe)
	block := func(language string) string {
		_, rest, _ := strings.Cut(recipe, "```"+language+"\n")
		text, _, _ := strings.Cut(rest, "```")
		return text
	}

	notes := harness.Write(t, filepath.Join(home, "docs/notes.txt"), "first")
	harness.Must(t, strings.Fields(block("sh"))[1:]...)
	harness.Write(t, filepath.Join(home, "policy/groundwall/shared/writes.rego"), block("rego"))
	settings := harness.Decode[struct {
		McpServers map[string]struct{ Args []string }
	}](t, block("json"))
	t.Setenv("GROUNDWALL_STATE", filepath.Join(home, "state"))
	target := mcpTarget{Command: append([]string{harness.Binary(t)}, settings.McpServers["files"].Args...), Legacy: true}

	read := mcpStep{Tool: "read_text_file", Arguments: map[string]any{"path": notes}}
	write := func(content any) mcpStep {
		return mcpStep{Tool: "write_file", Arguments: map[string]any{"path": notes, "content": content}}
	}

	// A client that cannot ask its user leaves the call for an approver.
	session := mcpConnect(t, target)
	mcpRefused(t, session.take(t, write(7)), "SCHEMA")
	mcpRefused(t, session.take(t, write("second")), "this tool changes things")
	mcpRan(t, session.take(t, read), "first")
	held := harness.Decode[struct{ Holds []struct{ ID string } }](t, harness.Must(t, "approvals", "list", "--format", "json")).Holds
	if len(held) != 1 {
		t.Fatalf("%d calls are held", len(held))
	}
	harness.Must(t, "approvals", "approve", held[0].ID)
	mcpRan(t, session.take(t, write("second")), "notes.txt")
	mcpRan(t, session.take(t, read), "second")

	target.Approve = true
	got := mcpGo(t, target, write("third"), read)
	mcpRan(t, got[1], "third")
}

func TestProxyRefusesToStart(t *testing.T) {
	bundle := proxyPinned(t, harness.Write(t, filepath.Join(t.TempDir(), "tools.json"), `{"tools":[{"name":"a","inputSchema":{"type":"object"}}]}`))
	missing := filepath.Join(t.TempDir(), "missing")
	for want, args := range map[string][]string{
		"pass --server NAME":          {"--", missing},
		`no server "t" is pinned`:     {"--server", "t", "--", missing},
		"a command after --":          {"--server", "s"},
		"a command must follow --":    {"--server", "s", "npx"},
		"--task is empty":             {"--server", "s", "--task", "", "--", missing},
		"cannot start the MCP server": {"--server", "s", "--matcher", "lexical", "--", missing},
	} {
		out := harness.Run(t, "", append([]string{"proxy", "--bundle", bundle}, args...)...)
		if out.Exit != 2 || out.Stdout != "" || !strings.Contains(out.Stderr, want) {
			t.Errorf("%q: got %+v, want exit 2 and %q", args, out, want)
		}
	}
}
