package ledger

import (
	"context"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// batch is one transaction under the log's lock. It keeps what it adds apart
// from the tip, which changes only after a commit that is known to have held.
type batch struct {
	tx      tx
	now     func() time.Time
	tip     *tip
	tree    evidence.Tree
	last    []byte
	clock   int64
	control *control
	heads   map[string]int64 // of the streams that this batch added to
}

// write runs f under the log's lock and commits what it added, with a new
// checkpoint. f may expect the given streams. After an error of any kind the
// next write finds out from the database what became of this one.
func (l *Ledger) write(ctx context.Context, m mode, f func(*batch) error, streams ...string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.tip.lost.Load() {
		return ErrRolledBack
	}
	return within(ctx, l.store, m, func(t tx) error { return l.writeIn(t, f, streams) })
}

func (l *Ledger) writeIn(t tx, f func(*batch) error, streams []string) error {
	if err := l.catchUp(t, streams); err != nil {
		return err
	}
	p := &l.tip
	b := &batch{tx: t, now: l.now, tip: p, tree: p.tree.Clone(), clock: p.clock, control: p.control, heads: map[string]int64{}}
	if err := f(b); err != nil || b.tree.Size() == p.tree.Size() {
		return err
	}
	signer, _ := b.control.keys.Current(evidence.ForCheckpoints)
	key, err := l.ring.private(signer)
	if err != nil {
		return err
	}
	// Nobody is given this checkpoint before it is committed.
	checkpoint := evidence.Sign(signer.Origin, &b.tree, key)
	t.do(nil, updateHead, checkpoint.Size, checkpoint.Note, b.tree.Edge(), b.clock)
	if err := t.commit(); err != nil {
		return err
	}
	p.checkpoint, p.tree, p.last, p.clock, p.control = checkpoint.Note, b.tree, b.last, b.clock, b.control
	for name, seq := range b.heads {
		if _, ok := p.heads[name]; ok {
			p.heads[name] = seq
		}
	}
	l.learn(b.control)
	l.publisher.offer(checkpoint)
	return nil
}

// apply adds the entries of one change, if its conditions hold.
func (b *batch) apply(entries []*prepared, expect map[string]int64) ([]Receipt, error) {
	var conflict *ConflictError
	for name, want := range expect {
		seq, ok := b.heads[name]
		if !ok {
			seq = b.tip.heads[name]
		}
		if seq != want && (conflict == nil || name < conflict.Stream) {
			conflict = &ConflictError{Stream: name}
		}
	}
	if conflict != nil {
		return nil, conflict
	}
	spent, err := spend(b.tx, entries)
	if err != nil {
		return nil, err
	}
	receipts := make([]Receipt, len(entries))
	for i, e := range entries {
		stored := b.add(e)
		receipts[i] = Receipt{stored.Seq, evidence.Name(tlog.Hash(stored.Hashes))}
		for budget, s := range spent[i] {
			b.tx.do(nil, insertClaim, budget, stored.Seq, s.clock, s.total.String())
		}
	}
	return receipts, nil
}

const (
	updateHead   = `UPDATE head SET size = $1, checkpoint = $2, edge = $3, clock = $4 WHERE size = (SELECT max(size) FROM head)`
	insertEntry  = `INSERT INTO entries (seq, hashes, leaf, private) VALUES ($1, $2, $3, $4)`
	insertStream = `INSERT INTO streams (name, seq, clock) VALUES ($1, $2, $3)`
	insertClaim  = `INSERT INTO claims (budget, seq, clock, total) VALUES ($1, $2, $3, $4)`
)

func (b *batch) add(e *prepared) evidence.Stored {
	s := evidence.Stored{Seq: b.tree.Size(), Leaf: e.leaf.At(b.tree.Size()), Private: e.private}
	s.Hashes = b.tree.Add(tlog.RecordHash(s.Leaf))
	b.last, b.clock = s.Hashes, max(b.clock, e.time)
	b.tx.do(nil, insertEntry, s.Seq, s.Hashes, s.Leaf, s.Private)
	for _, name := range e.streams {
		b.heads[name] = s.Seq
		b.tx.do(nil, insertStream, name, s.Seq, b.clock)
	}
	return s
}

// note adds an entry of the ledger's own.
func (b *batch) note(kind string, body any, streams ...string) (Receipt, error) {
	if b.control.seal != nil && kind != record.KindMove {
		return Receipt{}, ErrSealed
	}
	p, err := Draft{Kind: kind, Time: b.now(), Body: body, Streams: streams}.prepare()
	if err != nil {
		return Receipt{}, err
	}
	e, err := b.add(p).Open()
	if err == nil && slices.Contains(streams, record.Control) {
		b.control, err = b.control.with(e)
	}
	return Receipt{e.Seq, e.Hash}, err
}
