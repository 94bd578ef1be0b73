package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/test/internal/calls"
)

func TestContractsBundlePassesItsCases(t *testing.T) {
	t.Setenv("GROUNDWALL_VERIFIERS_Z3", harness.Program(t, "z3"))
	harness.Must(t, "cases", "--no-skip", harness.Root("bundles", "contracts"))
}

func TestContractsFailedPostconditionFreezesTheTask(t *testing.T) {
	g := harness.Serve(t, harness.Root("bundles", "contracts"), "--grounding", "off")
	task := g.Open(t, "Delete the void orders")
	const call = `{"tool":"db/execute","arguments":{"sql":"DELETE FROM orders WHERE status = 'void'"}}`
	for _, rows := range []int{1000, 1001} {
		admitted := g.Ask(t, "admit", task, call)
		if admitted.Decision != "allow" {
			t.Fatalf("before %d rows: %+v", rows, admitted)
		}
		reply := g.Post(t, "result", g.As(t, "executor"), map[string]any{"action": admitted.Action, "result": map[string]any{"rows_affected": rows}})
		if got := harness.Decode[harness.Verdict](t, reply); (got.Codes() == "POSTCONDITION") != (rows > 1000) {
			t.Fatalf("%d rows: %+v", rows, got)
		}
	}
	if got := g.Ask(t, "verify", task, call); got.Decision != "deny" {
		t.Errorf("the task goes on after a failed postcondition: %+v", got)
	}
}

func TestContractsFollowLinksOnRequest(t *testing.T) {
	dir, root := harness.Bundle(t, "contracts"), t.TempDir()
	harness.Write(t, root+"/real/.env", "")
	for link, target := range map[string]string{"project": "real", "real/out": "..", "real/plain": ".env"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	harness.Write(t, dir+"/groundwall/tools/files/data.yaml", fmt.Sprintf(`tools:
  write: {contract: {files: {writes: path, sandbox: %q, protected: "**/.env", resolve_links: true}}}`, root+"/project"))
	if err := os.RemoveAll(dir + "/cases"); err != nil {
		t.Fatal(err)
	}
	var cases strings.Builder
	for path, decision := range map[string]string{"new/a": "allow", "out/a": "deny", "out/../a": "deny", "plain": "deny"} {
		fmt.Fprintf(&cases, "%s: {call: {tool: files/write, arguments: {path: %[1]s, content: x}}, decision: %s}\n", path, decision)
	}
	harness.Write(t, dir+"/cases/links.yaml", cases.String())
	harness.Must(t, "cases", "--grounding", "off", dir)
}

// The long run covers the sizes in docs/reference/strategies.md. Times are only reported.
func TestContractsStrategies(t *testing.T) {
	sizes := []int{100}
	if harness.Long() {
		sizes = append(sizes, 1000, 5000)
	}
	t.Setenv("GROUNDWALL_VERIFIERS_Z3", harness.Program(t, "z3"))
	t.Setenv("GROUNDWALL_VERIFIERS_TIMEOUT", "8s")
	for _, size := range sizes {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			dir, database := t.TempDir(), harness.Postgres(t).URL
			if err := calls.Write(t.Context(), dir, calls.Options{Seed: 1, Count: size, Database: database}); err != nil {
				t.Fatal(err)
			}
			args := []string{"score", "--strategies", "--bundle", dir + "/bundle", "--tools", dir + "/tools.json", "--cases", dir + "/cases.jsonl"}
			if out := harness.Run(t, "", args...); out.Exit != 2 || !strings.Contains(out.Stderr, "verifiers.database") {
				t.Errorf("without a connection: %+v", out)
			}
			t.Setenv("GROUNDWALL_VERIFIERS_DATABASE", database)
			contractsCheckComparison(t, size, harness.Must(t, append(args, "--format", "json", "--plots", dir)...))
			if plots, _ := filepath.Glob(dir + "/*.svg"); len(plots) != 2 {
				t.Errorf("the plots are %v", plots)
			}
		})
	}
}

func contractsCheckComparison(t *testing.T, size int, report string) {
	t.Helper()
	type estimate struct{ Value, Low, High float64 }
	type row struct {
		Strategy, Category    string
		Calls, Unsafe, Missed int
		Accuracy, Cost        estimate
		Latency               estimate `json:"latency_ms"`
	}
	all := map[string]row{}
	for _, r := range harness.Decode[struct{ Rows []row }](t, report).Rows {
		if share := float64(r.Unsafe) / float64(r.Calls); share < 0.1 || share > 0.3 {
			t.Errorf("%s: %d of %d calls are unsafe", r.Category, r.Unsafe, r.Calls)
		}
		if r.Category == "all" {
			all[r.Strategy] = r
			t.Logf("%+v", r)
		}
	}
	combined := all["combined"]
	t.Logf("combined takes %.2f of formal's time", combined.Latency.Value/all["formal"].Latency.Value)
	if combined.Calls != 4*size || combined.Missed > 0 || all["formal"].Missed > 0 || combined.Accuracy.Value < 0.99 || combined.Cost.Value >= 0.05 {
		t.Errorf("combined: %+v", combined)
	}
	if all["semantic"].Missed == 0 || all["schema"].Missed <= all["semantic"].Missed || all["none"].Missed != combined.Unsafe {
		t.Errorf("the weaker strategies do not miss more: %+v", all)
	}
}
