package hook

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/groundwall/groundwall/bundles"
)

// BuiltinBundle returns a folder under state with the bundle that ships in the
// binary. It is named after its content, so an upgrade brings its own.
func BuiltinBundle(state string) (string, error) {
	sum := sha256.New()
	if err := eachBuiltinFile(func(name string, text []byte) error {
		_, err := fmt.Fprintf(sum, "%s %d %s", name, len(text), text)
		return err
	}); err != nil {
		return "", err
	}
	dir := filepath.Join(state, "bundles", fmt.Sprintf("coding-agent-%x", sum.Sum(nil)[:6]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	draft := fmt.Sprintf("%s.%d", dir, os.Getpid())
	defer os.RemoveAll(draft)
	err := eachBuiltinFile(func(name string, text []byte) error { return replaceFile(filepath.Join(draft, name), text, 0o600) })
	if err == nil {
		err = os.Rename(draft, dir)
	}
	if _, absent := os.Stat(dir); absent == nil { // perhaps another hook was quicker
		return dir, nil
	}
	return "", err
}

func eachBuiltinFile(visit func(name string, text []byte) error) error {
	bundle := bundles.CodingAgent()
	return fs.WalkDir(bundle, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(bundle, name)
		if err != nil {
			return err
		}
		return visit(name, text)
	})
}
