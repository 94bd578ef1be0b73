//go:build unix

package semantic

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestReceiptLastsUntilTheFileChanges(t *testing.T) {
	pin := pinnedFile{"file", 4, fmt.Sprintf("%x", sha256.Sum256([]byte("good")))}
	path, past := filepath.Join(t.TempDir(), pin.name), time.Now().Add(-time.Hour)
	write := func(content string) {
		if err := errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, past, past)); err != nil {
			t.Fatal(err)
		}
	}
	verify := func(r receipts, access int) error {
		f := must(os.OpenFile(path, access, 0))
		defer f.Close()
		return r.verify(f, pin)
	}
	// A file that is open only for writing passes only if it is not read.
	write("good")
	r := receipts{dir: t.TempDir(), settle: time.Minute}
	if verify(r, os.O_RDONLY) != nil || verify(r, os.O_WRONLY) == nil {
		t.Error("a file that has just changed got a receipt")
	}
	r.settle = 0
	if err := errors.Join(verify(r, os.O_RDONLY), verify(r, os.O_WRONLY)); err != nil {
		t.Errorf("the file was hashed again: %v", err)
	}
	time.Sleep(50 * time.Millisecond) // for the file system's clock to tick
	write("evil")
	wantError(t, verify(r, os.O_RDONLY), "not the pinned")
}
