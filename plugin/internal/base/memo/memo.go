// Package memo is a bounded, concurrent cache.
//
// It is otter, instantiated once. Otter's generic code is large, and Go would
// compile it again in every package that can see a typed cache, even through
// an unexported field: about ten seconds each.
package memo

import (
	"context"
	"math"
	"time"

	"github.com/maypok86/otter/v2"
)

// Cache holds values of type V under keys of type K.
type Cache[K comparable, V any] struct{ store store }

// Options bound a cache.
type Options[V any] struct {
	// Capacity is the most that the values may weigh together.
	Capacity int
	// Weight gives a value's weight when it is set. The default is 1.
	Weight func(V) int
	// MinValues, if set, is how many values fit however heavy they are.
	MinValues int
	// TTL, if set, is how long a value is kept after it was set.
	TTL time.Duration
}

// New returns an empty cache.
func New[K comparable, V any](o Options[V]) *Cache[K, V] {
	weight := func(any) int { return 1 }
	if o.Weight != nil {
		heaviest := math.MaxInt
		if o.MinValues > 0 {
			heaviest = o.Capacity / o.MinValues
		}
		weight = func(v any) int { return min(o.Weight(v.(V)), heaviest) }
	}
	return &Cache[K, V]{newStore(o.Capacity, weight, o.TTL)}
}

// Get returns the value under key, if there is one.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	v, ok := c.store.get(key)
	value, _ := v.(V)
	return value, ok
}

// Set puts value under key.
func (c *Cache[K, V]) Set(key K, value V) { c.store.set(key, value) }

// Take removes the value under key and returns it. Of concurrent callers, one gets it.
func (c *Cache[K, V]) Take(key K) (V, bool) {
	v, ok := c.store.take(key)
	value, _ := v.(V)
	return value, ok
}

// Load returns the value under key, and calls load for it if there is none.
// Concurrent misses of one key share one call. An error is not kept.
func (c *Cache[K, V]) Load(ctx context.Context, key K, load func(context.Context) (V, error)) (V, error) {
	v, err := c.store.load(ctx, key, func(ctx context.Context) (any, error) { return load(ctx) })
	value, _ := v.(V)
	return value, err
}

type store interface {
	get(key any) (any, bool)
	set(key, value any)
	take(key any) (any, bool)
	load(ctx context.Context, key any, load func(context.Context) (any, error)) (any, error)
}

type otterStore struct{ cache *otter.Cache[any, any] }

//go:noinline
func newStore(capacity int, weight func(any) int, ttl time.Duration) store {
	options := &otter.Options[any, any]{
		MaximumWeight: uint64(max(capacity, 1)),
		Weigher:       func(_, v any) uint32 { return uint32(min(max(weight(v), 1), math.MaxInt32)) }, //nolint:gosec // it is in range
	}
	if ttl > 0 {
		options.ExpiryCalculator = otter.ExpiryWriting[any, any](ttl)
	}
	return otterStore{otter.Must(options)}
}

func (s otterStore) get(key any) (any, bool) { return s.cache.GetIfPresent(key) }

func (s otterStore) set(key, value any) { s.cache.Set(key, value) }

func (s otterStore) take(key any) (any, bool) { return s.cache.Invalidate(key) }

func (s otterStore) load(ctx context.Context, key any, load func(context.Context) (any, error)) (any, error) {
	return s.cache.Get(ctx, key, otter.LoaderFunc[any, any](func(ctx context.Context, _ any) (any, error) { return load(ctx) }))
}
