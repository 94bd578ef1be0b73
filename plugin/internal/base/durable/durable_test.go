package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailureLeavesTheFileAsItWas(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := errors.Join(Create(path, []byte("first")), Replace(path, []byte("second"), 0o640)); err != nil {
		t.Fatal(err)
	}
	if err := Create(path, []byte("third")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}
	if err := Write(path, 0o600, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a failed write: %v", err)
	}
	text, _ := os.ReadFile(path)
	info, _ := os.Stat(path)
	if files, _ := os.ReadDir(dir); string(text) != "second" || info.Mode().Perm() != 0o640 || len(files) != 1 {
		t.Errorf("the file has %q and mode %v, among %d files", text, info.Mode(), len(files))
	}
}
