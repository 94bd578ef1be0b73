// Package gate is the one implementation behind every entrance. It opens
// tasks, decides calls, signs and spends certificates, and records all of it.
//
// Start at path.go, which is the path of a call. The decision itself is Rego:
// policies/groundwall/gate/gate.rego.
//
// Its room is for whatever must hold the same on every entrance. It knows no
// protocol.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// Errors that an entrance tells apart. Any other means that the gate could not do its work.
var (
	// ErrInvalid means that the request itself is at fault.
	ErrInvalid = errors.New("invalid request")
	// ErrNoTask means that a task is unknown, or takes no more turns.
	ErrNoTask = errors.New("no open task")
	// ErrNoHold means that no call waits under that hold.
	ErrNoHold = errors.New("no such call is held")
	// ErrForbidden means that the policy does not let this person settle the call.
	ErrForbidden = errors.New("not permitted")
)

// Gate may be used concurrently, and beside other gates on the same ledger.
type Gate struct {
	config    config.Config
	hooks     Hooks
	ledger    *ledger.Ledger
	options   snapshot.Options
	verifiers *builtin.Verifiers

	// What follows is a cache of the ledger. Each commit states what it relied
	// on, and the ledger refuses it if that is out of date.
	policy   atomic.Pointer[policy]
	changing sync.Mutex // held while policy is replaced
	restored atomic.Int64
	tasks    *memo.Cache[string, *task]
	tokens   *memo.Cache[string, tokenClaims]
	longest  atomic.Int64
	backlog  atomic.Pointer[backlog]

	crowd      crowd
	announcing errgroup.Group
}

// Hooks connect a gate to its host. Any of them may be nil.
type Hooks struct {
	// Decided hears of every verdict.
	Decided func(context.Context, Event)
	// Warn hears of failures that no request is waiting for.
	Warn func(error)
	// Progress shows the download of a model.
	Progress io.Writer
	// Now is the clock by which tasks, certificates, approvals and entries expire.
	Now func() time.Time
}

// Event is a verdict with its circumstances.
type Event struct {
	// Step is verify, admit, redeem or result.
	Step    string
	Verdict call.Verdict
	// Tool is the pinned tool's id, or "" if the call named none.
	Tool      string
	Task      string
	Arguments map[string]any
	// Entry is the verdict's position in the ledger, or [ledger.None].
	Entry    int64
	Policy   record.Snapshot
	Duration time.Duration
	// Engine is the one that decided, or "" if the policy was not asked.
	Engine string
	// JudgeTokens are those that the judge has used since the event before.
	JudgeTokens semantic.Tokens
}

// Open opens the ledger, and applies retention to it from then on. The
// gate refuses every call until a policy is activated.
func Open(ctx context.Context, c config.Config, hooks Hooks) (*Gate, error) {
	if hooks.Now == nil {
		hooks.Now = time.Now
	}
	if hooks.Warn == nil {
		hooks.Warn = func(error) {}
	}
	if hooks.Decided == nil {
		hooks.Decided = func(context.Context, Event) {}
	}
	if err := engine.Untested(); err != nil && c.Engine != engine.Interpreter {
		hooks.Warn(err)
	}
	o := ledger.OptionsOf(c)
	o.Warn, o.Now = hooks.Warn, hooks.Now
	log, err := ledger.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	g := &Gate{
		config:    c,
		hooks:     hooks,
		ledger:    log,
		options:   Options(c, hooks.Progress),
		verifiers: builtin.NewVerifiers(c.Verifiers),
		tasks:     newTaskCache(c.TaskMemoryBytes),
		tokens:    memo.New[string](memo.Options[tokenClaims]{Capacity: cachedTokens}),
	}
	g.crowd.processors = int64(runtime.GOMAXPROCS(0))
	g.announcing.SetLimit(maxAnnouncements)
	if err := g.refresh(ctx); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	log.RetainInBackground()
	return g, nil
}

// Options returns what snapshots run on under the settings c.
func Options(c config.Config, progress io.Writer) snapshot.Options {
	return snapshot.Options{
		Engine: engine.Options{Kind: c.Engine, CacheDir: c.Cache, Timeout: c.DecisionTimeout},
		Models: semantic.New(c.Models, c.Cache, progress),
	}
}

// Close finishes what is under way, and closes the ledger.
func (g *Gate) Close() error {
	_ = g.announcing.Wait() // failures went to Warn
	g.verifiers.Close()
	return g.ledger.Close()
}

// Config returns the gate's settings.
func (g *Gate) Config() config.Config { return g.config }

// Ledger returns a reader of the gate's ledger.
func (g *Gate) Ledger() *ledger.Reader { return g.ledger.Reader }

// Lend returns a context in which the builtins of anyone's Rego use the gate's
// word lists and models.
func (g *Gate) Lend(ctx context.Context) context.Context {
	p := g.policy.Load()
	if p == nil {
		return ctx
	}
	return builtin.With(ctx, &builtin.Scene{
		Registry:  p.compiled.Registry,
		Grounding: builtin.Grounding{Index: p.compiled.Ground, Matcher: g.config.Matcher},
	}, nil)
}

// Health returns why the gate could not allow a call now, or nil.
func (g *Gate) Health(ctx context.Context) error {
	if err := g.ledger.Ping(ctx); err != nil {
		return fmt.Errorf("ledger: %w", err)
	}
	if _, err := g.Snapshot(ctx); err != nil {
		return err
	}
	return g.checkPolicy(g.policy.Load())
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}
