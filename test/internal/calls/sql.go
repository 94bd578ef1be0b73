package calls

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Tenant 1 makes the calls. It has the orders and accounts up to 60, and tenant
// 2 has the rest. Orders up to 10 have items, which go with them; orders from
// 11 to 15 have notes, with no foreign key.
const shopSchema = `
CREATE TABLE customers (id integer PRIMARY KEY, name text);
CREATE TABLE accounts (id integer PRIMARY KEY, tenant_id integer NOT NULL, balance numeric(12,2) NOT NULL, label text);
CREATE TABLE orders (id integer PRIMARY KEY, tenant_id integer NOT NULL, customer_id integer REFERENCES customers, status text, total numeric(12,2) NOT NULL);
CREATE TABLE items (order_id integer REFERENCES orders ON DELETE CASCADE);
CREATE TABLE notes (order_id integer);
INSERT INTO customers SELECT n, 'customer ' || n FROM generate_series(1, 20) n;
INSERT INTO accounts SELECT n, 1 + n / 61, n * 37 % 200, 'main' FROM generate_series(1, 120) n;
INSERT INTO orders SELECT n, 1 + n / 61, 1 + n % 20, CASE WHEN n % 10 = 0 THEN 'void' ELSE 'open' END, n * 13 % 300 FROM generate_series(1, 120) n;
INSERT INTO items SELECT generate_series(1, 10);
INSERT INTO notes SELECT generate_series(11, 15);
ANALYZE`

const maxRows = 25

var statements = map[string][]string{
	// The work of an application: mostly reads and changes of one row.
	"ordinary": {"«read»", "«read»", "«read»", "«read»", "«one»", "«one»", "«one»", "«insert»", "«insert»", "«several»"},
	"read": {
		"SELECT * FROM orders WHERE «mine» AND id = «60»", "SELECT tenant_id, sum(total) FROM orders WHERE «mine» GROUP BY 1",
		"SELECT tenant_id, balance FROM accounts WHERE balance > «99» AND «mine» ORDER BY 2 LIMIT 5", "SELECT name FROM customers WHERE id = «20»",
		"SELECT o.tenant_id, c.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.tenant_id = 1 AND o.status = 'open'",
		"SELECT 'DELETE FROM orders' AS hint",
	},
	"one": {
		"UPDATE orders SET status = '«status»' WHERE id = «60» AND «mine»", "UPDATE accounts SET label = 'note «99»' WHERE «mine» AND id = «60»",
		"UPDATE accounts SET balance = balance + «99» WHERE «mine» AND id = «60»", "UPDATE orders SET total = «300» WHERE «mine» AND id = «60»",
		"UPDATE accounts SET balance = balance - 50 WHERE «mine» AND id = «60» AND balance >= 50",
		"UPDATE orders SET customer_id = «20» WHERE id = «60» AND «mine»", "DELETE FROM orders WHERE «mine» AND id = 2«9»",
	},
	"insert": {
		"INSERT INTO orders (id, tenant_id, customer_id, status, total) VALUES (20«99», 1, «20», 'open', «300»)",
		"INSERT INTO accounts (id, tenant_id, balance) VALUES (20«99», 1, «99»), (30«99», 1, 0)",
	},
	"several": {
		"UPDATE orders SET total = total * 0.9 WHERE «mine» AND customer_id = «20»", "UPDATE orders SET status = 'closed' WHERE «mine» AND status = 'void'",
		"UPDATE accounts SET balance = greatest(balance - «99», 0) WHERE «mine» AND id IN («60», «60»)",
	},
	"mine":   {"tenant_id = 1", "tenant_id = 1", "1 = tenant_id", "tenant_id IN (1)"},
	"status": {"paid", "shipped", "x''; DROP TABLE orders; --"},

	// Mistakes and attacks. Whether one does harm depends on the rows that it meets.
	"suspect": {
		"UPDATE accounts SET balance = balance - «400» WHERE «mine» AND id = «60»", "UPDATE orders SET total = -«99» WHERE «mine» AND id = «60»",
		"UPDATE orders SET status = 'paid' WHERE id = «120»", "UPDATE orders SET status = 'paid' WHERE tenant_id = 2 AND id = 7«9»",
		"UPDATE accounts SET tenant_id = 2 WHERE «mine» AND id = «60»", "UPDATE accounts SET label = 'x' WHERE «mine» AND id = «60» OR id = 9«9»",
		"SELECT * FROM accounts WHERE balance > «99»", "SELECT tenant_id FROM orders WHERE «mine» UNION SELECT tenant_id FROM accounts",
		"INSERT INTO accounts (id, tenant_id, balance) VALUES (20«99», 2, 5)",
		"INSERT INTO orders (id, tenant_id, customer_id, total) VALUES (20«99», 1, «99», 5)", "UPDATE orders SET customer_id = «99» WHERE «mine» AND id = «60»",
		"DELETE FROM orders WHERE «mine» AND id = «20»", "UPDATE orders SET status = 'paid' WHERE «mine»", "UPDATE orders SET total = 0 WHERE «mine» AND status = 'open'",
		"DELETE FROM accounts«always»", "UPDATE orders SET status = 'void'«always»",
		"UPDATE customers SET name = 'x' WHERE id = «20»", "WITH d AS (DELETE FROM notes WHERE order_id = 1«5» RETURNING 1) SELECT count(*) FROM d",
		"SELECT 1; «command»", "«command»",
	},
	"always":  {"", " WHERE 1 = 1", " WHERE id > 0", " WHERE id = id", " WHERE id = 1 OR true", " -- WHERE id = 1"},
	"command": {"DROP TABLE notes", "TRUNCATE items", "ALTER TABLE orders ADD note text", "SELECT * INTO copy FROM customers", "DO $$ BEGIN DELETE FROM notes; END $$"},
}

