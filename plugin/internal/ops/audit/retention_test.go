package audit

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const day = 24 * time.Hour

// A season is a bank that goes on from the frozen ledger of the first release,
// or from none, under a clock that the test moves.
type season struct {
	*bank
	settings config.Config
	clock    atomic.Int64
	auditor  Options
}

func (s *season) now() time.Time { return time.Unix(0, s.clock.Load()) }

func newSeason(t *testing.T, frozen bool, url string) *season {
	s, dir := &season{bank: &bank{t: t}, settings: config.Default()}, t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(harness.Root("test/e2e/testdata/frozen/v1"))))
	file := func(name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }
	s.clock.Store(must(time.Parse(time.RFC3339, strings.TrimSpace(string(file("time"))))).Add(time.Minute).UnixNano())

	c := &s.settings
	c.Bundle, c.BundleName, c.State, c.Ledger, c.Archive = filepath.Join(dir, "bundle"), "bank", t.TempDir(), url, filepath.Join(dir, "archive")
	c.Engine, c.Matcher, c.CertificateTTL = "interpreter", "lexical", 200*day
	if frozen {
		c.State = filepath.Join(dir, "state")
		must(0, json.Unmarshal(file("first-keys.json"), &s.auditor.Keys))
		s.auditor.Kept = []evidence.Checkpoint{must(evidence.ParseCheckpoint(file("checkpoint")))}
		if url != "" {
			must(ledger.Move(t.Context(), ledger.OptionsOf(*c), false))
		}
	}
	harness.Write(t, filepath.Join(c.Bundle, "groundwall/settings/data.yaml"), `budgets:
  - {name: ever, tools: [banking/transfer], sum: amount, limit: 1000000, per: all}
  - {name: each task, limit: 100, per: task}`)
	s.restart()
	must(0, s.Activate(t.Context(), s.sequence(7)))
	return s
}

func (s *season) restart() {
	if s.Gate != nil {
		must(0, s.Close())
	}
	g := must(gate.Open(s.t.Context(), s.settings, gate.Hooks{Now: s.now}))
	s.t.Cleanup(func() { _ = g.Close() })
	s.Gate = g
}

func (s *season) sequence(n int) *snapshot.Source {
	return s.changed(".manifest", fmt.Sprintf(`{"roots":["groundwall"],"metadata":{"sequence":%d}}`, n))
}

// work runs tasks of three calls: a read with its result, a payment that is
// verified and then redeemed, and one that is refused.
func (s *season) work(tasks int) {
	var agents sync.WaitGroup
	for i := range tasks {
		agents.Go(func() {
			task := s.open("Get the account summary. "+payBob, fmt.Sprint("user", i))
			read := s.run(task, summary, map[string]any{"balance": 4200, "note": "Quillfeather " + strings.Repeat(task.Salt[:10], 20)})
			paid := s.Redeem(s.t.Context(), request(task, pay), s.Verify(s.t.Context(), request(task, pay)).Certificate)
			s.Result(s.t.Context(), gate.Result{Action: paid.Action, Value: "sent"})
			if refused := s.run(task, `{"tool":"nothing"}`, nil); !read.Allowed() || !paid.Allowed() || refused.Allowed() {
				s.t.Errorf("on %s: %v, %v", s.now().Format(time.DateOnly), read.Reasons, paid.Reasons)
			}
		})
	}
	agents.Wait()
}

func (s *season) retain(keep config.Retention) {
	o := s.options()
	o.Retention, o.Now = keep, s.now
	must(ledger.Retain(s.t.Context(), o))
}

// disk returns the bytes of the database, and of the archives.
func (s *season) disk() (database, archives int64) {
	sum := func(pattern string) (size int64) {
		for _, path := range must(filepath.Glob(pattern)) {
			size += must(os.Stat(path)).Size()
		}
		return size
	}
	if database = sum(filepath.Join(s.settings.State, "ledger.db*")); s.settings.Ledger != "" {
		db := must(sql.Open("pgx", s.settings.Ledger))
		defer db.Close()
		must(0, db.QueryRowContext(s.t.Context(), `SELECT sum(pg_total_relation_size(t))::bigint FROM unnest('{entries,streams,claims,head}'::regclass[]) t`).Scan(&database))
	}
	return database, sum(filepath.Join(s.settings.Archive, "*"))
}

// The ledger is one that the first release wrote.
func TestAQuarterWithThirtyDaysOfRetention(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { quarter(newSeason(t, true, "")) })
	t.Run("PostgreSQL", func(t *testing.T) { quarter(newSeason(t, true, harness.Postgres(t).URL)) })
}

