// Package audit reads the evidence that gates leave, with public keys only.
//
// [Verify] says of each action whether an unchangeable authority, holding the
// snapshot in force, came before it. [Replay] decides past calls again.
// [Events] is the log for people, on which reports and exports are built.
package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

// Log is a ledger at one moment, its archive files alone, an export, or the proof of one action.
type Log interface {
	// Size is the position after the last entry.
	Size() int64
	// Extent says which entries are at hand. Gaps stand for the others.
	Extent() evidence.Extent
	// Scan calls f with each entry and gap from a position on, in flat memory.
	Scan(from int64, f func(evidence.Stored) error) error
	// Stored returns one entry or gap, or [ledger.ErrNotFound]. It may be called during a scan.
	Stored(seq int64) (evidence.Stored, error)
	// Check scans the log and holds it against its checkpoint. visit gets each
	// entry, with the damage that the entry shows by itself.
	Check(a evidence.Audit, visit func(e evidence.Entry, damage error) error) (evidence.Summary, error)
}

// Event is an entry of any kind, laid flat for people.
type Event = timeline.Event

// Read calls f with the export, proof, archive file or folder of them at from,
// if one is named, and otherwise with the ledger.
func Read(ctx context.Context, o ledger.Options, from string, f func(Log) error) error {
	if info, err := os.Stat(from); err == nil && (info.IsDir() || strings.HasSuffix(from, archive.Suffix)) {
		chain, err := archive.Open(ctx, from)
		if err != nil {
			return err
		}
		return f(chain)
	} else if from != "" {
		return readExport(ctx, from, f)
	}
	reader, err := ledger.OpenReader(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(reader.View(ctx, func(v *ledger.View) error { return f(v) }), reader.Close())
}

// entryAt returns an entry, and the damage that it shows by itself. One that is not there has no kind.
func entryAt(log Log, seq int64) (e evidence.Entry, damage, err error) {
	s, err := log.Stored(seq)
	if errors.Is(err, ledger.ErrNotFound) || s.Gap() && !log.Extent().Holds(seq) {
		return evidence.Entry{Seq: seq}, nil, nil
	} else if err != nil {
		return e, nil, err
	}
	e, damage = s.Open()
	return e, damage, nil
}

// scan calls f with the event of each entry whose leaf has one of needles, or
// of every entry if there are none. Damage ends it: [Verify] is for damaged logs.
func scan(log Log, f func(*Event) error, needles ...string) error {
	extent := log.Extent()
	return log.Scan(0, func(s evidence.Stored) error {
		if s.Gap() && !extent.Holds(s.Seq) || len(needles) > 0 && !slices.ContainsFunc(needles, func(n string) bool { return n != "" && bytes.Contains(s.Leaf, []byte(n)) }) {
			return nil
		}
		e, err := s.Open()
		var event *Event
		if err == nil {
			event, err = timeline.EventOf(e)
		}
		if err != nil {
			return damaged(s.Seq, err)
		}
		return f(event)
	})
}

func damaged(seq int64, err error) error {
	return fmt.Errorf("entry %d: %w\nhint: run groundwall audit verify", seq, err)
}
