//go:build cgo

package engine

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
)

const (
	cacheFormat = "groundwall native code 1\n"
	maxCached   = 64 // files; the least recently used go first
)

// An entry is the place of one program's native code in the cache. Its file
// holds cacheFormat, the SHA-256 of the file's name and the code, and the code.
//
// Loading native code is running it, so the cache is used only if folder and
// file belong to this user and nobody else can write to them. A cache that
// cannot be used costs time and nothing else: the nil entry is always empty.
type entry struct {
	folder *os.Root
	name   string
}

func openEntry(cacheDir string, p Program) *entry {
	if cacheDir == "" || memo.Build() == "" {
		return nil
	}
	key := sha256.New()
	if json.NewEncoder(key).Encode([]any{memo.Build(), p.Query, p.StrictOrder, p.Data}) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Modules)) { // JSON would mend bad UTF-8
		_, _ = fmt.Fprintf(key, "%q %d %s", name, len(p.Modules[name]), p.Modules[name])
	}
	path := filepath.Join(cacheDir, "wasm")
	if os.MkdirAll(path, 0o700) != nil {
		return nil
	}
	folder, err := os.OpenRoot(path)
	if err != nil {
		return nil
	}
	e := &entry{folder: folder, name: hex.EncodeToString(key.Sum(nil))}
	if info, err := folder.Stat("."); err != nil || !private(info) {
		e.close()
		return nil
	}
	return e
}

func (e *entry) close() {
	if e != nil {
		_ = e.folder.Close()
	}
}

func (e *entry) header(code []byte) []byte {
	sum := sha256.New()
	sum.Write([]byte(e.name))
	sum.Write(code)
	return sum.Sum([]byte(cacheFormat))
}

// load returns the code, or nil if it is absent, damaged or not to be trusted.
func (e *entry) load() []byte {
	if e == nil {
		return nil
	}
	file, err := e.folder.Open(e.name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	const headerSize = len(cacheFormat) + sha256.Size
	info, err := file.Stat()
	if err != nil || !private(info) || info.Size() < int64(headerSize) {
		return nil
	}
	content := make([]byte, info.Size())
	if _, err := io.ReadFull(file, content); err != nil {
		return nil
	}
	code := content[headerSize:]
	if !bytes.Equal(content[:headerSize], e.header(code)) {
		return nil
	}
	_ = e.folder.Chtimes(e.name, time.Time{}, time.Now())
	return code
}

// store replaces the file in one step, so concurrent writers are harmless. It
// does not sync: load notices what a crash tore.
func (e *entry) store(serialize func() ([]byte, error)) {
	if e == nil {
		return
	}
	code, err := serialize()
	if err != nil {
		return
	}
	temporary := e.name + "." + rand.Text()
	if e.folder.WriteFile(temporary, append(e.header(code), code...), 0o600) != nil ||
		e.folder.Rename(temporary, e.name) != nil {
		_ = e.folder.Remove(temporary)
	}
	e.prune()
}

func (e *entry) prune() {
	listing, _ := fs.ReadDir(e.folder.FS(), ".")
	var files []fs.FileInfo
	for _, item := range listing {
		if info, err := item.Info(); err == nil && len(item.Name()) >= len(e.name) {
			if _, err := hex.DecodeString(item.Name()[:len(e.name)]); err == nil {
				files = append(files, info)
			}
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), maxCached):] {
		_ = e.folder.Remove(old.Name())
	}
}
