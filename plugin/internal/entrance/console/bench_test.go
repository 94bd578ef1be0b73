package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// repeat plays a real task, and appends its entries under new ids until there are size of them.
func (r *rig) repeat(size int, play func(gate.Opened) call.Verdict) {
	ctx := r.t.Context()
	task := r.open("Transfer 20 euros to Bob, and then 1200", "alice")
	verdict := play(task)
	var sample []ledger.Entry
	must(0, r.gate.Ledger().View(ctx, func(v *ledger.View) error {
		return v.Scan(must(v.First(record.TaskStream(task.ID))).Seq, func(s evidence.Stored) error {
			sample = append(sample, must(s.Open()))
			return nil
		})
	}))
	log := must(ledger.Open(ctx, ledger.OptionsOf(r.gate.Config())))
	defer log.Close()
	for n := len(sample); n < size; {
		var drafts []ledger.Draft
		for ; len(drafts) < 1000 && n < size; n += len(sample) {
			rename := strings.NewReplacer(task.ID, newID(), cmp.Or(verdict.Hold, verdict.Action), newID()).Replace
			for _, e := range sample {
				drafts = append(drafts, ledger.Draft{
					Kind: e.Kind, Task: rename(e.Task), Body: json.RawMessage(rename(string(e.Body))),
					Private: []byte(rename(string(e.Private))), Streams: strings.Fields(rename(strings.Join(e.Streams, " "))),
				})
			}
		}
		must(log.Append(ctx, ledger.Change{Entries: drafts}))
	}
}

var lastID atomic.Int64

// newID counts up, as the gate's ids do.
func newID() string { return fmt.Sprintf("%024d", lastID.Add(1)) }

// holdMany holds a call in each of n tasks. The first third are answered, and the next third's
// tasks end. Either takes three entries, and a hold that waits two.
func (r *rig) holdMany(n int) {
	hold := func(task gate.Opened) call.Verdict { return r.transfer(task, "Bob", "1200") }
	r.repeat(n, func(task gate.Opened) call.Verdict {
		held := hold(task)
		must(0, r.gate.Settle(r.t.Context(), held.Hold, gate.Answer{Approver: record.Approver{Name: "dana", By: record.ByApprover}}))
		return held
	})
	r.repeat(n, func(task gate.Opened) call.Verdict {
		held := hold(task)
		must(0, r.gate.EndTask(r.t.Context(), task.ID))
		return held
	})
	r.repeat(n*2/3, hold)
}

func measure(b *testing.B, name string, answer func()) {
	b.Run(name, func(b *testing.B) {
		times := make([]time.Duration, 9)
		for i := range times {
			start := time.Now()
			answer()
			times[i] = time.Since(start)
		}
		slices.Sort(times)
		b.ReportMetric(times[4].Seconds()*1000, "median-ms")
		b.ReportMetric(times[8].Seconds()*1000, "slowest-ms")
	})
}

// BenchmarkPages gives the median and the slowest of nine answers, with a million entries
// and 6,000 holds in the last hour. The oldest task is open across all of those entries.
func BenchmarkPages(b *testing.B) {
	const recentHolds = 6000
	r := newRig(b)
	oldest := r.open("Transfer 1200 euros to Needle", "erin")
	r.repeat(1_000_000, func(task gate.Opened) call.Verdict {
		allowed := r.transfer(task, "Bob", "20")
		r.gate.Result(b.Context(), gate.Result{Action: allowed.Action, Value: "sent"})
		r.transfer(task, "Mallory", "9000")
		return allowed
	})
	r.holdMany(recentHolds)
	hold := r.transfer(oldest, "Needle", "1200").Hold
	p, link := r.stranger(), r.link()
	b.Run("first-holds", func(b *testing.B) { // where a sign-in leads
		var slowest time.Duration
		for path, reading := link, true; reading; path = "/holds" {
			start := time.Now()
			reading = strings.Contains(p.get(path), "still being read")
			slowest = max(slowest, time.Since(start))
		}
		b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
	})
	b.Run("first-tuning", func(b *testing.B) {
		for strings.Contains(p.get("/tuning"), "being read") {
			continue
		}
	})
	for _, page := range [][2]string{
		{"holds", "/holds"},
		{"hold", "/holds/" + hold},
		{"activity", "/activity"},
		{"days", "/activity?show=stopped&from=2020-01-01&to=2999-01-01"},
		{"search", "/activity?q=needle"},
		{"task", "/tasks/" + oldest.ID},
		{"tuning", "/tuning"},
		{"stops", "/tuning/calls?rule=untrusted&tool=banking/transfer"},
	} {
		measure(b, page[0], func() { p.get(page[1]) })
	}
	measure(b, "gauge", func() {
		if n, _, err := r.gate.CountHolds(b.Context()); n != recentHolds/3+1 {
			b.Errorf("counted %d holds: %v", n, err)
		}
	})
	b.Run("search-to-the-end", func(b *testing.B) {
		if found := p.count("/activity?q=needle", `<li id="entry-`); found != 2 {
			b.Errorf("found %d events", found)
		}
	})
}
