package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"
)

const proofHeader = "c2sp.org/tlog-proof@v1"

// Proof shows that one leaf is in the log of a checkpoint. Its text form, also
// within JSON, is a C2SP tlog-proof.
type Proof struct {
	Seq        int64
	Path       tlog.RecordProof
	Checkpoint Checkpoint
}

// Verify returns the entry, if one of keys signed a log that holds it.
func (p Proof) Verify(s Stored, keys ...Key) (Entry, error) {
	if _, err := p.Checkpoint.Verify(keys...); err != nil {
		return Entry{}, err
	}
	if s.Seq != p.Seq || tlog.CheckRecord(p.Path, p.Checkpoint.Size, p.Checkpoint.Root, p.Seq, tlog.RecordHash(s.Leaf)) != nil {
		return Entry{}, fmt.Errorf("the proof does not show that this is entry %d of the checkpoint's log", s.Seq)
	}
	e, err := s.Open()
	if err != nil {
		return Entry{}, err
	}
	return e, nil
}

// Extends returns nil if path shows that c's log begins with that of old. It
// checks neither signature.
func (c Checkpoint) Extends(old Checkpoint, path tlog.TreeProof) error {
	if c.Origin != old.Origin || tlog.CheckTree(path, c.Size, c.Root, old.Size, old.Root) != nil {
		return fmt.Errorf("the log of %d entries does not begin with the log of %d", c.Size, old.Size)
	}
	return nil
}

// MarshalText writes the tlog-proof.
func (p Proof) MarshalText() ([]byte, error) {
	text := fmt.Appendf(nil, "%s\nindex %d\n", proofHeader, p.Seq)
	for _, h := range p.Path {
		text = fmt.Appendln(text, h)
	}
	return append(append(text, '\n'), p.Checkpoint.Note...), nil
}

// UnmarshalText reads what MarshalText writes, and nothing else.
func (p *Proof) UnmarshalText(text []byte) (err error) {
	malformed := errors.New("not a proof: want " + proofHeader + ", an index, hashes, a blank line and a checkpoint")
	top, note, _ := bytes.Cut(text, []byte("\n\n"))
	lines := strings.SplitN(string(top), "\n", 2+64)
	if len(lines) < 2 {
		return malformed
	}
	*p = Proof{}
	if p.Seq, err = strconv.ParseInt(strings.TrimPrefix(lines[1], "index "), 10, 64); err != nil {
		return malformed
	}
	for _, line := range lines[2:] {
		h, err := tlog.ParseHash(line)
		if err != nil {
			return malformed
		}
		p.Path = append(p.Path, h)
	}
	if p.Checkpoint, err = ParseCheckpoint(bytes.Clone(note)); err != nil {
		return err
	}
	if again, _ := p.MarshalText(); !bytes.Equal(again, text) {
		return malformed
	}
	return nil
}
