package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

const (
	databaseFile  = "ledger.db"
	sqliteReaders = 8
	scrubWait     = time.Minute
)

// sqliteStore keeps the log in one file, which several processes may share.
type sqliteStore struct {
	path    string
	file    os.FileInfo // that was opened
	filled  atomic.Bool // it has been seen to hold something
	log     writeAheadLog
	db      *sql.DB
	writer  chan *sqliteConn // a nil connection is one that is not open yet
	readers chan *sqliteConn
}

func openSQLite(folder string, readOnly bool) (*sqliteStore, error) {
	path, err := filepath.Abs(filepath.Join(folder, databaseFile))
	if err != nil {
		return nil, err
	}
	// The store does its own waiting: see whileBusy.
	query := url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(0)", "synchronous(FULL)", "fullfsync(1)",
		"secure_delete(1)", "journal_size_limit(67108864)", "wal_autocheckpoint(4000)", "trusted_schema(0)"}}
	if readOnly {
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("%w in %s", ErrNoLedger, folder)
		}
		query.Set("mode", "ro")
		if frozen(path) {
			query.Set("immutable", "1")
		}
	} else if err := durable.Create(path, nil); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err // SQLite itself would make the file readable by all
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(0)
	s := &sqliteStore{path: path, file: file, db: db, writer: make(chan *sqliteConn, 1), readers: make(chan *sqliteConn, sqliteReaders)}
	s.filled.Store(file.Size() > 0)
	s.writer <- nil
	for range sqliteReaders {
		s.readers <- nil
	}
	return s, nil
}

// frozen reports whether nobody has the database open and its folder is
// read-only, so that SQLite could not make the files that a reader needs.
func frozen(path string) bool {
	if _, err := os.Stat(path + "-wal"); !errors.Is(err, os.ErrNotExist) {
		return false
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".probe-*")
	if err != nil {
		return true
	}
	_, _ = probe.Close(), os.Remove(probe.Name())
	return false
}

// whileBusy repeats f while another connection holds a lock that it needs.
// SQLite's own handler sleeps for up to 100 ms, and starves beside a busy writer.
func whileBusy(ctx context.Context, limit time.Duration, f func() error) error {
	for start := time.Now(); ; {
		err := f()
		var failure *sqlite.Error
		if busy := errors.Is(err, errLocked) || errors.As(err, &failure) && failure.Code()&0xff == codes.SQLITE_BUSY; !busy {
			return err
		}
		if time.Since(start) > limit {
			return fmt.Errorf("another process has held the ledger for over %s: %w", limit, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100*time.Microsecond + rand.N(time.Millisecond)): //nolint:gosec // jitter
		}
	}
}

var errLocked = errors.New("database is locked")

func (s *sqliteStore) begin(ctx context.Context, m mode) (tx, error) {
	t := &sqliteTx{ctx: ctx, pool: s.readers}
	if m >= writing {
		if err := s.inPlace(); err != nil {
			return nil, err
		}
		t.pool = s.writer
	}
	select {
	case t.conn = <-t.pool:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t.err = whileBusy(ctx, lockWait, func() error { return t.start(s.db, m) })
	if err := t.err; err != nil {
		t.end()
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	if m >= writing {
		s.log.follow(s.path, t.conn)
	}
	if m == writing {
		t.deadline = time.Now().Add(lockHold)
	}
	return t, nil
}

// inPlace fails if the file is no longer at its path, or was emptied. SQLite
// would go on committing to a log that nobody can use.
func (s *sqliteStore) inPlace() error {
	now, err := os.Stat(s.path)
	switch {
	case err != nil || !os.SameFile(now, s.file):
		return fmt.Errorf("%s was removed or replaced while it was open: restart this process", s.path)
	case now.Size() > 0:
		s.filled.Store(true)
	case s.filled.Load():
		return fmt.Errorf("%w: %s was emptied while it was open", ErrLost, s.path)
	}
	return s.log.inPlace()
}

func (s *sqliteStore) usable() error {
	if err := s.inPlace(); err != nil {
		return err
	}
	return durable.Probe(filepath.Dir(s.path))
}

const countTables = `SELECT count(*) FROM sqlite_schema WHERE name = 'head'`

func (s *sqliteStore) exists(ctx context.Context) (bool, error) {
	var n int
	err := within(ctx, s, reading, func(t tx) error {
		t.do(into(&n), countTables)
		return nil
	})
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && (failure.Code()&0xff == codes.SQLITE_CORRUPT || failure.Code() == codes.SQLITE_NOTADB) {
		return false, fmt.Errorf("%w: %w\nhint: move %s away, and go on from a backup with `groundwall ledger restore BACKUP`", ErrDamaged, err, s.path)
	}
	return n > 0, err
}

func (s *sqliteStore) create(ctx context.Context) error {
	if err := s.pragma(ctx, `journal_mode = WAL`); err != nil {
		return err
	}
	return within(ctx, s, writing, func(t tx) error {
		var n int
		t.do(into(&n), countTables)
		if err := t.flush(); err != nil || n > 0 {
			return err
		}
		s.define(t)
		return t.commit()
	})
}

func (*sqliteStore) define(t tx) {
	for _, statement := range schema("INTEGER", "TEXT", "BLOB", "STRICT", "STRICT, WITHOUT ROWID") {
		t.do(nil, statement)
	}
}

func (s *sqliteStore) name() string { return evidence.Digest([]byte(s.path)) }

// pragma sets something that cannot be set in a transaction.
func (s *sqliteStore) pragma(ctx context.Context, setting string) error {
	return whileBusy(ctx, lockWait, func() error {
		_, err := s.db.ExecContext(ctx, "PRAGMA "+setting)
		return err
	})
}

// scrub writes the log's pages over their old versions, and empties the log.
func (s *sqliteStore) scrub(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	// With a time-out the checkpoint keeps writers out while short readers finish.
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 20`); err != nil {
		return err
	}
	return whileBusy(ctx, scrubWait, func() error {
		var busy, frames, copied int
		err := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &copied)
		if err == nil && busy != 0 {
			time.Sleep(20 * time.Millisecond) // the writers' turn
			return errLocked
		}
		return err
	})
}

// inspect checks the one index, which reads would trust and no query can compare.
func (*sqliteStore) inspect(t tx) (faults []string, _ error) {
	t.do(func(scan scanner) error {
		var line string
		err := scan(&line)
		if line != "ok" {
			faults = append(faults, line)
		}
		return err
	}, `PRAGMA integrity_check(claims)`)
	return faults, t.flush()
}

func (s *sqliteStore) close() error {
	for _, pool := range []chan *sqliteConn{s.readers, s.writer} {
		for range cap(pool) {
			(<-pool).close()
		}
	}
	err := s.db.Close()
	for _, pool := range []chan *sqliteConn{s.readers, s.writer} {
		for range cap(pool) {
			pool <- nil // later callers get an error from db, and do not wait
		}
	}
	return err
}
