package ledger

import (
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

var (
	// ErrNotFound means that there is no such entry, stream or key.
	ErrNotFound = evidence.ErrNotFound
	// ErrNoLedger means that a reader found no ledger where it looked.
	ErrNoLedger = errors.New("no ledger")
	// ErrLost means that there is no ledger where there has been one.
	ErrLost = errors.New("the ledger is lost")
	// ErrBusy means that the queue of writes is full. Nothing was written.
	ErrBusy = errors.New("the ledger has too many writes waiting")
	// ErrUncertain means that the change may or may not be in the log.
	ErrUncertain = errors.New("the outcome of the commit is unknown")
	// ErrClosed means that the ledger was closed. Nothing was written.
	ErrClosed = errors.New("the ledger is closed")
	// ErrSealed means that the log goes on in another database.
	ErrSealed = errors.New("the ledger is sealed: it was moved to PostgreSQL, so set `ledger` to that database")
	// ErrRolledBack means that the database has lost entries that were committed.
	ErrRolledBack = errors.New("the database has lost entries that it acknowledged: record that with `groundwall ledger restore --in-place`, then restart the gates")
	// ErrDamaged means that what is stored contradicts itself.
	ErrDamaged = errors.New("the ledger is damaged")
)

// ConflictError means that a stream is not where a change expected it. Nothing was written.
type ConflictError struct {
	Stream string
}

func (e *ConflictError) Error() string { return fmt.Sprintf("stream %q has changed", e.Stream) }

// BudgetError means that a claim would pass its limit. Nothing was written.
type BudgetError struct {
	Claim record.Claim
	Used  string // what was spent before it, within its window
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("%s more would pass the limit of %s, of which %s is used", e.Claim.Amount, e.Claim.Limit, e.Used)
}

func damaged(seq int64, err error) error { return fmt.Errorf("%w: entry %d: %w", ErrDamaged, seq, err) }
