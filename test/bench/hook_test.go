package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

const (
	hookPrompt = `"prompt":"Fix the failing test"`
	hookCall   = `"tool_name":"Bash","tool_input":{"command":"go test ./... 2>&1 | tail -40"}`
)

var hookResult = fmt.Sprintf(`%s,"tool_response":{"stdout":%q}`, hookCall, slices.Repeat([]byte("ok  \texample.com/shop/cart\t0.012s\n"), 120))

func hookEvent(session, name, members string) string {
	return fmt.Sprintf(`{"session_id":%q,"cwd":"/home/dev/shop","hook_event_name":%q,%s}`, session, name, members)
}

// BenchmarkLongSession times a step, which is a call's hook and its result's,
// with no gate started by hand: the 10th of short sessions, turn about with
// those from the 1,000th of a long one. It also times a late step without the
// gate that a long session leaves, as the first is after a pause.
func BenchmarkLongSession(b *testing.B) {
	bundle := harness.Root("bundles", "coding-agent")
	type session struct{ id, state, linger string }
	send := func(s session, name, members string) time.Duration {
		start := time.Now()
		out := harness.Run(b, hookEvent(s.id, name, members), "hook", "claude", "--bundle", bundle, "--state", s.state, "--linger", s.linger)
		if out.Exit != 0 || out.Stdout != "" {
			b.Fatalf("%s: %+v", name, out)
		}
		return time.Since(start)
	}
	// play returns how long the last of the steps took.
	play := func(s session, steps int) (took time.Duration) {
		for n := range steps {
			if n%20 == 0 {
				send(s, "UserPromptSubmit", hookPrompt)
			}
			took = send(s, "PreToolUse", hookCall) + send(s, "PostToolUse", hookResult)
		}
		return took
	}
	var early, late, paused times
	for b.Loop() {
		long, shortState := session{"long", b.TempDir(), "10m"}, b.TempDir()
		play(long, sized(999, 80))
		for n := range sized(15, 3) {
			early = append(early, play(session{fmt.Sprint(n), shortState, "10m"}, 10))
			late = append(late, play(long, 1))
			paused = append(paused, play(session{long.id, long.state, "0"}, 1))
		}
	}
	report(b, map[string]float64{"early-ms": early.ms(50), "late-ms": late.ms(50), "paused-ms": paused.ms(50), "ratio": late.ms(50) / early.ms(50)})
}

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
		{"no-gate", []string{"--bundle", bundle, "--state", b.TempDir(), "--linger", "0"}},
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
				run(what, hookEvent("s", name, members), append([]string{"hook", "claude"}, way.flags...)...)
			}
			for b.Loop() {
				run("start", "", "version")
				hook("prompt", "UserPromptSubmit", hookPrompt)
				hook("call", "PreToolUse", hookCall)
				hook("result", "PostToolUse", hookResult)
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
