package registry

import (
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// ManifestHash returns the hash of all that a server publishes about a tool.
func ManifestHash(definition map[string]any) (string, error) {
	return canon.RoundedHash(definition)
}

// Behavior returns the document that the behavioral hash covers.
func (t *Tool) Behavior() map[string]any { return t.behavior(t.Definition()) }

func (t *Tool) behavior(definition map[string]any) map[string]any {
	effects := make([]any, len(t.Effects))
	for i, effect := range t.Effects {
		effects[i] = effect
	}
	return map[string]any{
		"semantic": map[string]any{"class": t.Class, "effects": effects},
		"algebraic": map[string]any{
			"read_only":     t.ReadOnly,
			"idempotent":    t.Idempotent,
			"destructive":   t.Destructive,
			"deterministic": t.Deterministic,
			"open_world":    t.OpenWorld,
		},
		"implementation": map[string]any{
			"server":        t.Server,
			"name":          t.Name,
			"operation":     definition["operation"], // a REST tool's method, path and bindings
			"version":       t.Review.Version,
			"input_schema":  withoutProse(definition["inputSchema"]),
			"output_schema": withoutProse(definition["outputSchema"]),
		},
	}
}

// The keywords of JSON Schema that are prose, and those that lead to further
// schemas. Elsewhere, as in an enum or among the names of properties, the word
// "description" is part of the behaviour.
var (
	proseKeywords = []string{"description", "title", "examples", "example", "$comment", "markdownDescription"}
	namedSchemas  = []string{"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
	nestedSchemas = []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema",
		"additionalProperties", "unevaluatedProperties", "propertyNames",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
)

func withoutProse(schema any) any {
	switch schema := schema.(type) {
	case []any:
		bare := make([]any, len(schema))
		for i, s := range schema {
			bare[i] = withoutProse(s)
		}
		return bare
	case map[string]any:
		bare := maps.Clone(schema)
		for keyword, v := range schema {
			switch named, isObject := v.(map[string]any); {
			case slices.Contains(proseKeywords, keyword):
				delete(bare, keyword)
			case slices.Contains(nestedSchemas, keyword):
				bare[keyword] = withoutProse(v)
			case slices.Contains(namedSchemas, keyword) && isObject:
				each := make(map[string]any, len(named))
				for name, s := range named {
					each[name] = withoutProse(s)
				}
				bare[keyword] = each
			}
		}
		return bare
	default:
		return schema
	}
}
