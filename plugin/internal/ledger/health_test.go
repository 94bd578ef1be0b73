package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func testOutage(t *testing.T, at place) {
	ctx, o := t.Context(), at(t)
	var told []string
	o.Warn = func(err error) { told = append(told, err.Error()) }
	l := open(t, o)
	// The database still answers, and fails every write, as on a full disk.
	fill, free := `CREATE TRIGGER jam BEFORE UPDATE ON head BEGIN SELECT RAISE(FAIL, 'no space left'); END`, `DROP TRIGGER jam`
	if o.URL != "" {
		tamper(t, l, `CREATE FUNCTION jam() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full USING MESSAGE = ''no space left''; END'`)
		fill, free = `CREATE TRIGGER jam BEFORE UPDATE ON head EXECUTE FUNCTION jam()`, `DROP TRIGGER jam ON head`
	}
	for outages := 1; outages <= 2; outages++ {
		tamper(t, l, fill)
		for range 3 {
			_, err := l.Append(ctx, spendOnce("s"))
			wantText(t, err, "no space left")
			wantText(t, l.Ping(ctx), "no space left")
		}
		if o.URL != "" {
			_, err := Examine(ctx, o)
			wantText(t, err, "no space left")
		}
		tamper(t, l, free)
		ok(t, errors.Join(l.Ping(ctx), l.Ping(ctx)))
		if n := len(told); n != 2*outages || !strings.Contains(told[n-2], "no space left") || !strings.Contains(told[n-1], "again") {
			t.Fatalf("outage %d: %q", outages, told)
		}
	}
	if size := sound(t, o).Entries; size != 3 {
		t.Errorf("trial writes left %d entries", size)
	}
}

func TestALostLedgerDoesNotBeginAgain(t *testing.T) {
	for name, c := range map[string]struct {
		lose    func(database string) error
		mounted bool
		want    error
	}{
		"cut to nothing":        {func(db string) error { return os.Truncate(db, 0) }, false, ErrLost},
		"cut to one byte":       {func(db string) error { return os.Truncate(db, 1) }, false, ErrLost},
		"cut to one page":       {func(db string) error { return os.Truncate(db, 4096) }, false, ErrDamaged},
		"removed":               {os.Remove, false, ErrLost},
		"with mounted keys":     {func(db string) error { return os.Truncate(db, 0) }, true, ErrLost},
		"with its whole folder": {func(db string) error { return os.RemoveAll(filepath.Dir(db)) }, true, ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, o, backup := t.Context(), onSQLite(t), t.TempDir()
			if c.mounted {
				o.Keys = t.TempDir()
			}
			if name != "with mounted keys" {
				o.Checkpoints = t.TempDir()
			}
			ok(t, small(t, o).Close())
			must(Backup(ctx, o, backup))(t)
			published, _ := o.published()
			database := filepath.Join(o.State, databaseFile)
			ok(t, c.lose(database))

			_, opening := Open(ctx, o)
			_, examining := Examine(ctx, o)
			for _, err := range []error{opening, examining} {
				wantError(t, err, c.want)
				wantText(t, err, "groundwall ledger restore")
			}
			if now, _ := o.published(); string(now.Note) != string(published.Note) {
				t.Error("the published checkpoint was replaced")
			}

			if errors.Is(c.want, ErrDamaged) {
				ok(t, os.Remove(database))
			}
			must(Restore(ctx, o, Restoration{Backup: backup}))(t)
			if got := used(t, open(t, o).Fits(ctx, overBudget)); got != "3" {
				t.Errorf("the budget has %q used", got)
			}
		})
	}
}

func testLostDatabase(t *testing.T, at place) {
	for _, keys := range []string{"", t.TempDir()} {
		o := at(t)
		o.Keys = keys
		tamper(t, open(t, o), `DROP TABLE head, entries, streams, claims, turn`)
		_, err := Open(t.Context(), o)
		wantError(t, err, ErrLost)
	}
	// A new container has nothing of the old one but the archives.
	o := at(t)
	o.Archive = t.TempDir()
	ok(t, os.WriteFile(filepath.Join(o.Archive, "000000000000-000000000009-00.archive.gz"), nil, 0o600))
	_, err := Open(t.Context(), o)
	wantError(t, err, ErrLost)
	wantText(t, err, o.Archive)
}

func TestRefusesToWriteToAnEmptiedFile(t *testing.T) {
	o := onSQLite(t)
	l := open(t, o)
	ok(t, os.Truncate(filepath.Join(o.State, databaseFile), 0))
	_, err := l.Append(t.Context(), spendOnce("s"))
	wantError(t, err, ErrLost)
	wantError(t, l.Ping(t.Context()), ErrLost)
}

func TestRefusesToWriteWithoutItsWriteAheadLog(t *testing.T) {
	for _, suffix := range []string{"-wal", "-shm"} {
		o := onSQLite(t)
		l := open(t, o)
		must(l.Append(t.Context(), spendOnce("before")))(t)
		ok(t, os.Remove(filepath.Join(o.State, databaseFile+suffix)))
		_, err := l.Append(t.Context(), spendOnce("after"))
		wantText(t, err, suffix+" was removed")
		wantText(t, l.Ping(t.Context()), suffix+" was removed")
		ok(t, l.Close())
		if head := must(open(t, o).Head(t.Context(), "before"))(t); head == None {
			t.Errorf("without %s, a commit was lost", suffix)
		}
	}
}

func TestAnOldCopyNeedsARecordedRestore(t *testing.T) {
	ctx, o := t.Context(), onSQLite(t)
	o.Checkpoints = t.TempDir()
	database := filepath.Join(o.State, databaseFile)
	ok(t, open(t, o).Close())
	old := must(os.ReadFile(database))(t)
	ok(t, small(t, o).Close())
	ok(t, os.WriteFile(database, old, 0o600))

	_, err := Open(ctx, o)
	wantError(t, err, ErrRolledBack)
	must(Restore(ctx, Options{State: o.State}, Restoration{Reason: "an old copy"}))(t)
	add(t, open(t, o), note("t", "text"))
}
