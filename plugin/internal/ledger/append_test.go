package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 5, time.UTC)

func testReadBack(t *testing.T, at place) {
	ctx, o := t.Context(), at(t)
	l := open(t, o)
	claims := []record.Claim{{Key: "é", Amount: "0.10", Limit: "1e2", Window: 60}}
	receipt := add(t, l, Draft{
		Kind: "from-the-future", Time: noon.In(time.FixedZone("", 3600)), Task: "t", Streams: []string{"b", "a'%", "b"},
		Body: map[string]any{"n": json.Number("9007199254740993")}, Private: []byte("\x00\xff"), Claims: claims,
	}, Draft{Kind: "second", Streams: []string{"b"}})
	ok(t, l.Close())
	_, err := l.Append(ctx, spendOnce("late"))
	wantError(t, err, ErrClosed)

	r := must(OpenReader(ctx, Options{State: o.State, URL: o.URL, Keys: "nowhere"}))(t)
	defer r.Close()
	want := Entry{
		Seq: 3, Hash: receipt.Hash, Kind: "from-the-future", Time: noon, Task: "t", Streams: []string{"a'%", "b"},
		Body: json.RawMessage(`{"n":9007199254740993}`), Private: []byte("\x00\xff"), Claims: claims,
	}
	entry := must(r.Entry(ctx, receipt.Seq))(t)
	if want.Salt = entry.Salt; !reflect.DeepEqual(entry, want) || entry.Salt == (evidence.Salt{}) {
		t.Errorf("got %+v, want %+v with a salt", entry, want)
	}
	got := fmt.Sprint(seqs(must(r.Stream(ctx, "b", None))(t)), seqs(must(r.Stream(ctx, "b", 3))(t)), must(r.Last(ctx, "b"))(t).Kind,
		must(r.Head(ctx, "a'%"))(t), must(r.Head(ctx, "a"))(t), must(r.Head(ctx, "\x00"))(t), r.Origin() == l.Origin())
	if want := "[3 4][4]second3 -1 -1 true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err = r.Entry(ctx, 5)
	wantError(t, err, ErrNotFound)
	_, err = r.Last(ctx, "\xff")
	wantError(t, err, ErrNotFound)
	_, err = OpenReader(ctx, at(t))
	wantError(t, err, ErrNoLedger)
}

func testSince(t *testing.T, at place) {
	l, start := open(t, at(t)), time.Now().Add(time.Hour)
	for _, minute := range []time.Duration{1, 5, 2, 3, 6} { // the clocks of replicas differ
		add(t, l, Draft{Kind: "k", Time: start.Add(minute * time.Minute), Streams: []string{"s"}})
	}
	for since, want := range map[time.Time]string{{}: "[3 4 5 6 7]", start.Add(3 * time.Minute): "[4 6 7]", start.AddDate(999, 0, 0): "[]"} {
		if got := seqs(must(l.Since(t.Context(), "s", since))(t)); got != want {
			t.Errorf("since %s: got %s, want %s", since, got, want)
		}
	}
	recent, none := must(l.TailSince(t.Context(), "s", start.Add(3*time.Minute)))(t), Tail{"s", 7}
	if got := must(l.Leaves(t.Context(), 3, recent, none, recent, Tail{}))(t); seqs(got[recent]) != "[4 5 6]" || len(got[none]) > 0 {
		t.Errorf("the leaves are %v", got)
	}
}

func testConditions(t *testing.T, at place) {
	o := at(t)
	a, b := open(t, o), open(t, o)
	head := None
	for i, l := range []*Ledger{a, a, b, a, b, b, b, a} {
		change := Change{Entries: []Draft{{Kind: "k", Streams: []string{"s"}}}, Expect: map[string]int64{"s": head, "empty": None}}
		head = must(l.Append(t.Context(), change))(t)[0].Seq
		for _, again := range []*Ledger{l, a} {
			_, err := again.Append(t.Context(), change)
			if conflict, _ := errors.AsType[*ConflictError](err); conflict == nil || conflict.Stream != "s" {
				t.Fatalf("step %d: a stale change got %v", i, err)
			}
		}
	}
	if size := sound(t, o).Entries; size != 3+8 {
		t.Errorf("%d entries: a refused change left something behind", size)
	}
}

