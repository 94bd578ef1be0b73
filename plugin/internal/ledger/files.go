package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// createFile makes a whole, durable file that only its owner reads, or fails
// with os.ErrExist. It never opens an existing file: closing one would drop
// the locks that SQLite holds on it in this process.
func createFile(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		return os.ErrExist
	}
	return placeFile(path, data, 0o600, os.Link)
}

// placeFile writes a temporary file and has place give it its name.
func placeFile(path string, data []byte, perm os.FileMode, place func(from, to string) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(perm), f.Sync(), f.Close()); err == nil {
		err = place(f.Name(), path)
	}
	_ = os.Remove(f.Name()) // gone already after a rename
	if err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// makeFolder makes a folder, durably, if it is missing.
func makeFolder(path string, perm os.FileMode) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(path, perm); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(filepath.Clean(path)))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
