package harness

import (
	"os"
	"testing"
)

// Frozen returns a copy of a folder that an earlier build stored, and that no one may make again.
func Frozen(t testing.TB, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(Root("test", "e2e", "testdata", "frozen", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Read returns the text of a file.
func Read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
