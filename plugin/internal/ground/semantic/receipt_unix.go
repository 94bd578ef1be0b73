//go:build unix

package semantic

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// identify names f in its present state, or returns "" if it cannot.
func identify(f *os.File) (identity string, changed time.Time) {
	var stat unix.Stat_t
	if unix.Fstat(int(f.Fd()), &stat) != nil {
		return "", time.Time{}
	}
	return fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()), time.Unix(stat.Ctim.Unix())
}