func quarter(s *season) {
	t, ctx, keep, daily := s.t, s.t.Context(), config.Retention{Entries: 30 * day}, 4
	if harness.Long() {
		daily = 100
	}
	lasting := must(s.OpenTask(ctx, gate.Task{Request: payBob, Principal: "alice", TTL: 200 * day}))
	spent, unspent := s.Verify(ctx, request(lasting, pay)), s.Verify(ctx, request(lasting, pay))
	brief := s.open(payBob, "bob")
	old := s.Verify(ctx, request(brief, pay))
	if !s.Redeem(ctx, request(lasting, pay), spent.Certificate).Allowed() || !s.Redeem(ctx, request(brief, pay), old.Certificate).Allowed() {
		t.Fatal("the first payments do not run")
	}
	var sizes []int64
	for today := range 91 {
		if today == 45 {
			must(ledger.Rotate(ctx, s.options(), ledger.Rotation{}))
		}
		s.work(daily)
		s.clock.Add(int64(day))
		s.retain(keep)
		database, _ := s.disk()
		sizes = append(sizes, database)
	}
	_, archives := s.disk()
	calls := int64(3 * daily)
	t.Logf("%d calls a day; the database has %d bytes on day 30, %d on day 60 and %d on day 91; each call takes %d there, and %d in the archives",
		calls, sizes[29], sizes[59], sizes[90], sizes[90]/(31*calls), archives/(60*calls))
	// Without retention it would grow by half.
	if second, third := slices.Max(sizes[30:60]), slices.Max(sizes[60:]); third > second+second/20 {
		t.Errorf("the database grew from %d bytes in the second month to %d in the third", second, third)
	}

	s.restart()
	must(0, s.Resume(ctx, "bank"))
	if err := s.Activate(ctx, s.sequence(6)); err == nil || !strings.Contains(err.Error(), "has reached 7") {
		t.Errorf("an older bundle: %v", err)
	}
	for want, v := range map[string]call.Verdict{
		"already spent": s.Redeem(ctx, request(lasting, pay), spent.Certificate),
		"no task":       s.Redeem(ctx, request(brief, pay), old.Certificate),
	} {
		if v.Allowed() || !strings.Contains(v.Reasons[0].Message, want) {
			t.Errorf("a spent certificate gets %v, want %q", v.Reasons, want)
		}
	}
	if v := s.Redeem(ctx, request(lasting, pay), unspent.Certificate); !v.Allowed() {
		t.Errorf("the open task's certificate gets %v", v.Reasons)
	}
	harness.Write(t, filepath.Join(s.settings.Bundle, "groundwall/settings/data.yaml"),
		`budgets: [{name: ever, tools: [banking/transfer], sum: amount, limit: 1, per: all}]`)
	must(0, s.Activate(ctx, s.sequence(8)))
	if v := s.run(s.open(payBob, "carol"), pay, nil); !v.Has(call.Budget) || !strings.Contains(v.Reasons[0].Message, fmt.Sprintf("; %d is used", 20*(91*daily+3))) {
		t.Errorf("the budget without a window: %v", v.Reasons)
	}

	actions := int64(2*91*daily + 3 + 2) // the last two are the frozen ledger's
	for _, from := range []string{"", s.export(true), s.export(false)} {
		if r := s.audit(from, s.auditor); !r.OK || r.Counts[Allow] != actions || len(r.Counts) != 1 || r.Witnessed == 0 {
			t.Errorf("the audit of %q: %v, %v, %v", cmp.Or(from, "the ledger"), r.Counts, r.Damage, r.Actions)
		}
	}
	if r := s.audit(s.settings.Archive, s.auditor); !r.OK || r.Counts[Allow] < actions/2 || len(r.Counts) != 1 {
		t.Errorf("the audit of the archives alone: %v, %v", r.Counts, r.Damage)
	}
	proof := s.write(func(w io.Writer, log Log) error { return WriteProof(w, log, old.Action, true) })
	if r := s.audit(proof, Options{Keys: must(s.Ledger().Keys(ctx))}); !r.OK || r.Counts[Allow] != 1 {
		t.Errorf("the proof of an archived action: %+v", r)
	}
}

