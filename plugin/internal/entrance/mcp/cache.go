package mcp

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// cacheOverhead is roughly what an entry costs beside its result, in bytes.
const cacheOverhead = 256

// A Cache keeps the results of tools that were reviewed as deterministic and
// read-only. It saves only the trip to the server: a hit is admitted, recorded
// and put to the postconditions like any call. A nil Cache keeps nothing.
type Cache struct{ results *memo.Cache[string, []byte] }

// NewCache returns a cache that keeps up to maxBytes of results, each for ttl.
func NewCache(ttl time.Duration, maxBytes int) *Cache {
	weight := func(result []byte) int { return len(result) + cacheOverhead }
	return &Cache{memo.New[string](memo.Options[[]byte]{Capacity: maxBytes, Weight: weight, TTL: ttl})}
}

func (c *Cache) get(key string) (wire.Object, bool) {
	if key == "" {
		return nil, false
	}
	stored, _ := c.results.Get(key)
	result, err := wire.ParseObject(stored)
	if err != nil {
		return nil, false
	}
	return result.With("_meta", result.Object("_meta").With("groundwall/cached", true)), true
}

func (c *Cache) put(key string, result wire.Object) {
	if key != "" {
		c.results.Set(key, result.Bytes())
	}
}

// cacheKey returns the key of an admitted call, or "" if it is not to be cached.
// The behavioral hash is in it, so a new implementation or schema never meets an
// old result, and a reworded description loses none.
func (x *Exchange) cacheKey(ctx context.Context, m *wire.Message, req gate.Request) string {
	if x.guard.opt.Cache == nil || m.Params.Has("task") || m.Params.Has("inputResponses") || m.Params.Has("requestState") {
		return ""
	}
	tool, _ := x.tool(ctx, m)
	if tool != x.called {
		return "" // the policy changed meanwhile, and either one may have admitted it
	}
	if req.Live != "" {
		tool = tool.Accepting(req.Live)
	}
	// A server's own claim to be read-only is not enough.
	if tool == nil || !tool.Deterministic || !tool.ReadOnly || tool.Review.ReadOnly == nil {
		return ""
	}
	principal, err := x.guard.opt.Gate.Principal(ctx, req.Token)
	if err != nil {
		return ""
	}
	key, err := canon.Hash([]any{tool.BehaviorHash, req.Call.Arguments, principal, x.caller, m.Stateless()})
	if err != nil {
		return ""
	}
	return key
}

// anonymous are the headers known to say nothing of who is calling.
var anonymous = []string{
	"Accept", "Accept-Encoding", "Baggage", "Connection", "Content-Length", "Content-Type", "Traceparent", "Tracestate",
	"User-Agent", "X-Request-Id", wire.HeaderMethod, wire.HeaderName, wire.HeaderSession, wire.HeaderTask,
}

// callerDigest covers whatever a server might know its caller by. A hit skips
// the server's own check of credentials, so it must come from the same ones.
func callerDigest(h http.Header) string {
	h = maps.Clone(h)
	maps.DeleteFunc(h, func(name string, _ []string) bool { return slices.Contains(anonymous, name) })
	return canon.Sum(fmt.Appendf(nil, "%q", h)) // fmt sorts the keys
}
