package registry

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Servers publish schemas that mix drafts, OpenAPI and what their own language's
// serializer makes of an unset field. Each such form has one meaning, which is
// restated here in the schema's declared draft. No limit is dropped, and the
// pinned definition stays as it was published.

// A restatement is the work on one schema document.
type restatement struct {
	draft4, before2020, recursive bool

	references []map[string]any  // the schemas that have a $ref
	moves      map[string]string // the pointers of subschemas, by their former ones
}

// restate rewrites a schema in place.
func restate(document any) {
	draft := as[string](as[map[string]any](document)["$schema"])
	r := &restatement{draft4: strings.Contains(draft, "draft-04"), recursive: strings.Contains(draft, "2019-09"), moves: map[string]string{}}
	r.before2020 = r.recursive || strings.Contains(draft, "draft-0")
	r.schema(document, "#", "#")
	for _, schema := range r.references {
		var pointer string
		for i, token := range strings.Split(as[string](schema["$ref"]), "/") {
			if i > 0 {
				pointer += "/"
			}
			pointer = cmp.Or(r.moves[pointer+token], pointer+token)
		}
		schema["$ref"] = pointer
	}
}

// schema restates the schema at a pointer. A $recursiveRef in it means the one at anchor.
func (r *restatement) schema(v any, at, anchor string) {
	for i, item := range as[[]any](v) {
		r.schema(item, at+"/"+strconv.Itoa(i), anchor)
	}
	s, ok := v.(map[string]any)
	if !ok {
		return
	}
	dropUnset(s)
	gatherRequired(s)
	if !r.draft4 {
		ExclusiveBounds(s)
	}
	if !r.recursive {
		if s["$recursiveAnchor"] == true {
			anchor = at
		}
		if s["$recursiveRef"] == "#" && s["$ref"] == nil {
			s["$ref"] = anchor
			delete(s, "$recursiveRef")
		}
		delete(s, "$recursiveAnchor")
	}
	if _, tuple := s["items"].([]any); tuple && !r.before2020 && s["prefixItems"] == nil {
		r.move(s, "items", s, "prefixItems", at, at)
		r.move(s, "additionalItems", s, "items", at, at)
	}
	if s["nullable"] == true {
		r.admitNull(s, at)
	}
	if _, ok := s["$ref"].(string); ok {
		r.references = append(r.references, s)
	}
	for _, keyword := range nestedSchemas {
		r.schema(s[keyword], at+"/"+keyword, anchor)
	}
	for _, keyword := range namedSchemas {
		for name, member := range as[map[string]any](s[keyword]) {
			r.schema(member, at+"/"+keyword+"/"+url.PathEscape(escapeToken.Replace(name)), anchor)
		}
	}
}

func (r *restatement) move(from map[string]any, old string, to map[string]any, name, fromAt, toAt string) {
	if value, ok := from[old]; ok {
		delete(from, old)
		to[name], r.moves[fromAt+"/"+old] = value, toAt+"/"+name
	}
}

// admitNull restates OpenAPI's nullable. Only the keywords below can refuse a null.
func (r *restatement) admitNull(s map[string]any, at string) {
	others := map[string]any{}
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "const"} {
		r.move(s, keyword, others, keyword, at, at+"/anyOf/1")
	}
	if len(others) > 0 {
		s["anyOf"] = []any{map[string]any{"type": "null"}, others}
	}
	if name, ok := s["type"].(string); ok {
		s["type"] = []any{name}
	}
	for keyword, null := range map[string]any{"type": "null", "enum": nil} {
		if listed, ok := s[keyword].([]any); ok && !slices.Contains(listed, null) {
			s[keyword] = append(listed, null)
		}
	}
}

// dropUnset removes the keywords that are null, and prose, whatever its shape.
func dropUnset(s map[string]any) {
	maps.DeleteFunc(s, func(keyword string, value any) bool {
		return value == nil && keyword != "const" || slices.Contains(proseKeywords, keyword) ||
			keyword == "$id" && strings.HasPrefix(as[string](value), "#/") // a generator's note of its own place
	})
}

// gatherRequired lists the properties that say "required": true of themselves, as in draft 3.
func gatherRequired(s map[string]any) {
	if _, own := s["required"].(bool); own {
		delete(s, "required")
	}
	required, isList := s["required"].([]any)
	if !isList && s["required"] != nil {
		return
	}
	required = slices.Clone(required)
	properties := as[map[string]any](s["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if as[map[string]any](properties[name])["required"] == true {
			required = append(required, name)
		}
	}
	seen := map[string]bool{}
	required = slices.DeleteFunc(required, func(v any) bool {
		name, ok := v.(string)
		again := ok && seen[name]
		seen[name] = true
		return again
	})
	if s["required"] = required; len(required) == 0 {
		delete(s, "required")
	}
}

// ExclusiveBounds restates the boolean exclusiveMinimum and exclusiveMaximum of
// draft 4 and OpenAPI 3.0 as the numbers that later drafts have.
func ExclusiveBounds(s map[string]any) {
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if on, ok := s[exclusive].(bool); ok {
			delete(s, exclusive)
			if on && s[bound] != nil {
				s[exclusive] = s[bound]
				delete(s, bound)
			}
		}
	}
}
