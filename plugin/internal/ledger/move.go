package ledger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Marks, in its user_version, of a SQLite file that must not be written to.
const (
	backupMark = 1
	movedMark  = 2
)

func setMark(t tx, mark int) { t.do(nil, fmt.Sprintf(`PRAGMA user_version = %d`, mark)) }

// refuseMarked keeps a copy of a log from going into service unrecorded.
func (s *sqliteStore) refuseMarked(ctx context.Context) error {
	var mark int
	err := within(ctx, s, reading, func(t tx) error {
		t.do(into(&mark), `PRAGMA user_version`)
		return nil
	})
	switch mark {
	case backupMark:
		return fmt.Errorf("%s is a backup: `groundwall ledger restore` puts it into a new state folder", filepath.Dir(s.path))
	case movedMark:
		return ErrSealed
	}
	return err
}

// Move seals the SQLite ledger in o.State, so that no gate appends to it again, and
// continues it in the empty PostgreSQL database at o.URL. Entries keep their
// positions and hashes, and tasks and certificates stay good. If it fails after
// the seal, run it again: the seal names the one database that may go on.
func Move(ctx context.Context, o Options, acceptDamage bool) (receipt Receipt, err error) {
	url := o.URL
	if url == "" {
		return receipt, errors.New("a move needs the URL of a PostgreSQL database")
	}
	o.URL = ""
	from, err := openExisting(ctx, o)
	if err != nil {
		return receipt, err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	o.URL, o.refill = url, true
	to, err := connect(ctx, o)
	if err != nil {
		return receipt, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()

	// All that can be known to fail does so before the seal.
	if err := within(ctx, to.store, writing, func(t tx) error { return requireEmpty(to.store, t) }); err != nil {
		return receipt, err
	}
	if !acceptDamage {
		if err := from.View(ctx, (*View).sound); err != nil {
			return receipt, err
		}
	}
	body := record.Transfer{Destination: to.store.name()}
	if err := from.write(ctx, writing, func(b *batch) error { return b.seal(body) }); err != nil {
		return receipt, err
	}
	err = from.View(ctx, func(v *View) error {
		return to.load(ctx, v, func(b *batch) (err error) {
			receipt, err = b.note(record.KindMove, body, record.Control)
			return err
		})
	})
	if err != nil {
		return Receipt{}, fmt.Errorf("the ledger is sealed but may not have moved, so run the same command again: %w", err)
	}
	return receipt, within(ctx, from.store, writing, func(t tx) error {
		setMark(t, movedMark)
		return t.commit()
	})
}

func (b *batch) seal(body record.Transfer) error {
	if b.control.seal == nil {
		_, err := b.note(record.KindSeal, body, record.Control)
		return err
	}
	if *b.control.seal != body {
		return errors.New("the ledger was sealed for another database: move it there, or back it up and restore it here")
	}
	return nil
}
