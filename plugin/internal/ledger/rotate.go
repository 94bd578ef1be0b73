package ledger

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/keyfile"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// enrolFirst begins the log with its keys, unless another process just did.
func (l *Ledger) enrolFirst(b *batch) error {
	if b.tree.Size() > 0 {
		return nil
	}
	origin := "groundwall/" + strings.ToLower(rand.Text())
	var endorser ed25519.PrivateKey
	for _, purpose := range evidence.Purposes {
		key, err := l.ring.first(purpose)
		if err != nil {
			return err
		}
		if _, ok := b.control.keys.Find(evidence.KeyID(public(key))); ok {
			return fmt.Errorf("%s.pem in %s is also the key of another purpose: each needs its own", purpose, l.ring.folder)
		}
		body := evidence.Enrolment(origin, purpose, public(key), false, &b.tree, endorser)
		if _, err := b.note(record.KindKey, body, record.Control); err != nil {
			return err
		}
		if purpose == evidence.ForCheckpoints {
			endorser = key
		}
	}
	return nil
}

// Rotation asks for new keys.
type Rotation struct {
	Purposes []string // none for all
	File     string   // the new private key, for one purpose; "" to make one
	// Revoke withdraws the earlier keys, and so the tokens and certificates that they signed.
	Revoke bool
	// Lost lets a new checkpoint key take over without the old one's
	// endorsement. Auditors must then be given the new key.
	Lost bool
}

func (r Rotation) purposes() ([]string, error) {
	for _, p := range r.Purposes {
		if !slices.Contains(evidence.Purposes, p) {
			return nil, fmt.Errorf("no key has the purpose %q: want %s", p, strings.Join(evidence.Purposes, ", "))
		}
	}
	purposes := slices.DeleteFunc(slices.Clone(evidence.Purposes), func(p string) bool {
		return len(r.Purposes) > 0 && !slices.Contains(r.Purposes, p)
	})
	if r.File != "" && len(purposes) != 1 {
		return nil, errors.New("a key has one purpose: name it")
	}
	return purposes, nil
}

// Rotate enrols new keys and retires the ones in force, in one transaction,
// and returns the new ones. The private key of a task or certificate key that
// it replaces need not be at hand.
func Rotate(ctx context.Context, o Options, r Rotation) (enrolled evidence.KeySet, err error) {
	purposes, err := r.purposes()
	if err != nil {
		return nil, err
	}
	l, err := openExisting(ctx, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	err = l.write(ctx, writing, func(b *batch) error {
		for _, purpose := range purposes {
			if err := l.enrol(b, purpose, r); err != nil {
				return err
			}
		}
		enrolled = b.control.keys[len(b.control.keys)-len(purposes):]
		return nil
	})
	if err != nil {
		return nil, err
	}
	return enrolled, nil
}

func (l *Ledger) enrol(b *batch, purpose string, r Rotation) error {
	current, _ := b.control.keys.Current(evidence.ForCheckpoints)
	endorser, err := l.ring.private(current)
	if err != nil && (!r.Lost || purpose != evidence.ForCheckpoints) {
		return err
	}
	var key ed25519.PrivateKey
	if r.File != "" {
		key, err = keyfile.Read(r.File)
	} else {
		_, key, err = ed25519.GenerateKey(nil)
	}
	if err != nil {
		return err
	}
	body := evidence.Enrolment(current.Origin, purpose, public(key), r.Revoke, &b.tree, endorser)
	if _, err := b.note(record.KindKey, body, record.Control); err != nil {
		return err
	}
	return l.ring.keep(purpose, key) // durable before the entry is
}

// openExisting opens a ledger for an act that makes no sense on a new one. It
// does not ask for private keys before they are needed.
func openExisting(ctx context.Context, o Options) (*Ledger, error) {
	r, err := OpenReader(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	return connect(ctx, o)
}
