// Package bundles holds the policy folders that ship in the binary.
package bundles

import (
	"embed"
	"io/fs"
)

//go:embed coding-agent
var files embed.FS

// CodingAgent returns the bundle for the built-in tools of coding agents.
func CodingAgent() fs.FS {
	folder, _ := fs.Sub(files, "coding-agent") // the name is valid
	return folder
}
