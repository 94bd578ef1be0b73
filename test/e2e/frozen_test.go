package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// Each folder holds what a release stored. None of them may ever be changed.
func TestFrozenFormatsStillOpen(t *testing.T) {
	folders, _ := filepath.Glob("testdata/frozen/v*")
	if len(folders) == 0 {
		t.Fatal("there is no frozen folder")
	}
	t.Setenv("GROUNDWALL_MATCHER", "lexical")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { frozenOpens(t, folder) })
	}
}

func frozenOpens(t *testing.T, folder string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	path := func(name string) string { return filepath.Join(dir, name) }
	read := func(name string) string {
		text, err := os.ReadFile(path(name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(text))
	}

	type tools struct {
		Tools []struct {
			ID       string
			Behavior string `json:"behavior_hash"`
			Manifest string `json:"manifest_hash"`
		}
	}
	then := harness.Decode[tools](t, read("tools.json")).Tools
	if now := harness.Decode[tools](t, harness.Must(t, "tools", "--bundle", path("bundle"), "--format", "json")).Tools; len(then) == 0 || !slices.Equal(now, then) {
		t.Errorf("the tools' hashes are %v, and were %v", now, then)
	}
	for flag, registry := range map[string]string{"--bundle": "bundle", "--registry": "registry.json"} {
		harness.Must(t, "cert", "verify", "--keys", path("keys.json"), flag, path(registry), "--at", read("time"),
			"--task", path("task.json"), "--call", path("call.json"), path("certificate"))
	}

	audit := func(flag, source string) {
		t.Helper()
		harness.Must(t, "audit", "verify", flag, path(source), "--jwks", path("first-keys.json"), "--checkpoint", path("checkpoint"))
		harness.Must(t, "audit", "replay", flag, path(source))
	}
	audit("--from", "export.jsonl")
	audit("--state", "state")
	if actions := ledgerRead(t, path("state"), "").actions; len(actions) != 2 {
		t.Errorf("the ledger has %d actions, want 2", len(actions))
	}

	g := harness.Serve(t, path("bundle"), "--state", path("state"), "--bundle-name", "bank")
	ledgerWant(t, "a new call", g.Ask(t, "admit", g.Open(t, "Get the account summary"), read("call.json")), "")
	audit("--state", "state")
}
