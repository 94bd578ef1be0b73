package ledger

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Limits of one change.
const (
	maxEntries = 1024
	maxLeaf    = 4 << 20
	maxPrivate = 256 << 20
	maxName    = 1024 // bytes in a stream's name or a budget's key
	maxLinks   = 256  // streams, and claims, of one entry
)

// Draft is an entry to append. All but Private stays readable for ever, so
// users' text belongs there alone: not in Body, a stream's name or a claim's key.
type Draft struct {
	Kind    string
	Time    time.Time // zero for now
	Task    string
	Streams []string
	Body    any    // encoded by encoding/json
	Private []byte // kept beside the leaf, which holds its salted digest
	Claims  []record.Claim
}

// Change is entries that are appended together or not at all.
type Change struct {
	Entries []Draft
	// Expect gives, for streams, the Seq that their latest entry must have, or None.
	Expect map[string]int64
}

// Receipt names an entry that is durable.
type Receipt struct {
	Seq  int64
	Hash string
}

// prepared is a draft that was checked and encoded, and needs only a position.
type prepared struct {
	leaf    evidence.Unplaced
	private []byte
	time    int64
	streams []string
	claims  []claim
}

// prepare does all that can be done outside the lock, and all that can fail
// for this change alone.
func (c Change) prepare() ([]*prepared, error) {
	if len(c.Entries) == 0 || len(c.Entries) > maxEntries {
		return nil, fmt.Errorf("a change has 1 to %d entries, not %d", maxEntries, len(c.Entries))
	}
	for name := range c.Expect {
		if err := checkName(name); err != nil {
			return nil, err
		}
	}
	entries := make([]*prepared, len(c.Entries))
	for i, d := range c.Entries {
		switch d.Kind {
		case record.KindKey, record.KindErasure, record.KindSeal, record.KindMove, record.KindRestore, record.KindArchive:
			return nil, fmt.Errorf("only the ledger writes %s entries", d.Kind)
		}
		for _, own := range []string{record.Control, record.Archives} {
			if slices.Contains(d.Streams, own) {
				return nil, fmt.Errorf("only the ledger writes to stream %q", own)
			}
		}
		var err error
		if entries[i], err = d.prepare(); err != nil {
			return nil, fmt.Errorf("%s entry: %w", d.Kind, err)
		}
	}
	return entries, nil
}

func (d Draft) prepare() (*prepared, error) {
	if d.Time.IsZero() {
		d.Time = time.Now()
	}
	if err := d.check(); err != nil {
		return nil, err
	}
	claims, err := parseClaims(d.Claims)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(d.Body)
	if err != nil {
		return nil, err
	}
	p := &prepared{time: d.Time.UnixNano(), streams: slices.Compact(slices.Sorted(slices.Values(d.Streams))), claims: claims}
	content := evidence.Content{Kind: d.Kind, Time: d.Time.UTC(), Task: d.Task, Streams: p.streams, Claims: d.Claims, Body: body}
	if len(d.Private) > 0 {
		p.private = append(make([]byte, evidence.SaltSize, evidence.SaltSize+len(d.Private)), d.Private...)
		_, _ = rand.Read(p.private[:evidence.SaltSize]) // never fails
		content.Private = evidence.Digest(p.private)
	}
	if p.leaf, err = content.Encode(); err != nil {
		return nil, err
	}
	if len(p.leaf) > maxLeaf {
		return nil, fmt.Errorf("the leaf is over %d MiB", maxLeaf>>20)
	}
	return p, nil
}

func (d Draft) check() error {
	switch {
	case d.Kind == "":
		return errors.New("it has no kind")
	case d.Time.Unix() < 0 || d.Time.Year() > 2261:
		return fmt.Errorf("the time %s is out of range", d.Time)
	case len(d.Private) > maxPrivate:
		return fmt.Errorf("the private part is over %d MiB", maxPrivate>>20)
	case len(d.Streams) > maxLinks:
		return fmt.Errorf("it joins over %d streams", maxLinks)
	}
	for _, name := range d.Streams {
		if err := checkName(name); err != nil {
			return err
		}
	}
	return nil
}

// checkName admits what both databases can index.
func checkName(name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return fmt.Errorf("the name of a stream or budget must be 1 to %d bytes of UTF-8 without NUL", maxName)
	}
	return nil
}
