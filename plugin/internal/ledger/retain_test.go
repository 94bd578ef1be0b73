package ledger

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const day = 24 * time.Hour

// calendar is a clock that starts at noon, and that a test moves on.
type calendar struct{ passed, tasks atomic.Int64 }

func (c *calendar) now() time.Time       { return noon.Add(time.Duration(c.passed.Load())) }
func (c *calendar) pass(d time.Duration) { c.passed.Add(int64(d)) }

// retaining returns options that keep text for a week and entries for 30 days.
func retaining(o Options) (Options, *calendar) {
	c := new(calendar)
	o.Retention, o.Now = config.Retention{Text: 7 * day, Entries: 30 * day}, c.now
	return o, c
}

func (c *calendar) turn(task, text string, ttl time.Duration) Draft {
	d := note(task, text)
	d.Time, d.Body = c.now(), record.Task{Expires: c.now().Add(ttl)}
	return d
}

// traffic adds tasks of a turn and an action each, which spend of one budget.
func (c *calendar) traffic(t testing.TB, l *Ledger, tasks int) {
	var drafts []Draft
	for range tasks {
		task := fmt.Sprint(c.tasks.Add(1))
		drafts = append(drafts, c.turn(task, "<old words>", time.Hour), Draft{
			Kind: record.KindAction, Time: c.now(), Task: task, Streams: []string{record.ActionStream(task)}, Private: []byte("<old words>"),
			Claims: []record.Claim{{Key: "ever", Amount: "1", Limit: "1e9"}, {Key: task, Amount: "1", Limit: "1", PerTask: true}},
		})
	}
	add(t, l, drafts...)
}

func spentEver(t *testing.T, l *Ledger) string {
	t.Helper()
	return used(t, l.Fits(t.Context(), []record.Claim{{Key: "ever", Amount: "1", Limit: "0"}}))
}

// whole demands that the archives and the database are sound and hold every entry.
func whole(t *testing.T, o Options, kept ...evidence.Checkpoint) evidence.Summary {
	t.Helper()
	s := sound(t, o, kept...)
	if s.Entries != s.Checkpoint.Size || s.Unmatched > 0 {
		t.Fatalf("%d entries of %d are at hand", s.Entries, s.Checkpoint.Size)
	}
	return s
}

func alone(t *testing.T, path string, a evidence.Audit) (summary evidence.Summary, faults []evidence.Damage) {
	t.Helper()
	a.Report = func(d evidence.Damage) { faults = append(faults, d) }
	return must(must(archive.Open(t.Context(), path))(t).Check(a, func(Entry, error) error { return nil }))(t), faults
}

func archiveFiles(o Options) (paths []string) {
	names, _ := archive.List(o.archiveFolder(), 1<<62) // the folder may not be there yet
	for _, name := range names {
		paths = append(paths, filepath.Join(o.archiveFolder(), name))
	}
	return paths
}

