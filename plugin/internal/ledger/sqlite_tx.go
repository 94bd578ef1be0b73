package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"
)

// sqliteConn is a connection and the statements prepared on it. They run
// without a context, which would cost the driver a goroutine each.
type sqliteConn struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	closed   atomic.Bool
}

func (c *sqliteConn) run(each func(scanner) error, query string, args ...any) (err error) {
	ctx := context.Background()
	statement := c.prepared[query]
	if statement == nil {
		if statement, err = c.conn.PrepareContext(ctx, query); err != nil { // see close
			return err
		}
		c.prepared[query] = statement
	}
	if each == nil {
		_, err = statement.ExecContext(ctx, args...)
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := each(rows.Scan); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *sqliteConn) close() {
	if c == nil {
		return
	}
	c.closed.Store(true)
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	_ = c.conn.Close()
}

// sqliteTx runs each statement at once.
type sqliteTx struct {
	ctx      context.Context // a transaction lives within one call
	pool     chan *sqliteConn
	conn     *sqliteConn
	deadline time.Time
	open     bool
	err      error
}

func (t *sqliteTx) start(db *sql.DB, m mode) error {
	if t.conn == nil {
		conn, err := db.Conn(context.WithoutCancel(t.ctx))
		if err != nil {
			return err
		}
		t.conn = &sqliteConn{conn: conn, prepared: map[string]*sql.Stmt{}}
	}
	if m == reading {
		return nil
	}
	statement := `BEGIN IMMEDIATE`
	if m == viewing {
		statement = `BEGIN`
	}
	err := t.conn.run(nil, statement)
	t.open = err == nil
	return err
}

func (t *sqliteTx) do(each func(scanner) error, query string, args ...any) {
	switch {
	case t.err != nil:
	case t.ctx.Err() != nil:
		t.err = t.ctx.Err()
	case !t.deadline.IsZero() && time.Now().After(t.deadline):
		t.err = fmt.Errorf("gave up the ledger's lock after %s", lockHold)
	default:
		// A reader is refused, before its first row, while another process recovers the file.
		t.err = whileBusy(t.ctx, lockWait, func() error { return t.conn.run(each, query, args...) })
	}
}

func (t *sqliteTx) heads(names []string, found map[string]int64) {
	for _, name := range names {
		seq := None
		t.do(into(&seq), selectHead, name)
		found[name] = seq
	}
}

func (t *sqliteTx) flush() error { return t.err }

func (t *sqliteTx) commit() error {
	if t.err != nil {
		return t.err
	}
	// The commit point: SQLite appends a commit frame to its log and syncs it.
	if t.err = t.conn.run(nil, `COMMIT`); t.err != nil {
		return fmt.Errorf("%w: %w", ErrUncertain, t.err)
	}
	t.open = false
	return nil
}

// end drops a connection that met an error, so that the next starts from the disk.
func (t *sqliteTx) end() {
	if t.err == nil && t.open {
		t.err = t.conn.run(nil, `ROLLBACK`)
	}
	if t.err != nil {
		t.conn.close()
		t.conn = nil
	}
	t.pool <- t.conn
}
