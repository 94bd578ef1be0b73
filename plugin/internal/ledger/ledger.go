// Package ledger is an append-only log of entries under a Merkle tree, on
// SQLite or PostgreSQL. Start at [Open] and [Ledger.Append]; auditors start at
// [OpenReader]. Package evidence has the stored formats, and package record
// the bodies, which the ledger does not interpret.
//
// An entry may join named streams and spend of budgets. A change may expect
// streams to be where its author saw them, so that decisions are made outside
// the log's lock and checked under it. Every commit also stores a signed
// checkpoint, so no entry is ever outside one.
//
// Its room is for whatever is stored, and for the evidence that it is unchanged.
// It decides nothing about a call.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// None is the head of a stream that has no entry.
const None int64 = -1

// Entry is an entry that was read and found to agree with its leaf.
type Entry = evidence.Entry

// Options says where a ledger is.
type Options struct {
	State string // the folder of the SQLite database and, by default, the keys
	URL   string // of a PostgreSQL database; "" for SQLite
	Keys  string // the folder of private keys; "" for STATE/keys
	// Checkpoints is a folder or URL to which committed checkpoints are
	// published. Failures go to Warn, and are tried again.
	Checkpoints string
	Warn        func(error)
}

func (o Options) keyring() *keyring {
	if o.Keys != "" {
		return &keyring{folder: o.Keys}
	}
	return &keyring{folder: filepath.Join(o.State, "keys")}
}

func (o Options) store(ctx context.Context, readOnly bool) (store, error) {
	switch {
	case strings.HasPrefix(o.URL, "postgres://"), strings.HasPrefix(o.URL, "postgresql://"):
		return openPostgres(ctx, o.URL)
	case o.URL != "":
		return nil, errors.New("the ledger's URL must begin with postgres://, or be empty for SQLite")
	}
	return openSQLite(o.State, readOnly)
}

// Ledger reads and appends. Its methods may run concurrently, and other
// processes may have the same ledger open.
type Ledger struct {
	*Reader
	options   Options
	ring      *keyring
	publisher *publisher

	queue   chan *request
	closing sync.RWMutex // held for writing to close queue
	closed  bool
	stopped chan struct{}

	writing sync.Mutex // one transaction at a time; guards tip
	tip     tip
}

// Open opens a ledger for writing. On first use it makes the state folder,
// the tables, the origin and any key that is missing.
func Open(ctx context.Context, o Options) (*Ledger, error) {
	l, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := l.ready(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	if server, ok := l.store.(*postgresStore); ok {
		server.discreet = true
	}
	return l, nil
}

// connect returns a ledger that has tables, and perhaps no entry yet.
func connect(ctx context.Context, o Options) (*Ledger, error) {
	if o.State == "" {
		return nil, errors.New("the ledger needs a state folder")
	}
	if err := durable.MakeFolder(o.State, 0o700); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	s, err := o.store(ctx, false)
	if err != nil {
		return nil, err
	}
	found, err := s.exists(ctx)
	if err == nil && !found {
		err = s.create(ctx)
	}
	if file, ok := s.(*sqliteStore); ok && err == nil {
		err = file.refuseMarked(ctx)
	}
	var p *publisher
	if err == nil {
		p, err = startPublisher(o) // it outlives this call
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the ledger: %w", err), s.close())
	}
	l := &Ledger{
		Reader: &Reader{store: s}, options: o, ring: o.keyring(), publisher: p,
		queue: make(chan *request, maxQueue), stopped: make(chan struct{}),
	}
	go l.run() // the writer outlives this call
	return l, nil
}

// ready begins the log if it is empty, and checks that this process can sign for it.
func (l *Ledger) ready(ctx context.Context) error {
	c, err := l.refresh(ctx)
	if err == nil && len(c.keys) == 0 {
		err = l.write(ctx, writing, l.enrolFirst)
	}
	if err != nil {
		return err
	}
	return l.canSign(ctx)
}

func (l *Ledger) canSign(ctx context.Context) error {
	if l.control.Load().seal != nil {
		return ErrSealed
	}
	for _, purpose := range evidence.Purposes {
		if _, _, err := l.Signer(ctx, purpose); err != nil {
			return err
		}
	}
	return nil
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
		if err := file.refuseMarked(ctx); err != nil {
			return c, err
		}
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
	if err != nil {
		return c, err
	}
	return c, (&Ledger{Reader: r, ring: o.keyring()}).canSign(ctx)
}

// Ping returns nil if the database answers and this process could append to it.
func (l *Ledger) Ping(ctx context.Context) error {
	if l.tip.lost.Load() {
		return ErrRolledBack
	}
	if file, ok := l.store.(*sqliteStore); ok {
		if err := file.inPlace(); err != nil {
			return err
		}
	}
	return l.ready(ctx)
}

// Close commits what is queued and closes the database.
func (l *Ledger) Close() error {
	l.closing.Lock()
	defer l.closing.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	close(l.queue)
	<-l.stopped
	l.publisher.close()
	return l.Reader.Close()
}
