package registry

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	kindPath, kindURL = "path", "url"

	// maxReachWork bounds the subschemas that are visited for one tool.
	maxReachWork = 20_000
)

// sections are those of a contract that can be written once for a whole server,
// by the kind of argument that each is about.
var sections = map[string]string{kindPath: "files", kindURL: "web"}

// The names are matched in snake case.
var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|[^\pL\pN]+`)
	urlName   = regexp.MustCompile(`(^|_)(url|uri|link|href|endpoint|webhook|website)s?$`)
	pathName  = regexp.MustCompile(`(^|_)((file|dir|folder|path)_?(name|path)?|directory|directories|cwd|workdir)s?$`)
	// An end of a copy is a path or a URL only where the tool's name or its own description says so.
	endName   = regexp.MustCompile(`^(source|src|from|destination|dest|dst|target|to|input|output|location|root)s?$`)
	aboutPath = regexp.MustCompile(`(^|_)(file|path|dir|directory|folder)s?(_|$)`)
	aboutURL  = regexp.MustCompile(`(^|_)(url|uri)s?(_|$)`)
)

func snake(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}")) }

// A reach finds the arguments of one tool that hold paths or URLs.
type reach struct {
	tool  *Tool
	root  map[string]any
	found map[string][]string // dotted names, by kind

	following []string // the references that lead here
	work      int
}

// reach returns the dotted names of such arguments, by their kind. A * stands
// for each item of a list. The review has the last word on an argument's kind.
func (t *Tool) reach() (map[string][]string, error) {
	r := &reach{tool: t, root: t.InputSchema(), found: map[string][]string{}}
	if r.visit(r.root, nil, ""); r.work > maxReachWork {
		return nil, errors.New("its schema is too large to search for paths and URLs")
	}
	for kind, names := range r.found {
		r.found[kind] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	return r.found, nil
}

func (r *reach) visit(v any, at []string, description string) {
	schema, ok := v.(map[string]any)
	if r.work++; !ok || r.work > maxReachWork {
		return
	}
	description += " " + as[string](schema["description"])
	ref := as[string](schema["$ref"])
	// A schema that holds itself is followed twice, to show that it does.
	if first := slices.Index(r.following, ref); ref != "" && (first < 0 || !slices.Contains(r.following[first+1:], ref)) {
		r.following = append(r.following, ref)
		r.visit(r.resolve(ref), at, description)
		r.following = r.following[:len(r.following)-1]
	}
	composite := ref != ""
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, alternative := range as[[]any](schema[keyword]) {
			r.visit(alternative, at, description)
			composite = true
		}
	}
	r.visit(schema["items"], append(slices.Clip(at), "*"), description)
	properties := as[map[string]any](schema["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		r.visit(properties[name], append(slices.Clip(at), name), "")
	}
	types := append(as[[]any](schema["type"]), schema["type"])
	if len(at) > 0 && (slices.Contains(types, "string") || schema["items"] == nil && properties == nil && !composite &&
		(schema["type"] == nil || slices.Contains(types, "array"))) {
		r.note(at, schema, description)
	}
}

func (r *reach) resolve(ref string) (v any) {
	v = r.root
	for _, token := range strings.Split(ref, "/")[1:] {
		v = as[map[string]any](v)[token]
	}
	return v
}

// note takes an argument that may hold text.
func (r *reach) note(at []string, schema map[string]any, description string) {
	if at[len(at)-1] == "*" && len(at) > 1 { // a contract takes a list where it takes one value
		at = at[:len(at)-1]
	}
	dotted, name := strings.Join(at, "."), snake(at[len(at)-1])
	kind := as[string](as[map[string]any](r.tool.Review.Arguments[dotted])["kind"])
	switch format, says := as[string](schema["format"]), snake(description); {
	case kind != "", schema["enum"] != nil:
	case format == "uri", format == "url", format == "iri", urlName.MatchString(name):
		kind = kindURL
	case strings.HasSuffix(format, "path"), pathName.MatchString(name):
		kind = kindPath
	case endName.MatchString(name) && aboutURL.MatchString(says):
		kind = kindURL
	case endName.MatchString(name) && (aboutPath.MatchString(says) || aboutPath.MatchString(snake(r.tool.Name))):
		kind = kindPath
	default:
		kind = as[string](r.tool.specified[dotted])
	}
	if sections[kind] == "" {
		return
	}
	if slices.ContainsFunc(at, func(step string) bool { return strings.Contains(step, ".") }) {
		dotted = unnameable + dotted
	}
	r.found[kind] = append(r.found[kind], dotted)
}

// unnameable marks a name that has a dot of its own, which a contract would take for a step.
const unnameable = "."
