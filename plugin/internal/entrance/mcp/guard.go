// Package mcp puts the gate into a conversation in the Model Context Protocol,
// whatever carries it. The proxy and the Envoy entrances are transports around
// this package.
//
// A [Guard] stands before one server. Each message of a client becomes an
// [Exchange], which either holds a reply or says what to send on. Each message
// of the server is paired with its request and checked: tool lists lose what is
// not pinned, and results go to postconditions and to the task's history. A
// response that cannot be paired is withheld, since nobody could have checked it.
package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// What a guard remembers is bounded. Forgetting is safe: it leads to a fresh
// decision or to a withheld response.
const (
	maxRemembered = 100_000 // each of sessions, repeats and MCP tasks
	sessionMemory = 24 * time.Hour
	repeatMemory  = time.Hour
	taskMemory    = 7 * 24 * time.Hour
)

// Options say what a [Guard] stands before, and what it may do.
type Options struct {
	Gate     *gate.Gate
	Server   string // the name under which its tools are pinned
	Entrance string // for the ledger
	Watch    *Watch // nil if live definitions are not compared with the pins
	Limit    int    // the largest message in bytes; 0 for [wire.DefaultLimit]

	// Blind says that the transport sees no responses and cannot change a body.
	Blind bool
	// Token is that of the task for messages that name none.
	Token string
	// Principal is the user behind a connection; see [Options.Connect].
	Principal string
	// Spell, if not nil, gives the name under which the client has any server's tool.
	Spell func(server, tool string) string
	// Elicit lets the client's user approve a held call. The transport must
	// then handle [Exchange.Question].
	Elicit bool
	// Wait is how long a held call waits for an approver. The transport must
	// then handle [Exchange.Waits].
	Wait time.Duration
	// Cache, if not nil, answers repeated calls of deterministic tools.
	Cache *Cache
	// Log, if not nil, is told of each tool that is hidden from lists.
	Log *slog.Logger
}

// A Guard judges the traffic of one server. It is safe for concurrent use.
type Guard struct {
	opt      Options
	sessions *memo.Cache[string, *Session]
	repeats  *memo.Cache[string, repeat]
	tasks    *memo.Cache[taskKey, *lateResult]
	ownTasks *memo.Cache[string, ownTask]
	hidden   *memo.Cache[string, bool] // the definitions that were logged, by hash
}

// NewGuard returns a guard. It should live as long as its transport does.
func NewGuard(opt Options) *Guard {
	opt.Limit = cmp.Or(opt.Limit, wire.DefaultLimit)
	opt.Log = cmp.Or(opt.Log, slog.New(slog.DiscardHandler))
	return &Guard{
		opt:      opt,
		sessions: memory[string, *Session](sessionMemory),
		repeats:  memory[string, repeat](repeatMemory),
		tasks:    memory[taskKey, *lateResult](taskMemory),
		ownTasks: memo.New[string](memo.Options[ownTask]{Capacity: maxOwnTasks, TTL: ownTaskMemory}),
		hidden:   memory[string, bool](sessionMemory),
	}
}

func memory[K comparable, V any](ttl time.Duration) *memo.Cache[K, V] {
	return memo.New[K](memo.Options[V]{Capacity: maxRemembered, TTL: ttl})
}

func (g *Guard) id(name string) string { return g.opt.Server + "/" + name }

// pinned returns this server's tool of that name, or nil.
func (g *Guard) pinned(reg *registry.Registry, name string) *registry.Tool {
	// Another server's tool could have our id as its bare name.
	if tool, err := reg.Lookup(g.id(name)); err == nil && tool.Server == g.opt.Server {
		return tool
	}
	return nil
}

// shadowed reports whether the gate only observes this server.
func (g *Guard) shadowed(ctx context.Context) bool {
	snap, _ := g.opt.Gate.Snapshot(ctx)
	return g.opt.Gate.Shadowed(snap, g.opt.Server, "")
}
