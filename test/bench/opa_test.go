package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkThroughput sets the whole gate beside stock OPA's REST API, which
// decides the contract alone. The servers take turns under one load generator.
func BenchmarkThroughput(b *testing.B) {
	const rounds = 8
	bundle, addr := stockBundle(b), harness.FreeAddr(b)
	server := harness.Start(b, stockOPA(b, "run", "--server", "--addr", addr, "--log-level", "error",
		"--skip-version-check", "--optimize-store-for-read-speed", "--bundle", bundle))
	server.Await(b, "OPA was healthy", func() bool { return harness.Healthy(b, "http://"+addr+"/health") })
	var opa, gate, wholeBank load
	pids := map[*load]int{&opa: server.Process.Pid}
	for range clients {
		opa.add(dial(b, addr), post("/v1/data/"+contract, nil, `{"input":`+contractInput+`}`, contractHolds))
	}
	for l, bundle := range map[*load]string{&gate: bundle, &wholeBank: harness.Bundle(b, "bank")} {
		g := harness.Serve(b, bundle)
		pids[l] = g.Process.Process.Pid
		for range clients {
			l.add(dial(b, g.URL), verifying(g.Open(b, request), "verify", transfer))
		}
	}
	loads := []*load{&opa, &gate, &wholeBank}
	before := map[*load]time.Duration{}
	for _, l := range loads {
		l.run(b, time.Second) // to warm up
		l.times, l.elapsed, before[l] = nil, 0, processorTime(b, pids[l])
	}
	for b.Loop() {
		for i := range rounds * len(loads) {
			loads[i%len(loads)].run(b, time.Second)
		}
	}
	spent := func(l *load) float64 {
		return (processorTime(b, pids[l]) - before[l]).Seconds() * 1000 / float64(len(l.times))
	}
	report(b, map[string]float64{
		"gate-cpu-ms": spent(&gate), "opa-cpu-ms": spent(&opa), "bank-cpu-ms": spent(&wholeBank),
		"gate-calls/s": gate.perSecond(), "gate-p99-ms": gate.times.ms(99),
		"opa-calls/s": opa.perSecond(), "opa-p99-ms": opa.times.ms(99),
		"bank-calls/s": wholeBank.perSecond(), "bank-p99-ms": wholeBank.times.ms(99),
		"fsync-ms": fsyncs(b).ms(50), "ratio": gate.perSecond() / opa.perSecond(),
	})
}

// fsyncs times appends of 4 KiB on the disk that holds the gates' state.
func fsyncs(b *testing.B) (all times) {
	file, err := os.Create(filepath.Join(b.TempDir(), "log"))
	check(b, err)
	defer file.Close()
	for range 200 {
		_, err := file.Write(make([]byte, 4096))
		check(b, err)
		start := time.Now()
		check(b, file.Sync())
		all = append(all, time.Since(start))
	}
	return all
}

// BenchmarkShell sets "groundwall verify", which also opens a task, grounds the
// call, signs and commits, beside "opa eval" of the contract on the same bundle.
func BenchmarkShell(b *testing.B) {
	bundle, state := stockBundle(b), b.TempDir()
	input := harness.Write(b, filepath.Join(b.TempDir(), "input.json"), contractInput)
	run := func(cmd *exec.Cmd, want string) time.Duration {
		start := time.Now()
		out, err := cmd.CombinedOutput()
		took := time.Since(start)
		if err != nil || !strings.Contains(string(out), want) {
			b.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return took
	}
	verify := func() time.Duration {
		return run(harness.Command(b, "verify", "--bundle", bundle, "--state", state, "--task", request, transfer), "ALLOW")
	}
	verify() // to warm the caches
	var ours, theirs times
	for b.Loop() {
		for range 30 {
			ours = append(ours, verify())
			theirs = append(theirs, run(stockOPA(b, "eval", "--bundle", bundle, "--input", input, "--format", "raw",
				"data."+strings.ReplaceAll(contract, "/", ".")), contractHolds))
		}
	}
	report(b, map[string]float64{"verify-ms": ours.ms(50), "opa-ms": theirs.ms(50), "ratio": ours.ms(50) / theirs.ms(50)})
}