func testRetentionKeeps(t *testing.T, at place) {
	ctx := t.Context()
	o, clock := retaining(at(t))
	l := open(t, o)
	first := must(l.Keys(ctx))(t)
	policy := func(text string) int64 {
		return add(t, l, Draft{Kind: record.KindSnapshot, Time: clock.now(), Streams: []string{"snapshot/b"}, Private: []byte(text)}).Seq
	}
	misdated := note("misdated", "<old words>")
	misdated.Time = noon.AddDate(90, 0, 0)
	seq := map[string]int64{
		"old policy": policy("first"), "policy": policy("second"),
		"misdated":   add(t, l, misdated).Seq,
		"short task": add(t, l, clock.turn("short", "<old words>", time.Hour)).Seq,
		"open task":  add(t, l, clock.turn("open", "<open words>", 100*day)).Seq,
		"ended task": add(t, l, clock.turn("ended", "<old words>", 100*day)).Seq,
		"its end":    add(t, l, Draft{Kind: record.KindRevocation, Time: clock.now(), Task: "ended", Streams: []string{"task/ended"}}).Seq,
	}
	clock.traffic(t, l, 200)
	must(Rotate(ctx, o, Rotation{}))(t)
	kept := sound(t, o).Checkpoint

	expect := func(days int, want string) {
		t.Helper()
		clock.pass(time.Duration(days) * day)
		clock.traffic(t, l, 1)
		must(l.Retain(ctx))(t)
		var got []string
		for name, seq := range seq {
			if e, err := l.Entry(ctx, seq); errors.Is(err, ErrNotFound) {
				continue
			} else if ok(t, err); e.Erased {
				name += " (erased)"
			}
			got = append(got, name)
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("on %s the database has: %s", clock.now().Format(time.DateOnly), strings.Join(got, ", "))
		}
		whole(t, o, kept)
	}
	expect(6, "ended task, its end, misdated, old policy, open task, policy, short task")
	expect(2, "ended task (erased), its end, misdated, old policy, open task, policy, short task (erased)")
	expect(24, "ended task (erased), its end, open task, policy")
	expect(40, "ended task (erased), its end, open task, policy")
	expect(40, "policy")
	if got := spentEver(t, l); got != "205" {
		t.Errorf("the budget without a window has %s used", got)
	}
	if left := len(rows(t, l, "claims", []string{"seq"})); left > 5 {
		t.Errorf("%d claims are left", left)
	}
	if e := must(l.Last(ctx, "snapshot/b"))(t); string(e.Private) != "second" || len(must(open(t, o).Keys(ctx))(t)) != 6 {
		t.Errorf("the policy in force is %q, or keys are lost", e.Private)
	}
	if files := holding(t, o.State, "<open words>"); len(files) > 0 {
		t.Errorf("text is still in %v", files)
	}

	// Any entry can still be proved, and any earlier checkpoint extended.
	ok(t, l.View(ctx, func(v *View) error {
		for seq := range v.Size() {
			must(must(v.Prove(seq))(t).Verify(must(v.Stored(seq))(t), must(l.Keys(ctx))(t)...))(t)
		}
		return must(v.Checkpoint())(t).Extends(kept, must(v.ProveExtends(kept.Size))(t))
	}))
	files := archiveFiles(o)
	for _, path := range append(files, o.archiveFolder()) {
		if s, faults := alone(t, path, evidence.Audit{Trusted: first}); len(files) != 3 || len(faults) > 0 || !s.Signed {
			t.Errorf("%s, of %d files, alone: %v", path, len(files), faults)
		}
		ok(t, must(archive.Open(ctx, path))(t).Scan(0, func(s evidence.Stored) error {
			if strings.Contains(string(s.Private)+string(s.Leaf), "words>") {
				return fmt.Errorf("entry %d has its text in %s", s.Seq, path)
			}
			return nil
		}))
	}

	l.options.Retention.Archives = 100 * day
	if done := must(l.Retain(ctx))(t); done.Deleted == 0 || len(archiveFiles(o)) != 2 || sound(t, o).Archive.From != done.Deleted {
		t.Errorf("%+v, and %d files are left", done, len(archiveFiles(o)))
	}
	clock.pass(400 * day)
	must(l.Retain(ctx))(t)
	size := sound(t, o).Checkpoint.Size
	clock.pass(400 * day)
	if must(l.Retain(ctx))(t); sound(t, o).Checkpoint.Size != size || len(archiveFiles(o)) > 0 || spentEver(t, l) != "205" {
		t.Error("an idle ledger does not come to rest")
	}
}

// Whatever has been archived, a budget has what a plain sum over all claims says.
func testRetainedBudgets(t *testing.T, at place) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(7, 8))
	o, clock := retaining(at(t))
	l, windows := open(t, o), []time.Duration{0, time.Hour, 20 * day, 45 * day, 90 * day}
	claim := func(budget int, limit string) []record.Claim {
		return []record.Claim{{Key: fmt.Sprint(budget), Amount: "1", Limit: limit, Window: int64(windows[budget%len(windows)].Seconds())}}
	}
	spent := make([][]time.Time, 3*len(windows))
	for round := range 30 {
		for i := range random.IntN(12) {
			budget, task := random.IntN(1+random.IntN(len(spent))), fmt.Sprint(round, "-", i) // some are rare
			add(t, l, clock.turn(task, "", time.Duration(random.IntN(4)/3*random.IntN(80))*day), Draft{Kind: record.KindAction, Time: clock.now(), Task: task, Claims: claim(budget, "1e9")})
			spent[budget] = append(spent[budget], clock.now())
		}
		clock.pass(time.Duration(1+random.IntN(15*24)) * time.Hour)
		must(l.Retain(ctx))(t)
		for budget, times := range spent {
			window, want := windows[budget%len(windows)], 0
			for _, at := range times {
				if window == 0 || clock.now().Sub(at) < window {
					want++
				}
			}
			if got := used(t, l.Fits(ctx, claim(budget, "0"))); got != fmt.Sprint(want) {
				t.Fatalf("round %d: budget %d has %s used, want %d", round, budget, got, want)
			}
		}
		if round%6 == 5 {
			whole(t, o)
		}
	}
	if all, left := len(slices.Concat(spent...)), len(rows(t, l, "claims", []string{"seq"})); left > all/3 {
		t.Errorf("%d of %d claims are left", left, all)
	}
}

