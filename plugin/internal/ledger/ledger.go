// Package ledger is an append-only log of entries under a Merkle tree, on
// SQLite or PostgreSQL. Start at [Open] and [Ledger.Append]; auditors start at
// [OpenReader]. Package evidence has the stored formats, and package record
// the bodies, of which the ledger reads only what retention must know.
//
// An entry may join named streams and spend of budgets. A change may expect
// streams to be where its author saw them, so that decisions are made outside
// the log's lock and checked under it. Every commit also stores a signed
// checkpoint, so no entry is ever outside one.
//
// [Ledger.Retain] moves old entries into the files of package archive. Before
// that horizon the database keeps what gates still need, and gaps for the rest.
// A [View] reads files and database as one log.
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
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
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
	Archive     string // the folder of archive files; "" for STATE/archive
	Retention   config.Retention
	// Now, if not nil, is the clock of retention and of the ledger's own entries.
	Now func() time.Time
	// Warn, if not nil, also hears when the ledger stops working and when it recovers.
	Warn func(error)

	refill bool // the database is meant to be empty, for a restore or a move to fill
}

// OptionsOf returns the options that settings give.
func OptionsOf(c config.Config) Options {
	return Options{State: c.State, URL: c.Ledger, Keys: c.Keys, Checkpoints: c.Checkpoints, Archive: c.Archive, Retention: c.Retention}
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
	outage    outage
	retainer  retainer

	queue   chan *request
	closing sync.RWMutex // held for writing to close queue
	closed  bool
	stopped chan struct{}

	writing sync.Mutex // one transaction at a time; guards tip
	tip     tip
}

// Open opens a ledger for writing. On first use it makes the state folder,
// the tables, the origin and any key that is missing. It fails with [ErrLost]
// where that would replace a ledger.
func Open(ctx context.Context, o Options) (*Ledger, error) {
	l, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	if err = l.ready(ctx); err == nil {
		err = errors.Join(l.refuseShortened(ctx, o), l.leaveTrace())
	}
	if err != nil {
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
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	s, found, err := o.openStore(ctx, false)
	if err != nil {
		return nil, fmt.Errorf("opening the ledger: %w", err)
	}
	if !found {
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
		Reader: o.reader(s), options: o, ring: o.keyring(), publisher: p, outage: outage{warn: o.Warn},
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

// Close commits what is queued and closes the database.
func (l *Ledger) Close() error {
	l.retainer.close()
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
