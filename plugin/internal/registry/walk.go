package registry

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// Walking a value beside its schema may take baseSteps, and stepsPerValue for each value in it.
const baseSteps, stepsPerValue = 1 << 20, 128

func countValues(v any) int {
	n := 1
	for _, item := range as[[]any](v) {
		n += countValues(item)
	}
	for _, value := range as[map[string]any](v) {
		n += countValues(value)
	}
	return n
}

// A walk visits what validation may, and stops when it has no steps left.
type walk struct{ steps int }

// caseVariant finds a key that differs from a declared property only in case.
// Schema and contract would pass over it, and a server that ignores case would
// obey it.
func (w *walk) caseVariant(s *jsonschema.Schema, v any, hops int) (first string) {
	if s == nil {
		return ""
	}
	if w.steps--; w.steps < 0 || hops > 8 {
		return ""
	}
	note := func(problem string) { // the least wins, so that a replay gives the same message
		if problem != "" && (first == "" || problem < first) {
			first = problem
		}
	}
	for _, other := range [...]*jsonschema.Schema{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else} {
		note(w.caseVariant(other, v, hops+1))
	}
	for _, other := range beside(s, as[map[string]any](v)) {
		note(w.caseVariant(other, v, hops+1))
	}
	for i, item := range as[[]any](v) {
		note(w.caseVariant(itemSchema(s, i), item, 0))
		note(w.caseVariant(s.Contains, item, 0))
	}
	for key, value := range as[map[string]any](v) {
		property, declared := s.Properties[key]
		for pattern, matched := range s.PatternProperties {
			if pattern.MatchString(key) {
				note(w.caseVariant(matched, value, 0))
			}
		}
		note(w.caseVariant(cmp.Or(property, as[*jsonschema.Schema](s.AdditionalProperties), s.UnevaluatedProperties), value, 0))
		for name := range s.Properties {
			if !declared && canon.Fold(name) == canon.Fold(key) {
				note(fmt.Sprintf("%.60q differs only in case from the property %q", key, name))
			}
		}
	}
	return first
}

// beside returns the alternatives of s, and the schemas that depend on the value or the scope.
func beside(s *jsonschema.Schema, object map[string]any) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	for key := range object {
		if dependent := cmp.Or(s.DependentSchemas[key], as[*jsonschema.Schema](s.Dependencies[key])); dependent != nil {
			all = append(all, dependent)
		}
	}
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