// failingCommit fails one commit, which may be kept all the same.
type failingCommit struct {
	store
	commits int
	keep    bool
}

func (s *failingCommit) begin(ctx context.Context, m mode) (tx, error) {
	t, err := s.store.begin(ctx, m)
	if m != writing || err != nil {
		return t, err
	}
	if s.commits--; s.commits != 0 {
		return t, nil
	}
	return failingTx{t, s.keep}, nil
}

type failingTx struct {
	tx
	keep bool
}

func (t failingTx) commit() error {
	if t.keep {
		return errors.Join(t.tx.commit(), errInjected)
	}
	return errInjected
}

func testRetentionFaults(t *testing.T, at place) {
	o, clock := retaining(at(t))
	o.Retention.Archives = 60 * day
	l := open(t, o)
	failing := &failingCommit{store: l.store}
	l.store = failing
	for i := 0; ; i++ {
		clock.traffic(t, l, 130)
		clock.pass(32 * day)
		failing.commits, failing.keep = 1+i/2, i%2 == 1
		_, err := l.Retain(t.Context())
		if failing.commits = 0; err == nil && i < 10 {
			t.Fatalf("a round has only %d commits", i/2)
		} else if err == nil {
			return
		}
		wantError(t, err, errInjected)
		sound(t, o)
		must(l.Retain(t.Context()))(t)
		if s := sound(t, o); s.Entries < s.Checkpoint.Size-s.Archive.From || spentEver(t, l) != fmt.Sprint(130*(i+1)) || len(archiveFiles(o)) != 1 {
			t.Fatalf("commit %d: %+v, %d files", 1+i/2, s.Archive, len(archiveFiles(o)))
		}
	}
}

// TestRetainUntilKilled is the process that testRetentionKills starts.
func TestRetainUntilKilled(t *testing.T) {
	state := os.Getenv("GROUNDWALL_TEST_RETAIN_STATE")
	if state == "" {
		return
	}
	o, clock := retaining(Options{State: state, URL: os.Getenv("GROUNDWALL_TEST_RETAIN_URL")})
	l := open(t, o)
	clock.pass(must(time.ParseDuration(os.Getenv("GROUNDWALL_TEST_RETAIN_AFTER")))(t))
	fmt.Println("begun")
	must(l.Retain(t.Context()))(t)
}

func testRetentionKills(t *testing.T, at place) {
	o, clock := retaining(at(t))
	l, random, tasks, kills := open(t, o), rand.New(rand.NewPCG(9, 10)), 0, 3
	if harness.Long() {
		kills = 40
	}
	// A kill counts if it leaves archiving begun and not done. The wait for it adapts until they do.
	for wait, tries := 20*time.Millisecond, 0; kills > 0; tries++ {
		if tries > 200 {
			t.Fatal("no kill came during archiving")
		}
		clock.traffic(t, l, 400)
		tasks += 400
		before := whole(t, o)
		clock.pass(8 * day)
		must(l.Retain(t.Context()))(t) // the text
		clock.pass(24 * day)

		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRetainUntilKilled$")
		cmd.Env = append(os.Environ(), "GROUNDWALL_TEST_RETAIN_STATE="+o.State, "GROUNDWALL_TEST_RETAIN_URL="+o.URL,
			"GROUNDWALL_TEST_RETAIN_AFTER="+clock.now().Sub(noon).String())
		files, out := len(archiveFiles(o)), must(cmd.StdoutPipe())(t)
		ok(t, cmd.Start())
		must(bufio.NewReader(out).ReadString('\n'))(t)
		for start := time.Now(); len(archiveFiles(o)) == files && time.Since(start) < time.Minute; {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.Int64N(int64(wait))))
		_, _ = cmd.Process.Kill(), cmd.Wait()

		if whole(t, o, before.Checkpoint).Archive.Before < before.Checkpoint.Size {
			kills--
		} else {
			wait = wait/2 + 1
		}
		must(l.Retain(t.Context()))(t)
		if s := whole(t, o, before.Checkpoint); s.Archive.Before != before.Checkpoint.Size || spentEver(t, l) != fmt.Sprint(tasks) {
			t.Fatalf("the next round came to %+v", s.Archive)
		}
	}
}

