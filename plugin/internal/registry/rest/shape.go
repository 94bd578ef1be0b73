package rest

import (
	"errors"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// A shape is what a schema says about the type of a value. A URL or a form
// holds only text, and the shape tells 7 from "7".
type shape struct {
	root    any      // what references point into
	schemas []object // the schema, and all that it refers to or combines
}

// maxAlternatives bounds the schemas that one shape looks at.
const maxAlternatives = 256

func shapeOf(schema, root any) shape {
	return shape{root: root}.of(schema)
}

func (s shape) of(pending ...any) shape {
	found := shape{root: s.root}
	for i := 0; i < len(pending) && i < maxAlternatives; i++ {
		schema, ok := pending[i].(object)
		if !ok {
			continue
		}
		found.schemas = append(found.schemas, schema)
		if ref, ok := schema["$ref"].(string); ok {
			pending = append(pending, lookup(s.root, ref))
		}
		for _, key := range []string{"allOf", "anyOf", "oneOf"} {
			pending = append(pending, list(schema[key])...)
		}
	}
	return found
}

// admits reports whether the value may be of the given JSON Schema type.
func (s shape) admits(name string) bool {
	return slices.ContainsFunc(s.schemas, func(schema object) bool {
		return schema["type"] == name || slices.Contains(list(schema["type"]), any(name)) ||
			name == "object" && schema["properties"] != nil
	})
}

func (s shape) structured() bool { return s.admits("object") || s.admits("array") }

func (s shape) items() shape { return s.under("items") }

func (s shape) under(keyword string) shape {
	var found []any
	for _, schema := range s.schemas {
		if v, ok := schema[keyword].(object); ok {
			found = append(found, v)
		}
	}
	return s.of(found...)
}

// member returns the shape of a member of an object, and whether the schema
// provides for it, by name or with additionalProperties.
func (s shape) member(name string) (shape, bool) {
	var found []any
	open := false
	for _, schema := range s.schemas {
		if properties, _ := schema["properties"].(object); properties[name] != nil {
			found = append(found, properties[name])
		}
		open = open || schema["additionalProperties"] == true
	}
	if len(found) > 0 {
		return s.of(found...), true
	}
	others := s.under("additionalProperties")
	return others, open || len(others.schemas) > 0
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// scalar reads one value. Text that is not of the right type stays a string,
// for the gate's schema check to refuse.
func (s shape) scalar(text string) (any, error) {
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("not valid UTF-8")
	case s.admits("boolean") && (text == "true" || text == "True"): // the second is Python's
		return true, nil
	case s.admits("boolean") && (text == "false" || text == "False"):
		return false, nil
	case (s.admits("integer") || s.admits("number")) && jsonNumber.MatchString(text):
		return canon.Parse([]byte(text))
	default:
		return text, nil
	}
}

// values reads a field from each of its occurrences. Only an array may have
// several: servers differ on whether the first or the last one counts.
func (s shape) values(texts []string) (any, error) {
	if !s.admits("array") {
		if len(texts) != 1 {
			return nil, errRepeated
		}
		return s.scalar(texts[0])
	}
	item, values := s.items(), make([]any, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = item.scalar(text); err != nil {
			return nil, err
		}
	}
	return values, nil
}

var errRepeated = errors.New("given more than once")
