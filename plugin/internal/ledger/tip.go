package ledger

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxHeads is the number of stream heads that the writer remembers.
const maxHeads = 1 << 16

// head is the one row that every commit replaces.
type head struct {
	version    int64
	size       int64
	checkpoint []byte // empty before the first commit
	edge       []byte
	clock      int64
}

func (h *head) read(t tx) {
	t.do(into(&h.version, &h.size, &h.checkpoint, &h.edge, &h.clock), `SELECT version, size, checkpoint, edge, clock FROM head ORDER BY size DESC LIMIT 1`)
}

func (h *head) supported() error {
	if h.version > schemaVersion {
		return fmt.Errorf("the ledger has format %d, and this release reads format %d: upgrade groundwall", h.version, schemaVersion)
	}
	if h.version != schemaVersion {
		return fmt.Errorf("%w: it has no head", ErrDamaged)
	}
	return nil
}

// tree returns the tree that the head describes, if the key in force signed it.
// So a gate never signs over what somebody without that key put in the database.
func (h *head) tree(keys evidence.KeySet) (evidence.Tree, error) {
	if len(h.checkpoint) == 0 && len(keys) == 0 {
		return evidence.Tree{}, nil
	}
	c, err := evidence.ParseCheckpoint(h.checkpoint)
	if err == nil {
		key, _ := keys.Current(evidence.ForCheckpoints)
		_, err = c.Verify(key)
	}
	if err != nil {
		return evidence.Tree{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	tree, matches := h.match(c)
	if !matches {
		return evidence.Tree{}, fmt.Errorf("%w: its head does not match its checkpoint", ErrDamaged)
	}
	return tree, nil
}

func (h *head) match(c evidence.Checkpoint) (evidence.Tree, bool) {
	tree, err := evidence.ParseTree(h.size, h.edge)
	return tree, err == nil && h.size == c.Size && tree.Root() == c.Root
}

// tip is the end of the log as this process last saw it committed. While the
// stored checkpoint is the same, nobody else has written, and all of it holds.
type tip struct {
	checkpoint []byte
	tree       evidence.Tree
	last       []byte // the hashes stored with the last entry
	clock      int64
	control    *control
	heads      map[string]int64 // of streams that changes have expected

	shared bool        // somebody else wrote just before the last transaction
	lost   atomic.Bool // the database went back
}

const (
	selectHead   = `SELECT seq FROM streams WHERE name = $1 ORDER BY seq DESC LIMIT 1`
	selectHashes = `SELECT hashes FROM entries WHERE seq = $1`
)

// catchUp brings the tip to the end of the log, with the heads of those
// streams. Where others write too, it asks for everything in one round trip.
func (l *Ledger) catchUp(t tx, streams []string) error {
	p := &l.tip
	var h head
	var news *news
	h.read(t)
	if p.shared {
		news = p.ask(t, streams)
	}
	if err := t.flush(); err != nil {
		return err
	}
	if err := h.supported(); err != nil {
		return err
	}
	if p.shared = p.control == nil || !bytes.Equal(h.checkpoint, p.checkpoint); p.shared {
		if news == nil {
			news = p.ask(t, streams)
		}
		return l.adopt(t, &h, news)
	}
	if len(p.heads) > maxHeads {
		clear(p.heads)
	}
	fresh := map[string]int64{}
	t.heads(slices.DeleteFunc(streams, func(name string) bool { _, known := p.heads[name]; return known }), fresh)
	if err := t.flush(); err != nil {
		return err
	}
	maps.Copy(p.heads, fresh)
	return nil
}

// news is what a writer must read after somebody else has written.
type news struct {
	heads      map[string]int64
	ours, last []byte // the hashes of the last entry that we saw, and of the last now
}

func (p *tip) ask(t tx, streams []string) *news {
	n := &news{heads: map[string]int64{}}
	t.do(into(&n.ours), selectHashes, p.tree.Size()-1)
	t.do(into(&n.last), `SELECT hashes FROM entries ORDER BY seq DESC LIMIT 1`)
	t.heads(append([]string{record.Control}, streams...), n.heads)
	return n
}

func (l *Ledger) adopt(t tx, h *head, n *news) error {
	p := &l.tip
	if err := t.flush(); err != nil {
		return err
	}
	if !bytes.Equal(n.ours, p.last) {
		// An idle process may find that the last entry it saw has been archived.
		if archived, err := readHorizon(t); err != nil {
			return err
		} else if n.ours != nil || p.tree.Size() > archived.Before {
			p.lost.Store(true)
			return ErrRolledBack
		}
	}
	c := p.control
	if c == nil || c.head != n.heads[record.Control] {
		var err error
		if c, err = readControl(t); err != nil {
			return err
		}
	}
	tree, err := h.tree(c.keys)
	if err != nil {
		return err
	}
	p.checkpoint, p.tree, p.last, p.clock, p.control, p.heads = h.checkpoint, tree, n.last, h.clock, c, n.heads
	l.learn(c)
	return nil
}
