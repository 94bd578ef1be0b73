package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// absent is the kind of a key that rules name and the data lacks.
const absent = "absent"

// An absence is such a key. A rule that needs it never fires, and so allows.
type absence struct {
	in  origin
	key string
	at  *ast.Location
}

// miss notes a key that an origin lacks, and returns what stands for it. It returns
// nothing unless the origin is a certain place in data that is the bundle's own.
func (f *flow) miss(in origin, key *ast.Term) []origin {
	name, isName := key.Value.(ast.String)
	if !isName || key.Location == nil || len(in.path) == 0 || in.oneOfMany || in.kind == absent ||
		in.path[0] == root && (len(in.path) == 1 || slices.Contains(reserved, in.path[1])) {
		return nil
	}
	path, ref := append(slices.Clip(in.path), string(name)), ast.DefaultRootRef
	for _, step := range path {
		ref = ref.Append(ast.StringTerm(step))
	}
	if len(f.compiler.GetRulesWithPrefix(ref)) > 0 {
		return nil
	}
	o := origin{name: dataName(path), kind: absent, path: path}
	f.absences[o.name] = absence{in, string(name), key.Location}
	return []origin{o}
}

func dataName(path []string) string { return "data." + strings.Join(path, ".") }

// checkAbsences refuses the keys that the data shows to be mistyped. A key may be
// left out on purpose, so the others get at most a warning.
func (s *Source) checkAbsences(f *flow) (warnings []string, problems []error) {
	for _, name := range slices.Sorted(maps.Keys(f.absences)) {
		a := f.absences[name]
		lack := fmt.Sprintf("%s:%d reads %s, which is not there", a.at.File, a.at.Row, name)
		near := false
		for _, key := range slices.Sorted(maps.Keys(object(a.in.value))) {
			if len(a.key) <= 3 || registry.Nearest(a.key, slices.Values([]string{key})) == "" {
				continue
			}
			path := append(slices.Clip(a.in.path), key)
			if near = true; !f.reached[dataName(path)] {
				problems = append(problems, fmt.Errorf("%s: no rule names %q, and %s: spell them alike", s.place(path), key, lack))
			}
		}
		switch {
		case a.in.kind == "string" && f.uses[a.in.name] == 0:
			problems = append(problems, fmt.Errorf("%s: %s is the string %.40q, and %s: in YAML, a space must follow a key's colon",
				s.place(a.in.path), label(a.in.path), a.in.value, lack))
		case f.uses[name]&defaulted != 0:
		case near || slices.ContainsFunc(f.clashes, func(c clash) bool { return c.name == name }):
			warnings = append(warnings, lack+", so what rests on it is undefined")
		}
	}
	return warnings, problems
}
