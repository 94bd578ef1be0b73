package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/archive"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func (o Options) archiveFolder() string { return cmp.Or(o.Archive, filepath.Join(o.State, "archive")) }

// horizon is the latest archive entry: how far the log has been archived.
type horizon struct {
	record.Archive
	seq int64 // None if there is none
}

func readHorizon(t tx) (horizon, error) {
	e, err := one(readEntries(t, selectLast, record.Archives))
	if errors.Is(err, ErrNotFound) {
		return horizon{seq: None}, nil
	} else if err != nil {
		return horizon{seq: None}, err
	}
	h := horizon{seq: e.Seq}
	if err := json.Unmarshal(e.Body, &h.Archive); err != nil {
		return horizon{seq: None}, damaged(e.Seq, err)
	}
	return h, nil
}

// archives returns the files that the log names, as far back as they are at hand.
func (v *View) archives() *archive.Chain {
	if v.chain == nil {
		v.chain = &archive.Chain{}
		if h := v.horizon; h.From < h.Before {
			v.chain, v.unchained = archive.Follow(v.ctx, v.folder, h.File, h.From)
		}
	}
	return v.chain
}

// WithoutArchives returns a view of the database alone, which has all of users' text.
func (v *View) WithoutArchives() *View {
	live := *v
	live.chain, live.unchained = &archive.Chain{}, nil
	return &live
}

// Extent says which entries the database and the archives at hand hold together.
func (v *View) Extent() evidence.Extent {
	x := evidence.Extent{Archived: v.horizon.Before, From: v.horizon.Before}
	if files := v.archives().Files; len(files) > 0 {
		x.From = min(x.From, files[0].From)
	}
	return x
}

// walk calls f with each entry and gap from a position on, and says whether it
// is from the database. That has the last word on an entry which is in both,
// since only it may have the text.
func (v *View) walk(from int64, f func(s evidence.Stored, live bool) error) error {
	var ahead []evidence.Stored // of the archives
	next := from
	return v.pages(from, func(page []evidence.Stored) (err error) {
		for _, s := range page {
			live := true
			for next <= min(s.Seq, v.horizon.Before-1) {
				if len(ahead) == 0 {
					if ahead, err = v.archives().Page(next); err != nil {
						return err
					}
				}
				if len(ahead) == 0 || ahead[0].Seq > min(s.Seq, v.horizon.Before-1) {
					break
				}
				filed := ahead[0]
				ahead, next = ahead[1:], filed.Seq+1
				if filed.Seq < s.Seq {
					err = f(filed, false)
				} else if s.Gap() {
					s, live = filed, false
				}
				if err != nil {
					return err
				}
			}
			if err := f(s, live); err != nil {
				return err
			}
		}
		return nil
	})
}

// copyArchives gives a folder the files that are at hand.
func (v *View) copyArchives(folder string) error {
	for _, f := range v.archives().Files {
		if err := f.Copy(folder); err != nil {
			return err
		}
	}
	return nil
}

// Backlog is how archiving stands.
type Backlog struct {
	// Oldest is the time of the oldest entry that waits for an archive, if one does.
	Oldest time.Time
	// Files is how many are at hand, and Missing why there are not more.
	Files   int
	Missing error
}

// ReadBacklog reads only the headers of the files, and a few entries.
func ReadBacklog(ctx context.Context, o Options) (b Backlog, err error) {
	r, err := OpenReader(ctx, o)
	if err != nil {
		return b, err
	}
	err = r.View(ctx, func(v *View) error {
		b.Files = len(v.archives().Files)
		b.Missing = v.unchained
		return v.Scan(v.horizon.Before, func(s evidence.Stored) error {
			if e, _ := s.Open(); !housekeeping(e) {
				b.Oldest = e.Time
				return errEnough
			}
			return nil
		})
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return b, errors.Join(err, r.Close())
}
