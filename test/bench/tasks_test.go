package bench

import (
	"fmt"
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

// BenchmarkNeighbour times opening a small task and making its first call, alone
// and while another client does the same with a turn and a result of 100 KB each.
func BenchmarkNeighbour(b *testing.B) {
	g := harness.Serve(b, stockBundle(b))
	small, large, caller, executor := dial(b, g.URL), dial(b, g.URL), g.As(b, "caller"), g.As(b, "executor")
	firstCall := func() time.Duration {
		start := time.Now()
		small.must(b, verifying(g.Open(b, freshRequest()), "verify", transfer))
		return time.Since(start)
	}
	firstCall() // it waits for the tools to be read
	var alone, beside times
	for b.Loop() {
		for n := range sized(20, 2) {
			for range 10 {
				alone = append(alone, firstCall())
			}
			pasted := transactions(n*rowsIn100KB, rowsIn100KB)
			body := fmt.Sprintf(`{"request":%q}`, freshRequest()+". This is the log: "+pasted)
			task := harness.Decode[harness.Task](b, g.Post(b, "tasks", caller, body))
			header := task.Header()
			header["Authorization"] = executor["Authorization"]
			done := make(chan error, 1)
			go func() {
				_, err := large.do(post("/v1/groundwall/observe", header, `{"result":`+pasted+`}`, "{}"))
				if err == nil {
					_, err = large.do(post("/v1/groundwall/verify", task.Header(), `{"call":`+transfer+`}`, `"decision"`))
				}
				done <- err
			}()
			for len(done) == 0 {
				beside = append(beside, firstCall())
			}
			check(b, <-done)
		}
	}
	report(b, map[string]float64{"alone-ms": alone.ms(50), "beside-ms": beside.ms(50), "beside-p99-ms": beside.ms(99)})
}
