package ledger

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// keysFresh is how long a process goes without looking for another's rotation.
const keysFresh = time.Second

// control is what the ledger's own stream amounts to. It is never modified.
type control struct {
	head int64
	keys evidence.KeySet
	seal *record.Transfer // if the log goes on elsewhere
}

func (c control) with(e Entry) (_ *control, err error) {
	c.head = e.Seq
	switch e.Kind {
	case record.KindKey:
		c.keys, _, err = c.keys.With(e)
	case record.KindSeal:
		c.seal = &record.Transfer{}
		err = json.Unmarshal(e.Body, c.seal)
	case record.KindMove, record.KindRestore:
		c.seal = nil
	default:
		err = fmt.Errorf("this release does not know what a %q entry asks of the ledger", e.Kind)
	}
	return &c, err
}

func readControl(t tx) (*control, error) {
	entries, err := readEntries(t, selectAfter, record.Control, None)
	if err != nil {
		return nil, err
	}
	c := &control{head: None}
	for _, e := range entries {
		if c, err = c.with(e); err != nil {
			return nil, damaged(e.Seq, err)
		}
	}
	return c, nil
}

// learn takes c as current, unless a later state is known.
func (r *Reader) learn(c *control) {
	for old := r.control.Load(); old == nil || old.head < c.head; old = r.control.Load() {
		r.control.CompareAndSwap(old, c)
	}
	now := time.Now()
	r.checked.Store(&now)
}

func (r *Reader) refresh(ctx context.Context) (*control, error) {
	err := within(ctx, r.store, reading, func(t tx) (err error) {
		var h head
		seq := None
		h.read(t)
		t.do(into(&seq), selectHead, record.Control)
		if err := t.flush(); err != nil {
			return fmt.Errorf("reading the ledger: %w", err)
		}
		if err := h.supported(); err != nil {
			return err
		}
		c := r.control.Load()
		if c == nil || c.head < seq {
			if c, err = readControl(t); err != nil {
				return err
			}
		}
		r.learn(c)
		return nil
	})
	return r.control.Load(), err
}

// recent costs no read in a process that commits or asks often.
func (r *Reader) recent(ctx context.Context) (*control, error) {
	if at := r.checked.Load(); at != nil && time.Since(*at) < keysFresh {
		return r.control.Load(), nil
	}
	return r.refresh(ctx)
}

// Origin is the ledger's name in checkpoints, tokens and certificates. It is
// "" only for a reader of a ledger whose keys are damaged.
func (r *Reader) Origin() string {
	if c := r.control.Load(); c != nil && len(c.keys) > 0 {
		return c.keys[0].Origin
	}
	return ""
}

// Keys returns every key that the log has enrolled, as a JWKS when it is
// marshalled. The caller must not modify it.
func (r *Reader) Keys(ctx context.Context) (evidence.KeySet, error) {
	c, err := r.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return c.keys, nil
}

// Key returns a key that is in force or retired. One that is unknown, revoked
// or for another purpose is ErrNotFound.
func (r *Reader) Key(ctx context.Context, purpose, kid string) (ed25519.PublicKey, error) {
	c, err := r.recent(ctx)
	if err != nil {
		return nil, err
	}
	key, ok := c.keys.Find(kid)
	if !ok { // another process may have enrolled it just now
		if c, err = r.refresh(ctx); err != nil {
			return nil, err
		}
		key, ok = c.keys.Find(kid)
	}
	switch {
	case !ok || key.Purpose != purpose:
		return nil, fmt.Errorf("%s key %.64q is %w", purpose, kid, ErrNotFound)
	case key.Revoked:
		return nil, fmt.Errorf("%s key %s was revoked, and is %w", purpose, kid, ErrNotFound)
	}
	return key.Public, nil
}

// Signer returns the key in force for a purpose. Ask each time: it follows a
// rotation by another process within a second.
func (l *Ledger) Signer(ctx context.Context, purpose string) (kid string, key ed25519.PrivateKey, err error) {
	c, err := l.recent(ctx)
	if err != nil {
		return "", nil, err
	}
	current, ok := c.keys.Current(purpose)
	if !ok {
		return "", nil, fmt.Errorf("a %s key is %w", purpose, ErrNotFound)
	}
	key, err = l.ring.private(current)
	return current.ID, key, err
}
