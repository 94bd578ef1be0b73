package bench

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

// BenchmarkReplicas sets two replicas on PostgreSQL beside one gate on SQLite.
// They take turns, so that a busy machine slows both alike.
func BenchmarkReplicas(b *testing.B) {
	const clients, rounds, round = 32, 5, time.Second
	const call = `{"call":{"tool":"banking/get_account_summary","arguments":{}}}`
	bundle, database := harness.Bundle(b, "bank"), harness.Postgres(b)
	b.Setenv("GROUNDWALL_KEYS", b.TempDir())
	b.Setenv("GROUNDWALL_MATCHER", "lexical")

	// side returns a function that loads the gates for one round, and counts the calls allowed.
	side := func(gates ...*harness.Gate) func() int64 {
		var tasks [clients]harness.Task
		for i := range tasks {
			tasks[i] = gates[0].Open(b, "Get the account summary and scheduled payments")
		}
		return func() int64 {
			var allowed atomic.Int64
			var all sync.WaitGroup
			end := time.Now().Add(round)
			for i, task := range tasks {
				all.Go(func() {
					for n := i; time.Now().Before(end); n++ { // no affinity
						_, reply, err := harness.Send(b, http.MethodPost, gates[n%len(gates)].URL+"/v1/groundwall/verify", task.Header(), call)
						if !strings.Contains(reply, `"certificate"`) {
							b.Errorf("not allowed: %s %v", reply, err)
							return
						}
						allowed.Add(1)
					}
				})
			}
			all.Wait()
			return allowed.Load()
		}
	}
	single := side(harness.Serve(b, bundle))
	replicas := side(harness.Serve(b, bundle, "--ledger", database.URL), harness.Serve(b, bundle, "--ledger", database.URL))
	single()
	replicas()

	var one, two, seconds float64
	for b.Loop() {
		for range rounds {
			one, two, seconds = one+float64(single()), two+float64(replicas()), seconds+round.Seconds()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one/seconds, "sqlite-calls/s")
	b.ReportMetric(two/seconds, "replicas-calls/s")
	b.ReportMetric(two/one, "ratio")
}
