package rest

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// maxReferences bounds a chain of references, and so ends a circle of them.
const maxReferences = 32

// resolve follows references to a part of the document that is not a schema.
func (d document) resolve(v any) (object, error) {
	for range maxReferences + 1 {
		o, ok := v.(object)
		if !ok {
			return nil, errors.New("not an object")
		}
		ref, ok := o["$ref"].(string)
		if !ok {
			return o, nil
		}
		if v = lookup(d.root, ref); v == nil {
			return nil, fmt.Errorf("$ref %q names nothing in this file; bundle the document into one file", ref)
		}
	}
	return nil, fmt.Errorf("references go round in a circle, or chain more than %d", maxReferences)
}

var unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")

// lookup returns the value that a reference within root names, or nil.
func lookup(root any, ref string) any {
	pointer, err := url.PathUnescape(ref)
	if err != nil || !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	for token := range strings.SplitSeq(pointer[2:], "/") {
		switch parent := root.(type) {
		case object:
			root = parent[unescapeToken.Replace(token)]
		case []any:
			i, err := strconv.Atoi(token)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			root = parent[i]
		default:
			return nil
		}
	}
	return root
}

// schemas rewrites the schemas of one operation as JSON Schema 2020-12 that
// stands alone: what they refer to is gathered in defs.
type schemas struct {
	document
	defs  object
	names map[string]string // reference → key of defs
}

func newSchemas(d document) *schemas {
	return &schemas{document: d, defs: object{}, names: map[string]string{}}
}

// convert returns a converted copy of a schema, or of a list of schemas.
func (s *schemas) convert(v any) any {
	switch v := v.(type) {
	case nil:
		return object{}
	case []any:
		converted := make([]any, len(v))
		for i, item := range v {
			converted[i] = s.convert(item)
		}
		return converted
	case object:
		return s.convertObject(v)
	default:
		return v
	}
}

func (s *schemas) convertObject(schema object) object {
	out := object{}
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		value := schema[key]
		switch key {
		case "$ref":
			out[key] = s.define(firstText(value))
		case "items", "prefixItems", "contains", "additionalProperties", "unevaluatedProperties", "unevaluatedItems",
			"propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema":
			out[key] = s.convert(value)
		case "properties", "patternProperties", "dependentSchemas":
			members, _ := value.(object)
			converted := object{}
			for _, name := range slices.Sorted(maps.Keys(members)) {
				converted[name] = s.convert(members[name])
			}
			out[key] = converted
		case "example":
			out["examples"] = []any{value}
		case "discriminator", "xml", "externalDocs", "nullable", "$schema", "$id", "$defs":
		default:
			if !strings.HasPrefix(key, "x-") {
				out[key] = value
			}
		}
	}
	s.dropReadOnly(schema, out)
	if s.legacy {
		out = modernize(schema, out)
	}
	// Documents of 3.1 still use it, and those of 3.0 leave null out of an enum.
	if enum := list(out["enum"]); schema["nullable"] == true && (!s.legacy || enum != nil && !slices.Contains(enum, nil)) {
		out["nullable"] = true
	}
	return out
}

// define copies what ref names into defs, and returns the reference to the
// copy. One that names nothing is kept, so that the schema does not compile
// and the tool is reported as unusable.
func (s *schemas) define(ref string) string {
	name, known := s.names[ref]
	if !known {
		target := lookup(s.root, ref)
		if target == nil {
			return ref
		}
		name = notInName.ReplaceAllString(ref[strings.LastIndex(ref, "/")+1:], "_")
		for s.defs[name] != nil {
			name += "_"
		}
		s.names[ref], s.defs[name] = name, true // first, for a schema that refers to itself
		s.defs[name] = s.convert(target)
	}
	return "#/$defs/" + url.PathEscape(name)
}

// dropReadOnly stops requiring the properties that only responses have.
func (s *schemas) dropReadOnly(schema, out object) {
	required, ok := schema["required"].([]any)
	if !ok {
		return
	}
	properties, _ := schema["properties"].(object)
	out["required"] = slices.DeleteFunc(slices.Clone(required), func(name any) bool {
		property, _ := properties[firstText(name)].(object)
		target, _ := s.resolve(property)
		return property["readOnly"] == true || target["readOnly"] == true
	})
}

// modernize restates the keywords that OpenAPI 3.0 spells in its own way.
func modernize(schema, out object) object {
	registry.ExclusiveBounds(out)
	if schema["nullable"] != true {
		return out
	}
	if name, ok := out["type"].(string); ok {
		out["type"] = []any{name, "null"}
		return out
	}
	return object{"anyOf": []any{out, object{"type": "null"}}}
}
