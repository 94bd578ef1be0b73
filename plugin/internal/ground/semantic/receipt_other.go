//go:build !unix

package semantic

import (
	"os"
	"time"
)

// identify names no file: without a change time, every load hashes.
func identify(*os.File) (identity string, changed time.Time) { return "", time.Time{} }
