package registry

import (
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

const exportVersion = 1

// exported is a registry in one file. It holds all that the registry's version
// covers, so a reader in any language can compute that again.
type exported struct {
	Version         int            `json:"version"`
	RegistryVersion string         `json:"registry_version"`
	Tools           []exportedTool `json:"tools"`
}

// exportedTool is one accepted definition. During an upgrade, two in a row
// have the same id.
type exportedTool struct {
	Server       string         `json:"server"`
	Definition   map[string]any `json:"definition"`
	BehaviorHash string         `json:"behavior_hash"`
	Review       Review         `json:"review"`
	Unconfirmed  bool           `json:"unconfirmed"`
}

// Export returns the registry as the JSON that docs/reference/certificate.md specifies.
func (r *Registry) Export() ([]byte, error) {
	file := exported{Version: exportVersion, RegistryVersion: r.Version, Tools: []exportedTool{}}
	for _, t := range r.tools {
		for ; t != nil; t = t.Previous {
			file.Tools = append(file.Tools, exportedTool{t.Server, t.Definition(), t.BehaviorHash, t.Review, t.Unconfirmed})
		}
	}
	return canon.Encode(file)
}

// Import reads the JSON value of what [Registry.Export] wrote. It computes
// every hash again, and refuses a file whose own hashes differ.
func Import(v any) (*Registry, error) {
	switch version := as[map[string]any](v)["version"]; {
	case version == nil:
		return nil, errors.New("not an exported registry")
	case fmt.Sprint(version) != fmt.Sprint(exportVersion):
		return nil, fmt.Errorf("a registry of format %.20v needs a newer groundwall", version)
	}
	var file exported
	if err := canon.Bind(v, &file); err != nil {
		return nil, err
	}
	var tools []*Tool
	var last *Tool
	for i, entry := range file.Tools {
		t, err := entry.tool()
		switch {
		case err != nil:
			return nil, fmt.Errorf("tool %d: %w", i+1, err)
		case last != nil && last.ID == t.ID:
			last.Previous = t
		default:
			tools = append(tools, t)
		}
		last = t
	}
	r := New(tools)
	if r.Version != file.RegistryVersion {
		return nil, errors.New("the tools do not have the stated registry_version: the file was changed")
	}
	return r, nil
}

func (e exportedTool) tool() (*Tool, error) {
	t, err := NewTool(e.Server, e.Definition, e.Review)
	if err != nil {
		return nil, err
	}
	if t.BehaviorHash != e.BehaviorHash {
		return nil, fmt.Errorf("%s does not have the stated behavior_hash: the file was changed", t.ID)
	}
	if e.Unconfirmed {
		err = t.distrustReview(e.Definition)
	}
	return t, err
}