func testRetainingReplicas(t *testing.T, at place) {
	ctx := t.Context()
	o, clock := retaining(at(t))
	idle, gates := open(t, o), []*Ledger{open(t, o), open(t, o), open(t, o)}
	clock.traffic(t, idle, 10)
	for range 3 {
		clock.traffic(t, gates[0], 200)
		clock.pass(32 * day)
		var rounds sync.WaitGroup
		for _, l := range gates {
			rounds.Go(func() {
				if _, err := l.Retain(ctx); err != nil {
					t.Error(err)
				}
			})
		}
		for range 10 {
			add(t, gates[1], Draft{Kind: record.KindAction, Time: clock.now(), Claims: []record.Claim{{Key: "ever", Amount: "1", Limit: "1e9"}}})
		}
		rounds.Wait()
	}
	clock.traffic(t, idle, 1) // all that it last saw is gone, which is no rollback
	if s := whole(t, o); s.Archive.Before < 1220 || spentEver(t, idle) != "641" || len(archiveFiles(o)) != 3 {
		t.Errorf("%+v, with %d files", s.Archive, len(archiveFiles(o)))
	}
}

// archived returns a ledger with two files, and with an open task, a policy and a budget before its horizon.
func archived(t *testing.T, o Options) (*Ledger, Options, *calendar) {
	o, clock := retaining(o)
	l := open(t, o)
	add(t, l, Draft{Kind: record.KindSnapshot, Time: noon, Streams: []string{"snapshot/b"}, Private: []byte("policy")})
	for range 2 {
		clock.traffic(t, l, 5)
		add(t, l, clock.turn("open", "words", 300*day))
		clock.pass(32 * day)
		must(l.Retain(t.Context()))(t)
	}
	return l, o, clock
}

func testDamagedRemains(t *testing.T, at place) {
	l, o, clock := archived(t, at(t))
	horizon := whole(t, o).Archive.Before
	old := fmt.Sprint(" WHERE seq < ", horizon)
	statements := []string{`UPDATE claims SET total = '0'` + old, `UPDATE claims SET clock = 0` + old, `DELETE FROM claims` + old, `DELETE FROM streams` + old}
	for _, row := range rows(t, l, "entries", []string{"seq", "leaf"}) {
		one := fmt.Sprint(" WHERE seq = ", row[0])
		statements = append(statements, `DELETE FROM entries`+one, `UPDATE entries SET hashes = leaf`+one)
		if fmt.Sprintf("%s", row[1]) != evidence.GapLeaf { // hidden whole, behind a gap that fits the tree
			statements = append(statements, `DELETE FROM claims`+one+`; DELETE FROM streams`+one+
				`; UPDATE entries SET private = NULL, leaf = (SELECT leaf FROM entries WHERE length(leaf) = 4 LIMIT 1)`+one)
		}
	}
	for _, sql := range statements {
		for _, folder := range []string{o.archiveFolder(), t.TempDir()} {
			ok(t, within(t.Context(), l.store, loading, func(x tx) error {
				for statement := range strings.SplitSeq(sql, ";") {
					x.do(nil, statement)
				}
				v := must(newView(l.store, x))(t)
				if v.folder = folder; v.sound() == nil {
					t.Errorf("%s goes unnoticed, with archives in %s", sql, folder)
				}
				return nil
			}))
		}
	}

	// Retention does not sign over a changed total, before the horizon or after it.
	clock.traffic(t, l, 2)
	clock.pass(32 * day)
	for _, where := range []string{old, fmt.Sprint(" WHERE seq >= ", horizon)} {
		tamper(t, l, `UPDATE claims SET total = total || '0'`+where)
		_, err := l.Retain(t.Context())
		wantError(t, err, ErrDamaged)
		tamper(t, l, `UPDATE claims SET total = substr(total, 1, length(total) - 1)`+where)
	}
	tamper(t, l, `UPDATE entries SET hashes = substr(hashes, 1, 32) WHERE seq >= $1`, horizon)
	tamper(t, l, `DELETE FROM entries WHERE seq = $1`, horizon+1)
	_, err := l.Retain(t.Context())
	wantError(t, err, ErrDamaged)
}

func testArchivedBackup(t *testing.T, at place) {
	ctx, backup := t.Context(), t.TempDir()
	_, o, clock := archived(t, at(t))
	kept := must(Backup(ctx, o, backup))(t)
	whole(t, Options{State: backup}, kept)

	fresh := at(t)
	fresh.Retention, fresh.Now = o.Retention, o.Now
	must(Restore(ctx, fresh, Restoration{Backup: backup}))(t)
	l := open(t, fresh)
	clock.traffic(t, l, 1)
	clock.pass(32 * day)
	must(l.Retain(ctx))(t)
	if whole(t, fresh, kept); spentEver(t, l) != "11" || len(archiveFiles(fresh)) != 3 {
		t.Errorf("after the restore %s is spent", spentEver(t, l))
	}
	if e := must(l.Stream(ctx, "task/open", None))(t)[0]; !e.Erased {
		t.Error("a task that the restore voided keeps its text")
	}
}

