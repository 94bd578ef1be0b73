package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

// A policy is Rego that OPA's compiler has accepted, with its data.
type policy struct {
	compiler *ast.Compiler
	store    storage.Store
	data     ast.Value
}

func (p Program) check(ctx context.Context) (*policy, error) {
	modules, err := parse(p.Modules)
	if err != nil {
		return nil, err
	}
	return p.compile(ctx, modules)
}

// parse reports the syntax errors of all the files at once.
func parse(sources map[string]string) (map[string]*ast.Module, error) {
	modules := make(map[string]*ast.Module, len(sources))
	options := ast.ParserOptions{ProcessAnnotation: true, Capabilities: ast.CapabilitiesForThisVersion()}
	var faults ast.Errors
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		module, err := ast.ParseModuleWithOpts(name, sources[name], options)
		if found, ok := errors.AsType[ast.Errors](err); ok {
			faults = append(faults, found...)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		modules[name] = module
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return modules, nil
}

// compile compiles p's parsed modules. Calls to print are erased, arguments and all.
func (p Program) compile(ctx context.Context, modules map[string]*ast.Module) (*policy, error) {
	data := p.Data
	if data == nil {
		data = map[string]any{}
	}
	value, err := ast.InterfaceToValue(data)
	if err != nil {
		return nil, fmt.Errorf("policy data: %w", err)
	}
	store := inmem.NewFromObjectWithOpts(data, inmem.OptReturnASTValuesOnRead(true))
	compiler := ast.NewCompiler()
	err = storage.Txn(ctx, store, storage.TransactionParams{}, func(txn storage.Transaction) error {
		compiler.WithPathConflictsCheck(storage.NonEmpty(ctx, store, txn)).Compile(modules)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if compiler.Failed() {
		return nil, compiler.Errors
	}
	if p.StrictOrder {
		for _, module := range compiler.Modules {
			builtin.OrderStrictly(module)
		}
	}
	return &policy{compiler: compiler, store: store, data: value}, nil
}

// ask binds the value of query, a Rego term, to the variable "result".
func (p *policy) ask(query string, options ...func(*rego.Rego)) *rego.Rego {
	return rego.New(append(options,
		rego.Query("result = "+query), rego.Compiler(p.compiler), rego.Store(p.store))...)
}

func (p *policy) portable(ctx context.Context, query string) ([]byte, error) {
	compiled, err := p.ask(query).Compile(ctx, rego.CompilePartial(false))
	if err != nil {
		return nil, fmt.Errorf("compile to Wasm: %w", err)
	}
	return compiled.Bytes, nil
}
