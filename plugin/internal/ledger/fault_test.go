package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

var errInjected = errors.New("injected fault")

// faultyStore fails one step of what follows: a statement, or a commit, which
// may be kept all the same.
type faultyStore struct {
	store
	steps int
	keep  bool
}

type faultyTx struct {
	tx
	*faultyStore
	err error
}

func (s *faultyStore) begin(ctx context.Context, m mode) (tx, error) {
	t, err := s.store.begin(ctx, m)
	return &faultyTx{tx: t, faultyStore: s}, err
}

func (t *faultyTx) step() bool {
	if t.steps--; t.steps == 0 {
		t.err = errInjected
	}
	return t.err == nil
}

func (t *faultyTx) do(each func(scanner) error, sql string, args ...any) {
	if t.step() {
		t.tx.do(each, sql, args...)
	}
}

func (t *faultyTx) flush() error { return errors.Join(t.tx.flush(), t.err) }

func (t *faultyTx) commit() error {
	if t.err == nil && (t.step() || t.keep) {
		return errors.Join(t.tx.commit(), t.err)
	}
	return t.err
}

func testUncertain(t *testing.T, at place) {
	o := at(t)
	l := open(t, o)
	faulty := &faultyStore{store: l.store}
	l.store = faulty
	kept, lost := 0, 0
	for i := range 2 * 16 {
		name := fmt.Sprint("spend", i)
		change := spendOnce(name)
		change.Entries[0].Claims = []record.Claim{{Key: "k", Amount: "1", Limit: fmt.Sprint(i + 1)}}
		faulty.steps, faulty.keep = 1+i/2, i%2 == 1
		_, first := l.Append(t.Context(), change)
		faulty.steps = 0
		there := must(l.Head(t.Context(), name))(t) != None
		_, second := l.Append(t.Context(), change)
		switch {
		case first == nil && !there, there != refusal(second), !there && second != nil:
			t.Fatalf("step %d: first %v, in the log %t, second %v", 1+i/2, first, there, second)
		case first != nil && there:
			kept++
		case first != nil:
			lost++
		}
	}
	if size := sound(t, o).Entries; kept == 0 || lost < 10 || size != 3+32 {
		t.Errorf("%d kept, %d lost, %d entries", kept, lost, size)
	}
}

// A failover to a replica that lags looks like this.
func testRollback(t *testing.T, at place) {
	ctx, o := t.Context(), at(t)
	l := open(t, o)
	var before head
	ok(t, l.View(ctx, func(v *View) error { before = v.head; return nil }))
	must(l.Append(ctx, spendOnce("certificate")))(t)
	published := sound(t, o).Checkpoint
	tamper(t, l, `DELETE FROM entries WHERE seq = 3`)
	tamper(t, l, `DELETE FROM streams WHERE seq = 3`)
	tamper(t, l, updateHead, before.size, before.checkpoint, before.edge, before.clock)

	receipt := must(Restore(ctx, o, Restoration{Reason: "failover"}))(t)
	_, err := l.Append(ctx, spendOnce("certificate"))
	wantError(t, err, ErrRolledBack)
	wantError(t, l.Ping(ctx), ErrRolledBack)
	if got := must(open(t, o).Head(ctx, record.Restores))(t); got != receipt.Seq {
		t.Errorf("the restores end at %d, want %d", got, receipt.Seq)
	}
	if _, faults := check(t, o, evidence.Audit{Kept: []evidence.Checkpoint{published}}); len(faults) != 1 {
		t.Errorf("against the published checkpoint: %v", faults)
	}
}

// Somebody who can write to the database, but has no key, must not get a gate
// to sign over an entry of theirs.
func testForgedHead(t *testing.T, at place) {
	o := at(t)
	l := open(t, o)
	tree := l.tip.tree.Clone()
	leaf := must(Draft{Kind: record.KindApproval}.prepare())(t).leaf.At(3)
	tamper(t, l, insertEntry, int64(3), tree.Add(tlog.RecordHash(leaf)), leaf, nil)
	_, other, err := l.Signer(t.Context(), evidence.ForTasks)
	ok(t, err)
	tamper(t, l, updateHead, tree.Size(), evidence.Sign(l.Origin(), &tree, other).Note, tree.Edge(), 0)
	_, err = l.Append(t.Context(), spendOnce("s"))
	wantError(t, err, ErrDamaged)
}

func TestRecoversWhenPostgreSQLReturns(t *testing.T) {
	server := harness.Postgres(t)
	ctx, o := t.Context(), onPostgres(server)(t)
	o.URL += "&synchronous_commit=off" // which the ledger must override
	l := open(t, o)
	must(l.Append(ctx, spendOnce("before")))(t)
	server.Crash(t)
	if _, err := l.Append(ctx, spendOnce("during")); err == nil || l.Ping(ctx) == nil {
		t.Fatal("the ledger works without its database")
	}
	wantText(t, l.Ping(ctx), "the database cannot be reached: connection refused")
	server.Start(t)
	if _, err := l.Append(ctx, spendOnce("before")); !refusal(err) {
		t.Errorf("spending again: %v", err)
	}
	must(l.Append(ctx, spendOnce("during")))(t)
	sound(t, o)

	// A gate that stalls under the lock loses it, and its commit.
	stalled := must(open(t, o).store.begin(ctx, writing))(t)
	defer stalled.end()
	ok(t, stalled.flush())
	must(l.Append(ctx, spendOnce("after")))(t)
	wantError(t, stalled.commit(), ErrUncertain)
}

func TestSQLiteGivesUpTheLock(t *testing.T) {
	o := onSQLite(t)
	l := open(t, o)
	err := l.write(t.Context(), writing, func(b *batch) error {
		slow, _ := b.tx.(*sqliteTx)
		slow.deadline = slow.deadline.Add(-lockHold - time.Second)
		_, err := b.note("k", nil)
		return err
	})
	if seq := add(t, open(t, o), Draft{Kind: "k"}).Seq; err == nil || seq != 3 {
		t.Errorf("the slow write got %v, and the next has position %d", err, seq)
	}
}

func TestRefusesToWriteToARemovedFile(t *testing.T) {
	o := onSQLite(t)
	l := open(t, o)
	ok(t, os.RemoveAll(o.State))
	_, err := l.Append(t.Context(), spendOnce("s"))
	wantText(t, err, "removed or replaced")
	wantText(t, l.Ping(t.Context()), "removed or replaced")
}
