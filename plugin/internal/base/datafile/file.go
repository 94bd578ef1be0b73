package datafile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
)

// Names are those of the files that OPA reads data from. A new file gets the first.
var Names = []string{"data.yaml", "data.yml", "data.json"}

// Read returns the data file of a folder below dir, or the name for a new one. The name is relative to dir.
func Read(dir, folder string) (name string, text []byte, err error) {
	for _, base := range Names {
		name = path.Join(folder, base)
		if text, err = os.ReadFile(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return name, text, err
		}
	}
	return path.Join(folder, Names[0]), nil, nil
}

// Parse reads the text of a data file as OPA does, by its name.
func Parse(name string, text []byte) (any, error) {
	text, err := canon.Text(text)
	if err != nil {
		return nil, err
	} else if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
		return canon.ParseYAML(text)
	}
	return canon.ParseDocument(text)
}

// Load returns what [Read] finds, parsed. Without a file that is nil.
func Load(dir, folder string) (file string, v any, err error) {
	name, text, err := Read(dir, folder)
	if file = filepath.Join(dir, name); err != nil || text == nil {
		return file, nil, err
	}
	if v, err = Parse(name, text); err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return file, v, err
}

// Edit makes all of changes or none to the data file of a folder below dir, and
// returns its path. A file in UTF-16 becomes UTF-8.
func Edit(dir, folder string, changes ...Change) (string, error) {
	name, text, err := Read(dir, folder)
	if name = filepath.Join(dir, name); err != nil {
		return name, err
	}
	if !utf8.Valid(text) {
		if text, err = canon.Text(text); err != nil {
			return name, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, c := range changes {
		if text, err = c.apply(name, text); err != nil {
			return name, err
		}
	}
	if err := durable.MakeFolder(filepath.Dir(name), 0o755); err != nil {
		return name, err
	}
	return name, durable.Rewrite(name, text)
}
