package ledger

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func onBoth(b *testing.B, f func(*testing.B, place)) {
	b.Run("sqlite", func(b *testing.B) { f(b, onSQLite) })
	b.Run("postgres", func(b *testing.B) { f(b, onPostgres(harness.Postgres(b))) })
}

// BenchmarkAppend has 32 clients write entries of the size of a verdict's.
func BenchmarkAppend(b *testing.B) {
	entries := []Draft{{Kind: record.KindAuthority, Task: "t", Body: strings.Repeat("b", 450), Private: make([]byte, 700)}}
	onBoth(b, func(b *testing.B, at place) {
		for _, n := range []int{1, 2} {
			b.Run(fmt.Sprint("gates=", n), func(b *testing.B) {
				o := at(b)
				gates := []*Ledger{open(b, o), open(b, o)}
				var done atomic.Int64
				var clients sync.WaitGroup
				b.ResetTimer()
				for i := range 32 {
					change := Change{entries, map[string]int64{"snapshot/b": None, record.Restores: None, fmt.Sprint("task/", i): None, fmt.Sprint("actions/", i): None}}
					clients.Go(func() {
						for done.Add(1) <= int64(b.N) {
							if _, err := gates[i%n].Append(b.Context(), change); err != nil {
								b.Error(err)
							}
						}
					})
				}
				clients.Wait()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "entries/s")
			})
		}
	})
}

// BenchmarkMillion fills one budget with a million claims, half of them within
// its window, and sets a budget check and a full check beside those of ten thousand.
func BenchmarkMillion(b *testing.B) {
	onBoth(b, func(b *testing.B, at place) {
		l, size := open(b, at(b)), 0
		measure := func(claims int) (fits time.Duration, heap uint64, rate float64) {
			claim := []record.Claim{{Key: "k", Amount: "0.01", Limit: "1e9", Window: 86400}}
			for ; size < claims; size += 1000 {
				d := Draft{Kind: record.KindAction, Time: time.Now().AddDate(0, 0, -2), Claims: claim, Private: []byte("text")}
				if size >= 500_000 {
					d.Time = time.Now()
				}
				add(b, l, slices.Repeat([]Draft{d}, 1000)...)
			}
			start := time.Now()
			for range 2000 {
				ok(b, l.Fits(b.Context(), claim))
			}
			fits, start = time.Since(start), time.Now()
			ok(b, l.View(b.Context(), func(v *View) error {
				_, err := v.Check(evidence.Audit{Report: func(d evidence.Damage) { b.Fatal(d) }}, func(e Entry, _ error) error {
					if e.Seq%int64(claims/10) == 0 {
						var m runtime.MemStats
						runtime.GC()
						runtime.ReadMemStats(&m)
						heap = max(heap, m.HeapAlloc)
					}
					return nil
				})
				return err
			}))
			return fits / 2000, heap, float64(claims) / time.Since(start).Seconds()
		}
		fewFits, fewHeap, _ := measure(10_000)
		fits, heap, rate := measure(1_000_000)
		b.ReportMetric(float64(fits.Microseconds()), "budget-µs")
		b.ReportMetric(float64(fits)/float64(fewFits), "budget-ratio")
		b.ReportMetric(float64(heap)/float64(fewHeap), "heap-ratio")
		b.ReportMetric(rate, "checked/s")
	})
}

// BenchmarkRetain erases and archives entries of the size of a verdict's, and
// sets the wait of a call beside that against its wait before.
func BenchmarkRetain(b *testing.B) {
	onBoth(b, func(b *testing.B, at place) {
		const tasks, perTask = 4000, 10
		o, clock := retaining(at(b))
		l := open(b, o)
		for i := range tasks / 50 {
			var drafts []Draft
			for j := range 50 {
				turn := clock.turn(fmt.Sprint(i, "-", j), "words", time.Hour)
				verdict := Draft{Kind: record.KindAuthority, Time: noon, Task: turn.Task, Body: strings.Repeat("b", 450), Private: []byte(strings.Repeat("p", 700))}
				drafts = append(append(drafts, turn), slices.Repeat([]Draft{verdict}, perTask-1)...)
			}
			add(b, l, drafts...)
		}
		clock.pass(32 * day)
		waits := func(more func(n int) bool) (median, p99 float64) {
			var all []float64
			for ; more(len(all)); time.Sleep(2 * time.Millisecond) {
				start := time.Now()
				add(b, l, Draft{Kind: record.KindAuthority, Time: clock.now()})
				all = append(all, time.Since(start).Seconds()*1000)
			}
			slices.Sort(all)
			return all[len(all)/2], all[len(all)*99/100]
		}
		median, p99 := waits(func(n int) bool { return n < 500 })
		var done atomic.Bool
		start := time.Now()
		go func() {
			defer done.Store(true)
			if _, err := l.Retain(b.Context()); err != nil {
				b.Error(err)
			}
		}()
		besideMedian, besideP99 := waits(func(int) bool { return !done.Load() })
		b.ReportMetric(tasks*perTask/time.Since(start).Seconds(), "entries/s")
		b.ReportMetric(besideMedian/median, "median-ratio")
		b.ReportMetric(besideP99/p99, "p99-ratio")
		b.ReportMetric(besideP99, "p99-ms")
	})
}
