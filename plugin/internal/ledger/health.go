package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// Ping returns nil if the database answers and this process could append to it.
// After a failed write it tries one of its own, so that a gate which gets no
// calls while it is unhealthy still finds out that it has recovered.
func (l *Ledger) Ping(ctx context.Context) error {
	err := l.ping(ctx)
	if ctx.Err() == nil {
		l.outage.observe(err, 0)
	}
	return err
}

func (l *Ledger) ping(ctx context.Context) error {
	if l.tip.lost.Load() {
		return ErrRolledBack
	}
	if err := l.store.usable(); err != nil {
		return err
	}
	if err := l.ready(ctx); err != nil || !l.outage.ongoing() {
		return err
	}
	return l.write(ctx, writing, func(b *batch) error { return tryWrite(b.tx) })
}

// tryWrite commits a transaction that needs room on the disk, and changes nothing.
func tryWrite(t tx) error {
	var h head
	h.read(t)
	if err := t.flush(); err != nil {
		return err
	}
	filler := make([]byte, durable.Headroom)
	_, _ = rand.Read(filler) // never fails; PostgreSQL would compress zeros
	t.do(nil, updateHead, h.size, h.checkpoint, filler, h.clock)
	t.do(nil, updateHead, h.size, h.checkpoint, h.edge, h.clock)
	if err := t.commit(); err != nil {
		return fmt.Errorf("a trial write failed: %w", err)
	}
	return nil
}

// steadyAfter is how long commits must succeed before that ends an outage. On
// a disk that is nearly full, they fail and succeed by turns.
const steadyAfter = 30 * time.Second

// outage tells Warn once when the ledger stops working, and once when it works again.
type outage struct {
	warn func(error)

	mu     sync.Mutex
	failed time.Time // of the latest failure; zero when there is no outage
}

// observe takes the outcome of some use of the ledger. A success ends the
// outage if nothing has failed for the time given.
func (o *outage) observe(err error, steady time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case err != nil:
		if o.failed.IsZero() {
			o.warn(fmt.Errorf("the ledger cannot be written, so calls are refused: %w", err))
		}
		o.failed = time.Now()
	case !o.failed.IsZero() && time.Since(o.failed) >= steady:
		o.failed = time.Time{}
		o.warn(errors.New("the ledger can be written again"))
	}
}

func (o *outage) ongoing() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.failed.IsZero()
}

// Examine returns the checkpoint of a ledger that a gate with these options
// could append to, or why it could not. It changes nothing, and reads only the
// head and the keys.
func Examine(ctx context.Context, o Options) (c evidence.Checkpoint, err error) {
	r, err := OpenReader(ctx, o)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	if file, ok := r.store.(*sqliteStore); ok {
		err = errors.Join(file.refuseMarked(ctx), file.usable())
	} else { // only a write shows that a server's disk is full
		err = within(ctx, r.store, writing, tryWrite)
	}
	if err != nil {
		return c, err
	}
	err = r.View(ctx, func(v *View) error {
		known, err := readControl(v.tx)
		if err == nil {
			_, err = v.head.tree(known.keys)
		}
		if err == nil {
			c, err = v.Checkpoint()
		}
		return err
	})
	if err == nil {
		err = r.refuseShortened(ctx, o)
	}
	if err != nil {
		return c, err
	}
	return c, (&Ledger{Reader: r, ring: o.keyring()}).canSign(ctx)
}
