package ledger

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

var overBudget = []record.Claim{{Key: "k", Amount: "7", Limit: "9"}}

func testBackup(t *testing.T, at place) {
	ctx, o, backup := t.Context(), at(t), filepath.Join(t.TempDir(), "new", "backup")
	l := small(t, o)
	kept := must(Backup(ctx, o, backup))(t)
	add(t, l, note("later", "lost"))
	sound(t, Options{State: backup}, kept)

	_, err := Backup(ctx, o, backup)
	wantText(t, err, "new or empty folder")
	_, err = Open(ctx, Options{State: backup})
	wantText(t, err, "is a backup")
	_, err = Restore(ctx, o, Restoration{Backup: backup})
	wantText(t, err, "already holds a ledger")

	fresh := at(t)
	receipt := must(Restore(ctx, fresh, Restoration{Backup: backup}))(t)
	restored := open(t, fresh)
	if head := must(restored.Head(ctx, record.Restores))(t); head != kept.Size || head != receipt.Seq {
		t.Errorf("the restore is entry %d, want %d", head, kept.Size)
	}
	if got := used(t, restored.Fits(ctx, overBudget)); got != "3" {
		t.Errorf("the budget has %q used", got)
	}
	add(t, restored, note("next", "text"))
	sound(t, fresh, kept)

	tamper(t, l, `UPDATE claims SET total = '0'`)
	backup, fresh = t.TempDir(), at(t)
	must(Backup(ctx, o, backup))(t)
	_, err = Restore(ctx, fresh, Restoration{Backup: backup})
	wantError(t, err, ErrDamaged)
	must(Restore(ctx, fresh, Restoration{Backup: backup, AcceptDamage: true}))(t)
}

func testMove(t *testing.T, at place) {
	ctx, from, to := t.Context(), onSQLite(t), at(t)
	running := small(t, from)
	must(running.Append(ctx, spendOnce("certificate")))(t)
	kept, taken := sound(t, from).Checkpoint, at(t)
	open(t, taken)
	_, err := Move(ctx, Options{State: from.State, URL: taken.URL}, false)
	wantText(t, err, "already holds a ledger")
	ok(t, running.Ping(ctx))

	to.State = from.State
	must(Move(ctx, to, false))(t)
	_, err = running.Append(ctx, spendOnce("late"))
	wantError(t, err, ErrSealed)
	wantError(t, running.Ping(ctx), ErrSealed)
	_, err = Open(ctx, from)
	wantError(t, err, ErrSealed)
	_, err = Move(ctx, Options{State: from.State, URL: at(t).URL}, false)
	wantError(t, err, ErrSealed)

	l := open(t, to)
	if _, err = l.Append(ctx, spendOnce("certificate")); !refusal(err) || used(t, l.Fits(ctx, overBudget)) != "3" {
		t.Errorf("the move forgot what was spent: %v", err)
	}
	if head := must(l.Head(ctx, record.Restores))(t); head != None {
		t.Error("the move voids tasks")
	}
	if erased := must(l.Erase(ctx, Erasure{Tasks: []string{"kept"}}))(t); erased.Copy == "" {
		t.Error("an erasure does not mention the old file")
	}
	sound(t, to, kept, sound(t, from).Checkpoint)
}

func testInterruptedMove(t *testing.T, at place) {
	ctx, from, to := t.Context(), onSQLite(t), at(t)
	to.State = from.State
	l, destination := small(t, from), must(to.store(ctx, false))(t)
	defer destination.close()
	ok(t, l.write(ctx, writing, func(b *batch) error { return b.seal(record.Transfer{Destination: destination.name()}) }))

	_, err := Move(ctx, Options{State: from.State, URL: at(t).URL}, false)
	wantText(t, err, "sealed for another database")
	_, err = Restore(ctx, from, Restoration{})
	wantError(t, err, ErrSealed)
	must(Move(ctx, to, false))(t)
	add(t, open(t, to), note("t", "text"))
	sound(t, to)

	elsewhere := onSQLite(t) // the way out, should that database be gone
	must(Restore(ctx, elsewhere, Restoration{Backup: from.State}))(t)
	add(t, open(t, elsewhere), note("t", "text"))
}

func TestOnlyTheOwnerReadsTheState(t *testing.T) {
	o := onSQLite(t)
	small(t, o)
	ok(t, filepath.Walk(o.State, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestRefusesWhatIsNotItsLedger(t *testing.T) {
	o := onSQLite(t)
	tamper(t, open(t, o), `UPDATE head SET version = 2`)
	_, err := Open(t.Context(), o)
	wantText(t, err, "upgrade groundwall")

	o = Options{State: t.TempDir()}
	ok(t, os.WriteFile(filepath.Join(o.State, databaseFile), []byte("this is somebody's letter, and not a database"), 0o600))
	_, err = Open(t.Context(), o)
	wantText(t, err, "not a database")

	for _, o.URL = range []string{"mysql://u:hunter2@127.0.0.1/db", "postgres://u:hunter2@127.0.0.1:port/db"} {
		if _, err = Open(t.Context(), o); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a bad URL gives %v", err)
		}
	}
}

// The fixture is a ledger of format 1, which every release must read.
func TestFrozenLedger(t *testing.T) {
	var keys evidence.KeySet
	ok(t, keys.UnmarshalJSON(must(os.ReadFile("testdata/v1/keys.json"))(t)))
	kept := must(evidence.ParseCheckpoint(must(os.ReadFile("testdata/v1/checkpoint"))(t)))(t)
	summary, faults := check(t, Options{State: "testdata/v1"}, evidence.Audit{Trusted: keys, Kept: []evidence.Checkpoint{kept}})
	if len(faults) > 0 || summary.Witnessed != 10 {
		t.Errorf("%d entries witnessed; %v", summary.Witnessed, faults)
	}
}
