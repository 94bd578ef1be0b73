package console

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// fill repeats the entries of a real task under new ids, until the ledger has size entries.
func (r *rig) fill(size int) {
	ctx := r.t.Context()
	task := r.open("Transfer 20 euros to Bob", "alice")
	allowed := r.transfer(task, "Bob", "20")
	r.gate.Result(ctx, gate.Result{Action: allowed.Action, Value: "sent"})
	r.transfer(task, "Mallory", "9000")
	var sample []ledger.Entry
	must(0, r.gate.Ledger().View(ctx, func(v *ledger.View) error {
		return v.Scan(must(v.First(record.TaskStream(task.ID))).Seq, func(s evidence.Stored) error {
			sample = append(sample, must(s.Open()))
			return nil
		})
	}))
	log := must(ledger.Open(ctx, ledger.OptionsOf(r.gate.Config())))
	defer log.Close()
	for n := 0; n < size; {
		var drafts []ledger.Draft
		for ; len(drafts) < 1000; n += len(sample) {
			rename := strings.NewReplacer(task.ID, fmt.Sprintf("t%023d", n), allowed.Action, fmt.Sprintf("a%023d", n)).Replace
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

// BenchmarkPages gives the median and the slowest of nine answers, with a million
// entries and twenty holds. The oldest task is open across all of those entries.
func BenchmarkPages(b *testing.B) {
	r := newRig(b)
	oldest := r.open("Transfer 1200 euros to Needle", "erin")
	r.fill(1_000_000)
	hold := r.transfer(oldest, "Needle", "1200").Hold
	for range 19 {
		r.transfer(r.open("Transfer 1200 euros to Bob", "alice"), "Bob", "1200")
	}
	p := r.signedIn()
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
		b.Run(page[0], func(b *testing.B) {
			times := make([]time.Duration, 9)
			for i := range times {
				start := time.Now()
				p.get(page[1])
				times[i] = time.Since(start)
			}
			slices.Sort(times)
			b.ReportMetric(times[4].Seconds()*1000, "median-ms")
			b.ReportMetric(times[8].Seconds()*1000, "slowest-ms")
		})
	}
	b.Run("search-to-the-end", func(b *testing.B) {
		if found := p.count("/activity?q=needle", `<li id="entry-`); found != 2 {
			b.Errorf("found %d events", found)
		}
	})
}