func testRace(t *testing.T, at place) {
	o := at(t)
	gates := []*Ledger{open(t, o), open(t, o), open(t, o)}
	var spent, granted atomic.Int64
	var all sync.WaitGroup
	for i := range 64 {
		all.Go(func() {
			pair := []Draft{{Kind: "a"}, {Kind: "b", Claims: []record.Claim{{Key: "k", Amount: "1", Limit: "10"}}}}
			for wins, change := range map[*atomic.Int64]Change{&spent: spendOnce("certificate"), &granted: {Entries: pair}} {
				receipts, err := gates[i%3].Append(t.Context(), change)
				if err == nil {
					wins.Add(1)
				} else if !refusal(err) {
					t.Error(err)
				}
				if len(receipts) == 2 && receipts[1].Seq != receipts[0].Seq+1 {
					t.Errorf("a change was split: %v", receipts)
				}
			}
		})
	}
	all.Wait()
	if size := sound(t, o).Entries; spent.Load() != 1 || granted.Load() != 10 || size != 3+1+20 {
		t.Errorf("%d spent, %d granted, %d entries", spent.Load(), granted.Load(), size)
	}
}

func testFirstUse(t *testing.T, at place) {
	o, origins := at(t), make([]string, 8)
	var all sync.WaitGroup
	for i := range origins {
		all.Go(func() {
			l, err := Open(t.Context(), o)
			if err == nil {
				origins[i] = l.Origin()
				_, err = l.Append(t.Context(), spendOnce(fmt.Sprint(i)))
				err = errors.Join(err, l.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	summary := sound(t, o)
	for _, origin := range origins {
		if origin != summary.Checkpoint.Origin || summary.Entries != 3+8 {
			t.Fatalf("origins %v, %d entries", origins, summary.Entries)
		}
	}
}

func testBadChanges(t *testing.T, at place) {
	o := at(t)
	l := open(t, o)
	claim := func(amount string) Draft {
		return Draft{Kind: "k", Claims: []record.Claim{{Key: "k", Amount: amount, Limit: "5"}}}
	}
	for i, c := range []struct {
		Draft
		want string
	}{
		{Draft{}, "no kind"},
		{Draft{Kind: record.KindKey}, "only the ledger"},
		{Draft{Kind: "k", Streams: []string{record.Control}}, "only the ledger"},
		{Draft{Kind: "k", Streams: []string{"a\x00"}}, "without NUL"},
		{Draft{Kind: "k", Streams: []string{strings.Repeat("a", maxName+1)}}, "1024 bytes"},
		{Draft{Kind: "k", Time: time.Unix(1<<40, 0)}, "out of range"},
		{Draft{Kind: "k", Body: json.RawMessage(`{"a":1,"a":2}`)}, "duplicate"},
		{Draft{Kind: "k", Body: strings.Repeat("a", maxLeaf)}, "over 4 MiB"},
		{claim("-1"), "not negative"},
		{claim("1e999999999"), "400 digits"},
		{claim("NaN"), "must be numbers"},
	} {
		_, err := l.Append(t.Context(), Change{Entries: []Draft{{Kind: "good"}, c.Draft}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
	if size := sound(t, o).Entries; size != 3 {
		t.Errorf("%d entries", size)
	}
}

func testFullQueue(t *testing.T, at place) {
	o := at(t)
	l := open(t, o)
	l.writing.Lock() // the disk stalls
	ctx, giveUp := context.WithCancel(t.Context())
	results := make(chan error, maxQueue+maxBatch+1)
	for range cap(results) {
		go func() {
			_, err := l.Append(ctx, Change{Entries: []Draft{{Kind: "k"}}})
			results <- err
		}()
	}
	first := <-results
	giveUp()
	for range cap(results) - 1 {
		if <-results == nil {
			t.Error("a change was acknowledged while the disk stalled")
		}
	}
	l.writing.Unlock()
	wantError(t, first, ErrBusy)
	ok(t, l.Close())
	if size := sound(t, o).Entries; size != 3 {
		t.Errorf("%d entries: changes that nobody waited for were written", size)
	}
}
