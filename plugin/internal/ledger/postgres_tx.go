package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// inBulk has, for each insert, the form that takes an array for each column.
// The server spends more on starting a statement than on a row.
var inBulk = map[string]string{
	insertEntry:  `INSERT INTO entries (seq, hashes, leaf, private) SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bytea[], $4::bytea[])`,
	insertStream: `INSERT INTO streams (name, seq, clock) SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[])`,
	insertClaim:  `INSERT INTO claims (budget, seq, clock, total) SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[])`,
}

// postgresTx sends what is queued as one pipeline.
type postgresTx struct {
	ctx    context.Context // a transaction lives within one call
	cancel context.CancelFunc
	store  *postgresStore
	conn   *pgxpool.Conn
	batch  pgx.Batch
	rows   map[string][]any // the columns of inserts that are not yet in batch
	err    error
}

func (t *postgresTx) do(each func(scanner) error, sql string, args ...any) {
	if bulk, ok := inBulk[sql]; ok {
		t.hold(bulk, args)
		return
	}
	t.release()
	queued := t.batch.Queue(sql, args...)
	if each == nil {
		return
	}
	queued.Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := each(rows.Scan); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

// hold keeps a row back until another kind of statement might read it.
func (t *postgresTx) hold(bulk string, row []any) {
	if t.rows[bulk] == nil {
		t.rows[bulk] = make([]any, len(row))
	}
	for i, value := range row {
		switch column := &t.rows[bulk][i]; value.(type) {
		case int64:
			extend[int64](column, value)
		case string:
			extend[string](column, value)
		default:
			extend[[]byte](column, value)
		}
	}
}

func extend[T any](column *any, value any) {
	values, _ := (*column).([]T)
	v, _ := value.(T) // nil is NULL
	*column = append(values, v)
}

func (t *postgresTx) release() {
	for bulk, columns := range t.rows {
		t.batch.Queue(bulk, columns...)
	}
	clear(t.rows)
}

func (t *postgresTx) heads(names []string, found map[string]int64) {
	if len(names) == 0 {
		return
	}
	t.do(func(scan scanner) error {
		var name string
		var seq int64
		err := scan(&name, &seq)
		found[name] = seq
		return err
	}, `SELECT n, coalesce((SELECT seq FROM streams WHERE name = n ORDER BY seq DESC LIMIT 1), -1) FROM unnest($1::text[]) n`, names)
}

func (t *postgresTx) flush() error {
	t.release()
	if t.err == nil && t.batch.Len() > 0 {
		t.err = t.store.conceal(t.conn.SendBatch(t.ctx, &t.batch).Close())
	}
	t.batch = pgx.Batch{}
	return t.err
}

func (t *postgresTx) commit() error {
	if t.err != nil {
		return t.err
	}
	t.do(nil, `COMMIT`) // the commit point
	if err := t.flush(); err != nil {
		return fmt.Errorf("%w: %w", ErrUncertain, err)
	}
	return nil
}

// end leaves it to the pool to close a connection that could not roll back.
func (t *postgresTx) end() {
	if t.conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = t.conn.Exec(t.ctx, `ROLLBACK`)
	}
	t.conn.Release()
	t.cancel()
}
