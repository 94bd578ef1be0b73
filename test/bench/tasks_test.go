package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkOpenTasks times a transfer on a gate with 10 open tasks and on one
// with 1,000, each of which has read 100 KB. The tasks are called in turn. It
// reports means, since a median would hide the tasks that are read again.
func BenchmarkOpenTasks(b *testing.B) {
	bundle, many := stockBundle(b), sized(1000, 50)
	var gates [2]*harness.Gate
	var conns [2]*client
	var calls [2][]exchange
	for i, tasks := range []int{10, many} {
		gates[i] = harness.Serve(b, bundle)
		conns[i] = dial(b, gates[i].URL)
		executor := gates[i].As(b, "executor")
		for n := range tasks {
			task := gates[i].Open(b, "List my transactions. "+freshRequest())
			step(b, conns[i], executor, task, listTransactions, transactions(n*rowsIn100KB, rowsIn100KB))
			calls[i] = append(calls[i], verifying(task, "verify", transfer))
		}
	}
	var spent [2]time.Duration
	made, most := 0, 0.0
	for b.Loop() {
		for n := range 3 * many {
			for i := range gates {
				spent[i] += conns[i].must(b, calls[i][n%len(calls[i])])
			}
			if made++; made%50 == 0 {
				most = max(most, residentMegabytes(b, gates[1]))
			}
		}
	}
	report(b, map[string]float64{
		"few-ms": spent[0].Seconds() * 1000 / float64(made), "many-ms": spent[1].Seconds() * 1000 / float64(made),
		"ratio": float64(spent[1]) / float64(spent[0]), "most-MB": most,
	})
}

// BenchmarkEvicted times a transfer in tasks that have each read 1 MB, on a gate
// whose memory holds few of them: with their analysis on disk, and with it deleted.
func BenchmarkEvicted(b *testing.B) {
	b.Setenv("GROUNDWALL_TASK_MEMORY_BYTES", "1048576")
	g := harness.Serve(b, stockBundle(b))
	conn, executor := dial(b, g.URL), g.As(b, "executor")
	var calls []exchange
	for n := range sized(36, 12) {
		task := g.Open(b, "List my transactions. "+freshRequest())
		for page := range 10 {
			step(b, conn, executor, task, listTransactions, transactions((10*n+page)*rowsIn100KB, rowsIn100KB))
		}
		calls = append(calls, verifying(task, "verify", transfer))
	}
	var kept, deleted times
	for b.Loop() {
		for _, call := range calls {
			kept = append(kept, conn.must(b, call))
		}
		check(b, os.RemoveAll(filepath.Join(g.State, "derived")))
		for _, call := range calls {
			deleted = append(deleted, conn.must(b, call))
		}
	}
	report(b, map[string]float64{"kept-ms": kept.ms(50), "deleted-ms": deleted.ms(50), "ratio": kept.ms(50) / deleted.ms(50)})
}

// BenchmarkNeighbour times opening a small task and making its first call, alone
// and while another client does the same with a turn and a result of 100 KB each.
// It also times such a turn by itself, and such a result.
func BenchmarkNeighbour(b *testing.B) {
	g := harness.Serve(b, stockBundle(b))
	small, large, caller, executor := dial(b, g.URL), dial(b, g.URL), g.As(b, "caller"), g.As(b, "executor")
	firstCall := func() time.Duration {
		start := time.Now()
		small.must(b, verifying(g.Open(b, freshRequest()), "verify", transfer))
		return time.Since(start)
	}
	firstCall() // it waits for the tools to be read
	// largeTask has its own connection, and may run beside the benchmark's goroutine.
	largeTask := func(pasted, read string) (time.Duration, error) {
		start := time.Now()
		var task harness.Task
		_, err := large.do(post("/v1/groundwall/tasks", caller, fmt.Sprintf(`{"request":%q}`, pasted), `"token"`))
		err = errors.Join(err, json.Unmarshal(large.reply.Bytes(), &task))
		header := task.Header()
		maps.Copy(header, executor)
		_, observed := large.do(post("/v1/groundwall/observe", header, `{"result":`+read+`}`, "{}"))
		_, verified := large.do(post("/v1/groundwall/verify", task.Header(), `{"call":`+transfer+`}`, `"decision"`))
		if bytes.Contains(large.reply.Bytes(), []byte(`"UNAVAILABLE"`)) {
			verified = fmt.Errorf("the gate did not decide: %s", &large.reply)
		}
		return time.Since(start), errors.Join(err, observed, verified)
	}
	timed := func(took time.Duration, err error) time.Duration {
		check(b, err)
		return took
	}
	var alone, beside, turns, results times
	for b.Loop() {
		for n := range sized(20, 2) {
			for range 10 {
				alone = append(alone, firstCall())
			}
			log := transactions(n*rowsIn100KB, rowsIn100KB)
			pasting := func() string { return freshRequest() + ". This is the log: " + log }
			turns, results = append(turns, timed(largeTask(pasting(), "null"))), append(results, timed(largeTask(freshRequest(), log)))
			done, pasted := make(chan error, 1), pasting()
			go func() {
				_, err := largeTask(pasted, log)
				done <- err
			}()
			for len(done) == 0 {
				beside = append(beside, firstCall())
			}
			check(b, <-done)
		}
	}
	report(b, map[string]float64{
		"alone-ms": alone.ms(50), "beside-ms": beside.ms(50), "beside-p99-ms": beside.ms(99),
		"turn-ms": turns.ms(50), "result-ms": results.ms(50),
	})
}
