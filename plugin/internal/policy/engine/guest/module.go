package guest

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

var (
	//go:embed runtime.wat
	runtimeText string
	//go:embed collections.wat
	collectionsText string
	//go:embed sort.wat
	sortText string
	//go:embed builtins.wat
	builtinsText string
)

// A module is a translation in progress.
type module struct {
	policy  *ir.Policy
	planned map[string]*ir.Func

	image     *Heap // memory as every instance starts with it
	constants map[string]Value

	code       bytes.Buffer
	labels     map[string]string // of the functions written, by name in the plan
	bodies     map[string]string // the same labels, by code
	dispatches map[string]Value
	table      []string // the functions that are called by a computed path
}

// Translate returns a module in the WebAssembly text format that runs policy's
// plans over data. It imports the function groundwall.host, and exports
// "memory" and the function "eval"; see Heap for how to drive them.
//
// Every negation in the planned Rego must have the form that Prepare gives it.
func Translate(policy *ir.Policy, data ast.Value) (text string, err error) {
	defer catch(&err)
	m := &module{
		policy: policy, planned: map[string]*ir.Func{},
		image: newImage(), constants: map[string]Value{},
		labels: map[string]string{}, bodies: map[string]string{}, dispatches: map[string]Value{},
	}
	for _, fn := range policy.Funcs.Funcs {
		m.planned[fn.Name] = fn
	}
	document := m.image.write(data)
	m.image.markStored(document)
	m.entry(document)
	return m.text(), nil
}

// entry writes "eval", which runs the plan that the frame names.
func (m *module) entry(data Value) {
	var calls strings.Builder
	for i, plan := range m.policy.Plans.Plans {
		label := m.define(&ir.Func{Params: []ir.Local{ir.Input, ir.Data}, Return: -1, Blocks: plan.Blocks})
		fmt.Fprintf(&calls, "(if (i32.eq (i32.load (i32.const %d)) (i32.const %d)) (then\n", atPlan, i)
		fmt.Fprintf(&calls, "(i32.store (i32.const %d) (call %s (i32.load (i32.const %d)) (i32.const %d)))))\n",
			atResult, label, atInput, data)
	}
	fmt.Fprintf(&m.code, "(func (export \"eval\") (call $begin)\n%s)\n", calls.String())
}

func (m *module) text() string {
	base := m.image.word(atNext)
	m.image.put(atBase, base)

	var out strings.Builder
	out.WriteString("(module\n" + runtimeText + collectionsText + sortText + builtinsText)
	out.Write(m.code.Bytes())
	fmt.Fprintf(&out, "(global $memo_size i32 (i32.const %d))\n", 4*len(m.bodies))
	fmt.Fprintf(&out, "(table funcref (elem %s))\n", strings.Join(m.table, " "))
	fmt.Fprintf(&out, "(memory (export \"memory\") %d)\n(data (i32.const 0) \"", base/PageSize+2)
	const digits = "0123456789abcdef"
	for _, b := range m.image.bytes[:base] {
		out.Write([]byte{'\\', digits[b>>4], digits[b&15]})
	}
	out.WriteString("\"))\n")
	return out.String()
}

// callee returns the label of a planned function or a builtin, and writes its
// code on first use. Rego has no recursion.
func (m *module) callee(name string, arity int) string {
	label, ok := m.labels[name]
	if !ok {
		if fn := m.planned[name]; fn != nil {
			label = m.define(fn)
		} else {
			label = m.builtin(name, arity)
		}
		m.labels[name] = label
	}
	return label
}

// define writes fn, unless the same code is there already: the planner copies
// every rule that a test reaches for each set of mocks.
func (m *module) define(fn *ir.Func) string {
	signature, body := m.translate(fn)
	if label, ok := m.bodies[signature+body]; ok {
		return label
	}
	slot := len(m.bodies)
	label := fmt.Sprintf("$f%d", slot)
	m.bodies[signature+body] = label
	if len(fn.Params) == 2 { // only input and data: a rule, which is computed once
		body = fmt.Sprintf(memoized, 4*slot, body)
	}
	fmt.Fprintf(&m.code, "(func %s %s\n%s(local.get $result))\n", label, signature, body)
	return label
}

// memoized wraps a rule's code. Its slot holds the value with the lowest bit
// set, so that an undefined rule is remembered too.
const memoized = `(if (local.tee $result (i32.load offset=%[1]d (global.get $memo)))
(then (return (i32.xor (local.get $result) (i32.const 1)))))
%[2]s(i32.store offset=%[1]d (global.get $memo) (i32.or (local.get $result) (i32.const 1)))
`

// builtin writes a function that tries the builtin's shortcut in builtins.wat,
// if there is one, and otherwise asks the host.
func (m *module) builtin(name string, arity int) string {
	if arity >= maxArguments {
		panic(failure{fmt.Errorf("%s takes more than %d arguments", name, maxArguments-1)})
	}
	label := fmt.Sprintf("$b%d", len(m.labels))
	fmt.Fprintf(&m.code, "(func %s (param%s) (result i32) (local $result i32)\n", label, strings.Repeat(" i32", arity))
	if shortcut := "$builtin." + name; strings.Contains(builtinsText, "(func "+shortcut+" ") {
		for i := range arity {
			fmt.Fprintf(&m.code, "local.get %d\n", i)
		}
		fmt.Fprintf(&m.code, "call %s local.tee $result if local.get $result return end\n", shortcut)
	}
	for i := range arity {
		fmt.Fprintf(&m.code, "(i32.store (i32.const %d) (local.get %d))\n", atArguments+4*i, i)
	}
	fmt.Fprintf(&m.code, "(i32.store (i32.const %d) (i32.const 0))\n", atArguments+4*arity)
	fmt.Fprintf(&m.code, "(call $ask (i32.const %d)))\n", m.constant(ast.String(name)))
	return label
}
