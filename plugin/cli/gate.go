package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/metrics"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// openLedgerGate opens a gate that has no policy of its own.
func openLedgerGate(cmd *cobra.Command, c config.Config) (*gate.Gate, error) {
	return gate.Open(cmd.Context(), c, gate.Hooks{Warn: warner(cmd), Progress: cmd.ErrOrStderr()})
}

// openGate opens a gate on the policy folder c.Bundle, and keeps up with that
// folder until the command ends. The caller closes it.
func openGate(cmd *cobra.Command, c config.Config) (*gate.Gate, error) {
	return openCountedGate(cmd, c, metrics.New())
}

// openCountedGate is [openGate] for a command that serves its metrics.
func openCountedGate(cmd *cobra.Command, c config.Config, counts *metrics.Set) (*gate.Gate, error) {
	go snapshot.Warm()
	decided := func(_ context.Context, e gate.Event) { counts.Decided(e) }
	g, err := gate.Open(cmd.Context(), c, gate.Hooks{Warn: warner(cmd), Progress: cmd.ErrOrStderr(), Decided: decided})
	if err != nil {
		return nil, err
	}
	follow, err := g.Load(cmd.Context())
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	counts.Activated(nil)
	counts.Watch(g)
	go follow(cmd.Context(), func(err error) {
		if counts.Activated(err); err != nil {
			warner(cmd)(fmt.Errorf("the changed bundle is refused, and the last good one stays in force: %w", err))
		}
	})
	return g, nil
}

// prepare fetches the model ahead of the first call. Without it, calls that need it are refused.
func prepare(cmd *cobra.Command, g *gate.Gate) {
	if err := g.Prepare(cmd.Context()); err != nil && !errors.Is(err, context.Canceled) {
		warner(cmd)(err)
	}
}

func warner(cmd *cobra.Command) func(error) {
	return func(err error) { fmt.Fprintln(cmd.ErrOrStderr(), "warning:", canon.Inert(err.Error())) }
}
