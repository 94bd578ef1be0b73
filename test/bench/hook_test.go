package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkHook times a session's hooks as whole processes, turn about with
// starting the binary for nothing. It reports medians.
func BenchmarkHook(b *testing.B) {
	bundle := harness.Root("bundles", "coding-agent")
	g := harness.Serve(b, bundle)
	for _, way := range []struct {
		name  string
		flags []string
	}{
		{"running-gate", []string{"--gate", g.URL, "--state", g.State}},
		{"no-gate", []string{"--bundle", bundle, "--state", b.TempDir()}},
	} {
		b.Run(way.name, func(b *testing.B) {
			times := map[string][]time.Duration{}
			run := func(what, event string, args ...string) {
				start := time.Now()
				out := harness.Run(b, event, args...)
				times[what] = append(times[what], time.Since(start))
				if out.Exit != 0 || event != "" && out.Stdout != "" {
					b.Fatalf("%s: %+v", what, out)
				}
			}
			hook := func(what, name, members string) {
				event := fmt.Sprintf(`{"session_id":"s","cwd":"/home/dev/shop","hook_event_name":%q,%s}`, name, members)
				run(what, event, append([]string{"hook", "claude"}, way.flags...)...)
			}
			const call = `"tool_name":"Bash","tool_input":{"command":"go test ./... 2>&1 | tail -40"}`
			result := fmt.Sprintf(`%s,"tool_response":{"stdout":%q}`, call, slices.Repeat([]byte("ok  \texample.com/shop/cart\t0.012s\n"), 120))
			for b.Loop() {
				run("start", "", "version")
				hook("prompt", "UserPromptSubmit", `"prompt":"Fix the failing test"`)
				hook("call", "PreToolUse", call)
				hook("result", "PostToolUse", result)
			}
			median := func(what string) float64 {
				slices.Sort(times[what])
				return times[what][len(times[what])/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median("start"), "start-ms")
			for _, what := range []string{"prompt", "call", "result"} {
				b.ReportMetric(median(what)-median("start"), what+"-extra-ms")
			}
			b.ReportMetric(median("call")/median("start"), "call/start")
		})
	}
}
