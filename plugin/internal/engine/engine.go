// Package engine evaluates one Rego query over JSON input, as compiled Wasm
// or on OPA's interpreter.
//
// The interpreter, with strict builtin errors, defines what a program means.
// The Wasm engine gives the same answers sooner; docs/engine.md says how.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// The kinds of engine.
const (
	Wasm        = "wasm"
	Interpreter = "interpreter"
)

const (
	defaultTimeout     = 10 * time.Second
	defaultMemoryLimit = 128 << 20
)

var (
	// ErrUndefined means that the query has no value for the input.
	ErrUndefined = errors.New("the policy gave no result")
	// ErrMemory means that an evaluation needed more than Options.MemoryLimit.
	ErrMemory = errors.New("the policy ran out of memory")
)

// A Program is Rego with its data, and the question to ask of it.
type Program struct {
	Modules map[string]string // source by file name
	Data    map[string]any
	Query   string // a reference, such as "data.groundwall.gate.main"
}

// Options choose an engine and bound its work. The zero value is ready to use.
type Options struct {
	Kind        string        // Wasm, Interpreter, or "" for the fastest in this build
	CacheDir    string        // where native code is kept between runs; "" keeps none
	Timeout     time.Duration // of one evaluation, builtins included
	MemoryLimit int64         // bytes for one evaluation on Wasm
}

func (o Options) withDefaults() (Options, error) {
	o.Kind = cmp.Or(o.Kind, defaultKind)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.MemoryLimit = cmp.Or(o.MemoryLimit, defaultMemoryLimit)
	switch {
	case o.Kind != Wasm && o.Kind != Interpreter:
		return o, fmt.Errorf("unknown engine %q: use %s or %s", o.Kind, Wasm, Interpreter)
	case o.Timeout < 0 || o.MemoryLimit < 0:
		return o, errors.New("the engine's timeout and memory limit cannot be negative")
	}
	return o, nil
}

// An Engine is a compiled Program. It is safe for concurrent use, and is freed
// when it becomes unreachable.
type Engine struct {
	program     Program
	options     Options
	interpreter *interpreter
}

// Compile checks p and makes it ready to evaluate. Faults in the Rego come
// back as ast.Errors, with file and line. The caller must not change p later.
func Compile(ctx context.Context, p Program, o Options) (*Engine, error) {
	o, err := o.withDefaults()
	if err != nil {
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
	in, err := policy.interpreter(ctx, p.Query)
	if err != nil {
		return nil, err
	}
	return &Engine{program: p, options: o, interpreter: in}, nil
}

// Eval returns the query's value for input, both as JSON. Sets become sorted
// arrays. A failed builtin is an error, as are ErrUndefined, ErrMemory and a
// passed deadline. Builtins receive ctx.
func (e *Engine) Eval(ctx context.Context, input []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, e.options.Timeout)
	defer cancel()
	return e.interpreter.eval(ctx, input)
}

// Kind returns Wasm or Interpreter.
func (e *Engine) Kind() string { return e.options.Kind }

// Wasm compiles the program to a module with OPA's standard Wasm ABI, for
// other hosts and tools. It works on either kind of engine.
func (e *Engine) Wasm(ctx context.Context) ([]byte, error) {
	modules, err := parse(e.program.Modules)
	if err != nil {
		return nil, err
	}
	policy, err := check(ctx, modules, e.program.Data)
	if err != nil {
		return nil, err
	}
	return policy.portable(ctx, e.program.Query)
}

const defaultKind = Interpreter
