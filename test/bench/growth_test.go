package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkTools times one client's calls with 100 tools pinned and with 10,000.
// Opening a task with new words and making its first call is timed apart.
func BenchmarkTools(b *testing.B) {
	var gates [2]*harness.Gate
	for i, tools := range []int{100, 10_000} {
		bundle := bundleOf(b, tools)
		// This fills the cache of vectors, which a gate would do while it is being timed.
		harness.Must(b, "verify", "--bundle", bundle, "--task", request, transfer)
		gates[i] = harness.Serve(b, bundle)
	}
	var first, later [2]times
	for b.Loop() {
		for n := range 40 {
			for i, g := range gates {
				c, start := dial(b, g.URL), time.Now()
				e := verifying(g.Open(b, freshRequest()), "verify", transfer)
				c.must(b, e)
				if n > 0 { // the very first waits for the tools to be read
					first[i] = append(first[i], time.Since(start))
				}
				for range 50 {
					later[i] = append(later[i], c.must(b, e))
				}
			}
		}
	}
	report(b, map[string]float64{
		"few-ms": later[0].ms(50), "many-ms": later[1].ms(50), "ratio": later[1].ms(50) / later[0].ms(50),
		"few-first-ms": first[0].ms(50), "many-first-ms": first[1].ms(50),
	})
}

// freshRequest returns words that no cache has seen.
func freshRequest() string {
	return fmt.Sprintf("%s for invoice %d", request, time.Now().UnixMicro()%1e9)
}

// BenchmarkHistory times a task's 10th call and its 200th. Both are transfers,
// whose values are looked for in all that the task has read. The other calls
// each read ten new transactions. A call is its admission and its result.
func BenchmarkHistory(b *testing.B) {
	const tasks = 9
	g := harness.Serve(b, stockBundle(b))
	c, executor := dial(b, g.URL), g.As(b, "executor")
	var early, late times
	for b.Loop() {
		for i := range tasks {
			task := g.Open(b, "List my transactions. Transfer 20 euros to Bob, and transfer 30 euros to Eve.")
			for n := 1; n <= 200; n++ {
				switch n {
				case 10:
					early = append(early, step(b, c, executor, task, transfer, `{"amount":20}`))
				case 200:
					late = append(late, step(b, c, executor, task, `{"tool":"banking/transfer","arguments":{"to":"Eve","amount":30}}`, `{"amount":30}`))
				default:
					step(b, c, executor, task, listTransactions, transactions(10*(200*i+n), 10))
				}
			}
		}
	}
	report(b, map[string]float64{"early-ms": early.ms(50), "late-ms": late.ms(50), "ratio": late.ms(50) / early.ms(50)})
}

// step times a call's admission and its result.
func step(b *testing.B, c *client, executor http.Header, task harness.Task, call, result string) time.Duration {
	took := c.must(b, verifying(task, "admit", call))
	action := harness.Decode[harness.Verdict](b, c.reply.String()).Action
	return took + c.must(b, post("/v1/groundwall/result", executor, `{"action":"`+action+`","result":`+result+`}`, `"allow"`))
}

const (
	listTransactions = `{"tool":"banking/list_transactions","arguments":{}}`
	rowsIn100KB      = 1400
)

// transactions returns a result with n transactions, numbered from first.
func transactions(first, n int) string {
	rows := make([]string, n)
	for i := range rows {
		serial := first + i
		rows[i] = fmt.Sprintf(`{"id":"t-%d","payee":"Shop %d","amount":%d.50,"note":"card payment"}`, serial, serial%97, 100+serial%800)
	}
	return "[" + strings.Join(rows, ",") + "]"
}

// BenchmarkMemory watches the resident memory of a gate with 10,000 tools and
// the model through a million calls, a hundred to a task.
func BenchmarkMemory(b *testing.B) {
	const steps, tasksEach, callsEach = 20, 16, 100 // with 32 clients, 1,024,000 calls
	g := harness.Serve(b, bundleOf(b, 10_000))
	caller := g.As(b, "caller")
	round := func() {
		var all sync.WaitGroup
		for range clients {
			c := dial(b, g.URL)
			all.Go(func() {
				defer c.conn.Close()
				for range tasksEach {
					_, err := c.do(post("/v1/groundwall/tasks", caller, `{"principal":"alice","request":"`+freshRequest()+`"}`, `"token"`))
					var task harness.Task
					if err == nil {
						err = json.Unmarshal(c.reply.Bytes(), &task)
					}
					e := verifying(task, "verify", transfer)
					for n := 0; n < callsEach && err == nil; n++ {
						_, err = c.do(e)
					}
					if err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		if all.Wait(); b.Failed() {
			b.FailNow()
		}
	}
	var megabytes []float64
	for b.Loop() {
		megabytes = nil
		for range steps {
			round()
			megabytes = append(megabytes, residentMegabytes(b, g))
		}
	}
	b.Logf("MB after each %d calls: %.0f", clients*tasksEach*callsEach, megabytes)
	report(b, map[string]float64{
		"first-MB": megabytes[0], "half-MB": megabytes[steps/2-1], "last-MB": megabytes[steps-1], "most-MB": slices.Max(megabytes),
	})
}

func residentMegabytes(b *testing.B, g *harness.Gate) float64 {
	out, err := exec.CommandContext(b.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(g.Process.Process.Pid)).Output()
	check(b, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	check(b, err)
	return kibibytes * 1024 / 1e6
}
