package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

var (
	// ErrSuperseded means that a bundle is older than one that has been in force.
	ErrSuperseded = errors.New("the bundle is superseded")
	// ErrNoPolicy means that no bundle has been activated.
	ErrNoPolicy = errors.New("no policy is in force")
)

// policy is a snapshot with the entry that put it in force.
type policy struct {
	record.Snapshot
	seq      int64
	since    time.Time
	compiled *snapshot.Snapshot
}

// Activate puts a bundle in force, for every gate that shares its name and the
// ledger. If it fails, the policy that was in force stays.
func (g *Gate) Activate(ctx context.Context, source *snapshot.Source) error {
	return g.activate(ctx, source, "")
}

// Rollback is [Gate.Activate] for a bundle with an older sequence. The reason is recorded.
func (g *Gate) Rollback(ctx context.Context, source *snapshot.Source, reason string) error {
	if reason == "" {
		return invalidf("a rollback needs a reason")
	}
	return g.activate(ctx, source, reason)
}

func (g *Gate) activate(ctx context.Context, source *snapshot.Source, rollback string) error {
	if g.shadowsAll() && g.config.Gateway.Upstream != "" { // it learns the tools from its traffic
		source = new(*source)
		source.MayBeUnpinned = true
	}
	compiled, stored, err := source.Compile(ctx, g.options)
	if err != nil {
		return err
	}
	for _, warning := range compiled.Warnings() {
		g.hooks.Warn(errors.New(warning))
	}
	next := &policy{compiled: compiled, Snapshot: record.Snapshot{
		Bundle:   cmp.Or(g.config.BundleName, source.Name),
		Hash:     compiled.Hash,
		Registry: compiled.Registry.Version,
		Revision: source.Revision,
		Sequence: source.Sequence,
		Rollback: rollback,
	}}
	stream := record.SnapshotStream(next.Bundle)

	g.changing.Lock()
	defer g.changing.Unlock()
	for {
		last, _, err := g.lastPolicy(ctx, next.Bundle)
		if err != nil {
			return err
		}
		if last.Hash == next.Hash && last.Revision == next.Revision && last.Sequence == next.Sequence {
			last.compiled = compiled
			g.policy.Store(last)
			return nil
		}
		if rollback == "" && next.Sequence != last.Sequence && next.Sequence <= last.Mark {
			return fmt.Errorf("%w: its sequence is %d, and %s has reached %d\nhint: publish a higher sequence, or use groundwall rollback",
				ErrSuperseded, next.Sequence, next.Bundle, last.Mark)
		}
		next.Mark, next.since = max(last.Mark, next.Sequence), g.hooks.Now()
		receipt, err := g.append(ctx, nil, map[string]int64{stream: last.seq}, entry{Draft: ledger.Draft{
			Kind: record.KindSnapshot, Streams: []string{stream}, Body: next.Snapshot, Private: stored,
		}})
		if errors.As(err, new(*ledger.ConflictError)) {
			continue // another gate activated a bundle meanwhile, perhaps this one
		}
		if next.seq = receipt.Seq; err == nil {
			g.policy.Store(next)
		}
		return err
	}
}

// lastPolicy reads the entry in force for a bundle. If there is none, its seq is [ledger.None].
func (g *Gate) lastPolicy(ctx context.Context, bundle string) (_ *policy, stored []byte, _ error) {
	e, err := g.ledger.Last(ctx, record.SnapshotStream(bundle))
	if errors.Is(err, ledger.ErrNotFound) {
		return &policy{seq: ledger.None}, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	p := &policy{seq: e.Seq, since: e.Time}
	return p, e.Private, json.Unmarshal(e.Body, &p.Snapshot)
}

// Resume takes up the snapshot that the ledger has in force for a bundle.
func (g *Gate) Resume(ctx context.Context, bundle string) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	p, err := g.policyOf(ctx, cmp.Or(g.config.BundleName, bundle))
	if err == nil {
		g.policy.Store(p)
	}
	return err
}

