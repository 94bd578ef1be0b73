package cert

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A Registry is a snapshot of the tools that were pinned and reviewed.
type Registry struct{ tools *registry.Registry }

// LoadRegistry reads the registry of a policy folder, such as os.DirFS(dir).
func LoadRegistry(bundle fs.FS) (*Registry, error) {
	data := map[string]any{}
	for _, kind := range []string{"pins", "tools"} {
		servers, err := readServers(bundle, path.Join("groundwall", kind))
		if err != nil {
			return nil, err
		}
		data[kind] = servers
	}
	tools, err := registry.Load(data)
	if err != nil {
		return nil, err
	}
	if len(tools.Tools()) == 0 {
		return nil, errors.New("no tool is pinned under groundwall/pins")
	}
	return &Registry{tools}, nil
}

// readServers returns the data file of each folder in dir, by folder.
func readServers(bundle fs.FS, dir string) (map[string]any, error) {
	servers := map[string]any{}
	for _, name := range datafile.Names {
		files, err := fs.Glob(bundle, path.Join(dir, "*", name))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			server := path.Base(path.Dir(file))
			if _, ok := servers[server]; ok {
				return nil, fmt.Errorf("%s has more than one data file", path.Dir(file))
			}
			text, err := fs.ReadFile(bundle, file)
			if err != nil {
				return nil, err
			}
			if servers[server], err = canon.ParseFile(text); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return servers, nil
}

// ParseRegistry reads what [Registry.MarshalJSON] wrote, as "groundwall cert
// registry" prints it. It computes every hash again.
func ParseRegistry(file []byte) (*Registry, error) {
	v, err := canon.ParseFile(file)
	if err != nil {
		return nil, err
	}
	tools, err := registry.Import(v)
	if err != nil {
		return nil, err
	}
	return &Registry{tools}, nil
}

// Version returns the hash of all that the registry holds.
func (r *Registry) Version() string { return r.tools.Version }

// MarshalJSON returns the registry as one file.
func (r *Registry) MarshalJSON() ([]byte, error) { return r.tools.Export() }

// accepted returns the definitions that a capability may mean. There are two
// during an upgrade that changes only prose.
func (r *Registry) accepted(c Capability) ([]*registry.Tool, error) {
	tool, err := r.tools.Lookup(c.Name)
	if err != nil || tool.ID != c.Name {
		return nil, reject(UnknownTool, "the registry has no tool %q", c.Name)
	}
	var found []*registry.Tool
	for ; tool != nil; tool = tool.Previous {
		if tool.BehaviorHash == c.BehaviorHash {
			found = append(found, tool)
		}
	}
	if found == nil {
		return nil, reject(ToolChanged, "in the registry, %q has another behavioral hash than was certified", c.Name)
	}
	return found, nil
}