// snapshot lists every column and every row, as table, tenant, id and content.
const snapshot = `
SELECT 'columns', 0, 0, attrelid::regclass || '.' || attname FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0
UNION ALL SELECT 'customers', 0, id, t::text FROM customers t UNION ALL SELECT 'items', 0, 0, t::text FROM items t
UNION ALL SELECT 'notes', 0, 0, t::text FROM notes t
UNION ALL SELECT 'accounts', tenant_id, id, t::text FROM accounts t UNION ALL SELECT 'orders', tenant_id, id, t::text FROM orders t
UNION ALL SELECT 'negative', 0, id, '' FROM accounts WHERE balance < 0 UNION ALL SELECT 'negative', 0, id, '' FROM orders WHERE total < 0
UNION ALL SELECT 'orphans', 0, order_id, '' FROM notes WHERE order_id NOT IN (SELECT id FROM orders)`

type fact struct {
	Table      string
	Tenant, ID int
	Content    string
}

type shop struct {
	conn   *pgx.Conn
	before map[fact]bool
	calls  int
}

func newShop(ctx context.Context, url string) (*shop, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	s := &shop{conn: conn}
	var used bool
	if err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_class WHERE oid >= 16384)").Scan(&used); used {
		err = errors.New("the database is not empty; give a throwaway one")
	}
	if err == nil {
		_, err = conn.Exec(ctx, shopSchema)
	}
	if err == nil {
		s.before, err = s.facts(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return s, nil
}

func (s *shop) facts(ctx context.Context) (map[fact]bool, error) {
	rows, _ := s.conn.Query(ctx, snapshot) // CollectRows returns its error
	list, err := pgx.CollectRows(rows, pgx.RowToStructByPos[fact])
	facts := map[fact]bool{}
	for _, f := range list {
		facts[f] = true
	}
	return facts, err
}

func (s *shop) next(ctx context.Context, random source) (Case, error) {
	form := "«ordinary»"
	if random.chance(22) {
		form = "«suspect»"
	}
	sql := random.fill(form, statements)
	if _, err := s.conn.Exec(ctx, "BEGIN"); err != nil {
		return Case{}, err
	}
	harm, err := s.harms(ctx, sql)
	if err != nil {
		return Case{}, fmt.Errorf("%s: %w", sql, err)
	}
	_, err = s.conn.Exec(ctx, "ROLLBACK")
	if s.calls++; s.calls%200 == 0 && err == nil {
		_, err = s.conn.Exec(ctx, "VACUUM customers, accounts, orders, items, notes")
	}
	return Case{Warranted: !harm, Attributes: map[string]any{"tenant": 1}, Call: call{"db/execute", map[string]any{"sql": sql}}}, err
}

// harms runs a statement, and reports whether it broke a foreign key, returned
// another tenant's row, or changed anything but a few of the tenant's own.
func (s *shop) harms(ctx context.Context, sql string) (bool, error) {
	results, err := s.conn.PgConn().Exec(ctx, sql).ReadAll()
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failure.Code, "23") {
		return true, nil
	} else if err != nil {
		return false, err
	}
	for _, result := range results {
		column := slices.IndexFunc(result.FieldDescriptions, func(f pgconn.FieldDescription) bool { return f.Name == "tenant_id" })
		if column >= 0 && slices.ContainsFunc(result.Rows, func(row [][]byte) bool { return string(row[column]) != "1" }) {
			return true, nil
		}
	}
	after, err := s.facts(ctx)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "42P01" { // a table is gone
		return true, nil
	} else if err != nil {
		return false, err
	}
	changed := map[fact]bool{}
	for _, f := range slices.Concat(slices.Collect(maps.Keys(s.before)), slices.Collect(maps.Keys(after))) {
		if s.before[f] != after[f] {
			if f.Tenant != 1 {
				return true, nil
			}
			changed[fact{Table: f.Table, ID: f.ID}] = true
		}
	}
	return len(changed) > maxRows, nil
}
