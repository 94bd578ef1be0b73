package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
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
	if _, err := o.withDefaults(); err != nil {
		return nil, err
	}
	modules, err := parse(p.Modules)
	if err != nil {
		return nil, err
	}
	policy, err := check(ctx, modules, p.Data)
	if err != nil {
		return nil, err
	}
	var results []TestResult
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		for _, rule := range modules[file].Rules {
			name := rule.Head.Ref()[0].String()
			if !strings.HasPrefix(name, "test_") {
				continue
			}
			name = modules[file].Package.Path.String() + "." + name
			in, err := policy.interpreter(ctx, name)
			if err != nil {
				return nil, err
			}
			out, err := in.eval(ctx, nil)
			if err == nil && string(out) == "false" {
				err = errors.New("the test is false")
			}
			results = append(results, TestResult{Name: name, File: file, Line: rule.Location.Row, Err: err})
		}
	}
	return results, nil
}
