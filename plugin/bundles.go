package plugin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// followPolicy keeps the gate on the latest policy: that of a folder, if the
// settings name one, or else of the bundle that OPA has activated.
func (p *opaPlugin) followPolicy(ctx context.Context, g *gate.Gate) error {
	if p.config.Bundle != "" {
		follow, err := g.Load(ctx)
		if err != nil {
			return err
		}
		p.activated(ctx, nil)
		p.background.Go(func() { follow(ctx, func(err error) { p.activated(ctx, err) }) })
		return nil
	}

	// A trigger blocks the store, so it only rings, and the work is done elsewhere.
	changed := make(chan struct{}, 1)
	store := p.manager.Store
	var trigger storage.TriggerHandle
	err := storage.Txn(ctx, store, storage.WriteParams, func(txn storage.Transaction) (err error) {
		trigger, err = store.Register(ctx, txn, storage.TriggerConfig{
			OnCommit: func(_ context.Context, _ storage.Transaction, event storage.TriggerEvent) {
				if event.PolicyChanged() || slices.ContainsFunc(event.Data, touchesBundles) {
					ring(changed)
				}
			},
		})
		return err
	})
	if err != nil {
		return err
	}
	p.stops = append(p.stops, func(ctx context.Context) error {
		return storage.Txn(ctx, store, storage.WriteParams, func(txn storage.Transaction) error {
			trigger.Unregister(ctx, txn)
			return nil
		})
	})

	p.activateStored(ctx, g, changed)
	p.background.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				p.activateStored(ctx, g, changed)
			}
		}
	})
	return nil
}

// touchesBundles reports whether a write may be an activation, which always writes a manifest.
func touchesBundles(write storage.DataEvent) bool {
	return len(write.Path) == 0 || write.Path[0] == "system"
}

func ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

func (p *opaPlugin) activateStored(ctx context.Context, g *gate.Gate, again chan<- struct{}) {
	source, err := snapshot.FromStore(ctx, p.manager.Store)
	if errors.Is(err, snapshot.ErrNoBundle) {
		g.Withdraw()
		p.reportHealth(ctx)
		return
	}
	if err == nil {
		err = g.Activate(ctx, source)
	}
	if err != nil && source != nil {
		// After a restart, the last good policy is the ledger's.
		if resumed := g.FallBack(ctx, source.Name); resumed != nil && !errors.Is(resumed, gate.ErrNoPolicy) {
			time.AfterFunc(healthInterval, func() { ring(again) }) // the ledger is away
		}
	}
	if ctx.Err() == nil {
		p.activated(ctx, err)
	}
}
