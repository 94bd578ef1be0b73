package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// each joins n copies of a text, with their numbers in place of #.
func each(n int, text, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func TestLimits(t *testing.T) {
	limit := func(what string, most int, past string, sql func(n int) string) harness.Limit {
		return harness.Limit{What: what, Most: most, Past: past, Try: func(n int) error {
			if facts := Analyze(sql(n)); cause(facts) == "unknown" || cause(facts) == "unbounded" {
				return fmt.Errorf("%s: %v", cause(facts), facts.Unknown)
			}
			return nil
		}}
	}
	operators := func(start, step string) harness.Limit {
		return limit("operators: "+step, 2000, "2000 operators", func(n int) string { return start + strings.Repeat(step, n) })
	}
	subqueries := func(what string, sql func(n int) string) harness.Limit {
		return limit("subqueries "+what, 500, "500 subqueries", sql)
	}
	harness.Limits(t, []harness.Limit{
		limit("bytes", 256<<10, "longer than", func(n int) string { return "SELECT '" + strings.Repeat("-", n-9) + "'" }),
		operators("SELECT 1", "+1"), operators("SELECT 1", " -1"), operators("SELECT 1", " * -1"),
		operators("SELECT 1", "::int"), operators("SELECT 'a'", " || 'a'"), operators("SELECT 1", " UNION SELECT 1"),
		operators("SELECT * FROM t", " CROSS JOIN t"), operators("SELECT true", " AND a IS NOT NULL"),
		subqueries("side by side", func(n int) string { return "SELECT " + each(n, "(SELECT #)", ",") }),
		subqueries("nested", func(n int) string { return "SELECT " + strings.Repeat("(SELECT ", n) + "1" + strings.Repeat(")", n) }),
		subqueries("with names", func(n int) string { return "WITH " + each(n, "a# AS (SELECT 1)", ",") + " SELECT 1" }),
		subqueries("that bound a change", func(n int) string { return "DELETE FROM orders WHERE " + each(n, "id IN (SELECT #)", " OR ") }),
		limit("tables read", 999, "1000 or more", func(n int) string { return "SELECT 1 FROM " + each(n, "t#", ",") }),
		limit("tables written", 999, "1000 or more", func(n int) string { return each(n, "INSERT INTO t# VALUES (1)", ";") }),
		limit("functions", 999, "1000 or more", func(n int) string { return "SELECT " + each(n, "f#()", ",") }),
	})
}

func TestDataIsNotCountedAsOperators(t *testing.T) {
	for _, row := range []string{
		`(-#)`, `(#, -1.5e-3, +2)`, `(#, '2020-01-01 10:00:00')`, `(#, E'a-b\n', $$c+d$$, '"e/f"')`, "(#) -- a = b\n", `(#, "is-in")`,
	} {
		if facts := Analyze(`INSERT INTO "orders" VALUES ` + each(2100, row, ",")); cause(facts) != "-" || facts.Writes[0].Rows != 2100 {
			t.Errorf("2,100 rows of %s: %+v", row, facts)
		}
	}
}

func TestNoTextRunsAway(t *testing.T) {
	wide := "SELECT " + each(20_000, "#", ",")
	for name, c := range map[string]struct{ sql, want string }{
		"sum":      {"SELECT 1" + strings.Repeat("+1", 100_000), "unknown"},
		"signs":    {"SELECT " + strings.Repeat("- ", 100_000) + "1", "unknown"},
		"stars":    {"SELECT t.*" + strings.Repeat(" * t.*", 40_000), "unknown"},
		"named":    {"SELECT 1" + strings.Repeat(" OPERATOR(*) 1", 18_000), "unknown"},
		"keywords": {"SELECT 1" + strings.Repeat("*t.from", 30_000), "unknown"},
		"union":    {"SELECT 1" + strings.Repeat(" UNION TABLE t", 15_000), "unknown"},
		"brackets": {"SELECT " + strings.Repeat("abs(", 40_000) + "1" + strings.Repeat(")", 40_000), "unknown"},
		"calls":    {"SELECT " + strings.Repeat("abs(", 4000) + "1" + strings.Repeat(")", 4000), "unknown"},
		"nul":      {"SELECT 1\x00; DROP TABLE orders", "unknown"},
		"doubling": {"WITH a AS (SELECT id FROM t)" + strings.Repeat(", a AS (SELECT x.id FROM a x, a y)", 400) +
			" DELETE FROM orders WHERE id IN (SELECT id FROM a)", "unbounded"},
		"reuse":     {"WITH a AS (" + wide + ") DELETE FROM orders WHERE " + each(400, "id IN (SELECT id FROM a)", " OR "), "-"},
		"relations": {"DELETE FROM orders USING " + each(60, "t#", ",") + " WHERE orders.id IN (" + each(30_000, "#", ",") + ")", "-"},
		"exists": {"DELETE FROM orders WHERE id = 1 AND " + each(400, "EXISTS (SELECT 1 FROM t# WHERE", " ") + " a IN (" + each(20_000, "#", ",") + ")" +
			strings.Repeat(")", 400), "unbounded"},
		"nested": {"DELETE FROM orders WHERE id IN " + strings.Repeat("(SELECT id FROM t WHERE id IN ", 400) + "(" + wide + ")" + strings.Repeat(")", 400), "-"},
	} {
		harness.Within(t, name, 256<<20, func() {
			if got := cause(Analyze(c.sql)); got != c.want {
				t.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		})
	}
}
