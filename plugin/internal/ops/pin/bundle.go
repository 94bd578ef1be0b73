package pin

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// manifest makes a new bundle own only our root, so that it can be loaded
// beside others.
const manifest = "{\n  \"roots\": [\"groundwall\"]\n}\n"

// bundle is the folder of a bundle.
type bundle string

func (b bundle) path(parts ...string) string {
	return filepath.Join(append([]string{string(b)}, parts...)...)
}

func (b bundle) pinsFile(server string) string {
	return b.path("groundwall", "pins", server, "data.json")
}

// pins returns what is pinned of a server, which may be nothing.
func (b bundle) pins(server string) (*registry.Pins, error) {
	v, err := readValue(b.pinsFile(server))
	if errors.Is(err, fs.ErrNotExist) {
		return &registry.Pins{}, nil
	}
	if errors.As(err, new(*fs.PathError)) {
		return nil, err
	}
	var pins *registry.Pins
	if err == nil {
		pins, err = registry.ReadPins(v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nhint: restore the file, or delete it and pin again", b.pinsFile(server), err)
	}
	return pins, nil
}

// mentions returns a function that finds a review, contract or setting that names a tool.
// A broken file is for the loader to report.
func (b bundle) mentions(server string) func(tool string) (path string) {
	reviewFile, review, _ := datafile.Load(string(b), "groundwall/tools/"+server)
	settingsFile, settings, _ := datafile.Load(string(b), "groundwall/settings")
	reviewed, _ := datafile.At(review, "tools").(object)
	contracts, _ := os.ReadDir(b.path("groundwall", "contracts", server))
	return func(tool string) string {
		switch _, isReviewed := reviewed[tool]; {
		case isReviewed:
			return reviewFile
		case slices.ContainsFunc(contracts, func(entry fs.DirEntry) bool { return entry.Name() == tool }):
			return b.path("groundwall", "contracts", server, tool)
		case names(settings, server+"/"+tool):
			return settingsFile
		}
		return ""
	}
}

// names reports whether id is a key or a string anywhere in v.
func names(v any, id string) bool {
	for key, member := range members(v) {
		if key == id || names(*member, id) {
			return true
		}
	}
	return v == any(id)
}

func readValue(path string) (any, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return canon.ParseFile(text)
}

// Write pins the list. It touches only generated files and a review that was
// accepted, and replaces each atomically, once all of them are safely on disk.
// It adds a note for each correction of a toolspec that this undoes.
func (p *Plan) Write() error {
	if p.Listed == 0 {
		return errors.New("the list has no tools, so nothing was pinned")
	}
	files := map[string][]byte{}
	if entries, _ := os.ReadDir(string(p.bundle)); len(entries) == 0 {
		files[p.bundle.path(".manifest")] = []byte(manifest)
	}
	if p.review != nil {
		files[p.bundle.path("groundwall", "tools", p.Servers[0], "data.yaml")] = p.review
	}
	for server, pins := range p.pins {
		text, err := pins.Marshal()
		if err != nil {
			return err
		}
		files[p.bundle.pinsFile(server)] = text
		if err := p.addToolspecs(files, server); err != nil {
			return err
		}
	}
	maps.DeleteFunc(files, func(path string, text []byte) bool {
		former, _ := os.ReadFile(path)
		return bytes.Equal(former, text)
	})
	staged := map[string]string{}
	defer func() {
		for _, temporary := range staged {
			_ = os.Remove(temporary)
		}
	}()
	for path, text := range files {
		err := durable.MakeFolder(filepath.Dir(path), 0o755)
		if err == nil {
			staged[path], err = durable.Stage(path, text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	for path, temporary := range staged {
		// The rename commits one server's pins. A toolspec names the definition that it is for, so the order is free.
		if err := errors.Join(os.Rename(temporary, path), durable.SyncFolder(filepath.Dir(path))); err != nil {
			return err
		}
	}
	return nil
}
