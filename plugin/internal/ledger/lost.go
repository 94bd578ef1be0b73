package ledger

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// A ledger that began again would refill every budget and forget the sequence
// mark. So an empty database is a new ledger only if nothing outside it shows
// that there was one.

// openStore opens the database and reports whether it has tables. It fails with
// ErrLost if it should have.
func (o Options) openStore(ctx context.Context, readOnly bool) (s store, found bool, err error) {
	// A first use makes its tables before any of these, so they are looked for first.
	var trace string
	if !o.refill {
		trace = o.trace()
	}
	lost := fmt.Errorf("%w: its database is empty or gone, but %s shows that there was one\n"+
		"hint: go on from a backup with `groundwall ledger restore BACKUP`; to begin again with full budgets, move that away", ErrLost, trace)
	if trace != "" && o.URL == "" && !o.hasFile() {
		return nil, false, lost // opening an empty file would delete its write-ahead log
	}
	if s, err = o.store(ctx, readOnly); err != nil {
		return nil, false, err
	}
	if found, err = s.exists(ctx); err == nil && !found && trace != "" {
		err = lost
	}
	if err != nil {
		return nil, false, errors.Join(err, s.close())
	}
	return s, found, nil
}

func (o Options) hasFile() bool {
	info, err := os.Stat(filepath.Join(o.State, databaseFile))
	return err == nil && info.Size() > 0 || err != nil && !errors.Is(err, os.ErrNotExist)
}

// trace returns a path which shows that these options have had a ledger, or "".
func (o Options) trace() string {
	ring := o.keyring()
	keys, _ := ring.all() // a key that cannot be read is reported when it is needed
	// Keys that lie beside a SQLite ledger say nothing of a PostgreSQL database.
	if len(keys) > 0 && o.Keys == "" && (o.URL == "" || !o.hasFile()) {
		return ring.folder
	}
	if _, err := os.Stat(o.originFile()); err == nil && len(keys) > 0 {
		return o.originFile()
	}
	if files, _ := archive.List(o.archiveFolder(), math.MaxInt64); len(files) > 0 {
		return o.archiveFolder()
	}
	_, path := o.published()
	return path
}

// originFile names the ledger that a state folder has served, on each kind of database.
func (o Options) originFile() string {
	if o.URL != "" {
		return filepath.Join(o.State, "postgres.origin")
	}
	return filepath.Join(o.State, "sqlite.origin")
}

// leaveTrace is for keys that are mounted, and so are there before any ledger is.
func (l *Ledger) leaveTrace() error {
	if l.options.Keys == "" {
		return nil
	}
	if err := durable.Create(l.options.originFile(), []byte(l.Origin()+"\n")); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// refuseShortened fails if the log is shorter than its published checkpoint,
// as after an old copy was put back, unless a restore has just recorded that.
func (r *Reader) refuseShortened(ctx context.Context, o Options) error {
	c, path := o.published() // before the log, which may grow meanwhile
	if c.Origin != r.Origin() {
		return nil
	}
	restored, err := r.Head(ctx, record.Restores)
	if err != nil {
		return err
	}
	return r.View(ctx, func(v *View) error {
		if v.size >= c.Size || restored == v.size-1 {
			return nil
		}
		return fmt.Errorf("the log has %d entries, and %s has %d: %w", v.size, path, c.Size, ErrRolledBack)
	})
}
