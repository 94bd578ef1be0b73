package ledger

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// holding returns the files in a folder that have a text. Another process
// reads them, since closing a database's file would drop this one's locks.
func holding(t *testing.T, folder, text string) []string {
	t.Helper()
	grep := exec.CommandContext(t.Context(), "grep", "-rlaF", text, folder)
	out, err := grep.Output()
	if grep.ProcessState.ExitCode() != 1 {
		ok(t, err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func testErasure(t *testing.T, at place) {
	ctx, o := t.Context(), at(t)
	l := open(t, o)
	old := note("b", "old")
	old.Time = noon
	add(t, l, Draft{Kind: record.KindSnapshot, Time: noon, Private: []byte("policy")}, note("a", "one"), note("b", "two"), note("a", "three"), old, note("c", "x"))
	kept := sound(t, o).Checkpoint
	_, err := l.Erase(ctx, Erasure{})
	wantText(t, err, "must say which")
	for i, step := range []struct {
		Erasure
		entries int64
		left    string
	}{
		{Erasure{Tasks: []string{}}, 0, "policy one two three old x"},
		{Erasure{Tasks: []string{"a"}, DryRun: true}, 2, "policy one two three old x"},
		{Erasure{Tasks: []string{"a"}, Before: noon.Add(time.Hour)}, 0, "policy one two three old x"},
		{Erasure{Tasks: []string{"a"}}, 2, "policy - two - old x"},
		{Erasure{Tasks: []string{"a"}}, 0, "policy - two - old x"},
		{Erasure{Before: noon.Add(time.Hour)}, 1, "policy - two - - x"},
		{Erasure{Select: func(e Entry) bool { return string(e.Private) != "two" }}, 1, "policy - two - - -"},
	} {
		erased := must(l.Erase(ctx, step.Erasure))(t)
		var left []string
		for seq := range int64(6) {
			if e := must(l.Entry(ctx, 3+seq))(t); e.Erased {
				left = append(left, "-"+string(e.Private))
			} else {
				left = append(left, string(e.Private))
			}
		}
		if got := strings.Join(left, " "); got != step.left || erased.Entries != step.entries {
			t.Errorf("step %d erased %d and left %q", i, erased.Entries, got)
		}
		sound(t, o, kept)
	}
	if kind := must(l.Last(ctx, record.TaskStream("a")))(t).Kind; kind != record.KindErasure {
		t.Errorf("the task's stream ends with a %s entry", kind)
	}

	for i := range 2 * maxLinks { // more tasks and entries than one erasure lists
		add(t, l, slices.Repeat([]Draft{note(fmt.Sprint(min(i, maxLinks+1)), "text")}, 1+i/maxLinks*16)...)
	}
	if erased := must(l.Erase(ctx, Erasure{Before: time.Now()}))(t); erased.Entries != 1+maxLinks*18 {
		t.Errorf("erased %d entries", erased.Entries)
	}
	sound(t, o, kept)
}

// Texts of all sizes share pages, and are erased in turn while another gate works.
func TestNoFileKeepsErasedText(t *testing.T) {
	ctx, o, random := t.Context(), onSQLite(t), rand.New(rand.NewPCG(3, 4))
	l, other := open(t, o), open(t, o)
	const tasks = 6
	secret := func(task int) string { return fmt.Sprintf("<secret %d>", task) }
	for range 50 {
		var drafts []Draft
		for range 20 {
			task := random.IntN(tasks)
			d := note(fmt.Sprint(task), strings.Repeat(secret(task), 1+random.IntN(1<<(4+random.IntN(7)))))
			d.Body = strings.Repeat("b", 600) // so that a row can take more of its page when its text goes
			drafts = append(drafts, d)
		}
		add(t, other, drafts...)
	}
	var stop atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for ; !stop.Load(); time.Sleep(time.Millisecond) {
			if _, err := other.Append(ctx, Change{Entries: []Draft{note("other", "text")}}); err != nil {
				t.Error(err)
			}
		}
	})
	defer load.Wait()
	defer stop.Store(true)
	for task := range tasks {
		if len(holding(t, o.State, secret(task))) == 0 {
			t.Fatalf("task %d's text is not there to begin with", task)
		}
		must(l.Erase(ctx, Erasure{Tasks: []string{fmt.Sprint(task)}}))(t)
		if files := holding(t, o.State, secret(task)); len(files) > 0 {
			t.Errorf("task %d's text is still in %v", task, files)
		}
	}
	sound(t, o)
}

// room returns the bytes that a ledger's database takes on its disk, once it is at rest.
func room(t *testing.T, l *Ledger) (size int64) {
	t.Helper()
	query := `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	if l.options.URL != "" {
		query = `SELECT sum(pg_total_relation_size(t))::bigint FROM unnest('{entries,streams,claims,head}'::regclass[]) t`
	}
	ok(t, within(t.Context(), l.store, reading, func(x tx) error { x.do(into(&size), query); return nil }))
	return size
}

func testErasureFreesRoom(t *testing.T, at place) {
	const total = 4 << 20
	for _, size := range []int{1 << 10, 20 << 10, 1 << 20} {
		l, text := open(t, at(t)), make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(text)
		fill := func() int64 {
			before := room(t, l)
			for range 4 {
				add(t, l, slices.Repeat([]Draft{note("t", string(text))}, total/size/4)...)
			}
			return room(t, l) - before
		}
		first, full := fill(), room(t, l)
		must(l.Erase(t.Context(), Erasure{Tasks: []string{"t"}}))(t)
		fill()
		// The leaves stay, and so the second filling needs room for its own.
		if grown := room(t, l) - full; grown > first-total*3/4 {
			t.Errorf("texts of %d bytes took %d at first, and %d more after their erasure", size, first, grown)
		}
	}
}

// Rows that are taken out and put back push their neighbours to other pages.
func TestNoFileKeepsCopiesOfMovedRows(t *testing.T) {
	o, random := onSQLite(t), rand.New(rand.NewPCG(5, 6))
	l := open(t, o)
	for range 4 {
		var drafts []Draft
		for range 1000 {
			d := note(fmt.Sprint(random.IntN(12)), strings.Repeat("<secret>", 1+random.IntN(1<<(2+random.IntN(8)))))
			d.Body = strings.Repeat("b", random.IntN(1200))
			drafts = append(drafts, d)
		}
		add(t, l, drafts...)
	}
	for task := range 12 {
		must(l.Erase(t.Context(), Erasure{Tasks: []string{fmt.Sprint(task)}}))(t)
	}
	if files := holding(t, o.State, "<secret>"); len(files) > 0 {
		t.Errorf("text is still in %v", files)
	}
	sound(t, o)
}
