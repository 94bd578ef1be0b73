package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// Two gates serve calls and archive them seconds later, and are killed at it.
func TestLedgerArchivesWhileGatesRun(t *testing.T) {
	bundle, state := ledgerBundle(t, 5), t.TempDir()
	for key, value := range map[string]string{"RETENTION_ENTRIES": "2s", "CERTIFICATE_TTL": "2s", "APPROVAL_TTL": "2s", "STATE": state} {
		t.Setenv("GROUNDWALL_"+key, value)
	}
	serve := func() *harness.Gate { return harness.Serve(t, bundle, "--state", state) }
	archives := func() []string { files, _ := filepath.Glob(filepath.Join(state, "archive", "*.gz")); return files }
	gates, ran, refunded := []*harness.Gate{serve(), serve()}, 0, 0
	for range ledgerSize(2, 20) {
		had := len(archives())
		gates[0].Await(t, "another file was archived", func() bool {
			for _, g := range gates {
				ledgerWant(t, "a call beside retention", g.Ask(t, "admit", harness.Task{}, ledgerPay), "")
				if ran++; g.Ask(t, "admit", harness.Task{}, ledgerRefund).Decision == "allow" {
					ran, refunded = ran+1, refunded+1
				}
			}
			return len(archives()) > had
		})
		gates[1].Stop(syscall.SIGKILL)
		gates[1] = serve()
	}
	for _, g := range gates {
		if g.Stop(syscall.SIGTERM); strings.Contains(g.Log(), "retention failed") {
			t.Error("retention failed")
		}
	}
	if out := harness.Must(t, "audit", "verify"); refunded != 5 || !strings.Contains(out, fmt.Sprintf("0 faults; actions: %d ALLOW\n", ran)) {
		t.Errorf("%d calls ran, %d of them refunds, and the audit says: %s", ran, refunded, out)
	}
	harness.Must(t, "ledger", "retain")
	harness.Must(t, "audit", "verify", "--from", archives()[0])

	away := filepath.Join(t.TempDir(), "away")
	if err := os.Rename(filepath.Join(state, "archive"), away); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"audit verify":                   "1 are missing",
		"audit verify --partial":         "0 were not checked",
		"audit verify --archive " + away: "0 verified",
		"audit verify --from " + away:    "0 only their ledger",
		"audit log":                      "0 are not at hand",
		"doctor":                         "0 an audit would lack archive files",
	} {
		if out := harness.Run(t, "", strings.Fields(command)...); fmt.Sprint(out.Exit) != want[:1] || !strings.Contains(out.Stdout+out.Stderr, want[2:]) {
			t.Errorf("%s: %+v", command, out)
		}
	}
}

// ledgerShowsTrouble demands that a fault shows in health, in doctor and once
// in the log, and that the gate recovers with no call to show it the way.
func ledgerShowsTrouble(t *testing.T, g *harness.Gate, cause string, breakIt, mendIt func(), doctor ...string) {
	t.Helper()
	task := g.Open(t, "pay")
	breakIt()
	if status, reply, _ := harness.Send(t, http.MethodGet, g.URL+"/health", nil, nil); status != http.StatusServiceUnavailable {
		t.Errorf("health is %d: %s", status, reply)
	}
	g.Await(t, "calls were refused", func() bool { return g.Ask(t, "verify", task, ledgerPay).Codes() == "UNAVAILABLE" })
	for range 5 {
		g.Ask(t, "verify", task, ledgerPay)
	}
	if _, reply, _ := harness.Send(t, http.MethodGet, g.URL+"/health", nil, nil); !strings.Contains(reply, cause) {
		t.Errorf("health says %s", reply)
	}
	if out := harness.Run(t, "", append([]string{"doctor"}, doctor...)...); out.Exit != 1 || !strings.Contains(out.Stdout, cause) {
		t.Errorf("doctor says %+v", out)
	}
	mendIt()
	g.Await(t, "the gate recovered", func() bool { return harness.Healthy(t, g.URL+"/health") })
	ledgerWant(t, "afterwards", g.Ask(t, "admit", task, ledgerPay), "")
	if log := g.Log(); strings.Count(log, "the ledger cannot be written") != 1 || strings.Count(log, "can be written again") != 1 {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestLedgerOnAFullDisk(t *testing.T) {
	// The gate gets a small disk of its own, in a namespace that ends with it.
	state, addr, unshare := t.TempDir(), harness.FreeAddr(t), harness.Program(t, "unshare")
	mount := []string{unshare, "-rm", "sh", "-c", `mount -t tmpfs -o size=8m small "$0" && exec "$@"`, state}
	if out, err := exec.CommandContext(t.Context(), unshare, append(mount[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("this user cannot mount a small disk: %s", out)
	}
	cmd := harness.Command(t, "serve", "--bundle", ledgerBundle(t, 1), "--addr", addr, "--state", state)
	cmd.Path, cmd.Args = unshare, append(mount, cmd.Args...)
	g := &harness.Gate{Process: harness.Start(t, cmd), URL: "http://" + addr}
	g.State = fmt.Sprintf("/proc/%d/root%s", cmd.Process.Pid, state)
	g.Await(t, "the gate was healthy", func() bool { return harness.Healthy(t, g.URL+"/health") })

	filler := filepath.Join(g.State, "filler")
	ledgerShowsTrouble(t, g, "no space left on device",
		func() { _ = os.WriteFile(filler, make([]byte, 8<<20), 0o600) }, // it writes what fits
		func() { _ = os.Remove(filler) }, "--state", g.State)
}

func TestLedgerWithItsDatabaseAway(t *testing.T) {
	database := harness.Postgres(t)
	g := harness.Serve(t, ledgerBundle(t, 1), "--ledger", database.URL)
	ledgerShowsTrouble(t, g, "connection refused", func() { database.Crash(t) }, func() { database.Start(t) }, "--state", g.State, "--ledger", database.URL)
}
