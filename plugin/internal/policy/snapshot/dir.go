package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
)

const maxFolderDepth = 32

// ReadDir reads a policy folder as OPA would, but also takes files that an
// editor saved with a byte order mark or as UTF-16. The source is named after
// the folder's absolute path.
func ReadDir(dir string) (*Source, error) {
	name, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory\nhint: unpack a built bundle first, or load it with groundwall run --server", dir)
	}
	s := &Source{Name: name, Modules: map[string]string{}, Data: map[string]any{}, dir: dir}
	var problems []error
	err = walk(dir, "", func(name string, info fs.FileInfo) {
		if err := s.readFile(name, info.Size()); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", s.path(name), err))
		}
	})
	return s, errors.Join(append(problems, err)...)
}

// Stamp returns a value that changes when a file of a policy folder does.
func Stamp(dir string) string {
	sum := sha256.New()
	err := walk(dir, "", func(name string, info fs.FileInfo) {
		fmt.Fprintln(sum, name, info.Size(), info.ModTime().UnixNano())
	})
	return fmt.Sprintf("%x %v", sum.Sum(nil), err)
}

// walk visits the files that matter to a bundle. It follows links, which is
// how Kubernetes mounts files, and passes over hidden folders.
func walk(dir, below string, visit func(name string, info fs.FileInfo)) error {
	if strings.Count(below, "/") >= maxFolderDepth {
		return fmt.Errorf("%s: folders are nested deeper than the limit of %d", dir, maxFolderDepth)
	}
	entries, err := os.ReadDir(filepath.Join(dir, below))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(below, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") && name != ".manifest" {
			continue
		}
		info, err := os.Stat(filepath.Join(dir, name))
		switch {
		case err != nil:
			return err
		case info.IsDir():
			if err := walk(dir, name, visit); err != nil {
				return err
			}
		case isSource(name) || isStray(name):
			visit(name, info)
		}
	}
	return nil
}

func isSource(name string) bool {
	return name == ".manifest" || path.Ext(name) == ".rego" || slices.Contains(datafile.Names, path.Base(name))
}

// isStray reports whether a file looks like policy but would be ignored.
func isStray(name string) bool {
	return !isSource(name) && strings.HasPrefix(name, root+"/") &&
		slices.Contains([]string{".json", ".yaml", ".yml", ".rego"}, strings.ToLower(path.Ext(name)))
}

func (s *Source) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Source) readFile(name string, size int64) error {
	if size > canon.MaxDocumentBytes {
		return fmt.Errorf("the file is over the limit of %d MiB", canon.MaxDocumentBytes>>20)
	}
	if isStray(name) {
		return errors.New("OPA would ignore this file: it reads only data.json, data.yaml and *.rego")
	}
	text, err := os.ReadFile(s.path(name))
	if err != nil {
		return err
	}
	if text, err = canon.Text(text); err != nil {
		return err
	}
	if path.Ext(name) == ".rego" {
		s.Modules[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return nil
	}
	if strings.HasPrefix(name, root+"/") && strings.TrimSpace(string(text)) == "" {
		s.warnings = append(s.warnings, s.path(name)+" is empty, so no review, contract, budget or setting that it had applies: restore it, or delete it")
	}
	v, err := datafile.Parse(name, text)
	if err != nil || v == nil {
		return err
	}
	if name == ".manifest" {
		revision, _ := object(v)["revision"].(string)
		return s.SetManifest(revision, object(v, "metadata"))
	}
	mount := strings.Split(name, "/")
	mount = mount[:len(mount)-1]
	s.files = append(s.files, dataFile{name, mount, text})
	for _, key := range slices.Backward(mount) {
		v = map[string]any{key: v}
	}
	if object(v) == nil {
		return errors.New("data at the top of a bundle must be a mapping")
	}
	return join(s.Data, object(v), "data")
}

// join adds the data of one file to that of the others.
func join(all, more map[string]any, at string) error {
	for key, v := range more {
		existing, taken := all[key]
		if !taken {
			all[key] = v
			continue
		}
		if object(existing) == nil || object(v) == nil {
			return fmt.Errorf("another file sets %s.%s too", at, key)
		}
		if err := join(object(existing), object(v), at+"."+key); err != nil {
			return err
		}
	}
	return nil
}
