// Package dryrun runs SQL on PostgreSQL in a transaction that is rolled back,
// to see what the database makes of it: rows, constraints, triggers, cascades.
//
// A rollback does not undo everything. Sequences stay advanced, what triggers do
// outside the database stays done, locks are held meanwhile, and dead rows are
// left for vacuum.
package dryrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/groundwall/groundwall/plugin/internal/effect/sqltree"
)

// A Request is SQL to try.
type Request struct {
	SQL        string `json:"sql"`
	Parameters []any  `json:"parameters"`
	// References are foreign keys that the database does not enforce, from
	// "table.column" to "table.column".
	References map[string]string `json:"references"`
}

// The results of a dry run.
const (
	Done        = "done"
	Rejected    = "rejected"    // the database refused the statement
	Unavailable = "unavailable" // it could not be asked, or took too long
)

// A Report is what a dry run found.
type Report struct {
	Result string `json:"result"`
	// Reason says why it is not Done. It has no values from the tables.
	Reason string `json:"reason,omitempty"`
	// Rows counts the rows inserted, updated or deleted, by table, whether by
	// the statement itself or by its triggers and cascades.
	Rows map[string]int64 `json:"rows"`
	// Orphans lists the references that more rows break than before.
	Orphans []string `json:"orphans"`
}

// A Database is a pool of connections for dry runs.
type Database struct {
	pool    *pgxpool.Pool
	timeout time.Duration
}

// Open returns a database that connects on first use.
func Open(url string, timeout time.Duration) (*Database, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("its URL does not parse") // the cause may quote a password
	}
	config.ConnConfig.RuntimeParams["application_name"] = "groundwall dry run"
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Database{pool, timeout}, err
}

// Close ends every connection.
func (d *Database) Close() { d.pool.Close() }

// counts reads the session's own statistics. They may include earlier
// transactions, so it is asked before and after.
const counts = `SELECT CASE WHEN s.nspname = 'public' THEN '' ELSE s.nspname || '.' END || root.relname, sum(changed.n)::text
FROM (
	SELECT oid, relispartition, pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid) AS n
	FROM pg_catalog.pg_class WHERE oid >= 16384 AND relkind = 'r'
) changed
JOIN pg_catalog.pg_class root ON root.oid = CASE WHEN changed.relispartition THEN pg_partition_root(changed.oid) ELSE changed.oid END
JOIN pg_catalog.pg_namespace s ON s.oid = root.relnamespace
WHERE changed.n > 0 GROUP BY 1
UNION ALL SELECT '', '0' WHERE current_setting('track_counts')::boolean`

// Run tries a request. It takes only queries and changes of rows, and leaves out
// transaction control, so that nothing can commit.
func (d *Database) Run(ctx context.Context, request Request) Report {
	report := Report{Result: Done, Rows: map[string]int64{}, Orphans: []string{}}
	ctx, cancel := context.WithTimeout(ctx, d.timeout+time.Second) // the server's own limit comes first
	defer cancel()
	if err := d.run(ctx, request, &report); err != nil {
		report.Result, report.Reason = explain(err)
	}
	return report
}

type refusal string

func (r refusal) Error() string { return string(r) }

