// Package archive writes and reads the files into which old entries go, with no
// database and no private key. Start at [Open].
//
// A file is JSON Lines under gzip: a [Header], and then the whole log as it was
// when the file was written, with gaps for all that the file does not hold.
//
//	{"seq":7,"leaf":"{\"v\":1,…}"}           an entry; a snapshot has "private" too
//	{"seq":1023,"leaf":"null","hashes":"…"}  a gap
//
// It holds every entry from From up to To, the entries of keys and restores,
// and the snapshots in force at From. So it verifies alone, against the
// checkpoint in its header. No file has any of users' text.
//
// Every later release reads files of version 1.
package archive

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	// Suffix ends the name of every file.
	Suffix = ".archive.gz"

	format  = "groundwall-archive"
	version = 1

	// A file is read whole. These bound what it may expand to.
	maxHeaderBytes = 1 << 20
	maxFileBytes   = 512 << 20
	maxLines       = 1 << 20
)

// ErrDamaged means that a file is not as it was written.
var ErrDamaged = errors.New("the archive is damaged")

// Header is the first line of a file.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Origin  string `json:"origin"`
	From    int64  `json:"from"`
	To      int64  `json:"to"`
	// Time is that of the last entry before To.
	Time time.Time `json:"time"`
	// Previous is the name of the file that ends at From.
	Previous   string `json:"previous,omitempty"`
	Checkpoint string `json:"checkpoint"`
}

type line struct {
	Seq     int64  `json:"seq"`
	Leaf    string `json:"leaf"`
	Hashes  []byte `json:"hashes,omitempty"`
	Private []byte `json:"private,omitempty"`
}

// Write checks a log against the header's checkpoint, makes it a durable file
// in a folder, and returns the file's name. That follows from the entries, so a
// file is only ever replaced by one that holds the same.
func Write(folder string, h Header, log []evidence.Stored) (name string, _ error) {
	var faults error
	checker := evidence.NewChecker(evidence.Audit{Extent: extent(h.From, h.To), Report: func(d evidence.Damage) {
		if faults == nil {
			faults = d
		}
	}})
	for _, s := range log {
		_ = checker.Visit(s, func(evidence.Entry, error) error { return nil })
		if s.Seq == h.To-1 {
			root := checker.Root()
			name = fmt.Sprintf("%012d-%012d-%x%s", h.From, h.To, root[:8], Suffix)
		}
	}
	h.Format, h.Version, h.Origin = format, version, checker.Finish([]byte(h.Checkpoint)).Checkpoint.Origin
	if faults != nil {
		return "", faults
	}
	if err := durable.MakeFolder(folder, 0o700); err != nil {
		return "", err
	}
	return name, durable.Write(filepath.Join(folder, name), 0o600, func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		enc := json.NewEncoder(packed)
		enc.SetEscapeHTML(false)
		err := enc.Encode(h)
		for i := 0; i < len(log) && err == nil; i++ {
			l := line{Seq: log[i].Seq, Leaf: string(log[i].Leaf), Private: log[i].Private}
			if log[i].Gap() {
				l.Hashes = log[i].Hashes
			}
			err = enc.Encode(l)
		}
		return errors.Join(err, packed.Close())
	})
}

// A File is an archive file whose header has been read.
type File struct {
	Header
	Path string
}

// read decodes the header of the file at path, and gives rest the lines after it.
func read(path string, limit int64, rest func(*json.Decoder) error) (File, error) {
	file := File{Path: path}
	f, err := os.Open(path)
	if err != nil {
		return file, err
	}
	defer f.Close()
	packed, err := gzip.NewReader(f)
	if err != nil {
		return file, file.damaged(err)
	}
	dec := json.NewDecoder(io.LimitReader(packed, limit))
	switch err := dec.Decode(&file.Header); {
	case err != nil:
		return file, file.damaged(err)
	case file.Format == format && file.Version > version:
		return file, fmt.Errorf("%s has format %d, and needs a newer groundwall", path, file.Version)
	case file.Format != format || file.From < 0 || file.To <= file.From:
		return file, file.damaged(errors.New("its first line is not the header of an archive"))
	}
	if err := rest(dec); err != nil {
		return file, file.damaged(err)
	}
	return file, nil
}

func (f File) damaged(err error) error { return fmt.Errorf("%w: %s: %w", ErrDamaged, f.Path, err) }

func readHeader(path string) (File, error) {
	return read(path, maxHeaderBytes, func(*json.Decoder) error { return nil })
}

// load returns a file's entries and gaps, each with its hashes, if they add up
// to the root of its checkpoint. The signature is left to a checker.
func (f File) load() (log []evidence.Stored, _ error) {
	var tree evidence.Tree
	_, err := read(f.Path, maxFileBytes, func(dec *json.Decoder) error {
		for len(log) < maxLines {
			var l line
			if err := dec.Decode(&l); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			s := evidence.Stored{Seq: l.Seq, Leaf: []byte(l.Leaf), Hashes: l.Hashes, Private: l.Private}
			if s.Gap() && (s.Seq < f.From || tree.Size() >= f.To) {
				if err := tree.Skip(s); err != nil {
					return err
				}
			} else if s.Gap() || s.Seq != tree.Size() {
				return fmt.Errorf("it lacks entry %d", tree.Size())
			} else {
				s.Hashes = tree.Add(tlog.RecordHash(s.Leaf))
			}
			if len(s.Private) > 0 || strings.Contains(l.Leaf, `"kind":"`+record.KindSnapshot+`"`) {
				if e, err := s.Open(); err != nil || e.Erased && e.Kind == record.KindSnapshot {
					return fmt.Errorf("entry %d does not have its policy", s.Seq)
				}
			}
			log = append(log, s)
		}
		c, err := evidence.ParseCheckpoint([]byte(f.Checkpoint))
		if err == nil && (c.Size != tree.Size() || c.Root != tree.Root() || c.Size < f.To) {
			return errors.New("its entries are not those of its checkpoint")
		}
		return err
	})
	return log, err
}

// Copy gives a folder a copy of the file, unless it has one of that name.
func (f File) Copy(folder string) error {
	path := filepath.Join(folder, filepath.Base(f.Path))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	data, err := os.ReadFile(f.Path)
	if err == nil {
		err = durable.MakeFolder(folder, 0o700)
	}
	if err != nil {
		return err
	}
	return durable.Create(path, data)
}
