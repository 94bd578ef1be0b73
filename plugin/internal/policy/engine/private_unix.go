//go:build cgo && unix

package engine

import (
	"io/fs"
	"os"
	"syscall"
)

// private reports whether a file is ours, and only we can write to it.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
