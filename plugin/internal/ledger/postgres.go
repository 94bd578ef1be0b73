package ledger

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// readWait bounds a read, and connectWait a connection, to a server that does not answer.
const (
	readWait    = 15 * time.Second
	connectWait = 5 * time.Second
)

// postgresStore keeps the log in the first schema of the connection's search path.
type postgresStore struct {
	readers *pgxpool.Pool
	writer  *pgxpool.Pool // of one connection, so that readers cannot starve it
	// discreet is set once a gate runs on the store, whose errors then reach agents.
	discreet bool
}

// configure prepares a connection. Every lookup has an index, but a plan made
// while the tables were small would scan them until they are next analysed.
// The probes find a gate that vanishes in the middle of sending a commit.
const configure = `SET enable_seqscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
	SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3`

func openPostgres(ctx context.Context, url string) (*postgresStore, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver's message quotes the URL, and cannot always find the password in it.
		return nil, errors.New("the ledger's URL is not valid: want postgres://USER@HOST:PORT/DATABASE, with special characters escaped and any files that it names readable")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectWait
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "groundwall"
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, configure)
		return err
	}
	one := config.Copy()
	one.MaxConns, one.MinConns, one.MinIdleConns = 1, 0, 0
	s := &postgresStore{}
	if s.readers, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if s.writer, err = pgxpool.NewWithConfig(ctx, one); err != nil {
		s.readers.Close()
		return nil, err
	}
	return s, nil
}

// limitWrite has the server free the lock of a gate that stalls or vanishes,
// and makes the commit durable even where the server's default is not.
const limitWrite = `SELECT set_config('lock_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $2, true),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

func (s *postgresStore) begin(ctx context.Context, m mode) (tx, error) {
	t, err := s.connect(ctx, m)
	if err != nil {
		return nil, err
	}
	switch m {
	case reading:
	case viewing:
		t.do(nil, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	case writing, loading:
		hold := lockHold
		if m == loading {
			hold = time.Minute
		}
		t.do(nil, `BEGIN ISOLATION LEVEL READ COMMITTED`)
		t.do(nil, limitWrite, fmt.Sprint(lockWait.Milliseconds()), fmt.Sprint(hold.Milliseconds()))
		// The log's lock. Writers get it in turn, and each later statement sees
		// what the last one committed. Being empty, the table is never vacuumed.
		t.do(nil, `LOCK TABLE turn IN EXCLUSIVE MODE`)
	}
	return t, nil
}

func (s *postgresStore) connect(ctx context.Context, m mode) (*postgresTx, error) {
	t, pool := &postgresTx{store: s, rows: map[string][]any{}}, s.readers
	if m >= writing {
		pool = s.writer
	}
	switch m {
	case reading:
		t.ctx, t.cancel = context.WithTimeout(ctx, readWait)
	case writing:
		t.ctx, t.cancel = context.WithTimeout(ctx, lockWait+lockHold)
	case viewing, loading:
		t.ctx, t.cancel = context.WithCancel(ctx)
	}
	if t.conn, t.err = pool.Acquire(t.ctx); t.err != nil {
		t.cancel()
		return nil, s.conceal(t.err)
	}
	return t, nil
}

// conceal takes the server's address, the user and the database's name out of an error.
func (s *postgresStore) conceal(err error) error {
	if !s.discreet || !errors.As(err, new(*pgconn.ConnectError)) && !errors.As(err, new(*net.OpError)) {
		return err
	}
	cause := "groundwall doctor says why"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = "it refuses connections, with SQLSTATE " + refusal.Code
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		cause = errno.Error()
	} else if errors.As(err, new(*net.DNSError)) {
		cause = "its name does not resolve"
	} else if pgconn.Timeout(err) {
		cause = "it does not answer"
	}
	return errors.New("the database cannot be reached: " + cause)
}

const findHead = `SELECT count(*) > 0 FROM pg_tables WHERE schemaname = ANY (current_schemas(false)) AND tablename = 'head'`

func (s *postgresStore) exists(ctx context.Context) (found bool, _ error) {
	err := within(ctx, s, reading, func(t tx) error {
		t.do(into(&found), findHead)
		return nil
	})
	return found, err
}

func (s *postgresStore) create(ctx context.Context) error {
	t, err := s.connect(ctx, writing)
	if err != nil {
		return err
	}
	defer t.end()
	var found bool
	t.do(nil, `BEGIN ISOLATION LEVEL READ COMMITTED`)
	t.do(nil, `SELECT pg_advisory_xact_lock(hashtext('groundwall'))`)
	t.do(into(&found), findHead)
	if err := t.flush(); err != nil || found {
		return err
	}
	t.do(nil, `CREATE TABLE turn ()`)
	// Rows of the usual size are not worth compressing under the lock.
	for _, statement := range schema("bigint", `text COLLATE "C"`, "bytea", "WITH (toast_tuple_target = 8160)", "") {
		t.do(nil, statement)
		_ = t.flush() // each needs those before it; commit returns the error
	}
	return t.commit()
}

func (s *postgresStore) name() string {
	c := s.writer.Config().ConnConfig
	return evidence.Digest(fmt.Appendf(nil, "%s:%d/%s %s", c.Host, c.Port, c.Database, c.RuntimeParams["search_path"]))
}

func (*postgresStore) usable() error { return nil }

func (*postgresStore) erase(t tx, entries []int64) error {
	t.do(nil, `UPDATE entries SET private = NULL WHERE seq = ANY ($1)`, entries)
	return nil
}

func (*postgresStore) wipe(tx, int64, int64) error { return nil }

// scrub frees the old rows. Their bytes may stay in the server's files, its
// write-ahead log and its backups, which a client cannot reach.
func (s *postgresStore) scrub(ctx context.Context) error {
	_, err := s.readers.Exec(ctx, `VACUUM entries, streams, claims, head`)
	return err
}

func (*postgresStore) inspect(tx) ([]string, error) { return nil, nil }

func (s *postgresStore) close() error {
	s.writer.Close()
	s.readers.Close()
	return nil
}
