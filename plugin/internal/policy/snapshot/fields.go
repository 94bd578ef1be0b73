package snapshot

import (
	"fmt"
	"maps"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// readField notes a contract that reads a field of an argument by a near miss
// of its name. Such a rule never fires. Any other name may be meant, since an
// object can hold more than its schema lists.
func (f *flow) readField(path []string, at *ast.Location) {
	if f.contract == nil || len(path) < 2 || at == nil {
		return
	}
	name := path[len(path)-1]
	fields := object(schemaAt(f.contract, path[:len(path)-1]), "properties")
	if hint := registry.Nearest(name, maps.Keys(fields)); fields[name] == nil && hint != "" && len(name) > 3 {
		f.misspelt[fmt.Sprintf("%s:%d: the argument %s of %s has no field %q%s", at.File, at.Row, strings.Join(path[:len(path)-1], "."), f.contract.ID, name, hint)] = true
	}
}

// schemaAt returns the schema of what lies at a path in a tool's arguments, or nil.
func schemaAt(tool *registry.Tool, path []string) map[string]any {
	schema := tool.InputSchema()
	for _, step := range path {
		if property := object(schema, "properties", step); property != nil {
			schema = property
		} else {
			schema = object(schema, "items")
		}
	}
	return schema
}
