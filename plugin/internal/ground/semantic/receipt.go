package semantic

import (
	"os"
	"path/filepath"
	"time"
)

// settleTime is longer than the tick of any file system's clock. A file that
// changed more recently could change again and keep its times.
const settleTime = 2 * time.Second

// receipts is a folder that records which files have passed their hash, since
// hashing the weights would be most of the cost of a one-shot command. A
// receipt names a file by device, inode, size and change time, which no write
// leaves alone. The zero value records nothing.
type receipts struct {
	dir    string
	settle time.Duration
}

// verify fails unless f has, or is known to have, the pinned content.
func (r receipts) verify(f *os.File, pin pinnedFile) error {
	identity, changed := identify(f)
	if r.dir == "" || identity == "" {
		return pin.verify(f)
	}
	path, receipt := filepath.Join(r.dir, pin.sha256), "v1 "+identity+"\n"
	if stored, _ := os.ReadFile(path); string(stored) == receipt {
		return nil
	}
	settled := time.Since(changed) > r.settle
	if err := pin.verify(f); err != nil {
		return err
	}
	if settled { // A write since then has moved the change time, and voids the receipt.
		_ = writeByRename(path, []byte(receipt))
	}
	return nil
}
