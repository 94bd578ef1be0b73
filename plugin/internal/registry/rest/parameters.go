package rest

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// parameter says where an argument is found in a request.
type parameter struct {
	Argument string `json:"argument"`
	Name     string `json:"name"`
	In       string `json:"in"`
	Style    string `json:"style"`
	Explode  bool   `json:"explode"`
	// Slashes says that a variable of the path may span several segments.
	Slashes bool `json:"slashes"`
}

// readParameters reads the arguments outside the body. The query may hold
// nothing else, since the service might act on what the gate did not see.
func (op *operation) readParameters(variables map[string]string, rawQuery string, header http.Header) (object, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, fmt.Errorf("query: %w", err)
	}
	for _, name := range op.Credentials {
		if !op.declares(name) {
			delete(query, name)
		}
	}
	arguments := object{}
	var spread []parameter // objects whose members are query parameters
	for _, p := range op.Parameters {
		s, _ := op.arguments.member(p.Argument)
		if p.In == "query" && (p.Style == "deepObject" || p.Style == "form" && p.Explode && s.admits("object")) {
			spread = append(spread, p)
			continue
		}
		if listed := p.Name + "[]"; p.In == "query" && s.admits("array") && !query.Has(p.Name) && query.Has(listed) && !op.declares(listed) {
			p.Name, p.Explode = listed, true
		}
		texts := p.take(variables, query, header)
		if len(texts) == 0 {
			continue
		}
		if arguments[p.Argument], err = p.read(s, texts); err != nil {
			return nil, fmt.Errorf("%s parameter %q: %w", p.In, p.Name, err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(query)) {
		if err := op.readMember(spread, key, query[key], arguments); err != nil {
			return nil, fmt.Errorf("query parameter %q: %w", key, err)
		}
	}
	return arguments, nil
}

func (op *operation) declares(name string) bool {
	return slices.ContainsFunc(op.Parameters, func(p parameter) bool { return p.In == "query" && p.Name == name })
}

// take returns each occurrence of p, and removes it from the query.
func (p parameter) take(variables map[string]string, query url.Values, header http.Header) []string {
	var texts []string
	switch p.In {
	case "path":
		texts = []string{variables[p.Name]}
	case "header":
		texts = header.Values(p.Name)
	case "query":
		texts = query[p.Name]
		delete(query, p.Name)
	case "cookie":
		// net/http drops a cookie that it finds malformed; the service may not.
		for pair := range strings.SplitSeq(strings.Join(header.Values("Cookie"), ";"), ";") {
			if name, value, _ := strings.Cut(pair, "="); strings.TrimSpace(name) == p.Name {
				texts = append(texts, strings.TrimSpace(value))
			}
		}
	}
	return texts
}

func (p parameter) read(s shape, texts []string) (any, error) {
	if p.In == "query" && p.Explode && p.Style != "json" {
		return s.values(texts)
	}
	if len(texts) > 1 {
		return nil, errRepeated
	}
	separator := ","
	switch p.Style {
	case "json":
		return canon.Parse([]byte(texts[0]))
	case "spaceDelimited":
		separator = " "
	case "pipeDelimited":
		separator = "|"
	}
	if !s.structured() {
		return s.scalar(texts[0])
	}
	var parts []string
	if texts[0] != "" {
		parts = strings.Split(texts[0], separator)
	}
	if p.In == "header" {
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
	}
	if s.admits("array") {
		return s.values(parts)
	}
	fields := url.Values{}
	for len(parts) > 0 {
		name, value, ok := strings.Cut(parts[0], "=")
		switch {
		case p.Explode && ok:
			parts = parts[1:]
		case !p.Explode && len(parts) > 1:
			name, value, parts = parts[0], parts[1], parts[2:]
		default:
			return nil, errors.New("not a list of names and values")
		}
		fields.Add(name, value)
	}
	return readFields(s, fields)
}

// readMember reads a query parameter as a member of one of the spread objects.
func (op *operation) readMember(spread []parameter, key string, texts []string, arguments object) error {
	for _, p := range spread {
		s, _ := op.arguments.member(p.Argument)
		if strings.HasPrefix(key, p.Name+"[") { // SDKs write any object so, whatever its style
			return setField(arguments, op.arguments, p.Argument, key[len(p.Name):], texts)
		} else if _, ok := s.member(key); ok && p.Style != "deepObject" {
			return setField(arguments, op.arguments, p.Argument, "["+key+"]", texts)
		}
	}
	return errors.New("the pinned operation has no such parameter")
}

// maxFieldDepth bounds the brackets in the name of a field.
const maxFieldDepth = 16

// setField stores a field such as name[a][b], whose brackets are in rest, in
// nested objects. A final [] marks an array.
func setField(into object, s shape, name, rest string, texts []string) error {
	for range maxFieldDepth + 1 {
		s, _ = s.member(name)
		if rest == "" || rest == "[]" && s.admits("array") {
			if into[name] != nil {
				return errRepeated
			}
			var err error
			into[name], err = s.values(texts)
			return err
		}
		if into[name] == nil {
			into[name] = object{}
		}
		child, isObject := into[name].(object)
		next, after, closed := strings.Cut(rest, "]")
		if !isObject || !closed || len(next) < 2 || next[0] != '[' {
			return errors.New("its brackets cannot be read as members of an object")
		}
		into, name, rest = child, next[1:], after
	}
	return fmt.Errorf("more than %d levels of brackets", maxFieldDepth)
}

// readFields reads the fields of a form as an object.
func readFields(s shape, fields url.Values) (object, error) {
	values := object{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, rest := key, ""
		if _, declared := s.member(key); !declared && strings.Index(key, "[") > 0 {
			name, _, _ = strings.Cut(key, "[")
			rest = key[len(name):]
		}
		if err := setField(values, s, name, rest, fields[key]); err != nil {
			return nil, fmt.Errorf("field %q: %w", key, err)
		}
	}
	return values, nil
}
