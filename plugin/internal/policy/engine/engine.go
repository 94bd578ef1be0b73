// Package engine evaluates one Rego query over JSON input, as compiled Wasm
// or on OPA's interpreter.
//
// The interpreter, with strict builtin errors, defines what a program means.
// The Wasm engine gives the same answers sooner; docs/reference/engine.md says how.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/policy/engine/guest"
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
	ErrMemory = guest.ErrMemory

	errNoWasm = errors.New("this build has no wasm engine, because it was made without cgo: use the interpreter")
)

// A Program is Rego with its data, and the question to ask of it.
type Program struct {
	Modules map[string]string // source by file name
	Data    map[string]any
	Query   string // a reference, such as "data.groundwall.gate.main"
	// StrictOrder makes it an error to order a number against another type.
	StrictOrder bool
}

// Options choose an engine and bound its work. The zero value is ready to use.
type Options struct {
	Kind        string        // Wasm, Interpreter, or "" for the fastest in this build; see also [Untested]
	CacheDir    string        // where native code is kept between runs; "" keeps none
	Timeout     time.Duration // of one evaluation, builtins included
	MemoryLimit int64         // bytes for one evaluation on Wasm
}

func (o Options) withDefaults() (Options, error) {
	o.Kind = cmp.Or(o.Kind, defaultKind)
	if o.Kind == Wasm && Untested() != nil {
		o.Kind = Interpreter
	}
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.MemoryLimit = cmp.Or(o.MemoryLimit, defaultMemoryLimit)
	switch {
	case o.Kind != Wasm && o.Kind != Interpreter:
		return o, fmt.Errorf("unknown engine %q: use %s or %s", o.Kind, Wasm, Interpreter)
	case o.Kind == Wasm && defaultKind != Wasm:
		return o, errNoWasm
	case o.Timeout < 0:
		return o, errors.New("the engine's timeout cannot be negative")
	case o.MemoryLimit < 1<<20 || o.MemoryLimit > guest.MaxMemory:
		return o, fmt.Errorf("the engine's memory limit is %d bytes: it must be from 1 MiB to 1 GiB", o.MemoryLimit)
	}
	return o, nil
}

// An Engine is a compiled Program. It is safe for concurrent use, and is freed
// when it becomes unreachable.
type Engine struct {
	program Program
	options Options
	machine *machine // nil on the interpreter

	// reference returns the interpreter, which Wasm may never need.
	reference func() (*interpreter, error)
}

// Compile checks p and makes it ready to evaluate. Faults in the Rego come
// back as ast.Errors, with file and line. The caller must not change p later.
func Compile(ctx context.Context, p Program, o Options) (*Engine, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	lasting := context.WithoutCancel(ctx)
	e := &Engine{program: p, options: o}
	e.reference = sync.OnceValues(func() (*interpreter, error) {
		policy, err := p.check(lasting)
		if err != nil {
			return nil, err
		}
		return policy.interpreter(lasting, p.Query)
	})
	if o.Kind == Wasm {
		e.machine, err = compileMachine(ctx, p, o)
	} else {
		_, err = e.reference()
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Eval returns the query's value for input, both as JSON. Sets become sorted
// arrays. A failed builtin is an error, as are ErrUndefined, ErrMemory and a
// passed deadline. Builtins receive ctx. The engine that had the last word,
// even if that was an error, is returned as by.
func (e *Engine) Eval(ctx context.Context, input []byte) (out []byte, by string, err error) {
	return evaluate(ctx, e.options, e.machine, 0, e.reference, input)
}

// evaluate runs one plan on m, if there is a machine.
//
// A plan runs on where the interpreter stops because it has its answer. So a
// builtin that fails on Wasm does not yet prove that the decision fails: the
// interpreter takes over and has the last word.
func evaluate(ctx context.Context, o Options, m *machine, plan uint32,
	reference func() (*interpreter, error), input []byte,
) (out []byte, by string, err error) {
	if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > o.Timeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.Timeout)
		defer cancel()
	}
	defer func() {
		if r := recover(); r != nil {
			out, err = nil, fmt.Errorf("the policy crashed: %v", r)
		} else if ctx.Err() != nil {
			out, err = nil, fmt.Errorf("the policy was stopped: %w", ctx.Err())
		}
	}()
	if ctx.Err() != nil {
		return nil, "", ctx.Err()
	}
	if m != nil {
		by = Wasm
		out, err = m.eval(ctx, plan, input)
		if !errors.Is(err, guest.ErrDeferred) || ctx.Err() != nil {
			return out, by, err
		}
	}
	by = Interpreter
	in, err := reference()
	if err == nil {
		out, err = in.eval(ctx, input)
	}
	return out, by, err
}

// Kind returns Wasm or Interpreter.
func (e *Engine) Kind() string { return e.options.Kind }

// Timeout returns how long one evaluation may take.
func (e *Engine) Timeout() time.Duration { return e.options.Timeout }

// Wasm compiles the program to a module with OPA's standard Wasm ABI, for
// other hosts and tools. It works on either kind of engine.
func (e *Engine) Wasm(ctx context.Context) ([]byte, error) {
	policy, err := e.program.check(ctx)
	if err != nil {
		return nil, err
	}
	return policy.portable(ctx, e.program.Query)
}
