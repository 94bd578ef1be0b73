package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// schemaVersion is the version of the tables below.
	schemaVersion = 1
	// lockWait bounds the wait for the log's lock, and lockHold the time under it.
	lockWait = 10 * time.Second
	lockHold = 5 * time.Second
	// stepEntries is how many entries one transaction erases or archives, while calls wait.
	stepEntries = 256
)

// mode is the kind of a transaction.
type mode int

const (
	reading mode = iota // each statement sees what is committed
	viewing             // all statements see one state, for as long as it takes
	writing             // under the log's lock, for at most lockHold
	loading             // under the log's lock, for as long as it takes
)

// store is what differs between the databases. All SQL but the schema is shared.
type store interface {
	// begin starts a transaction, which the caller must end. Callers start
	// writing and loading transactions one at a time.
	begin(ctx context.Context, m mode) (tx, error)
	// exists reports whether the tables were made; create makes them if not.
	exists(ctx context.Context) (bool, error)
	create(ctx context.Context) error
	// usable returns what can be told, without the database, to keep writes from lasting.
	usable() error
	// erase empties the private parts of some entries, given in order.
	erase(t tx, entries []int64) error
	// wipe follows any other change to the rows between two positions, in its transaction.
	wipe(t tx, first, last int64) error
	// scrub removes the copies of erased data that the database keeps, and lets it reuse their room.
	scrub(ctx context.Context) error
	// inspect returns the faults that the database finds in its own files.
	inspect(t tx) ([]string, error)
	// name is a digest of where the store is.
	name() string
	close() error
}

// scanner reads the columns of one row.
type scanner func(dest ...any) error

// tx runs statements in order, at the latest when it is flushed, so that a
// remote database gets many in one round trip. After an error none runs.
type tx interface {
	// do queues a statement. If each is not nil it is called for every row,
	// and must not use the transaction.
	do(each func(scanner) error, sql string, args ...any)
	// heads queues a lookup of each stream's latest position, or None.
	heads(names []string, found map[string]int64)
	// flush runs what is queued and returns the first error so far.
	flush() error
	// commit flushes and commits. The change is durable if it returns nil.
	commit() error
	// end rolls back what was not committed, and frees the connection.
	end()
}

// into scans a row into dest, which stays as it is when there is no row.
func into(dest ...any) func(scanner) error {
	return func(scan scanner) error { return scan(dest...) }
}

// within runs f in a transaction, and then whatever f left queued.
func within(ctx context.Context, s store, m mode, f func(tx) error) error {
	t, err := s.begin(ctx, m)
	if err != nil {
		return err
	}
	defer t.end()
	if err := f(t); err != nil {
		return err
	}
	return t.flush()
}

// schema returns the statements that make the tables. Only the leaves, the
// private parts and the checkpoint's signature are primary: every other column
// follows from them, and [View.Check] derives it again.
func schema(integer, text, blob, rowTable, keyTable string) []string {
	types := strings.NewReplacer("{int}", integer, "{text}", text, "{blob}", blob, "{rows}", rowTable, "{keys}", keyTable)
	statements := []string{
		// One row, which every commit replaces. clock is the latest time in any leaf.
		// The key lets PostgreSQL pass over the old versions that a long reader keeps alive.
		`CREATE TABLE head (version {int} NOT NULL, size {int} PRIMARY KEY, checkpoint {blob} NOT NULL, edge {blob} NOT NULL, clock {int} NOT NULL) {rows}`,
		`CREATE TABLE entries (seq {int} PRIMARY KEY, hashes {blob} NOT NULL, leaf {blob} NOT NULL, private {blob}) {rows}`,
		// clock is the head's after that entry, so that it never falls along a stream.
		`CREATE TABLE streams (name {text} NOT NULL, seq {int} NOT NULL, clock {int} NOT NULL, PRIMARY KEY (name, seq)) {keys}`,
		// total is all that was ever spent of the budget, and clock the latest time of that.
		`CREATE TABLE claims (budget {text} NOT NULL, seq {int} NOT NULL, clock {int} NOT NULL, total {text} NOT NULL, PRIMARY KEY (budget, seq)) {keys}`,
		`CREATE INDEX claims_by_clock ON claims (budget, clock, seq)`,
		fmt.Sprintf(`INSERT INTO head VALUES (%d, 0, {empty}, {empty}, 0)`, schemaVersion),
	}
	for i, s := range statements {
		statements[i] = strings.ReplaceAll(types.Replace(s), "{empty}", "CAST('' AS "+blob+")")
	}
	return statements
}
