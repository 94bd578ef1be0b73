//go:build cgo

package engine

import (
	"context"
	"runtime"
	"sync"

	"github.com/bytecodealliance/wasmtime-go/v44"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/groundwall/groundwall/plugin/internal/policy/engine/guest"
)

const defaultKind = Wasm

const (
	maxIdle   = 64      // instances kept for reuse
	maxGrowth = 4 << 20 // bytes by which an instance may grow and still be kept
)

// runner is the process's one wasmtime engine.
var runner = sync.OnceValue(func() *wasmtime.Engine {
	config := wasmtime.NewConfig()
	config.SetEpochInterruption(true)
	return wasmtime.NewEngineWithConfig(config)
})

// A machine is a module in native code, with a pool of its instances.
type machine struct {
	module *wasmtime.Module
	limit  int64
	idle   *pool
}

// compileMachine loads p's native code from the cache, or makes it. Code is
// only cached for a program that passed every check, so a hit reads no Rego.
func compileMachine(ctx context.Context, p Program, o Options) (*machine, error) {
	entry := openEntry(o.CacheDir, p)
	defer entry.close()
	if code := entry.load(); code != nil {
		// wasmtime refuses code that was made for another processor.
		if module, err := wasmtime.NewModuleDeserialize(runner(), code); err == nil {
			return newMachine(module, o)
		}
	}
	policy, err := p.check(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := policy.plan(ctx, p.Query)
	if err != nil {
		return nil, err
	}
	m, err := buildMachine(plan, policy.data, o)
	if err != nil {
		return nil, err
	}
	entry.store(m.module.Serialize)
	return m, nil
}

func buildMachine(plan *ir.Policy, data ast.Value, o Options) (*machine, error) {
	text, err := guest.Translate(plan, data)
	if err != nil {
		return nil, unplannable(err)
	}
	binary, err := wasmtime.Wat2Wasm(text)
	if err != nil {
		return nil, unplannable(err)
	}
	module, err := wasmtime.NewModule(runner(), binary)
	if err != nil {
		return nil, unplannable(err)
	}
	return newMachine(module, o)
}

// newMachine starts one instance, so that data too large for the memory limit
// is refused now and not at the first call.
func newMachine(module *wasmtime.Module, o Options) (*machine, error) {
	m := &machine{module: module, limit: o.MemoryLimit, idle: new(pool)}
	in, err := newInstance(module, m.limit)
	if err != nil {
		return nil, err
	}
	m.idle.put(in)
	// wasmtime-go keeps a store's callbacks, and with them the instance, alive
	// until the store is closed.
	runtime.AddCleanup(m, (*pool).close, m.idle)
	return m, nil
}

// eval needs a ctx with a deadline.
func (m *machine) eval(ctx context.Context, plan uint32, input []byte) (out []byte, err error) {
	in := m.idle.take()
	if in == nil {
		if in, err = newInstance(m.module, m.limit); err != nil {
			return nil, err
		}
	}
	// Even after a trap the instance is sound: no state outlives a call.
	defer runtime.KeepAlive(m)
	defer m.idle.put(in)
	return in.eval(ctx, plan, input, int(m.limit))
}

// A pool is a stack of idle instances, so the one taken is the warmest.
type pool struct {
	mu        sync.Mutex
	instances []*instance
}

func (p *pool) take() *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := len(p.instances)
	if n == 0 {
		return nil
	}
	in := p.instances[n-1]
	p.instances[n-1], p.instances = nil, p.instances[:n-1]
	return in
}

func (p *pool) put(in *instance) {
	keep := in.heap.Size() <= in.firstSize+maxGrowth
	p.mu.Lock()
	if keep = keep && len(p.instances) < maxIdle; keep {
		p.instances = append(p.instances, in)
	}
	p.mu.Unlock()
	if !keep {
		in.store.Close()
	}
}

func (p *pool) close() {
	for in := p.take(); in != nil; in = p.take() {
		in.store.Close()
	}
}
