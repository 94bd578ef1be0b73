package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func ledgerWant(t *testing.T, what string, v harness.Verdict, codes string) {
	t.Helper()
	if v.Codes() != codes || (v.Decision == "allow") != (codes == "") {
		t.Errorf("%s: got %+v, want the codes %q", what, v, codes)
	}
}

// One ledger has its keys rotated, is backed up, moves to PostgreSQL, and is restored.
func TestLedgerThroughItsLife(t *testing.T) {
	bundle, published, backup := ledgerBundle(t, 1), t.TempDir(), t.TempDir()
	t.Setenv("GROUNDWALL_CHECKPOINTS", published)
	g := harness.Serve(t, bundle)
	task := g.Open(t, "pay")
	certify := func() string { return g.Ask(t, "verify", task, ledgerPay).Certificate }
	early, spent, unspent := certify(), certify(), certify()

	harness.Must(t, "keys", "rotate", "--state", g.State)
	ledgerWant(t, "after a rotation", g.Redeem(t, task, ledgerPay, early), "")
	if header := func(c string) string { return strings.Split(c, ".")[0] }; header(certify()) == header(early) {
		t.Error("the running gate still signs with the old key")
	}

	harness.Must(t, "ledger", "backup", backup, "--state", g.State)
	ledgerWant(t, "after the backup", g.Redeem(t, task, ledgerPay, spent), "")
	ledgerWant(t, "the one refund", g.Ask(t, "admit", task, ledgerRefund), "")

	url := harness.Postgres(t).URL
	harness.Must(t, "ledger", "move", url, "--state", g.State)
	ledgerWant(t, "on the sealed ledger", g.Redeem(t, task, ledgerPay, unspent), "UNAVAILABLE")
	g.Stop(syscall.SIGTERM)
	g = harness.Serve(t, bundle, "--state", g.State, "--ledger", url)
	ledgerWant(t, "spent before the move", g.Redeem(t, task, ledgerPay, spent), "GROUNDING_WALL")
	ledgerWant(t, "issued before the move", g.Redeem(t, task, ledgerPay, unspent), "")
	ledgerWant(t, "a second refund", g.Ask(t, "admit", task, ledgerRefund), "BUDGET")

	harness.Must(t, "keys", "rotate", "--purpose", "task", "--revoke", "--state", g.State, "--ledger", url)
	g.Await(t, "the gate refused the revoked key", func() bool { return g.Ask(t, "verify", task, ledgerPay).Codes() == "NO_TASK" })
	g.Stop(syscall.SIGTERM)
	harness.Must(t, "audit", "verify", "--state", t.TempDir(), "--ledger", url)
	latest, _ := os.ReadFile(filepath.Join(published, "checkpoint"))
	if want := harness.Must(t, "ledger", "checkpoint", "--ledger", url); string(latest) != want {
		t.Errorf("the published checkpoint is %q, want %q", latest, want)
	}

	state := t.TempDir()
	harness.Must(t, "ledger", "restore", backup, "--state", state)
	g = harness.Serve(t, bundle, "--state", state)
	ledgerWant(t, "a task from before the restore", g.Ask(t, "verify", task, ledgerPay), "NO_TASK")
	if v := g.Redeem(t, task, ledgerPay, spent); v.Decision != "deny" || !strings.Contains(v.Reasons[0].Message, "restored") {
		t.Errorf("a certificate that the backup does not know as spent gets %+v", v)
	}
	ledgerWant(t, "a new task", g.Ask(t, "admit", g.Open(t, "pay"), ledgerPay), "")
	harness.Must(t, "audit", "verify", "--state", state)
}

func TestLedgerErasesWhileAGateRuns(t *testing.T) {
	const secret = "pay Dr Quillfeather"
	g := harness.Serve(t, ledgerBundle(t, 1))
	load, task := ledgerStartLoad(t, g), g.Open(t, secret)
	call := `{"tool":"shop/pay","arguments":{"memo":"` + secret + `"}}`
	certificate := g.Ask(t, "verify", task, call).Certificate
	holding := func() (paths []string) {
		files, _ := filepath.Glob(filepath.Join(g.State, "*"))
		for _, path := range files {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
				paths = append(paths, path)
			}
		}
		return paths
	}
	if len(holding()) == 0 {
		t.Fatal("the text is not there to begin with")
	}
	harness.Must(t, "audit", "erase", "--task", task.ID, "--state", g.State)
	if paths := holding(); len(paths) > 0 {
		t.Errorf("the text is still in %v", paths)
	}
	ledgerWant(t, "a certificate of the erased task", g.Redeem(t, task, call, certificate), "GROUNDING_WALL NO_TASK")
	load.await(g, "other tasks went on", &load.runs, 10)
	load.stop()
	ledgerSettle(t, g, "", load.grants)
}
