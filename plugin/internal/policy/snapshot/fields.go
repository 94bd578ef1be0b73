package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// readField notes a contract that reads an argument, or a field of one, by a
// near miss of its name. Such a rule never fires.
func (f *flow) readField(path []string, at *ast.Location) {
	// A function from elsewhere may try the arguments of several tools.
	if f.contract == nil || at == nil || len(path) == 1 && at.File != f.file {
		return
	}
	if problem := misspeltField(f.contract, path); problem != "" {
		f.misspelt[fmt.Sprintf("%s:%d: %s", at.File, at.Row, problem)] = true
	}
}

// checkContractFields finds such names in declarative contracts, where [checkContract] stops at a reference.
func checkContractFields(tools *registry.Registry) error {
	var problems []error
	for _, tool := range tools.Tools() {
		c := &contractCheck{tool: tool}
		for _, key := range argumentKeys {
			c.eachText(key, func(dotted string) error {
				for path := strings.Split(dotted, "."); len(path) > 0 && !c.inherits(key); path = path[:len(path)-1] {
					if problem := misspeltField(tool, path); problem != "" {
						return errors.New(problem)
					}
				}
				return nil
			})
		}
		problems = append(problems, c.problems...)
	}
	return errors.Join(problems...)
}

// misspeltField says so if a path in a tool's arguments ends in a near miss of a
// name. Any other name may be meant, since an object can hold more than its schema lists.
func misspeltField(tool *registry.Tool, path []string) string {
	outer, name := path[:len(path)-1], path[len(path)-1]
	fields := map[string]any{}
	for _, schema := range schemasAt(tool.InputSchema(), outer) {
		maps.Copy(fields, object(schema, "properties"))
	}
	switch hint := registry.Nearest(name, maps.Keys(fields)); {
	case fields[name] != nil || hint == "" || len(name) <= 3:
		return ""
	case len(outer) == 0:
		return fmt.Sprintf("%s has no argument %q%s", tool.ID, name, hint)
	default:
		return fmt.Sprintf("the argument %s of %s has no field %q%s", strings.Join(outer, "."), tool.ID, name, hint)
	}
}

// schemasAt returns all that may describe the value at a path, through references and alternatives.
func schemasAt(root map[string]any, path []string) []map[string]any {
	schemas := []map[string]any{root}
	for depth := 0; ; depth++ {
		followed := map[string]bool{}
		for i := 0; i < len(schemas); i++ {
			if ref, _ := schemas[i]["$ref"].(string); strings.HasPrefix(ref, "#") && !followed[ref] {
				followed[ref], schemas = true, append(schemas, object(root, strings.Split(ref, "/")[1:]...))
			}
			schemas = append(schemas, alternatives(schemas[i])...)
		}
		if depth == len(path) {
			return schemas
		}
		var inner []map[string]any
		for _, schema := range schemas {
			if next := stepInto(schema, path[depth]); next != nil {
				inner = append(inner, next)
			}
		}
		schemas = inner
	}
}

func alternatives(schema map[string]any) (all []map[string]any) {
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		listed, _ := schema[key].([]any)
		for _, alternative := range listed {
			all = append(all, object(alternative))
		}
	}
	return all
}

// schemaAt returns the one schema that stands at a path in a tool's arguments, or nil.
func schemaAt(tool *registry.Tool, path []string) map[string]any {
	schema := tool.InputSchema()
	for _, step := range path {
		schema = stepInto(schema, step)
	}
	return schema
}

func stepInto(schema map[string]any, step string) map[string]any {
	if property := object(schema, "properties", step); property != nil {
		return property
	}
	return object(schema, "items")
}