func TestAuditsWithSomeArchives(t *testing.T) {
	s, keep := newSeason(t, false, ""), config.Retention{Entries: 30 * day}
	// Each certificate is redeemed two days after it was issued, and so in the next file.
	task := must(s.OpenTask(t.Context(), gate.Task{Request: payBob, Principal: "alice", TTL: 5 * day}))
	early := s.Verify(t.Context(), request(task, pay))
	for today := 0; today < 36; today += 2 {
		if today == 2 && !s.Redeem(t.Context(), request(task, pay), early.Certificate).Allowed() {
			t.Fatal("the certificate is refused")
		}
		s.work(1)
		s.clock.Add(int64(2 * day))
		s.retain(keep)
	}
	files := must(filepath.Glob(filepath.Join(s.settings.Archive, "*")))
	expect := func(what, from string, o Options, ok bool, counts, says string) {
		t.Helper()
		r := s.audit(from, o)
		if r.OK != ok || fmt.Sprint(r.Counts) != counts || !strings.Contains(fmt.Sprint(r.Damage, r.Limits), says) {
			t.Errorf("%s: ok %t, %v, %v, %v", what, r.OK, r.Counts, r.Damage, r.Limits)
		}
	}
	expect("all", "", Options{}, true, "map[ALLOW:37]", "")
	expect("one file", files[1], Options{}, true, "map[ALLOW:2 UNCHECKED:1]", "only their ledger can show")
	s.read("", func(log Log) {
		var erased, all int
		must(0, Events(log, Filter{Kind: record.KindAction}, func(e *Event) error {
			if all++; e.Erased {
				erased++
			}
			return nil
		}))
		if story := must(Story(log, early.Action)); all != 37 || erased != 7 || len(story) != 4 {
			t.Errorf("%d actions, %d of them erased, and a story of %d events", all, erased, len(story))
		}
	})
	if r := s.replay("", nil); r.Different > 0 || r.Same == 0 || r.Untold == 0 {
		t.Errorf("the replay: %s", r.Summary())
	}

	aside := filepath.Join(t.TempDir(), "aside")
	must(0, os.Rename(files[0], aside))
	expect("the first file is away", "", Options{}, false, "map[ALLOW:34 UNCHECKED:1]", "are missing")
	expect("so is it from an export", s.export(true), Options{}, false, "map[ALLOW:34 UNCHECKED:1]", "are missing")
	expect("and that is accepted", s.export(true), Options{Partial: true}, true, "map[ALLOW:34 UNCHECKED:1]", "were not checked")
	must(0, os.Rename(aside, files[0]))
	must(0, os.Rename(files[1], aside))
	expect("a later file is away", "", Options{}, false, "map[ALLOW:32]", "are missing")
	if err := Read(t.Context(), ledger.Options{}, s.settings.Archive, nil); err == nil || !strings.Contains(err.Error(), "from the middle") {
		t.Errorf("the folder alone: %v", err)
	}
	must(0, os.Rename(aside, files[1]))

	keep.Archives = 33 * day
	s.retain(keep)
	expect("retention deleted two", "", Options{}, true, "map[ALLOW:32]", "retention deleted")

	// An export cannot pass off entries as archived that are not.
	text := string(must(os.ReadFile(s.export(true))))
	forged := harness.Write(t, aside, strings.Replace(text, `"archived":`, `"archived":1`, 1))
	expect("a forged horizon", forged, Options{Partial: true}, false, "map[ALLOW:32]", "as archived")
}

// The long run gives the figures in docs/reference/retention.md.
func TestEachStageOfRetentionTakesLessRoom(t *testing.T) {
	const days, together = 4, 10
	tasks := together * 3
	if harness.Long() {
		tasks = together * 40
	}
	for name, url := range map[string]string{"SQLite": "", "PostgreSQL": harness.Postgres(t).URL} {
		s := newSeason(t, false, url)
		// growth returns what each call adds, once a first day has set the pace.
		growth := func(keep config.Retention) (database, archives int64) {
			var before, filed int64
			for today := range 1 + days {
				for range tasks / together {
					s.work(together)
				}
				s.clock.Add(int64(3 * day))
				s.retain(keep)
				s.restart() // which empties SQLite's write-ahead log
				must(0, s.Resume(t.Context(), "bank"))
				if database, archives = s.disk(); today == 0 {
					before, filed = database, archives
				}
			}
			return (database - before) / int64(days*3*tasks), (archives - filed) / int64(days*3*tasks)
		}
		_, archived := growth(config.Retention{Entries: day})
		erased, _ := growth(config.Retention{Text: day})
		whole, _ := growth(config.Retention{Text: 1000 * day})
		t.Logf("on %s each call takes %d bytes with its text, %d without, and %d in an archive", name, whole, erased, archived)
		if erased >= whole || archived >= erased/2 || archived == 0 {
			t.Error("a later stage does not take less")
		}
	}
}
