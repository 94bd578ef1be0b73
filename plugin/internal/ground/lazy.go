package ground

import (
	"context"
	"sync"
	"sync/atomic"
)

// lazy is a value that is worked out once. Unlike with [sync.OnceValues], a
// failure is tried again, and those who wait can give up.
type lazy[T any] struct {
	value atomic.Pointer[T]
	start sync.Once
	busy  chan struct{}
}

func (l *lazy[T]) get(ctx context.Context, work func() (T, error)) (none T, _ error) {
	if v := l.value.Load(); v != nil {
		return *v, nil
	}
	l.start.Do(func() { l.busy = make(chan struct{}, 1) })
	select {
	case l.busy <- struct{}{}:
		defer func() { <-l.busy }()
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if v := l.value.Load(); v != nil {
		return *v, nil
	}
	v, err := work()
	if err == nil {
		l.value.Store(&v)
	}
	return v, err
}
