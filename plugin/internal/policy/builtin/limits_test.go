package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// asking returns what a builtin finds unknown, or its own failure.
func asking(ctx context.Context, name string, args ...any) error {
	answer, err := table[slices.IndexFunc(table, func(e entry) bool { return e.name == "groundwall."+name })].run(ctx, args)
	var facts struct{ Unknown []string }
	if err == nil && json.Unmarshal(answer, &facts) == nil && len(facts.Unknown) > 0 {
		return errors.New(facts.Unknown[0])
	}
	return err
}

func reading(path string, glob bool, n int) []any {
	return slices.Repeat([]any{map[string]any{"op": "read", "path": path, "glob": glob}}, n)
}

// folder returns a pattern that matches n new files.
func folder(t *testing.T, n int) string {
	t.Helper()
	dir := t.TempDir()
	for i := range n {
		harness.Write(t, filepath.Join(dir, fmt.Sprint(i)), "")
	}
	return dir + "/*"
}

func TestLimits(t *testing.T) {
	ctx := t.Context()
	paths := func(names any, syntax string) error {
		return asking(ctx, "paths", names, map[string]any{"op": "read", "directory": "/", "syntax": syntax})
	}
	harness.Limits(t, []harness.Limit{
		{What: "a URL", Most: 64 << 10, Past: "longer than", Try: func(n int) error {
			const site = "https://example.com/"
			return asking(ctx, "url", site+strings.Repeat("a", n-len(site)), map[string]any{})
		}},
		{What: "a path", Most: 4096, Past: "longer than", Try: func(n int) error { return paths("/"+strings.Repeat("a", n-1), "path") }},
		{What: "paths", Most: 50_000, Past: "50000 paths", Try: func(n int) error { return paths(slices.Repeat([]any{"a"}, n), "path") }},
		{What: "paths of a patch", Most: 50_000, Past: "50000 paths", Try: func(n int) error {
			return paths("*** Begin Patch\n"+strings.Repeat("*** Delete File: a\n", n)+"*** End Patch", "patch")
		}},
		{What: "names of a pattern", Most: 2000, Past: "2000 names", Try: func(n int) error {
			return asking(ctx, "follow_links", reading(folder(t, n), true, 1))
		}},
		{What: "links", Most: 40, Past: "40 symbolic links", Try: func(n int) error {
			dir, err := filepath.EvalSymlinks(t.TempDir())
			for i := range n {
				err = errors.Join(err, os.Symlink(fmt.Sprint(i+1), filepath.Join(dir, fmt.Sprint(i))))
			}
			return errors.Join(err, asking(ctx, "follow_links", reading(dir+"/0", false, 1)))
		}},
	})
}

func TestFollowingLinksEnds(t *testing.T) {
	many := reading(folder(t, 1000), true, 10_000)
	harness.Within(t, "patterns", 128<<20, func() {
		if err := asking(t.Context(), "follow_links", many); err == nil || !strings.Contains(err.Error(), "50000 paths") {
			t.Errorf("got %v", err)
		}
	})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := asking(ended, "follow_links", many); !errors.Is(err, context.Canceled) {
		t.Errorf("past the deadline: got %v", err)
	}
}
