package query

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func statements(t testing.TB) (cases [][2]string) {
	t.Helper()
	text, err := os.ReadFile("testdata/statements.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		cause, sql, _ := strings.Cut(line, "\t")
		cases = append(cases, [2]string{cause, sql})
	}
	return cases
}

func cause(facts Facts) string {
	switch {
	case len(facts.Unknown) > 0:
		return "unknown"
	case len(facts.Commands) > 0:
		return "command"
	case len(facts.Functions) > 0:
		return "function"
	case slices.ContainsFunc(facts.Writes, func(w Write) bool { return w.Table != "orders" }),
		slices.ContainsFunc(facts.Locks, func(table string) bool { return table != "orders" }):
		return "table"
	case slices.ContainsFunc(facts.Writes, func(w Write) bool { return w.Bound == Unbounded }):
		return "unbounded"
	}
	return "-"
}

func TestStatements(t *testing.T) {
	for _, c := range statements(t) {
		if facts := Analyze(c[1]); cause(facts) != c[0] {
			t.Errorf("%s\n\tgot %s, want %s: %+v", c[1], cause(facts), c[0], facts)
		}
	}
}

func TestFacts(t *testing.T) {
	got := Analyze(`WITH users AS (SELECT * FROM users), b AS (SELECT * FROM users, "x.y")
		UPDATE s.orders SET (a, b) = (SELECT 1, 2 FROM b) WHERE id = 1 AND n > 5`)
	want := Facts{
		Reads:  []string{"users", `"x.y"`},
		Writes: []Write{{"s.orders", "update", Equality, 0, []string{"a", "b"}, []string{"id"}}},
		Locks:  []string{}, Functions: []string{}, Commands: []string{}, Unknown: []string{},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A statement that follows any text is found, or the text is unknown.
func FuzzAnalyze(f *testing.F) {
	for _, c := range statements(f) {
		f.Add(c[1])
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if facts := Analyze(sql + "\n; DROP TABLE t"); len(facts.Unknown) == 0 && !slices.Contains(facts.Commands, "DropStmt") {
			t.Errorf("the statement after %q is missed", sql)
		}
	})
}

func TestSQLiteDividesTextInItsOwnWay(t *testing.T) {
	for sql, want := range map[string]string{
		`DELETE FROM "Orders" WHERE id = 1`:                  "-",
		`SELECT "a'b", 'c:\' FROM user --x`:                  "-",
		"DELETE FROM orders /* /* */ -- */ WHERE id = 1":     "unbounded",
		"DELETE FROM orders -- \r WHERE id = 1":              "unbounded",
		"DELETE FROM orders /* WHERE id = 1":                 "unknown",
		`SELECT e'\'; DELETE FROM users; --'`:                "table",
		"SELECT $a$; DELETE FROM users; --$a$":               "unknown",
		"CREATE TRIGGER t AFTER INSERT ON a BEGIN x; y; END": "unknown",
	} {
		if facts := AnalyzeSQLite(sql); cause(facts) != want {
			t.Errorf("%q: got %s, want %s: %+v", sql, cause(facts), want, facts)
		}
	}
	if unknown := Analyze("PRAGMA journal_mode = off").Unknown; len(unknown) != 1 || !strings.Contains(unknown[0], "SQLite") {
		t.Errorf("the dialect is not named in %q", unknown)
	}
}
