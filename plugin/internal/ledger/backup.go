package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Backup writes a consistent copy of a ledger, of either database, into a new
// folder, while gates run. The keys and the archives go with it unless they have
// folders of their own. The copy can be audited like a state folder, but only
// [Restore] puts it to work.
func Backup(ctx context.Context, o Options, folder string) (c evidence.Checkpoint, err error) {
	folder = filepath.Clean(folder)
	if files, err := os.ReadDir(folder); len(files) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return c, fmt.Errorf("%s exists: a backup needs a new or empty folder", folder)
	}
	r, err := OpenReader(ctx, o)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	if err := durable.MakeFolder(filepath.Dir(folder), 0o700); err != nil {
		return c, err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), ".backup-*")
	if err != nil {
		return c, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	err = r.View(ctx, func(v *View) error {
		if c, err = v.Checkpoint(); err != nil {
			return err
		}
		if err := writeBackup(ctx, v, work); err != nil || o.Archive != "" {
			return err
		}
		return v.copyArchives(Options{State: work}.archiveFolder())
	})
	if err == nil && o.Keys == "" {
		err = o.keyring().copyTo(Options{State: work}.keyring())
	}
	if err != nil {
		return c, err
	}
	_ = os.Remove(folder) // if it is there and empty
	if err := errors.Join(durable.SyncFolder(work), os.Rename(work, folder)); err != nil {
		return c, err
	}
	return c, durable.SyncFolder(filepath.Dir(folder))
}

func writeBackup(ctx context.Context, v *View, folder string) (err error) {
	s, err := openSQLite(folder, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	// Without a write-ahead log the copy is one file, which opens on read-only media.
	return within(ctx, s, loading, func(t tx) error {
		s.define(t)
		setMark(t, backupMark)
		if err := v.copyTo(t); err != nil {
			return err
		}
		return t.commit()
	})
}

// Restoration asks for a recorded restore.
type Restoration struct {
	// Backup is a folder that [Backup] wrote, or a copy of a state folder. If it
	// is "", the database was put back by other means, and that is recorded.
	Backup string
	Reason string
	// AcceptDamage restores a backup that fails its check.
	AcceptDamage bool
}

// Restore fills an empty ledger from a backup and, in the same transaction,
// appends a restore entry to [record.Restores].
func Restore(ctx context.Context, o Options, r Restoration) (receipt Receipt, err error) {
	if err := checkReason(r.Reason); err != nil {
		return receipt, err
	}
	body := record.Restore{From: record.FromBackup, Reason: r.Reason}
	note := func(b *batch) (err error) {
		receipt, err = b.note(record.KindRestore, body, record.Control, record.Restores)
		return err
	}
	if r.Backup == "" {
		body.From = record.FromDatabase
		l, err := openExisting(ctx, o)
		if err != nil {
			return receipt, err
		}
		err = errors.Join(l.write(ctx, writing, note), l.Close())
		return receipt, err
	}

	from := Options{State: r.Backup}
	backup, err := OpenReader(ctx, from)
	if err != nil {
		return receipt, err
	}
	err = backup.View(ctx, func(v *View) error {
		if !r.AcceptDamage {
			if err := v.sound(); err != nil {
				return fmt.Errorf("%s: %w", r.Backup, err)
			}
		}
		if err := v.copyArchives(o.archiveFolder()); err != nil {
			return err
		}
		o.refill = true
		l, err := connect(ctx, o)
		if err != nil {
			return err
		}
		return errors.Join(l.load(ctx, v, func(b *batch) error {
			b.control = &control{head: b.control.head, keys: b.control.keys} // a backup of a sealed ledger goes on too
			if o.Keys != "" {
				return note(b)
			}
			return errors.Join(from.keyring().copyTo(l.ring), note(b))
		}), l.Close())
	})
	return receipt, errors.Join(err, backup.Close())
}
