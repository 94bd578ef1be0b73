//go:build cgo && !unix

package engine

import "io/fs"

// private cannot tell who may write to a file here, so nothing is cached.
func private(fs.FileInfo) bool { return false }
