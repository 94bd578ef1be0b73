package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAWholeRunIsWritten(t *testing.T) {
	const page = "intro\n<!-- begin memory -->\nold\n<!-- end memory -->\nrest\n"
	const line = "cpu: Some CPU\nBenchmarkMemory-2 \t 1\t 300.0 first-MB\t 310.0 half-MB\t 312.0 last-MB\t "
	for output, want := range map[string]string{
		line + "320.0 most-MB\n":       "| 300 MB | 310 MB | 312 MB | 320 MB |\n",
		line + "520.0 most-MB\n":       "| 520 MB |",
		line + "320.0 most-MB\nFAIL\n": page,
		"PASS\n":                       page,
	} {
		path := filepath.Join(t.TempDir(), "speed.md")
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
		var printed strings.Builder
		err := run([]string{"memory", filepath.Dir(path)}, strings.NewReader(output), &printed)
		if missed := strings.Contains(printed.String(), "MISSED"); err == nil && missed != strings.Contains(want, "520") {
			t.Errorf("%q printed:\n%s", output, &printed)
		}
		got, _ := os.ReadFile(path)
		if (err != nil) != (want == page) || !strings.Contains(string(got), want) || !strings.HasSuffix(string(got), "-->\nrest\n") {
			t.Errorf("%q gave %v and:\n%s", output, err, got)
		}
	}
}
