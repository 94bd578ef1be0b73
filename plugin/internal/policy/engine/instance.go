//go:build cgo

package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/bytecodealliance/wasmtime-go/v44"

	"github.com/groundwall/groundwall/plugin/internal/policy/engine/guest"
)

// An instance runs one evaluation at a time.
type instance struct {
	store     *wasmtime.Store
	memory    *wasmtime.Memory
	run       *wasmtime.Func
	heap      *guest.Heap
	firstSize int

	host    host
	failure error // why the host trapped the guest
}

func newInstance(module *wasmtime.Module, limit int64) (*instance, error) {
	in := &instance{store: wasmtime.NewStore(runner())}
	in.store.Limiter(limit, -1, -1, -1, -1)
	// Everything passes through memory: each parameter would cost calls into C.
	serve := wasmtime.NewFunc(in.store, wasmtime.NewFuncType(nil, nil), in.serve)
	started, err := wasmtime.NewInstance(in.store, module, []wasmtime.AsExtern{serve})
	if err != nil {
		in.store.Close()
		return nil, fmt.Errorf("start the policy with a memory limit of %d bytes: %w", limit, err)
	}
	in.run = started.GetFunc(in.store, "eval")
	in.memory = started.GetExport(in.store, "memory").Memory()
	in.heap = guest.NewHeap(in)
	in.firstSize = in.heap.Size()
	return in, nil
}

// Bytes implements guest.Memory.
func (in *instance) Bytes() []byte { return in.memory.UnsafeData(in.store) }

// Grow implements guest.Memory.
func (in *instance) Grow(pages uint32) bool {
	_, err := in.memory.Grow(in.store, uint64(pages))
	return err == nil
}

func (in *instance) serve(*wasmtime.Caller, []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
	if in.failure = in.heap.Serve(in.host.call); in.failure != nil {
		return nil, wasmtime.NewTrap("stopped by the host")
	}
	return nil, nil
}

func (in *instance) eval(ctx context.Context, plan uint32, input []byte, limit int) ([]byte, error) {
	if err := in.heap.Begin(plan, input); err != nil {
		return nil, err
	}
	in.host, in.failure = host{ctx: ctx}, nil
	defer func() { in.host = host{} }()

	deadline, _ := ctx.Deadline()
	in.store.SetEpochDeadline(uint64(max(time.Until(deadline)/tick, 0)) + 2)
	clock.enter()
	defer clock.leave()
	if _, err := in.run.Call(in.store); in.failure != nil {
		return nil, in.failure
	} else if err != nil {
		// Past the deadline, or out of stack on deeply nested values.
		return nil, fmt.Errorf("%w: %w", guest.ErrDeferred, err)
	}
	out, err := in.heap.Result(limit)
	if out == nil && err == nil {
		return nil, ErrUndefined
	}
	return out, err
}

// tick is how often running guests check their deadline.
const tick = 10 * time.Millisecond

// clock advances wasmtime's epoch, and rests while no guest runs.
var clock epochClock

type epochClock struct {
	mu      sync.Mutex
	guests  int
	ticking bool
}

func (c *epochClock) enter() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.guests++
	if !c.ticking {
		c.ticking = true
		time.AfterFunc(tick, c.advance)
	}
}

func (c *epochClock) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.guests--
}

func (c *epochClock) advance() {
	runner().IncrementEpoch()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ticking = c.guests > 0; c.ticking {
		time.AfterFunc(tick, c.advance)
	}
}
