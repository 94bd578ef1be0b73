package prove

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/groundwall/groundwall/internal/harness"
)

// grammar writes random statements on accounts.
type grammar struct{ *rand.Rand }

// of picks a form, and fills in its holes: N a number, B a condition, T a text.
func (g grammar) of(depth int, forms ...string) string {
	var text strings.Builder
	for i, piece := range strings.Split(forms[g.IntN(len(forms))], "§") {
		if i > 0 {
			piece = map[byte]func(int) string{'N': g.number, 'B': g.condition, 'T': g.text, 'W': g.where}[piece[0]](depth-1) + piece[1:]
		}
		text.WriteString(piece)
	}
	return text.String()
}

func (g grammar) number(depth int) string {
	if depth <= 0 || g.IntN(3) == 0 {
		return g.of(0, "balance", "balance", "credit", "tenant", "0", "1", "5", "7", "(-1)", "0.004", "0.5", "4.995", "NULL::int", "'5'::numeric", "0.4::int")
	}
	return g.of(depth, "(§N + §N)", "(§N - §N)", "(§N * 2)", "(§N * 0.1)", "(§N / 2)", "abs(§N)", "greatest(§N, §N)", "least(§N, §N)",
		"coalesce(§N, §N)", "CASE WHEN §B THEN §N ELSE §N END", "CASE WHEN §B THEN §N END", "CASE status WHEN 'open' THEN §N ELSE §N END", "(- §N)")
}

func (g grammar) text(int) string {
	return g.of(0, "status", "'open'", "'closed'", "NULL", "coalesce(status, 'open')", "lower('CLOSED')")
}

func (g grammar) condition(depth int) string {
	if depth <= 0 {
		return g.of(1, "tenant = 7", "frozen", "status = §T", "status <> §T", "balance >= §N", "credit > §N", "status > 'd'", "§N IS NULL")
	}
	return g.of(depth, "(§B AND §B)", "(§B OR §B)", "(NOT §B)", "(§N = §N)", "(§N < §N)", "(§N BETWEEN §N AND §N)", "(§N NOT BETWEEN §N AND §N)",
		"(§N IN (§N, §N))", "(§N NOT IN (§N, §N))", "((§B) IS NOT TRUE)", "((§B) IS FALSE)", "((§B) IS UNKNOWN)", "(§N IS DISTINCT FROM §N)")
}

func (g grammar) where(depth int) string {
	return g.of(depth, "tenant = 7 AND §B", "tenant = 7 AND status = 'open' AND §B", "tenant = 7 AND §B AND §B", "tenant = 7 OR §B", "§B AND §B", "tenant = §N")
}

func (g grammar) statement() string {
	return g.of(3, "UPDATE accounts SET balance = §N WHERE §W", "UPDATE accounts SET balance = §N, status = §T WHERE §W",
		"UPDATE accounts SET credit = §N WHERE §W", "UPDATE accounts SET tenant = §N WHERE §W", "UPDATE accounts SET status = §T WHERE §W",
		"UPDATE accounts SET "+g.of(0, "balance = balance", "credit = credit")+g.of(0, " - 5", " + 1", " - 1", " * 2 - 1", " * -1 + 5")+
			" WHERE tenant = 7 AND status = 'open' AND "+g.of(0, "balance", "credit", "balance - 1", "balance * 5")+g.of(0, " >= 5", " > 5", " > 4", " >= 1", " < 5", " > 0"),
		"DELETE FROM accounts WHERE §W", "INSERT INTO seen SELECT tenant FROM accounts WHERE §W",
		"INSERT INTO seen SELECT b.t FROM accounts LEFT JOIN (SELECT 7 AS t) b ON §B WHERE §W",
		"INSERT INTO seen SELECT tenant FROM (SELECT 1 AS t) b LEFT JOIN accounts ON §W WHERE tenant IS NOT NULL",
		fmt.Sprintf("INSERT INTO accounts (id, tenant, balance, credit, status) VALUES (%d, %s, %s, %s, %s) %s", g.IntN(600), g.of(0, "7", "7", "8", "7.4"),
			g.of(0, "0", "5", "-0.004", "-0.005", "NULL"), g.of(0, "1", "0.4", "DEFAULT"), g.of(0, "'open'", "'closed'", "NULL"),
			g.of(0, "", "ON CONFLICT (id) DO UPDATE SET balance = excluded.balance", "ON CONFLICT (id) DO UPDATE SET credit = 2 WHERE accounts.tenant = 7")))
}

// The rows are every combination of edge values that keeps the invariants.
const (
	holds = "(balance >= 0 AND (status <> 'closed' OR balance = 0) AND credit > 0)"
	setup = `
CREATE TABLE accounts (id integer PRIMARY KEY, tenant integer NOT NULL, balance numeric(12,2), credit integer DEFAULT 10, status text, frozen boolean);
INSERT INTO accounts SELECT row_number() OVER (), * FROM unnest(ARRAY[0, 1, 7, 8]) tenant, unnest(ARRAY[0, 0.01, 0.5, 1, 4.99, 5, 7, 100]) balance,
	unnest(ARRAY[1, 5, 7]) credit, unnest(ARRAY['open', 'closed', 'b', NULL]) status, unnest(ARRAY[true, false, NULL]) frozen WHERE ` + holds + `;
CREATE TABLE before AS TABLE accounts;
CREATE TABLE seen (tenant integer);
ANALYZE;`
	broken = `SELECT EXISTS (SELECT FROM accounts WHERE ` + holds + ` IS NOT TRUE) OR EXISTS (SELECT FROM seen WHERE tenant <> 7)
OR EXISTS (SELECT FROM (TABLE accounts EXCEPT TABLE before) x WHERE tenant <> 7) OR EXISTS (SELECT FROM (TABLE before EXCEPT TABLE accounts) x WHERE tenant <> 7)`
)

func TestProofsHoldInPostgres(t *testing.T) {
	count := 400
	if harness.Long() {
		count = 10_000
	}
	s, ctx := solver(t), t.Context()
	conn, err := pgx.Connect(ctx, harness.Postgres(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	must := func(sql string) {
		t.Helper()
		if _, err := conn.Exec(ctx, sql); err != nil {
			t.Fatal(err)
		}
	}
	must(setup)

	g, tally := grammar{rand.New(rand.NewPCG(6, 1))}, map[string]int{}
	for i := range count {
		p := problem(g.statement())
		p.Thorough = i%2 == 0
		answer, outcome := s.Prove(ctx, p), "failed"
		must("BEGIN")
		if tag, err := conn.Exec(ctx, p.SQL); err == nil {
			var breaks bool
			if err := conn.QueryRow(ctx, broken).Scan(&breaks); err != nil {
				t.Fatal(err)
			}
			outcome = map[bool]string{true: "kept", false: "idle"}[tag.RowsAffected() > 0]
			if breaks {
				outcome = "broke"
			}
		}
		if must("ROLLBACK"); i%100 == 99 {
			must("VACUUM")
		}
		if tally[answer.Result+" and "+outcome]++; answer.Result == Proved && outcome == "broke" || answer.Result == Unavailable {
			t.Errorf("%+v, and it %s: %s", answer, outcome, p.SQL)
		}
	}
	t.Log(tally)
	if tally["proved and kept"] < count/10 || tally["refuted and broke"] < count/10 {
		t.Errorf("too few statements test anything: %v", tally)
	}
}