func (d *Database) run(ctx context.Context, request Request, report *Report) error {
	statements, err := runnable(request.SQL)
	if err != nil {
		return err
	}
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // it closes a connection that is still in a transaction
	if _, err := conn.Conn().Prepare(ctx, "counts", counts); err != nil {
		return err
	}

	// All in one round trip. Each entry is one statement, or the server refuses it.
	var batch pgconn.Batch
	add := func(sql string, parameters ...[]byte) { batch.ExecParams(sql, parameters, nil, nil, nil) }
	references := slices.Sorted(maps.Keys(request.References))
	measure := func() {
		batch.ExecPrepared("counts", nil, nil, nil)
		for _, from := range references {
			add(orphans(from, request.References[from]))
		}
	}
	add("BEGIN")
	add(fmt.Sprintf("SET LOCAL statement_timeout = %d", max(1, d.timeout.Milliseconds())))
	measure()
	for _, statement := range statements {
		add(statement, encode(request.Parameters)...)
	}
	add("SET CONSTRAINTS ALL IMMEDIATE")
	measure()
	add("ROLLBACK")
	results, err := collect(conn.Conn().PgConn().ExecBatch(ctx, &batch), 3+len(references), len(statements))
	if err != nil {
		_, _ = conn.Exec(ctx, "ROLLBACK") // if this fails too, Release closes the connection
		return err
	}

	before, after := results[2:], results[len(results)-2-len(references):]
	if _, tracked := after[0][""]; !tracked {
		return errors.New("track_counts is off")
	}
	for table, n := range after[0] {
		if n > before[0][table] {
			report.Rows[table] = n - before[0][table]
		}
	}
	for i, from := range references {
		if after[1+i][""] > before[1+i][""] {
			report.Orphans = append(report.Orphans, from)
		}
	}
	return nil
}

func runnable(sql string) (texts []string, err error) {
	statements, err := sqltree.Parse(sql)
	if err != nil {
		return nil, refusal("the statement does not parse: " + err.Error())
	}
	for _, statement := range statements {
		switch statement.Kind {
		case "TransactionStmt", "VariableShowStmt":
		case "SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "ExplainStmt":
			texts = append(texts, statement.SQL)
		default:
			return nil, refusal("only queries and changes of rows are tried")
		}
	}
	return texts, nil
}

// collect reads each result as counts by name, but discards the rows of the
// request's own statements, which may be many.
func collect(reader *pgconn.MultiResultReader, first, statements int) ([]map[string]int64, error) {
	var results []map[string]int64
	for i := 0; reader.NextResult(); i++ {
		result, rows := map[string]int64{}, reader.ResultReader()
		for (i < first || i >= first+statements) && rows.NextRow() {
			result[string(rows.Values()[0])], _ = strconv.ParseInt(string(rows.Values()[1]), 10, 64)
		}
		_, _ = rows.Close() // reader.Close returns the same error
		results = append(results, result)
	}
	return results, reader.Close()
}

func orphans(from, to string) string {
	split := func(name string) (table, column string) {
		parts := strings.Split(name, ".")
		return pgx.Identifier(parts[:len(parts)-1]).Sanitize(), pgx.Identifier(parts[len(parts)-1:]).Sanitize()
	}
	child, foreign := split(from)
	parent, key := split(to)
	return fmt.Sprintf("SELECT '', count(*) FROM %s c WHERE c.%s IS NOT NULL AND NOT EXISTS (SELECT FROM %s p WHERE p.%s = c.%[2]s)",
		child, foreign, parent, key)
}

func encode(parameters []any) [][]byte {
	encoded := make([][]byte, len(parameters))
	for i, parameter := range parameters {
		switch parameter := parameter.(type) {
		case nil:
		case string:
			encoded[i] = append([]byte{}, parameter...)
		default:
			encoded[i], _ = json.Marshal(parameter) // it came from JSON
		}
	}
	return encoded
}

// explain keeps to what the statement's author may know: the server's message
// can quote rows, so it is passed on only for the classes that do not.
func explain(err error) (result, reason string) {
	if r, ok := errors.AsType[refusal](err); ok {
		return Rejected, string(r)
	}
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case unreachable:
		return Unavailable, "the database cannot be reached"
	case !ok:
		return Unavailable, err.Error()
	case slices.Contains([]string{"40", "53", "55", "57", "58"}, failure.Code[:2]):
		return Unavailable, failure.Message
	case slices.Contains([]string{"08", "23", "42"}, failure.Code[:2]):
		return Rejected, failure.Message
	}
	return Rejected, "it fails with SQLSTATE " + failure.Code
}
