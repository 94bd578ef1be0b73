package gate

import (
	"context"
	"errors"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const folderPoll = 500 * time.Millisecond

// Load activates the policy folder that the settings name. It returns a
// function that activates the folder again whenever it changes, tells report
// how that went, and returns when its context ends.
//
// A folder that is superseded is only a warning: the gate takes up the
// snapshot in force, as a replica that starts late must.
func (g *Gate) Load(ctx context.Context) (follow func(ctx context.Context, report func(error)), _ error) {
	dir := g.config.Bundle
	loaded := snapshot.Stamp(dir)
	source, err := snapshot.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if err = g.Activate(ctx, source); errors.Is(err, ErrSuperseded) {
		g.hooks.Warn(err)
		err = g.FallBack(ctx, source.Name)
	}
	if err != nil {
		return nil, err
	}

	return func(ctx context.Context, report func(error)) {
		tick := time.NewTicker(folderPoll)
		defer tick.Stop()
		for seen := loaded; ; {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
			// A change counts once it has stood for a whole tick, so that a
			// checkout is not read half done.
			before := seen
			if seen = snapshot.Stamp(dir); seen == loaded || seen != before {
				continue
			}
			source, err := snapshot.ReadDir(dir)
			if err == nil {
				err = g.Activate(ctx, source)
			}
			if err == nil || g.ledger.Ping(ctx) == nil { // else the ledger is away: try again
				loaded = seen
			}
			if ctx.Err() == nil {
				report(err)
			}
		}
	}, nil
}
