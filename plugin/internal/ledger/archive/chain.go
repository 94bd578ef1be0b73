package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// Chain is files of which each begins where the one before it ends. It reads
// as one log, with gaps before the first and after the last. It is for one goroutine.
type Chain struct {
	Files []File // oldest first

	ctx    context.Context              // a chain lives within one call
	loaded map[string][]evidence.Stored // by path
}

// maxLoaded lets a scan look back into another file without losing its own.
const maxLoaded = 3

// Follow returns the chain that ends with a named file, back to the one that
// holds a position. If a file is missing or unreadable, the error says so and
// the chain has those after it.
func Follow(ctx context.Context, folder, name string, from int64) (*Chain, error) {
	c := &Chain{ctx: ctx, loaded: map[string][]evidence.Stored{}}
	defer func() { slices.Reverse(c.Files) }()
	for next := (Header{From: math.MaxInt64}); next.From > from; name = next.Previous {
		f, err := readHeader(filepath.Join(folder, filepath.Base(name)))
		if err == nil && len(c.Files) > 0 && f.To != next.From {
			err = f.damaged(fmt.Errorf("it ends at entry %d, and the next file begins at %d", f.To, next.From))
		}
		if err != nil {
			return c, err
		}
		c.Files, next = append(c.Files, f), f.Header
	}
	return c, nil
}

// List returns the names of the files in a folder that end at or before a
// position, by where they end.
func List(folder string, to int64) ([]string, error) {
	files, err := os.ReadDir(folder)
	ends := map[string]int64{}
	var names []string
	for _, file := range files {
		var from, end int64
		if _, err := fmt.Sscanf(file.Name(), "%d-%d-", &from, &end); err == nil && end <= to && strings.HasSuffix(file.Name(), Suffix) {
			names, ends[file.Name()] = append(names, file.Name()), end
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(ends[a], ends[b]) })
	return names, err
}

// Remove deletes a ledger's files that end at or before a position.
func Remove(folder, origin string, to int64) error {
	names, err := List(folder, to)
	for _, name := range names {
		if f, unreadable := readHeader(filepath.Join(folder, name)); unreadable == nil && f.Origin == origin {
			err = cmp.Or(err, ignoreMissing(os.Remove(f.Path)))
		}
	}
	return ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// Open returns one file, or all that a folder has, to be read without their ledger.
func Open(ctx context.Context, path string) (*Chain, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return Follow(ctx, filepath.Dir(path), path, math.MaxInt64-1)
	}
	names, err := List(path, math.MaxInt64)
	if err != nil || len(names) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no archive files", path))
	}
	c, err := Follow(ctx, path, names[len(names)-1], 0)
	if !errors.Is(err, os.ErrNotExist) || len(c.Files) == 0 {
		return c, err
	}
	if earlier, _ := List(path, c.Files[0].From); len(earlier) > 0 {
		return nil, fmt.Errorf("a file is missing from the middle of the archive: %w", err)
	}
	return c, nil // the oldest files were taken away
}

func extent(from, to int64) evidence.Extent {
	return evidence.Extent{Archived: math.MaxInt64, From: from, To: to}
}

// Extent says which entries the files hold. There must be a file.
func (c *Chain) Extent() evidence.Extent { return extent(c.Files[0].From, c.Size()) }

// Size is the position at which the last file ends.
func (c *Chain) Size() int64 { return c.Files[len(c.Files)-1].To }

// Page returns the entries and gaps from a position on that one file answers
// for, or none at the end. The caller must not modify them.
func (c *Chain) Page(from int64) (_ []evidence.Stored, err error) {
	if len(c.Files) == 0 {
		return nil, nil
	} else if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	i := sort.Search(len(c.Files)-1, func(i int) bool { return c.Files[i].To > from })
	f := c.Files[i]
	log, ok := c.loaded[f.Path]
	if !ok {
		if log, err = f.load(); err != nil {
			return nil, err
		}
		if len(c.loaded) == maxLoaded {
			clear(c.loaded)
		}
		c.loaded[f.Path] = log
	}
	at := func(seq int64) int { return sort.Search(len(log), func(i int) bool { return log[i].Seq >= seq }) }
	if i == len(c.Files)-1 {
		return log[at(from):], nil
	}
	return log[at(from):at(f.To)], nil
}

// Scan calls f with each entry and gap from a position on.
func (c *Chain) Scan(from int64, f func(evidence.Stored) error) error {
	for {
		page, err := c.Page(from)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, s := range page {
			if err := f(s); err != nil {
				return err
			}
		}
		from = page[len(page)-1].Seq + 1
	}
}

// Stored returns the entry or gap at a position, or [evidence.ErrNotFound].
func (c *Chain) Stored(seq int64) (evidence.Stored, error) {
	page, err := c.Page(seq)
	if err != nil || len(page) == 0 || page[0].Seq != seq {
		return evidence.Stored{}, cmp.Or(err, evidence.ErrNotFound)
	}
	return page[0], nil
}

// Check holds the files against the checkpoint of the last, and gives visit each entry.
func (c *Chain) Check(a evidence.Audit, visit func(evidence.Entry, error) error) (evidence.Summary, error) {
	a.Extent = c.Extent()
	checker := evidence.NewChecker(a)
	err := c.Scan(0, func(s evidence.Stored) error { return checker.Visit(s, visit) })
	if errors.Is(err, ErrDamaged) {
		return checker.Abandon(err), nil
	} else if err != nil {
		return evidence.Summary{}, err
	}
	return checker.Finish([]byte(c.Files[len(c.Files)-1].Checkpoint)), nil
}
