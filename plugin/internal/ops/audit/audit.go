// Package audit reads the evidence that gates leave, with public keys only.
//
// [Verify] says of each action whether an unchangeable authority, holding the
// snapshot in force, came before it. [Replay] decides past calls again.
// [Events] is the log for people, on which reports and exports are built.
package audit

import (
	"context"
	"errors"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// Log is a ledger at one moment, an export of one, or the proof of one action.
type Log interface {
	// Size is the position after the last entry.
	Size() int64
	// Scan calls f with each entry from a position on, in flat memory.
	Scan(from int64, f func(evidence.Stored) error) error
	// Stored returns one entry, or [ledger.ErrNotFound]. It may be called during a scan.
	Stored(seq int64) (evidence.Stored, error)
	// Check scans the log and holds it against its checkpoint. visit gets each
	// entry, with the damage that the entry shows by itself.
	Check(a evidence.Audit, visit func(e evidence.Entry, damage error) error) (evidence.Summary, error)
}

// Read calls f with the file at export, if one is named, and otherwise with the ledger.
func Read(ctx context.Context, o ledger.Options, export string, f func(Log) error) error {
	if export != "" {
		return readExport(ctx, export, f)
	}
	reader, err := ledger.OpenReader(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(reader.View(ctx, func(v *ledger.View) error { return f(v) }), reader.Close())
}

// entryAt returns an entry, and the damage that it shows by itself.
func entryAt(log Log, seq int64) (e evidence.Entry, damage, err error) {
	s, err := log.Stored(seq)
	if errors.Is(err, ledger.ErrNotFound) {
		return evidence.Entry{Seq: seq}, nil, nil
	} else if err != nil {
		return e, nil, err
	}
	e, damage = s.Open()
	return e, damage, nil
}
