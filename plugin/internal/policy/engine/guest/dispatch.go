package guest

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// callDynamic calls the rule at a computed path, as in contracts[server][name].
// If there is none it leaves the current block, and the plan looks in data.
func (f *function) callDynamic(s *ir.CallDynamicStmt) {
	f.emit("i32.const %d", f.dispatch(s.Path))
	for _, part := range s.Path {
		if _, fixed := part.Value.(ir.StringIndex); !fixed {
			f.emit("%s call $get", f.operand(part))
		}
	}
	place := f.temporary()
	f.emit("local.tee %s i32.eqz br_if 0", place)
	for _, argument := range s.Args {
		f.emit("local.get %s", f.local(argument))
	}
	f.emit("local.get %s call $place call_indirect (param i32 i32) (result i32)", place)
	f.emit("local.tee %s i32.eqz br_if 3", f.local(s.Result)) // past the three blocks that the planner puts around it
}

// dispatch returns nested objects that lead from the variable parts of path
// to a function's place in the table. A function that takes more than input
// and data has null there, which defers.
func (m *module) dispatch(path []ir.Operand) Value {
	var pattern string
	for _, part := range path {
		if _, fixed := part.Value.(ir.StringIndex); fixed {
			pattern += part.Value.String()
		}
		pattern += "/"
	}
	if v, ok := m.dispatches[pattern]; ok {
		return v
	}
	var tree any = map[string]any{}
	for _, fn := range m.policy.Funcs.Funcs {
		keys, ok := m.variableParts(path, fn.Path)
		if !ok {
			continue
		}
		var place any
		if len(fn.Params) == 2 {
			label := m.callee(fn.Name, 2)
			if !slices.Contains(m.table, label) {
				m.table = append(m.table, label)
			}
			place = slices.Index(m.table, label)
		}
		tree = graft(tree, keys, place)
	}
	v := m.constant(ast.MustInterfaceToValue(tree))
	m.dispatches[pattern] = v
	return v
}

// variableParts returns what path has where pattern has a variable, if the
// rest is the same.
func (m *module) variableParts(pattern []ir.Operand, path []string) (parts []string, ok bool) {
	if len(pattern) != len(path) {
		return nil, false
	}
	for i, part := range path {
		if s, fixed := pattern[i].Value.(ir.StringIndex); !fixed {
			parts = append(parts, part)
		} else if m.policy.Static.Strings[s].Value != part {
			return nil, false
		}
	}
	return parts, true
}

func graft(tree any, keys []string, leaf any) any {
	if len(keys) == 0 {
		return leaf
	}
	node, ok := tree.(map[string]any)
	if !ok {
		node = map[string]any{}
	}
	node[keys[0]] = graft(node[keys[0]], keys[1:], leaf)
	return node
}
