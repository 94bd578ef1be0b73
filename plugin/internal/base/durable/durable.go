// Package durable writes files that appear whole or not at all, and that
// survive a crash once the call has returned.
package durable

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Replace gives the file at path new contents.
func Replace(path string, data []byte, perm fs.FileMode) error {
	return Write(path, perm, writing(data))
}

// Rewrite is [Replace] for a file that a person named. It keeps its permissions
// and any link to it, and a new one may be read by all. A pipe or a device is
// simply written to.
func Rewrite(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() || strings.HasPrefix(path, "/dev/") {
			return os.WriteFile(path, data, mode)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	return Replace(path, data, mode)
}

// Write is [Replace] for contents that write produces.
func Write(path string, perm fs.FileMode, write func(io.Writer) error) error {
	return place(path, perm, write, os.Rename)
}

// Create makes a file that only its owner reads, or fails with [fs.ErrExist].
// It never opens an existing file: closing one would drop the locks that SQLite
// holds on it in this process.
func Create(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return place(path, 0o600, writing(data), os.Link)
}

// Stage writes data to a hidden file beside path, and returns its name, for a
// caller that renames several files once all are written.
func Stage(path string, data []byte, perm fs.FileMode) (string, error) {
	return stage(path, perm, writing(data))
}

// Tidy removes what interrupted writes left in a folder over a day ago.
func Tidy(folder string) {
	files, _ := os.ReadDir(folder) // what cannot be removed only takes room
	for _, file := range files {
		if info, err := file.Info(); err == nil && strings.HasPrefix(file.Name(), stagedPrefix) && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}

// stagedPrefix begins the name of a file that is not yet in place.
const stagedPrefix = ".new-"

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func stage(path string, perm fs.FileMode, write func(io.Writer) error) (string, error) {
	f, err := os.CreateTemp(filepath.Dir(path), stagedPrefix+"*")
	if err != nil {
		return "", err
	}
	w := bufio.NewWriter(f)
	if err := errors.Join(write(w), w.Flush(), f.Chmod(perm), f.Sync(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}

func place(path string, perm fs.FileMode, write func(io.Writer) error, name func(from, to string) error) error {
	staged, err := stage(path, perm, write)
	if err != nil {
		return err
	}
	err = name(staged, path) // the commit point
	_ = os.Remove(staged)    // gone already after a rename
	if err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// Headroom is the free space below which a disk counts as full.
const Headroom = 256 << 10

// Probe returns why a file of [Headroom] bytes cannot be written in a folder, or nil.
func Probe(folder string) error {
	f, err := os.CreateTemp(folder, ".probe-*")
	if err == nil {
		_, err = f.Write(make([]byte, Headroom))
		err = errors.Join(err, f.Close(), os.Remove(f.Name()))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in %s: %w", folder, failure.Err)
	}
	return err
}

// MakeFolder makes a folder, and those above it, if it is missing.
func MakeFolder(path string, perm fs.FileMode) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(path, perm); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(filepath.Clean(path)))
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // which cannot sync a folder
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