func TestGrantsAreNotArchivedAway(t *testing.T) {
	o, clock := retaining(onSQLite(t))
	l := open(t, o)
	add(t, l, Draft{Kind: record.KindGrant, Time: noon, Streams: []string{record.Grants}}, Draft{Kind: record.KindApproval, Time: noon, Streams: []string{record.Grants}})
	clock.traffic(t, l, 5)
	clock.pass(32 * day)
	must(l.Retain(t.Context()))(t)
	if left := must(l.Stream(t.Context(), record.Grants, None))(t); len(left) != 1 || left[0].Kind != record.KindGrant {
		t.Errorf("the database has %+v; want only the grant", left)
	}
	whole(t, o)
}

func TestAChangedArchiveIsFound(t *testing.T) {
	_, o, _ := archived(t, onSQLite(t))
	path := archiveFiles(o)[0]
	packed := must(os.ReadFile(path))(t)
	gunzip := exec.CommandContext(t.Context(), "gunzip", "-c", path)
	text := string(must(gunzip.Output())(t))
	repacked := func(old, with string) []byte { return []byte(harness.Gzip(strings.Replace(text, old, with, 1))) }
	ok(t, os.WriteFile(path, repacked("", ""), 0o600))
	whole(t, o)
	flipped, lines := slices.Clone(packed), strings.SplitAfter(text, "\n")
	flipped[len(flipped)/2] ^= 1
	for name, data := range map[string][]byte{
		"a bit":          flipped,
		"cut short":      packed[:len(packed)-4],
		"emptied":        {},
		"an amount":      repacked(`\"amount\":\"1\"`, `\"amount\":\"0\"`),
		"a line removed": repacked(lines[7], ""),
		"its policy":     repacked(`"private":"`, `"private":"AAAA`),
		"another file":   must(os.ReadFile(archiveFiles(o)[1]))(t),
	} {
		ok(t, os.WriteFile(path, data, 0o600))
		if _, faults := check(t, o, evidence.Audit{}); len(faults) == 0 {
			t.Errorf("%s goes unnoticed", name)
		}
	}
}

// Rows of all sizes are moved as their neighbours go, and some of them keep their text for longer.
func TestNoFileKeepsTextPastItsRetention(t *testing.T) {
	o, clock := retaining(onSQLite(t))
	o.Retention = config.Retention{Entries: 2 * day}
	l, random := open(t, o), rand.New(rand.NewPCG(11, 12))
	secret := func(until int) string { return fmt.Sprintf("<until day %d>", until) }
	for today := range 12 {
		var drafts []Draft
		for i := range 400 {
			days := 2 + random.IntN(8)/5*random.IntN(5)
			drafts = append(drafts, clock.turn(fmt.Sprint(today, "-", i), strings.Repeat(secret(today+days), 1+random.IntN(1<<random.IntN(8))), time.Duration(days)*day))
		}
		add(t, l, drafts...)
		clock.pass(3 * time.Hour)
		must(l.Retain(t.Context()))(t)
		if files := holding(t, o.State, secret(today)); len(files) > 0 || len(holding(t, o.State, secret(today+2))) == 0 {
			t.Fatalf("on day %d, old text is in %v, or new text is not there", today, files)
		}
		clock.pass(21 * time.Hour)
	}
	whole(t, o)
}

func TestRetainsInTheBackground(t *testing.T) {
	o, clock := retaining(onSQLite(t))
	warnings := make(chan error, 9)
	o.Retention, o.Archive = config.Retention{Entries: time.Second}, filepath.Join(t.TempDir(), "archive")
	o.Warn = func(err error) { warnings <- err }
	ok(t, os.WriteFile(o.Archive, nil, 0o600))
	l := open(t, o)
	clock.traffic(t, l, 5)
	clock.pass(day)
	l.RetainInBackground()
	wantText(t, <-warnings, "retention failed")
	whole(t, o)
	ok(t, os.Remove(o.Archive))
	for start := time.Now(); whole(t, o).Archive.Before == 0; time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("nothing was archived once the folder could be made")
		}
	}
}
