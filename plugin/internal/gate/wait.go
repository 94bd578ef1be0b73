package gate

import (
	"context"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	// answerPoll is how often the ledger is asked, since any process may settle a hold.
	answerPoll = 250 * time.Millisecond
	// AliveEvery is how often a waiting client hears from us.
	AliveEvery = 5 * time.Second
)

// AwaitAnswer returns when a call no longer waits for a person, or ctx ends.
// Meanwhile it calls alive, at once and every few seconds.
func (g *Gate) AwaitAnswer(ctx context.Context, hold string, alive func()) {
	poll := time.NewTicker(answerPoll)
	defer poll.Stop()
	for told := (time.Time{}); ctx.Err() == nil; {
		// A ledger that is away may be back in time.
		if last, err := g.ledger.Last(ctx, record.HoldStream(hold)); err == nil && !g.waiting(last) {
			return
		}
		if time.Since(told) >= AliveEvery {
			told = time.Now()
			alive()
		}
		select {
		case <-ctx.Done():
		case <-poll.C:
		}
	}
}

// Answered reports whether a person has answered a held call. That grants
// nothing: the call must be put to the gate again.
func (g *Gate) Answered(ctx context.Context, hold string) bool {
	last, err := g.ledger.Last(ctx, record.HoldStream(hold))
	return err == nil && last.Kind == record.KindApproval
}
