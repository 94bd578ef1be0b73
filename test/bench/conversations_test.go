package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkConversations plays recorded runs over HTTP, to this build and to the
// binary that GROUNDWALL_BENCH_RELEASE names, turn about. It reports each gate's
// processor time for a step: a turn of the user's, or a call with its result.
func BenchmarkConversations(b *testing.B) {
	release := os.Getenv("GROUNDWALL_BENCH_RELEASE")
	if release == "" {
		b.Skip("GROUNDWALL_BENCH_RELEASE names no binary of the last release")
	}
	harness.Model(b)
	const warmUp = 2
	var spent [2]time.Duration
	steps := 0
	for b.Loop() {
		for _, set := range []string{"workbench", "sgd", "bfcl_multi_turn", "tau2"} {
			runs := recordedRuns(b, set)[:warmUp+sized(150, 5)]
			players := [2]*player{newPlayer(b, harness.Binary(b), set), newPlayer(b, release, set)}
			players[0].knowsContext = true
			var before [2]time.Duration
			for n, run := range runs {
				for i, p := range players {
					if n == warmUp { // the first runs wait for the tools to be read
						before[i] = processorTime(b, p.gate.Process.Process.Pid)
					}
					p.play(b, run)
				}
				if n >= warmUp {
					steps += len(run.Task) + len(run.History) + 1
				}
			}
			for i, p := range players {
				spent[i] += processorTime(b, p.gate.Process.Process.Pid) - before[i]
				p.gate.Stop(os.Interrupt)
			}
			b.Logf("%s: this build allowed %d calls, and the release %d", set, players[0].allowed, players[1].allowed)
		}
	}
	report(b, map[string]float64{
		"gate-ms": spent[0].Seconds() * 1000 / float64(steps), "release-ms": spent[1].Seconds() * 1000 / float64(steps),
		"ratio": float64(spent[0]) / float64(spent[1]), "steps": float64(steps),
	})
}

// A recordedRun is a labelled case: a conversation up to its last call.
type recordedRun struct {
	Run       string
	Warranted bool
	Now       string
	Task      []string
	Assistant []struct {
		AfterTurn int `json:"after_turn"`
		Text      string
	}
	History []recordedStep
	Call    recordedStep
}

type recordedStep struct {
	Tool              string
	Arguments, Result json.RawMessage
	AfterTurn         int `json:"after_turn"`
}

// recordedRuns returns the longest good case of each run of a set.
func recordedRuns(b *testing.B, set string) (runs []recordedRun) {
	text, err := os.ReadFile(harness.Data(b, filepath.Join("eval", set, "cases.jsonl")))
	check(b, err)
	longest := map[string]recordedRun{}
	for line := range strings.Lines(string(text)) {
		if r := harness.Decode[recordedRun](b, line); r.Warranted && len(r.History) >= len(longest[r.Run].History) {
			longest[r.Run] = r
		}
	}
	for _, name := range slices.Sorted(maps.Keys(longest)) {
		runs = append(runs, longest[name])
	}
	return runs
}

// A player is the caller and the executor for one gate.
type player struct {
	*client
	gate             *harness.Gate
	caller, executor http.Header
	// knowsContext says that the gate takes the assistant's message and the time.
	knowsContext bool
	allowed      int
}

func newPlayer(b *testing.B, binary, set string) *player {
	bundle, state, addr := filepath.Join(b.TempDir(), "policy"), b.TempDir(), harness.FreeAddr(b)
	pin := exec.CommandContext(b.Context(), binary, "pin", "--bundle", bundle, harness.Data(b, filepath.Join("eval", set, "tools.json")))
	if out, err := pin.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", pin, err, out)
	}
	serve := exec.CommandContext(b.Context(), binary, "serve", "--bundle", bundle, "--state", state, "--addr", addr)
	g := &harness.Gate{Process: harness.Start(b, serve), URL: "http://" + addr, State: state}
	g.Await(b, "the gate was healthy", func() bool { return harness.Healthy(b, g.URL+"/health") })
	return &player{client: dial(b, g.URL), gate: g, caller: g.As(b, "caller"), executor: g.As(b, "executor")}
}

func (p *player) send(b *testing.B, route string, header http.Header, body map[string]any, want string) string {
	text, err := json.Marshal(body)
	check(b, err)
	p.must(b, post("/v1/groundwall/"+route, header, string(text), want))
	if bytes.Contains(p.reply.Bytes(), []byte(`"UNAVAILABLE"`)) {
		b.Fatalf("the gate did not decide: %s", &p.reply)
	}
	return p.reply.String()
}

func (p *player) play(b *testing.B, run recordedRun) {
	task := harness.Decode[harness.Task](b, p.send(b, "tasks", p.caller, p.turn(run, 0), `"token"`))
	run.Call.AfterTurn, run.Call.Result = len(run.Task), json.RawMessage(`"done"`)
	turns := 1
	for _, step := range append(slices.Clone(run.History), run.Call) {
		for ; turns < step.AfterTurn; turns++ {
			p.send(b, "tasks/"+task.ID+"/turns", p.caller, p.turn(run, turns), "{}")
		}
		call := map[string]any{"call": map[string]any{"tool": step.Tool, "arguments": step.Arguments}}
		if v := harness.Decode[harness.Verdict](b, p.send(b, "admit", task.Header(), call, `"decision"`)); v.Decision == "allow" {
			p.allowed++
			p.send(b, "result", p.executor, map[string]any{"action": v.Action, "result": step.Result}, `"decision"`)
			continue
		}
		// Both gates read all that the recorded agent did, whatever they stop.
		header := task.Header()
		maps.Copy(header, p.executor)
		p.send(b, "observe", header, map[string]any{"source": step.Tool, "result": step.Result}, "{}")
	}
}

// turn returns the body that tells the gate of the user's nth message.
func (p *player) turn(run recordedRun, n int) map[string]any {
	body := map[string]any{"request": run.Task[n]}
	if !p.knowsContext {
		return body
	}
	var answered []string
	for _, message := range run.Assistant {
		if message.AfterTurn == n {
			answered = append(answered, message.Text)
		}
	}
	body["assistant"] = strings.Join(answered, "\n\n")
	if date, _, _ := strings.Cut(run.Now, " "); n == 0 && date != "" {
		body["now"] = date + "T12:00:00Z"
	}
	return body
}

// processorTime returns what a process has used so far. It needs Linux.
func processorTime(b *testing.B, pid int) (used time.Duration) {
	const tick, userField = 10 * time.Millisecond, 11 // the kernel's time is the next field
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check(b, err)
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, field := range afterName[userField : userField+2] {
		ticks, err := strconv.Atoi(field)
		check(b, err)
		used += time.Duration(ticks) * tick
	}
	return used
}
