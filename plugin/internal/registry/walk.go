package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// caseVariant finds a key that differs only in case from a property that one of
// schemas declares. Schema and contract would pass over it, and a server that
// ignores case would obey it.
func (v *validator) caseVariant(schemas []*jsonschema.Schema, value any) (first string) {
	if !hasParts(value) {
		return ""
	}
	note := func(problem string) { // the least wins, so that a replay gives the same message
		if problem != "" && (first == "" || problem < first) {
			first = problem
		}
	}
	schemas = v.applying(schemas, as[map[string]any](value))
	var below []*jsonschema.Schema
	for i, item := range as[[]any](value) {
		if !hasParts(item) {
			continue
		}
		below = below[:0]
		for _, s := range schemas {
			below = append(below, itemSchema(s, i), s.Contains)
		}
		note(v.caseVariant(below, item))
	}
	for key, member := range as[map[string]any](value) {
		below = below[:0]
		for _, s := range schemas {
			v.heedDeadline()
			property, declared := s.Properties[key]
			below = append(below, cmp.Or(property, as[*jsonschema.Schema](s.AdditionalProperties), s.UnevaluatedProperties))
			for pattern, matched := range s.PatternProperties {
				if pattern.MatchString(key) {
					below = append(below, matched)
				}
			}
			if declared {
				continue
			}
			folded := canon.Fold(key)
			for name := range s.Properties {
				if canon.Fold(name) == folded {
					note(fmt.Sprintf("%.60q differs only in case from the property %q", key, name))
				}
			}
		}
		note(v.caseVariant(below, member))
	}
	return first
}

func hasParts(v any) bool { return len(as[[]any](v)) > 0 || len(as[map[string]any](v)) > 0 }

// applying returns the keywords of schemas and of all that may apply beside them, each once.
func (v *validator) applying(schemas []*jsonschema.Schema, object map[string]any) (found []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{nil: true}
	for pending := slices.Clone(schemas); len(pending) > 0; pending = pending[1:] {
		s := v.rules[pending[0]]
		if seen[s] {
			continue
		}
		v.step()
		seen[s], found, pending = true, append(found, s), append(pending, beside(s)...)
		for key, dependent := range dependents(s) {
			if _, ok := object[key]; ok {
				pending = append(pending, dependent)
			}
		}
	}
	return found
}

// beside returns the schemas that s applies to its own value, whatever that is.
func beside(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	for _, other := range [...]*jsonschema.Schema{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else} {
		if other != nil {
			all = append(all, other)
		}
	}
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	return all
}

// dependents returns the schemas that s applies to an object that has their key.
func dependents(s *jsonschema.Schema) map[string]*jsonschema.Schema {
	if len(s.Dependencies) == 0 {
		return s.DependentSchemas
	}
	all := map[string]*jsonschema.Schema{}
	for key, dependent := range s.Dependencies {
		all[key] = as[*jsonschema.Schema](dependent)
	}
	maps.Copy(all, s.DependentSchemas)
	return all
}

func itemSchema(s *jsonschema.Schema, i int) *jsonschema.Schema {
	for _, prefix := range [][]*jsonschema.Schema{s.PrefixItems, as[[]*jsonschema.Schema](s.Items)} {
		if i < len(prefix) {
			return prefix[i]
		}
	}
	return cmp.Or(s.Items2020, as[*jsonschema.Schema](s.Items), as[*jsonschema.Schema](s.AdditionalItems), s.UnevaluatedItems)
}

// subschemas returns every schema that s names, among nils.
func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(beside(s), s.PrefixItems, as[[]*jsonschema.Schema](s.Items), []*jsonschema.Schema{
		s.Items2020, as[*jsonschema.Schema](s.Items), as[*jsonschema.Schema](s.AdditionalItems), s.UnevaluatedItems, s.Contains,
		as[*jsonschema.Schema](s.AdditionalProperties), s.UnevaluatedProperties, s.PropertyNames, s.ContentSchema,
	})
	for _, dependent := range s.Dependencies {
		all = append(all, as[*jsonschema.Schema](dependent))
	}
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	return slices.AppendSeq(all, maps.Values(s.PatternProperties))
}
