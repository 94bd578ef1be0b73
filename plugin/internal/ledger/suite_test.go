package ledger

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// place returns a new, empty place for a ledger.
type place func(testing.TB) Options

// suite is what every database must pass.
var suite = map[string]func(*testing.T, place){
	"entries read back":               testReadBack,
	"streams by time":                 testSince,
	"conditions":                      testConditions,
	"racing spenders":                 testRace,
	"racing first use":                testFirstUse,
	"bad changes":                     testBadChanges,
	"full queue":                      testFullQueue,
	"budgets":                         testBudgets,
	"budgets against a plain sum":     testBudgetModel,
	"uncertain commits":               testUncertain,
	"lost commits":                    testRollback,
	"forged head":                     testForgedHead,
	"proofs":                          testProofs,
	"every field":                     testEveryField,
	"missing and surplus rows":        testRows,
	"a view stands still":             testView,
	"rotation":                        testRotation,
	"lost keys":                       testLostKeys,
	"erasure":                         testErasure,
	"erasure frees room":              testErasureFreesRoom,
	"outages are told once":           testOutage,
	"retention keeps what gates need": testRetentionKeeps,
	"budgets under retention":         testRetainedBudgets,
	"retention fails at each step":    testRetentionFaults,
	"retention is killed":             testRetentionKills,
	"replicas retain at once":         testRetainingReplicas,
	"damage before the horizon":       testDamagedRemains,
	"backups of an archived ledger":   testArchivedBackup,
	"backup and restore":              testBackup,
}

func TestSQLite(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, onSQLite) })
	}
}

func TestPostgreSQL(t *testing.T) {
	at := onPostgres(harness.Postgres(t))
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, at) })
	}
	t.Run("lost database", func(t *testing.T) { testLostDatabase(t, at) })
	t.Run("move", func(t *testing.T) { testMove(t, at) })
	t.Run("interrupted move", func(t *testing.T) { testInterruptedMove(t, at) })
}

func onSQLite(t testing.TB) Options { return Options{State: filepath.Join(t.TempDir(), "a state?#%")} }

func onPostgres(server *harness.PostgresServer) place {
	var schemas atomic.Int64
	return func(t testing.TB) Options {
		schema := fmt.Sprint("ledger", schemas.Add(1))
		conn := must(pgx.Connect(t.Context(), server.URL))(t)
		defer conn.Close(t.Context())
		must(conn.Exec(t.Context(), "CREATE SCHEMA "+schema))(t)
		return Options{State: t.TempDir(), URL: server.URL + "&search_path=" + schema}
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	must(0, err)(t)
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func open(t testing.TB, o Options) *Ledger {
	t.Helper()
	l := must(Open(t.Context(), o))(t)
	t.Cleanup(func() { ok(t, l.Close()) })
	return l
}

func add(t testing.TB, l *Ledger, drafts ...Draft) Receipt {
	t.Helper()
	return must(l.Append(t.Context(), Change{Entries: drafts}))(t)[0]
}

func note(task, text string) Draft {
	return Draft{Kind: record.KindTask, Task: task, Streams: []string{record.TaskStream(task)}, Private: []byte(text)}
}

// spendOnce is the change that only one of its authors may commit.
func spendOnce(stream string) Change {
	return Change{Entries: []Draft{{Kind: record.KindAction, Streams: []string{stream}}}, Expect: map[string]int64{stream: None}}
}

// check audits a ledger as an outsider would.
func check(t testing.TB, o Options, a evidence.Audit) (summary evidence.Summary, faults []evidence.Damage) {
	t.Helper()
	r := must(OpenReader(t.Context(), o))(t)
	defer r.Close()
	a.Report = func(d evidence.Damage) { faults = append(faults, d) }
	ok(t, r.View(t.Context(), func(v *View) (err error) {
		summary, err = v.Check(a, nil)
		return err
	}))
	return summary, faults
}

func sound(t testing.TB, o Options, kept ...evidence.Checkpoint) evidence.Summary {
	t.Helper()
	summary, faults := check(t, o, evidence.Audit{Kept: kept})
	if len(faults) > 0 || !summary.Signed {
		t.Fatalf("the ledger is not sound: %v", faults)
	}
	return summary
}

// tamper changes the database behind the ledger's back.
func tamper(t *testing.T, l *Ledger, sql string, args ...any) {
	t.Helper()
	ok(t, within(t.Context(), l.store, writing, func(x tx) error {
		x.do(nil, sql, args...)
		return x.commit()
	}))
}

func seqs(entries []Entry) string {
	list := []int64{}
	for _, e := range entries {
		list = append(list, e.Seq)
	}
	return fmt.Sprint(list)
}
