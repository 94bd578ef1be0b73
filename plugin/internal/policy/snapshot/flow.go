package snapshot

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// maxFlowSteps bounds a flow. What it has not reached by then is left to the decision.
const maxFlowSteps = 1 << 20

// A flow follows values through compiled Rego without any input: from the data,
// the text of the rules and the arguments, through variables, rules and functions.
type flow struct {
	compiler *ast.Compiler
	data     map[string]any
	steps    int

	tools []*registry.Tool       // whose arguments the input holds
	rules map[*ast.Rule][]origin // their values for those tools

	uses    map[string]use // by the name of an origin
	clashes []clash

	reached  map[string]bool // the data that rules come to, by name
	absences map[string]absence

	file     string         // of the module that is being followed
	contract *registry.Tool // whose contract that is, if it is one
	misspelt map[string]bool
}

// An origin is one place that a value may come from. A term with none is not known.
type origin struct {
	name  string
	kind  string // as JSON Schema names types, or "" if that is not known
	value any

	path     []string // in the data
	argument []string // below input.arguments
	// oneOfMany says that it was reached by a key that only a call will give.
	oneOfMany bool
}

// A use is something that rules do with a value, besides ordering it.
type use int

const (
	tested    use = 1 << iota // its type or its value
	converted                 // from a string
	defaulted                 // it has a stand-in
)

var usesOf = map[string]use{
	"eq": tested, "equal": tested, "neq": tested, "internal.member_2": tested,
	"is_number": tested, "is_null": tested, "is_boolean": tested, "is_array": tested, "is_object": tested, "type_name": tested,
	"is_string": converted, "to_number": converted,
}

type variables map[ast.Var][]origin

// follow returns the values of a rule, or of a function for some arguments.
func (f *flow) follow(rule *ast.Rule, arguments [][]origin) (values []origin) {
	if known, ok := f.rules[rule]; ok && arguments == nil {
		return known
	}
	for r := rule; r != nil; r = r.Else {
		vars := variables{}
		for i, parameter := range r.Head.Args[:min(len(r.Head.Args), len(arguments))] {
			f.unify(parameter, arguments[i], vars)
		}
		if f.body(r.Body, vars); r.Head.Value != nil && r.Head.Ref().IsGround() {
			values = append(values, f.term(r.Head.Value, vars)...)
		}
	}
	if arguments == nil {
		f.rules[rule] = values
	}
	return values
}

func (f *flow) body(body ast.Body, vars variables) {
	for _, e := range body {
		if f.steps--; f.steps < 0 {
			return
		}
		switch terms := e.Terms.(type) {
		case *ast.Term:
			f.note(tested, f.term(terms, vars))
		case *ast.Every:
			f.unify(terms.Value, f.below(f.term(terms.Domain, vars), nil), vars)
			f.body(terms.Body, vars)
		case *ast.Not:
			f.body(terms.Body, vars)
		case []*ast.Term:
			if len(e.With) == 0 {
				f.call(e, vars)
			}
		}
	}
}

func (f *flow) call(e *ast.Expr, vars variables) {
	terms, name := e.Operands(), e.Operator().String()
	operands := make([][]origin, len(terms))
	for i, t := range terms {
		operands[i] = f.term(t, vars)
	}
	var result []origin
	arity := f.compiler.GetArity(e.Operator())
	switch declared := ast.BuiltinMap[name]; {
	case e.IsEquality():
		if !vars.bind(terms[0], operands[1]) && !vars.bind(terms[1], operands[0]) {
			f.note(tested, slices.Concat(operands...))
		}
		return
	case declared == nil:
		for _, rule := range f.compiler.GetRulesExact(e.Operator()) {
			result = append(result, f.follow(rule, operands)...)
		}
	case builtin.Orders(e) && arity == 2:
		f.order(e, operands[:2])
	case builtin.Orders(e): // the least or the greatest of a collection
		members := f.members(terms[0], vars)
		f.order(e, members)
		result = slices.Concat(members...)
	case declared == ast.ObjectGet:
		result = operands[0]
		if path, ok := terms[1].Value.(*ast.Array); ok {
			path.Foreach(func(key *ast.Term) { result = f.below(result, key) })
		} else {
			result = f.below(result, terms[1])
		}
		f.note(defaulted, result)
		result = slices.Concat(result, operands[2])
	default:
		f.note(usesOf[name], slices.Concat(operands...))
		if types.Compare(declared.Decl.Result(), types.N) == 0 {
			result = []origin{{kind: "number"}}
		}
	}
	if arity >= 0 && len(terms) > arity {
		f.unify(terms[arity], result, vars)
	}
}

