//go:build cgo && unix

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func cachedFiles(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "wasm", "*"))
	must(t, err)
	return files
}

// plant stores, as the code of p, code that answers "planted". So a test can
// see whether Compile used the cache. It returns the file.
func plant(t *testing.T, dir string, p Program) string {
	e := openEntry(dir, p)
	defer e.close()
	e.store(mustCompile(t, program(`main := "planted"`), Options{}).machine.module.Serialize)
	return filepath.Join(dir, "wasm", e.name)
}

func TestWarmStartReadsNoRego(t *testing.T) {
	dir, p := t.TempDir(), program("this is not Rego")
	plant(t, dir, p)
	wantValue(t, mustCompile(t, p, Options{CacheDir: dir}), "1", `"planted"`)
}

func TestCacheIsKeyedByContent(t *testing.T) {
	dir := t.TempDir()
	for range 2 { // cold, then warm
		for _, c := range []struct{ rules, query, data, want string }{
			{`main := [data.a]`, "data.p.main", "x", `["x"]`},
			{`main := [data.a]`, "data.p.main", "y", `["y"]`},
			{`main := [data.a]`, "data.p.main[0]", "y", `"y"`},
			{`main := [upper(data.a)]`, "data.p.main[0]", "y", `"Y"`},
		} {
			p := program(c.rules)
			p.Query, p.Data = c.query, map[string]any{"a": c.data}
			wantValue(t, mustCompile(t, p, Options{CacheDir: dir}), "1", c.want)
		}
	}
	if files := cachedFiles(t, dir); len(files) != 4 {
		t.Errorf("cached %v", files)
	}
}

func TestUntrustedCodeIsNotLoaded(t *testing.T) {
	p := program(`main := "compiled"`)
	for name, spoil := range map[string]func(t *testing.T, dir, file string){
		"empty": func(t *testing.T, _, file string) { must(t, os.Truncate(file, 0)) },
		"cut":   func(t *testing.T, _, file string) { must(t, os.Truncate(file, 5000)) },
		"one bit changed": func(t *testing.T, _, file string) {
			content, err := os.ReadFile(file)
			must(t, err)
			content[len(content)/2] ^= 1
			must(t, os.WriteFile(file, content, 0o600))
		},
		"another program's file": func(t *testing.T, dir, file string) {
			must(t, os.Rename(plant(t, dir, program("other := 1")), file))
		},
		"not wasmtime's": func(_ *testing.T, dir, _ string) {
			e := openEntry(dir, p)
			defer e.close()
			e.store(func() ([]byte, error) { return []byte("text"), nil })
		},
		"file open to others":   func(t *testing.T, _, file string) { must(t, os.Chmod(file, 0o666)) },
		"folder open to others": func(t *testing.T, _, file string) { must(t, os.Chmod(filepath.Dir(file), 0o770)) },
		"another user's": func(t *testing.T, _, file string) {
			if os.Chown(file, os.Geteuid()+1, -1) != nil {
				t.Skip("only root can give a file away")
			}
		},
		"a file for the folder": func(t *testing.T, _, file string) {
			must(t, os.RemoveAll(filepath.Dir(file)))
			must(t, os.WriteFile(filepath.Dir(file), nil, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			spoil(t, dir, plant(t, dir, p))
			wantValue(t, mustCompile(t, p, Options{CacheDir: dir}), "1", `"compiled"`)
		})
	}
}

func TestConcurrentWriters(t *testing.T) {
	dir, p := t.TempDir(), program("main := input")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if e, err := Compile(t.Context(), p, Options{CacheDir: dir}); err != nil {
				t.Error(err)
			} else {
				wantValue(t, e, "1", "1")
			}
		})
	}
	group.Wait()
	e := openEntry(dir, p)
	defer e.close()
	if files := cachedFiles(t, dir); len(files) != 1 || e.load() == nil {
		t.Errorf("cached %v", files)
	}
}

func TestCacheDropsTheOldest(t *testing.T) {
	dir := t.TempDir()
	first := plant(t, dir, program("first := 1"))
	must(t, os.Chtimes(first, time.Time{}, time.Now().Add(-time.Hour)))
	for i := range maxCached - 1 {
		must(t, os.WriteFile(filepath.Join(dir, "wasm", fmt.Sprintf("%064x", i)), nil, 0o600))
	}
	plant(t, dir, program("last := 1"))
	if _, err := os.Stat(first); err == nil || len(cachedFiles(t, dir)) != maxCached {
		t.Errorf("%d files are left; the oldest: %v", len(cachedFiles(t, dir)), err)
	}
}

func TestUnreachableEngineIsFreed(t *testing.T) {
	idle := mustCompile(t, program("main := 1"), Options{}).machine.idle
	for range 1000 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
		idle.mu.Lock()
		n := len(idle.instances)
		idle.mu.Unlock()
		if n == 0 {
			return
		}
	}
	t.Error("its instance is still open")
}
