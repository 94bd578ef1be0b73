package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A decision fails where it orders a number against a value of another type
// (see builtin.OrderStrictly). checkOrderings finds that at load, as far as
// the bundle shows it, and names the place where the value was typed. On
// its way it meets the names of arguments and of data that are misspelt.
func (s *Source) checkOrderings(sources map[string]string, tools *registry.Registry) (warnings []string, _ error) {
	isContract := func(name string) bool { return strings.HasPrefix(name, root+"/contracts/") }
	if !slices.ContainsFunc(slices.Collect(maps.Values(sources)), mayErr) && !slices.ContainsFunc(slices.Collect(maps.Keys(sources)), isContract) {
		return nil, nil
	}
	modules := map[string]*ast.Module{}
	for name, text := range sources {
		if m, err := ast.ParseModule(s.path(name), text); err == nil && !(module{m, names(m.Package.Path)[1:]}).in("gate") {
			modules[name] = m
		}
	}
	compiler := ast.NewCompiler()
	if compiler.Compile(modules); compiler.Failed() {
		return nil, nil // the engine reports it
	}
	f := &flow{
		compiler: compiler, data: s.Data, steps: maxFlowSteps,
		uses: map[string]use{}, reached: map[string]bool{}, absences: map[string]absence{}, misspelt: map[string]bool{},
	}
	for _, name := range slices.Sorted(maps.Keys(compiler.Modules)) {
		m := module{compiler.Modules[name], names(compiler.Modules[name].Package.Path)[1:]}
		f.file, f.tools, f.rules = s.path(name), m.tools(tools), map[*ast.Rule][]origin{}
		if f.contract = nil; m.in("contracts") && len(f.tools) == 1 {
			f.contract = f.tools[0]
		}
		for _, rule := range m.Rules {
			f.follow(rule, nil)
		}
	}
	var problems []error
	if f.steps >= 0 { // or else it is not known what the rules reach
		warnings, problems = s.checkAbsences(f)
	}
	for _, problem := range slices.Sorted(maps.Keys(f.misspelt)) {
		problems = append(problems, errors.New(problem))
	}
	reported := map[string]bool{}
	for _, c := range f.clashes {
		if !reported[c.name] && c.kind != absent && c.isMistake(f.uses[c.name]&^defaulted) {
			reported[c.name], problems = true, append(problems, s.describe(c))
		}
	}
	return warnings, errors.Join(problems[:min(len(problems), maxClashes)]...)
}

const maxClashes = 20

// mayErr spares most bundles the time to compile their Rego twice.
var mayErr = regexp.MustCompile(`[<>]|\b(min\(|max\(|data\.)`).MatchString

// tools returns those whose calls the module's rules are asked about.
func (m module) tools(all *registry.Registry) []*registry.Tool {
	if m.in("shared") {
		return all.Tools()
	}
	if m.in("contracts") && len(m.path) == 4 {
		if tool, err := all.Lookup(m.path[2] + "/" + m.path[3]); err == nil {
			return []*registry.Tool{tool}
		}
	}
	return nil
}

// A clash is a value that is no number, and the place that orders it against one.
type clash struct {
	origin
	at *ast.Location
}

// numberLike matches what people type for a number: 2,500, "2500", 2 500, €2.500,00, 5k, 10%.
var numberLike = regexp.MustCompile(`^[\pZ\s]*(\pL{3}\pZ?|\p{Sc}\pZ?)?[-+−]?\p{Sc}?\pN[\pN.,_'’\pZ]*(\pL{1,7}|\p{Sc}|%|-)?[\pZ\s]*$`)

// isMistake tells a slip from a value that the rules expect, such as
// "unlimited", or that they may never bring to this place.
func (c clash) isMistake(u use) bool {
	text, _ := c.value.(string)
	if numberLike.MatchString(text) {
		return u&converted == 0
	}
	return u == 0 && (!c.oneOfMany || c.kind == "null")
}

func (s *Source) describe(c clash) error {
	what := "is of type " + c.kind
	if text, ok := c.value.(string); ok {
		what = fmt.Sprintf("is the string %.40q", text)
	} else if c.kind == "null" {
		what = "is empty"
	}
	switch {
	case c.path != nil:
		return fmt.Errorf("%s: %s %s, and %s:%d orders it against a number: write it as plain digits, with no quotes, commas or unit",
			s.place(c.path), label(c.path), what, c.at.File, c.at.Row)
	case c.argument != nil:
		return fmt.Errorf("%s:%d: %s %s, and is ordered against a number: read it with to_number", c.at.File, c.at.Row, c.name, what)
	}
	return fmt.Errorf("%s: a value that %s is ordered against a number: write it as plain digits, with no quotes, commas or unit", c.name, what)
}

// order notes the values that an expression may order against a number.
func (f *flow) order(e *ast.Expr, sides [][]origin) {
	for _, side := range sides {
		for i, o := range side {
			if o.argument != nil {
				side[i].kind = argumentType(f.tools, o.argument)
			}
		}
	}
	isNumber := func(o origin) bool { return o.kind == "number" }
	for i, side := range sides {
		if !slices.ContainsFunc(slices.Concat(sides[:i], sides[i+1:]), func(other []origin) bool { return slices.ContainsFunc(other, isNumber) }) {
			continue
		}
		for _, o := range side {
			if o.kind != "" && !isNumber(o) && (o.kind != "null" || o.path != nil) {
				o.oneOfMany = o.oneOfMany || o.path == nil && len(side) > 1 // such as a default
				f.clashes = append(f.clashes, clash{o, e.Location})
			}
		}
	}
}

// argumentType returns the type that every tool with an argument gives it, or "".
func argumentType(tools []*registry.Tool, path []string) (agreed string) {
	for _, tool := range tools {
		schema := schemaAt(tool, path)
		if schema == nil {
			continue
		}
		kind := typeOf(schema)
		if kind == "" || agreed != "" && kind != agreed {
			return ""
		}
		agreed = kind
	}
	return agreed
}

// typeOf returns the one type, null aside, that a schema gives a value, or "".
func typeOf(schema map[string]any) string {
	kinds := texts(schema["type"])
	if kind, ok := schema["type"].(string); ok {
		kinds = []string{kind}
	}
	if alternatives, ok := schema["anyOf"].([]any); ok && kinds == nil {
		for _, alternative := range alternatives {
			kind, _ := object(alternative)["type"].(string)
			kinds = append(kinds, kind)
		}
	}
	found := map[string]bool{}
	for _, kind := range kinds {
		found[strings.Replace(kind, "integer", "number", 1)] = true
	}
	if delete(found, "null"); len(found) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(found))[0]
}