// bind gives a variable its origins, unless t is something else or is bound already.
func (vars variables) bind(t *ast.Term, origins []origin) bool {
	name, ok := t.Value.(ast.Var)
	if _, bound := vars[name]; !ok || bound || len(origins) == 0 {
		return false
	}
	vars[name] = origins
	return true
}

func (f *flow) unify(t *ast.Term, origins []origin, vars variables) {
	if !vars.bind(t, origins) {
		f.note(tested, origins)
	}
}

func (f *flow) note(u use, origins []origin) {
	for _, o := range origins {
		f.uses[o.name] |= u
	}
}

func (f *flow) term(t *ast.Term, vars variables) []origin {
	switch v := t.Value.(type) {
	case ast.Var:
		f.steps -= len(vars[v])
		return vars[v]
	case ast.Ref:
		return f.ref(v, vars)
	}
	if value, err := ast.JSON(t.Value); err == nil && t.Location != nil {
		return []origin{{name: fmt.Sprintf("%s:%d", t.Location.File, t.Location.Row), kind: kindOf(value), value: value}}
	}
	ast.WalkBodies(t, func(comprehension ast.Body) bool {
		f.body(comprehension, maps.Clone(vars))
		return true
	})
	return nil
}

func (f *flow) ref(ref ast.Ref, vars variables) (origins []origin) {
	rest := ref[1:]
	switch {
	case ref.HasPrefix(ast.InputRootRef.Append(ast.StringTerm("arguments"))):
		origins, rest = []origin{{name: "input.arguments", argument: []string{}}}, ref[2:]
	case ref.HasPrefix(ast.DefaultRootRef):
		rules := f.compiler.GetRulesForVirtualDocument(ref.GroundPrefix())
		if len(rules) == 0 {
			origins = []origin{{name: "data", kind: "object", value: f.data, path: []string{}}}
		}
		for _, rule := range rules {
			origins, rest = append(origins, f.follow(rule, nil)...), ref[min(len(rule.Ref()), len(ref)):]
		}
	default:
		origins = f.term(ref[0], vars)
	}
	for _, key := range rest {
		origins = f.below(origins, key)
	}
	return origins
}

// members returns the origins of each member of a collection.
func (f *flow) members(t *ast.Term, vars variables) (members [][]origin) {
	if written, ok := t.Value.(interface{ Foreach(func(*ast.Term)) }); ok {
		written.Foreach(func(member *ast.Term) { members = append(members, f.term(member, vars)) })
		return members
	}
	all := f.below(f.term(t, vars), nil)
	return [][]origin{all, all}
}

// below returns what lies under a key of each origin, or under every key if it is not a constant.
func (f *flow) below(origins []origin, key *ast.Term) (found []origin) {
	step, constant := "_", key != nil && ast.IsScalar(key.Value)
	if constant {
		step = key.String()
		if text, ok := key.Value.(ast.String); ok {
			step = string(text)
		}
	}
	for _, o := range origins {
		add := func(step string, value any) {
			child := origin{name: o.name, kind: kindOf(value), value: value, oneOfMany: o.oneOfMany || !constant}
			if o.path != nil {
				child.path = append(slices.Clip(o.path), step)
				child.name = dataName(child.path)
				f.reached[child.name] = true
			}
			if f.steps--; f.steps >= 0 {
				found = append(found, child)
			}
		}
		fields := object(o.value)
		items, _ := o.value.([]any)
		switch value, present := fields[step]; {
		case f.steps < 0:
			return nil
		case o.argument != nil:
			found = append(found, origin{name: o.name + "." + step, argument: append(slices.Clip(o.argument), step)})
			if constant {
				f.readField(found[len(found)-1].argument, key.Location)
			}
		case constant && present:
			add(step, value)
		case !constant:
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				add(name, fields[name])
			}
		default:
			found = append(found, f.miss(o, key)...)
		}
		for i, item := range items {
			if index := strconv.Itoa(i); !constant || index == step {
				add(index, item)
			}
		}
	}
	return found
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case json.Number:
		return "number"
	case []any:
		return "array"
	}
	return "object"
}