// FallBack is [Gate.Resume] for a gate whose own bundle was refused. A snapshot
// with older facts could decide nothing, so the bundle in it is activated again.
func (g *Gate) FallBack(ctx context.Context, bundle string) error {
	if err := g.Resume(ctx, bundle); err != nil {
		return err
	}
	p := g.policy.Load()
	if p == nil || !p.compiled.Outdated() {
		return nil
	}
	last, stored, err := g.lastPolicy(ctx, p.Bundle)
	if err != nil || last.seq != p.seq { // another gate has activated one meanwhile
		return err
	}
	source, err := snapshot.SourceOf(stored)
	if err != nil {
		return err
	}
	source.Name, source.Revision, source.Sequence = p.Bundle, p.Revision, p.Sequence
	if err := g.Activate(ctx, source); err != nil && !errors.Is(err, ErrSuperseded) {
		return fmt.Errorf("the bundle in force does not load in this release: %w", err)
	}
	return nil
}

// policyOf returns the policy in force for a bundle, which need not be the gate's own.
func (g *Gate) policyOf(ctx context.Context, bundle string) (*policy, error) {
	head, err := g.ledger.Head(ctx, record.SnapshotStream(bundle))
	current := g.policy.Load()
	switch {
	case err != nil:
		return nil, err
	case head == ledger.None:
		return nil, ErrNoPolicy
	case current != nil && current.seq == head:
		return current, nil
	}
	last, stored, err := g.lastPolicy(ctx, bundle)
	if err != nil {
		return nil, err
	}
	if canon.Sum(stored) != last.Hash {
		return nil, fmt.Errorf("%w: entry %d does not hold its snapshot", ledger.ErrDamaged, last.seq)
	}
	if current != nil && current.Hash == last.Hash {
		last.compiled = current.compiled
	} else if last.compiled, err = snapshot.Thaw(context.WithoutCancel(ctx), stored, g.options); err != nil {
		return nil, fmt.Errorf("the snapshot in force does not load: %w", err)
	}
	return last, nil
}

// Withdraw leaves the gate without a policy, so that it refuses every call.
func (g *Gate) Withdraw() {
	g.changing.Lock()
	defer g.changing.Unlock()
	g.policy.Store(nil)
}

// refresh catches up with what other processes have done to the whole ledger.
func (g *Gate) refresh(ctx context.Context) error {
	restored, err := g.ledger.Head(ctx, record.Restores)
	if err != nil {
		return err
	}
	g.restored.Store(restored)

	g.changing.Lock()
	defer g.changing.Unlock()
	p := g.policy.Load()
	if p == nil {
		return nil
	}
	if p, err = g.policyOf(ctx, p.Bundle); err == nil {
		g.policy.Store(p)
	}
	return err
}

// Snapshot returns the snapshot in force.
func (g *Gate) Snapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	if err := g.refresh(ctx); err != nil {
		return nil, err
	}
	if p := g.policy.Load(); p != nil {
		return p.compiled, nil
	}
	return nil, ErrNoPolicy
}

// checkPolicy returns why no new call is decided under p, or nil.
func (g *Gate) checkPolicy(p *policy) error {
	if p == nil {
		return ErrNoPolicy
	}
	if limit := g.config.MaxSnapshotAge; limit > 0 && g.hooks.Now().Sub(p.since) > limit {
		return fmt.Errorf("the policy dates from %s, and max_snapshot_age is %v: publish a new revision",
			p.since.UTC().Format(time.RFC3339), limit)
	}
	return p.compiled.CheckFacts()
}

// Prepare fetches the model that grounding will need and reads the tools with
// it, so that no decision spends its time on that.
func (g *Gate) Prepare(ctx context.Context) error {
	p := g.policy.Load()
	if p == nil || p.compiled.Ground == nil || g.ungrounded(p) {
		return nil
	}
	return p.compiled.Ground.Prepare(ctx, g.matcher(p))
}

func (g *Gate) matcher(p *policy) string {
	setting, _ := p.compiled.Settings["matcher"].(string)
	return cmp.Or(g.config.Matcher, setting)
}

// ungrounded reports whether calls need no evidence, unless their tool says otherwise.
func (g *Gate) ungrounded(p *policy) bool {
	setting, _ := p.compiled.Settings["grounding"].(string)
	return cmp.Or(g.config.Grounding, setting) == "off"
}
