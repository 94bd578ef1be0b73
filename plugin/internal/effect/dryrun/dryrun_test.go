package dryrun

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

const schema = `
CREATE TABLE customers (id int PRIMARY KEY, secret text);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int REFERENCES customers DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE items (order_id int REFERENCES orders ON DELETE CASCADE);
CREATE TABLE notes (order_id int);
CREATE SCHEMA audit;
CREATE TABLE audit.log (n int) PARTITION BY RANGE (n);
CREATE TABLE audit.log_all PARTITION OF audit.log DEFAULT;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit.log VALUES (1); RETURN NULL; END $$;
CREATE TRIGGER note AFTER UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO customers VALUES (1, 'hunter2');
INSERT INTO orders VALUES (1, 1), (2, 1), (3, 1);
INSERT INTO items VALUES (1), (1);
INSERT INTO notes VALUES (2), (99);`

func TestRun(t *testing.T) {
	db, err := Open(harness.Postgres(t).URL, 2*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.pool.Exec(t.Context(), schema); err != nil {
		t.Fatal(err)
	}
	type rows = map[string]int64
	for _, c := range []struct {
		sql, result, reason string
		parameters          []any
		rows                rows
		orphans             []string
	}{
		{sql: "DELETE FROM orders WHERE id = 1", result: Done, rows: rows{"orders": 1, "items": 2}},
		{sql: "DELETE FROM orders WHERE id = $1", parameters: []any{json.Number("3")}, result: Done, rows: rows{"orders": 1}},
		{sql: "DELETE FROM orders WHERE id = 2", result: Done, rows: rows{"orders": 1}, orphans: []string{"notes.order_id"}},
		{sql: "UPDATE customers SET secret = '' RETURNING *", result: Done, rows: rows{"customers": 1, "audit.log": 1}},
		{sql: "BEGIN; INSERT INTO orders VALUES (4, 1); COMMIT; INSERT INTO orders VALUES (5, 1)", result: Done, rows: rows{"orders": 2}},
		{sql: "INSERT INTO orders VALUES (4, 7)", result: Rejected, reason: "foreign key"},
		{sql: "UPDATE orders SET id = (SELECT secret::int FROM customers)", result: Rejected, reason: "SQLSTATE 22P02"},
		{sql: "DROP TABLE notes", result: Rejected, reason: "only queries"},
		{sql: "SELECT pg_sleep(60)", result: Unavailable, reason: "timeout"},
		{sql: "SELECT 1", result: Done},
	} {
		got := db.Run(t.Context(), Request{c.sql, c.parameters, map[string]string{"notes.order_id": "orders.id"}})
		if got.Result != c.result || !strings.Contains(got.Reason, c.reason) || strings.Contains(got.Reason, "hunter2") ||
			!maps.Equal(got.Rows, c.rows) || !slices.Equal(got.Orphans, c.orphans) {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
	var left string
	err = db.pool.QueryRow(t.Context(), "SELECT concat((SELECT count(*) FROM orders), (SELECT count(*) FROM items), secret) FROM customers").Scan(&left)
	if err != nil || left != "32hunter2" {
		t.Errorf("the tables hold %q afterwards, %v", left, err)
	}
}
