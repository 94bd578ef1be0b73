package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// StandingTaskTTL is the life of a task that ends with its proxy or its
// connection, instead of expiring under it.
const StandingTaskTTL = 365 * 24 * time.Hour

// HistorySetting is the bundle's setting that gives a connection a task.
const HistorySetting = "connection_history"

// KeepsHistory reports whether [Options.Connect] would open a task.
func (o Options) KeepsHistory(ctx context.Context) bool {
	if o.Token != "" {
		return false
	}
	snap, err := o.Gate.Snapshot(ctx)
	if err != nil { // a connection that began while the ledger was away must not go without one for good
		return !errors.Is(err, gate.ErrNoPolicy)
	}
	return snap.Settings[HistorySetting] == true
}

// Connect returns the token for the messages of one client's connection that
// name no task, and what to call when that ends. Without [Options.Token], the
// bundle may ask for a task that has no words, and keeps what the agent reads.
func (o Options) Connect(ctx context.Context) (token string, end func(), _ error) {
	if !o.KeepsHistory(ctx) {
		return o.Token, func() {}, nil
	}
	task, err := o.Gate.OpenConnection(ctx, o.Principal, StandingTaskTTL)
	if err != nil {
		return "", nil, fmt.Errorf("cannot keep the connection's history: %w", err)
	}
	return task.Token, func() {
		if err := o.Gate.EndTask(context.WithoutCancel(ctx), task.ID); err != nil && !errors.Is(err, gate.ErrNoTask) {
			o.Log.WarnContext(ctx, "cannot end the connection's task", "error", err)
		}
	}, nil
}
