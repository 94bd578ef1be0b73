package audit

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// An export is JSON Lines: a header, then a line for each entry. A proof is an
// export of one action's entries, each with its path to the checkpoint.
const (
	exportVersion = 1
	// archivedVersion is that of an export whose log has archived entries.
	archivedVersion = 2
	wholeLog        = "groundwall-export"
	oneAction       = "groundwall-proof"
	maxLineBytes    = 3 * canon.MaxDocumentBytes
)

type header struct {
	Format     string `json:"format"`
	Version    int    `json:"version"`
	Entries    int64  `json:"entries"`
	Checkpoint string `json:"checkpoint"`
	// NoText says that private parts, but for snapshots, are left out.
	NoText bool `json:"no_text,omitempty"`
	// Archived and From are those of its [evidence.Extent].
	Archived int64 `json:"archived,omitempty"`
	From     int64 `json:"from,omitempty"`
}

// line holds the leaf and the private part as strings, since their exact bytes are hashed.
type line struct {
	Seq     int64           `json:"seq"`
	Leaf    string          `json:"leaf"`
	Hash    []byte          `json:"hash"`
	Salt    []byte          `json:"salt,omitempty"`
	Private string          `json:"private,omitempty"`
	Proof   *evidence.Proof `json:"proof,omitempty"`
}

func lineOf(s evidence.Stored, text bool) line {
	l := line{Seq: s.Seq, Leaf: string(s.Leaf), Hash: s.Hashes[:min(len(s.Hashes), tlog.HashSize)]}
	if s.Gap() {
		l.Hash = s.Hashes
	} else if !text {
		e, _ := s.Open()
		text = e.Kind == record.KindSnapshot
	}
	if salt := min(len(s.Private), evidence.SaltSize); text && !evidence.Blank(s.Private) {
		l.Salt, l.Private = s.Private[:salt], string(s.Private[salt:])
	}
	return l
}

func (l line) stored() evidence.Stored {
	return evidence.Stored{Seq: l.Seq, Leaf: []byte(l.Leaf), Hashes: l.Hash, Private: slices.Concat(l.Salt, []byte(l.Private))}
}

// startExport writes the header, and returns the ledger with an encoder for the lines.
func startExport(w io.Writer, log Log, format string, text bool) (*ledger.View, *json.Encoder, error) {
	view, ok := log.(*ledger.View)
	if !ok {
		return nil, nil, errors.New("this format is made from a ledger, not from a file")
	}
	checkpoint, err := view.Checkpoint()
	if err != nil {
		return nil, nil, err
	}
	enc := canon.InertEncoder(w)
	h := header{Format: format, Version: exportVersion, Entries: view.Size(), Checkpoint: string(checkpoint.Note), NoText: !text}
	if x := view.Extent(); x.Archived > 0 && format == wholeLog {
		h.Version, h.Archived, h.From = archivedVersion, x.Archived, x.From
	}
	return view, enc, enc.Encode(h)
}

// WriteExport writes the whole log, so that it can be audited elsewhere.
func WriteExport(w io.Writer, log Log, text bool) error {
	view, enc, err := startExport(w, log, wholeLog, text)
	if err != nil {
		return err
	}
	return view.Scan(0, func(s evidence.Stored) error { return enc.Encode(lineOf(s, text)) })
}

// export is the [Log] of a file.
type export struct {
	header
	ctx  context.Context // of readExport, for which alone the value lives
	file *os.File
	// marks are the offsets of every markEvery-th line that a scan has passed.
	marks []int64
	// sparse has the position of each line before From. Later ones skip none.
	sparse []int64
}

const markEvery = 64

func readExport(ctx context.Context, path string, f func(Log) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	x := &export{ctx: ctx, file: file}
	first, err := bufio.NewReader(io.LimitReader(file, 1<<20)).ReadBytes('\n')
	if err == nil {
		x.marks = []int64{int64(len(first))}
		if first, err = canon.Text(first); err == nil {
			err = json.Unmarshal(first, &x.header)
		}
	}
	switch {
	case err != nil || x.Format != wholeLog && x.Format != oneAction:
		return fmt.Errorf("%s is not an export of a ledger, in UTF-8", path)
	case x.Version != exportVersion && x.Version != archivedVersion:
		return fmt.Errorf("%s has format %d, and needs a newer groundwall", path, x.Version)
	case x.Format == oneAction:
		p, err := readProof(x)
		if err != nil {
			return err
		}
		return f(p)
	}
	err = x.lines(0, func(l line) error {
		if l.Seq >= x.From {
			return errStop
		}
		x.sparse = append(x.sparse, l.Seq)
		return nil
	})
	if err != nil && !errors.Is(err, errStop) {
		return err
	}
	return f(x)
}

func (x *export) Extent() evidence.Extent { return evidence.Extent{Archived: x.Archived, From: x.From} }

func (x *export) Size() int64 { return x.Entries }

var errStop = errors.New("the scan has found what it sought")

// lines calls f with each line after the first from, reading on from the last mark before it.
func (x *export) lines(from int64, f func(line) error) error {
	n := min(max(from, 0)/markEvery, int64(len(x.marks)-1)) * markEvery
	offset := x.marks[n/markEvery]
	scanner := bufio.NewScanner(io.NewSectionReader(x.file, offset, math.MaxInt64-offset))
	scanner.Buffer(nil, maxLineBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		offset += int64(advance)
		return advance, token, err
	})
	for scanner.Scan() && x.ctx.Err() == nil {
		if len(scanner.Bytes()) == 0 {
			continue
		}
		if n++; n == int64(len(x.marks))*markEvery {
			x.marks = append(x.marks, offset)
		}
		if n <= from {
			continue
		}
		var l line
		if err := json.Unmarshal(scanner.Bytes(), &l); err != nil {
			return fmt.Errorf("%s:%d: %w", x.file.Name(), n+1, err)
		}
		if err := f(l); err != nil {
			return err
		}
	}
	return errors.Join(scanner.Err(), x.ctx.Err())
}

func (x *export) Scan(from int64, f func(evidence.Stored) error) error {
	before, _ := slices.BinarySearch(x.sparse, from)
	return x.lines(int64(before)+max(0, from-x.From), func(l line) error { return f(l.stored()) })
}

func (x *export) Stored(seq int64) (found evidence.Stored, _ error) {
	err := x.Scan(seq, func(s evidence.Stored) error { found = s; return errStop })
	switch {
	case errors.Is(err, errStop) && found.Seq == seq:
		return found, nil
	case errors.Is(err, errStop) || err == nil:
		return evidence.Stored{}, ledger.ErrNotFound
	}
	return evidence.Stored{}, err
}

func (x *export) Check(a evidence.Audit, visit func(evidence.Entry, error) error) (evidence.Summary, error) {
	a.LeavesOnly, a.Extent = x.NoText, x.Extent()
	checker := evidence.NewChecker(a)
	if err := x.Scan(0, func(s evidence.Stored) error { return checker.Visit(s, visit) }); err != nil {
		return evidence.Summary{}, err
	}
	return checker.Finish([]byte(x.Checkpoint)), nil
}
