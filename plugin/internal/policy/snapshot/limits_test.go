package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestFoldersNest32Deep(t *testing.T) {
	harness.Limits(t, []harness.Limit{{What: "folders", Most: 32, Past: "limit of 32", Try: func(n int) error {
		dir := t.TempDir()
		harness.Write(t, filepath.Join(dir, strings.Repeat("a/", n), "data.json"), "1")
		_, err := ReadDir(dir)
		return err
	}}})
}

func TestAnOversizeFileIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	if err := os.Truncate(harness.Write(t, filepath.Join(dir, "data.json"), ""), 256<<20+1); err != nil {
		t.Fatal(err)
	}
	harness.Within(t, "a file", 64<<20, func() {
		if _, err := ReadDir(dir); err == nil || !strings.Contains(err.Error(), "data.json: the file is over the limit of 256 MiB") {
			t.Errorf("got %v", err)
		}
	})
}

func TestFunctionsThatDoubleDoNotHoldUpTheLoad(t *testing.T) {
	rules := "_f60(x) := x if x > 0\n"
	for i := range 60 {
		rules += fmt.Sprintf("_f%d(x) := _f%d(x) + _f%[2]d(x)\n", i, i+1)
	}
	harness.Within(t, "functions", 256<<20, func() {
		if _, err := bank(t, "max: 1", rules+`deny contains "x" if _f0(limits.max) > 1`).Freeze(); err != nil {
			t.Error(err)
		}
	})
}
