package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// A file is written and read in memory, so it has at most this many entries,
// and ends with the entry that takes it past this many bytes.
const (
	fileEntries = 16 << 10
	fileBytes   = 32 << 20
)

// errEnough ends a scan that has seen what it needs.
var errEnough = errors.New("enough")

// archiver is the part of a round that moves the horizon.
type archiver struct {
	*round
	horizon
	remains remains // what the database has before the horizon
	target  int64   // where the horizon is to be
}

// archive moves the entries that are older than the cutoff into files. A file
// is durable before an entry names it, and rows go only with such an entry. So
// an interruption leaves at worst a file that the next round writes again.
func (r *round) archive(cutoff time.Time) error {
	a := &archiver{round: r}
	err := r.View(r.ctx, func(v *View) (err error) {
		if a.horizon, err = readHorizon(v.tx); err == nil {
			a.remains, err = v.remains()
		}
		if err == nil && a.seq != None && a.remains.digest() != a.Remains {
			return fmt.Errorf("%w: %s\nhint: run groundwall audit verify", ErrDamaged, remainsChanged)
		}
		return err
	})
	if err == nil {
		a.target, err = a.reach(cutoff)
	}
	for err == nil && a.Before < a.target {
		if a.Before == a.To {
			err = r.View(r.ctx, a.file)
		}
		if err == nil {
			err = a.sweep(a.Before, a.To)
		}
	}
	if err == nil {
		err = a.sweep(0, a.Before) // some of what was needed then is not now
	}
	if keep := r.options.Retention.Archives; err == nil && keep > 0 {
		err = a.deleteFiles(r.now.Add(-keep))
	}
	return err
}

// housekeeping reports whether an entry is one that retention itself writes. Such
// entries are archived only with a later one, so that an idle ledger comes to rest.
func housekeeping(e Entry) bool { return e.Kind == record.KindArchive || e.Kind == record.KindErasure }

// reach returns the position after the last entry that is due.
func (a *archiver) reach(cutoff time.Time) (int64, error) {
	target := a.To
	for next := a.To; ; {
		var page []evidence.Stored
		err := a.read(func(t tx) (err error) {
			page, err = readStored(t, `SELECT seq, hashes, leaf, NULL FROM entries WHERE seq >= $1 ORDER BY seq LIMIT $2`, next, pageEntries)
			return err
		})
		if err != nil || len(page) == 0 {
			return target, err
		}
		for _, s := range page {
			switch e, err := s.Open(); {
			case s.Gap():
				return 0, errOvertaken
			case err != nil:
				return 0, damaged(s.Seq, err)
			case a.isRecent(e, cutoff):
				return target, nil
			case e.Time.Before(cutoff) && !housekeeping(e):
				target = e.Seq + 1
			}
			next = s.Seq + 1
		}
	}
}

// file writes the next file, which the first step of the sweep then names.
func (a *archiver) file(v *View) error {
	if v.horizon.seq != a.seq {
		return errOvertaken
	}
	h := archive.Header{From: a.To, Previous: a.File, Checkpoint: string(v.head.checkpoint)}
	held, err := v.Stream(record.Control)
	for _, row := range a.remains {
		if row.snapshot && err == nil {
			var s evidence.Stored
			s, err = v.Stored(row.seq)
			held = append(held, s)
		}
	}
	if err != nil {
		return err
	}
	size := 0
	err = v.WithoutArchives().Scan(h.From, func(s evidence.Stored) error {
		e, _ := s.Open() // Write refuses what is damaged
		if e.Kind != record.KindSnapshot {
			s.Private = nil
		}
		held, size, h.To, h.Time = append(held, s), size+len(s.Leaf)+len(s.Private), s.Seq+1, e.Time
		if h.To >= min(a.target, h.From+fileEntries) || size > fileBytes {
			return errEnough
		}
		return nil
	})
	if !errors.Is(err, errEnough) {
		return cmp.Or(err, ErrRolledBack)
	}
	log, err := v.withGaps(held)
	if err != nil {
		return err
	}
	folder := a.options.archiveFolder()
	durable.Tidy(folder)
	if a.File, err = archive.Write(folder, h, log); errors.As(err, new(evidence.Damage)) {
		return fmt.Errorf("%w, and damage is never archived: %w\nhint: run groundwall audit verify", ErrDamaged, err)
	} else if err != nil {
		return fmt.Errorf("archive: %w", err)
	}
	a.To = h.To
	return nil
}

// withGaps returns the whole log, with gaps for all but the given entries.
func (v *View) withGaps(held []evidence.Stored) (log []evidence.Stored, _ error) {
	slices.SortFunc(held, func(x, y evidence.Stored) int { return cmp.Compare(x.Seq, y.Seq) })
	held = slices.CompactFunc(held, func(x, y evidence.Stored) bool { return x.Seq == y.Seq })
	next := int64(0)
	for _, s := range append(held, evidence.Stored{Seq: v.size}) {
		for _, seq := range evidence.Gaps(next, s.Seq) {
			gap := evidence.Stored{Seq: seq, Leaf: []byte(evidence.GapLeaf)}
			v.tx.do(into(&gap.Hashes), selectHashes, seq)
			if err := v.tx.flush(); err != nil {
				return nil, err
			}
			log = append(log, gap)
		}
		log, next = append(log, s), s.Seq+1
	}
	return log[:len(log)-1], nil
}

// deleteFiles deletes the files whose entries are all older than the cutoff,
// once the log says that an audit need not look for them.
func (a *archiver) deleteFiles(cutoff time.Time) error {
	folder, next := a.options.archiveFolder(), a.Archive
	if a.From < a.Before {
		chain, _ := archive.Follow(a.ctx, folder, a.File, a.From) // what was taken away needs no deleting
		for _, f := range chain.Files {
			if f.To > a.Before || !f.Time.Before(cutoff) {
				break
			}
			next.From = f.To
		}
	}
	if deleted := next.From - a.From; deleted > 0 {
		if err := a.commit(next, func(tx) error { return nil }); err != nil {
			return err
		}
		a.Deleted += deleted
	}
	return archive.Remove(folder, a.Origin(), a.From)
}

// commit changes rows and appends the archive entry that accounts for it,
// unless another process has appended one meanwhile.
func (a *archiver) commit(next record.Archive, change func(tx) error) error {
	var receipt Receipt
	err := a.write(a.ctx, writing, func(b *batch) (err error) {
		if b.tip.heads[record.Archives] != a.seq {
			return errOvertaken
		}
		clear(b.tip.heads) // streams may lose their last entries
		if receipt, err = b.note(record.KindArchive, next, record.Archives); err != nil {
			return err
		}
		return change(b.tx)
	}, record.Archives)
	if err == nil {
		a.horizon = horizon{next, receipt.Seq}
	}
	return err
}
