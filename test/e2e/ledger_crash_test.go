package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// Two gates share a state folder. One is killed while the other goes on, or
// both are, so that the next must recover the database.
func TestLedgerSurvivesKills(t *testing.T) {
	kills, refunds := ledgerSize(4, 200), ledgerSize(10, 500)
	bundle, state, random := ledgerBundle(t, refunds), t.TempDir(), rand.New(rand.NewPCG(5, 6))
	gates := []*harness.Gate{harness.Serve(t, bundle, "--state", state), harness.Serve(t, bundle, "--state", state)}
	load := ledgerStartLoad(t, gates...)
	for round, killed := 0, 0; killed < kills; round++ {
		load.await(gates[0], "calls ran", &load.runs, 10)
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		victims := [][]int{{0}, {1}, {0, 1}}[round%3]
		for _, i := range victims {
			gates[i].Stop(syscall.SIGKILL)
			killed++
		}
		for _, i := range victims {
			gates[i] = harness.Serve(t, bundle, "--state", state)
		}
		load.use(gates...)
	}
	load.await(gates[0], "the budget ran out", &load.overBudget, 1)
	load.stop()
	contents := ledgerSettle(t, gates[0], "", load.grants)
	if contents.refunds != refunds {
		t.Errorf("%d refunds against a budget of %d", contents.refunds, refunds)
	}
	t.Logf("%d kills, %d entries, %d calls ran, %d more were recorded and never ran",
		kills, len(contents.hashes), load.runs.Load(), len(contents.actions)-int(load.runs.Load()))
}

// ledgerServeTraced starts a gate under strace, which writes to the file that it returns.
func ledgerServeTraced(t *testing.T, bundle, state string, options ...string) (g *harness.Gate, trace string) {
	t.Helper()
	addr, trace := harness.FreeAddr(t), filepath.Join(t.TempDir(), "trace")
	cmd := harness.Command(t, "serve", "--bundle", bundle, "--addr", addr, "--state", state)
	cmd.Path = harness.Program(t, "strace")
	// With -D the gate stays the test's own child, and strace ends when it does.
	cmd.Args = append(append([]string{cmd.Path, "-D", "-f", "--seccomp-bpf", "-o", trace}, options...), cmd.Args...)
	g = &harness.Gate{Process: harness.Start(t, cmd), URL: "http://" + addr, State: state}
	g.Await(t, "the gate was healthy", func() bool { return harness.Healthy(t, g.URL+"/health") })
	return g, trace
}

// Each thread of the gate has its writes to the database fail for a while.
func TestLedgerSurvivesDiskFaults(t *testing.T) {
	bundle := ledgerBundle(t, 1e6)
	for name, fault := range map[string]string{
		"disk full":     "pwrite64:error=ENOSPC:when=400..430",
		"failed writes": "pwrite64:error=EIO:when=400+97",
		"failed syncs":  "fsync,fdatasync:error=EIO:when=25+5",
	} {
		t.Run(name, func(t *testing.T) {
			state := t.TempDir()
			database := filepath.Join(state, "ledger.db")
			g, _ := ledgerServeTraced(t, bundle, state, "-P", database, "-P", database+"-wal", "-e", "trace=pwrite64,fsync,fdatasync", "-e", "inject="+fault)
			load := ledgerStartLoad(t, g)
			load.await(g, "calls were refused", &load.unavailable, int64(ledgerSize(20, 60)))
			load.await(g, "calls ran again", &load.runs, int64(ledgerSize(20, 1000)))
			g.Stop(syscall.SIGKILL)
			load.stop()
			contents := ledgerSettle(t, harness.Serve(t, bundle, "--state", state), "", load.grants)
			t.Logf("%d refusals, %d entries", load.unavailable.Load(), len(contents.hashes))
		})
	}
}

func TestLedgerReplicasSurviveADatabaseCrash(t *testing.T) {
	refunds := ledgerSize(40, 600)
	bundle, database := ledgerBundle(t, refunds), harness.Postgres(t)
	t.Setenv("GROUNDWALL_KEYS", t.TempDir())
	replica := func() *harness.Gate { return harness.Serve(t, bundle, "--ledger", database.URL) }
	gates := []*harness.Gate{replica(), replica(), replica()}
	load := ledgerStartLoad(t, gates...)
	for range ledgerSize(1, 10) {
		load.await(gates[0], "calls ran", &load.runs, 30)
		gates[2].Stop(syscall.SIGKILL)
		load.await(gates[0], "calls ran on two replicas", &load.runs, 30)

		database.Crash(t)
		for _, g := range gates[:2] {
			if v := g.Ask(t, "verify", load.tasks[0], ledgerPay); v.Decision != "deny" || v.Codes() != "UNAVAILABLE" || harness.Healthy(t, g.URL+"/health") {
				t.Fatalf("without its database a replica is healthy, or answers %+v", v)
			}
		}
		database.Start(t)
		for _, g := range gates[:2] {
			g.Await(t, "the replica recovered", func() bool {
				return harness.Healthy(t, g.URL+"/health") && g.Ask(t, "verify", load.tasks[0], ledgerPay).Decision == "allow"
			})
		}
		gates[2] = replica()
		load.use(gates...)
	}
	load.await(gates[0], "the budget ran out", &load.overBudget, 20)
	load.stop()
	contents := ledgerSettle(t, gates[2], database.URL, load.grants)
	if contents.refunds != refunds {
		t.Errorf("%d refunds against a budget of %d", contents.refunds, refunds)
	}
	if _, err := os.Stat(filepath.Join(gates[0].State, "ledger.db")); err == nil {
		t.Error("a replica has a ledger of its own")
	}
	t.Logf("%d entries, %d calls ran, %d were refused as unavailable", len(contents.hashes), load.runs.Load(), load.unavailable.Load())
}
