package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// A TestResult is the outcome of one test rule.
type TestResult struct {
	Name string // such as "data.bank_test.test_limit"
	File string
	Line int
	Err  error // nil if the test passed
}

// Test runs every test_ rule of p's modules on the engine that o names. As in
// a decision, a failed builtin is an error. p.Query is not used.
func Test(ctx context.Context, p Program, o Options) ([]TestResult, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	checked, tests, err := checkTests(ctx, p)
	if err != nil || len(tests) == 0 {
		return nil, err
	}
	var m *machine
	pristine := func() (*policy, error) { return checked, nil }
	if o.Kind == Wasm {
		if m, err = testMachine(ctx, checked, tests, o); err != nil {
			return nil, err
		}
		pristine = sync.OnceValues(func() (*policy, error) {
			policy, _, err := checkTests(ctx, p)
			return policy, err
		})
	}
	results := make([]TestResult, len(tests))
	for i, t := range tests {
		out, _, err := evaluate(ctx, o, m, uint32(i), func() (*interpreter, error) {
			policy, err := pristine()
			if err != nil {
				return nil, err
			}
			return policy.interpreter(ctx, t.rule.String())
		}, nil)
		results[i] = t.TestResult
		results[i].Err = t.judge(string(out), err)
	}
	return results, nil
}

// A test is a test rule under the name that isolate gave it.
type test struct {
	TestResult
	rule     ast.Ref
	hasCases bool // then the rule's value is the set of the cases that failed
}

func (t test) judge(value string, err error) error {
	switch {
	case errors.Is(err, ErrUndefined):
		return errors.New("the test does not hold")
	case err != nil:
		return err
	case t.hasCases && value != "[]":
		return fmt.Errorf("the test does not hold for %s", value)
	case !t.hasCases && value != "true":
		return fmt.Errorf("the test gives %s", value)
	}
	return nil
}

func checkTests(ctx context.Context, p Program) (*policy, []test, error) {
	modules, err := parse(p.Modules)
	if err != nil {
		return nil, nil, err
	}
	var tests []test
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		module := modules[file]
		for _, rule := range module.Rules {
			head := rule.Head.Ref()
			if len(rule.Head.Args) > 0 || !slices.ContainsFunc(head, isTestName) {
				continue
			}
			t := test{TestResult: TestResult{Name: rule.Ref().GroundPrefix().String(), File: file, Line: rule.Location.Row}}
			name := ast.Var(fmt.Sprintf("_groundwall_test_%d", len(tests)))
			t.rule = module.Package.Path.Append(ast.StringTerm(string(name)))
			t.hasCases = isolate(rule, name)
			tests = append(tests, t)
		}
	}
	policy, err := p.compile(ctx, modules)
	return policy, tests, err
}

func isTestName(t *ast.Term) bool { return strings.HasPrefix(strings.Trim(t.String(), `"`), "test_") }

// isolate gives a test rule a name of its own, so that two of one name cannot
// hide each other's failure. A rule with variables in its head, as in
// `test_x[name] if { some name, c in cases; … }`, has one case for each value
// that the start of its body gives them, and becomes the set of failed cases.
func isolate(rule *ast.Rule, name ast.Var) (hasCases bool) {
	keys := ast.ArrayTerm(rule.Head.Ref()[1:]...)
	hasCases = !keys.IsGround()
	value := rule.Head.Value
	if hasCases {
		unbound, n := keys.Vars(), 0
		for ; len(unbound) > 0 && n < len(rule.Body); n++ {
			unbound = unbound.Diff(rule.Body[n].Vars(ast.VarVisitorParams{SkipClosures: true}))
		}
		all := ast.SetComprehensionTerm(keys.Copy(), rule.Body[:n].Copy())
		if value != nil {
			rule.Body.Append(ast.Equal.Expr(value, ast.BooleanTerm(true)))
		}
		value = ast.Minus.Call(all, ast.SetComprehensionTerm(keys, rule.Body))
		rule.Body = ast.NewBody(ast.NewExpr(ast.BooleanTerm(true)))
	}
	for r := rule; r != nil; r = r.Else {
		r.Head.Name, r.Head.Reference = name, ast.Ref{ast.NewTerm(name)}
	}
	if value != nil {
		rule.Head.Key, rule.Head.Value = nil, value
	}
	return hasCases
}

// testMachine compiles all tests into one module, with a plan for each.
func testMachine(ctx context.Context, p *policy, tests []test, o Options) (*machine, error) {
	refs := make([]*ast.Term, len(tests))
	for i, t := range tests {
		refs[i] = ast.NewTerm(t.rule)
	}
	plan, err := p.plan(ctx, ast.NewArray(refs...).String())
	if err != nil {
		return nil, err
	}
	const value, bindings = ir.Unused, ir.Unused + 1
	plan.Plans.Plans = nil
	for _, t := range tests {
		plan.Plans.Plans = append(plan.Plans.Plans, &ir.Plan{Blocks: []*ir.Block{{Stmts: []ir.Stmt{
			&ir.CallStmt{Func: "g0." + t.rule.String(), Args: []ir.Operand{{Value: ir.Input}, {Value: ir.Data}}, Result: value},
			&ir.MakeObjectStmt{Target: bindings},
			&ir.ObjectInsertStmt{Object: bindings, Key: ir.Operand{Value: ir.Bool(true)}, Value: ir.Operand{Value: value}},
			&ir.ResultSetAddStmt{Value: bindings},
		}}}})
	}
	return buildMachine(plan, p.data, o)
}
