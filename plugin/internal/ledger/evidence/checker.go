package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	strict "github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// The parts of a ledger that can be damaged.
const (
	InLeaf       = "leaf"       // the entry cannot be believed
	InPrivate    = "private"    // its private part was changed, or removed unrecorded
	InOrder      = "order"      // entries are missing, repeated or out of place
	InKeys       = "keys"       // a key entry breaks the rules of enrolment
	InCheckpoint = "checkpoint" // the log is not the one that was signed
	InIndex      = "index"      // something derived from the leaves disagrees with them
	InArchive    = "archive"    // an archive file is missing, or not as it was written
)

// Damage is one fault.
type Damage struct {
	Seq     int64  `json:"entry"` // -1 if it lies in no one entry
	Part    string `json:"part"`
	Problem string `json:"problem"`
}

func (d Damage) Error() string {
	if d.Seq < 0 {
		return d.Problem
	}
	return fmt.Sprintf("entry %d: %s", d.Seq, d.Problem)
}

// Audit is what a checker is given from outside the ledger.
type Audit struct {
	// Trusted are keys from a source that the auditor trusts. Without them the
	// log is only held against the keys that it enrols itself.
	Trusted KeySet
	// Kept are checkpoints that were kept elsewhere. Only they can show that
	// the log was cut short, or rewritten by somebody who holds its key.
	Kept []Checkpoint
	// LeavesOnly is for an export that leaves out the private parts.
	LeavesOnly bool
	// Extent is the log's own word on what it lacks, which its archive entry must bear out.
	Extent Extent
	// Report, if not nil, is called for each fault.
	Report func(Damage)
}

// Summary is what a whole log amounts to.
type Summary struct {
	Checkpoint Checkpoint
	Keys       KeySet
	Entries    int64
	Faults     int64
	// Signed says that the entries found intact are those that the log's
	// checkpoint covers, under a key that Audit.Trusted vouches for if it was
	// given. If it is false, no entry can be believed.
	Signed bool
	// Witnessed is the size of the largest kept checkpoint that the log extends.
	Witnessed int64
	// Unmatched counts the kept checkpoints that end among entries which are not at hand.
	Unmatched int
	// Archive is the latest archive entry's body.
	Archive record.Archive
}

// Checker checks a log, entry by entry, and goes on after a fault. Its memory
// is the tree's edge, and a bit for each erased entry.
type Checker struct {
	audit   Audit
	summary Summary
	next    int64 // the position that should come next
	// Where a leaf and its stored hash disagree, either may be the one that
	// changed. If a checkpoint fits either tree, all other entries are sound.
	byLeaves, byHashes Tree
	forked, broken     bool
	matched            int // how many of audit.Kept the log has reached
	agree, inGap       []bool
	absent             erasures
}

// NewChecker returns a checker at the start of a log.
func NewChecker(a Audit) *Checker {
	a.Kept = slices.SortedFunc(slices.Values(a.Kept), func(x, y Checkpoint) int { return cmp.Compare(x.Size, y.Size) })
	c := &Checker{audit: a, agree: make([]bool, len(a.Kept)), inGap: make([]bool, len(a.Kept)), absent: erasures{}}
	c.holdKept()
	return c
}

// Fault reports damage that the caller found.
func (c *Checker) Fault(seq int64, part, format string, args ...any) {
	c.summary.Faults++
	if c.audit.Report != nil {
		c.audit.Report(Damage{seq, part, fmt.Sprintf(format, args...)})
	}
}

// Visit takes the next entry or gap, and gives visit what [Checker.Add] says of an entry.
func (c *Checker) Visit(s Stored, visit func(Entry, error) error) error {
	if x := c.audit.Extent; !s.Gap() || s.Seq >= x.From && (x.To == 0 || c.next < x.To) {
		return visit(c.Add(s))
	}
	if !c.broken {
		err := c.byLeaves.Skip(s)
		if c.forked && c.byHashes.Skip(s) == nil && err != nil {
			c.byLeaves, err = c.byHashes.Clone(), nil // the leaf that changed was reported
		}
		if c.broken = err != nil; c.broken {
			c.Fault(s.Seq, InOrder, "%v", err)
		}
	}
	c.next = max(c.next, s.Seq+1)
	for ; c.matched < len(c.agree) && c.audit.Kept[c.matched].Size < c.next; c.matched++ {
		c.inGap[c.matched] = true
	}
	c.holdKept()
	return nil
}

// Root is the hash of the log so far.
func (c *Checker) Root() tlog.Hash { return c.byLeaves.Root() }

// Add takes the next entry, and returns what can be read of it. The error is
// nil if it is intact as far as it alone can show: [Checker.Finish] has the last word.
func (c *Checker) Add(s Stored) (Entry, error) {
	c.summary.Entries++
	hash := tlog.RecordHash(s.Leaf)
	e, err := s.open(hash)
	if s.Seq < c.next {
		c.Fault(s.Seq, InOrder, "it stands where entry %d should", c.next)
		return e, errors.New("the entry is out of place")
	}
	if s.Seq > c.next {
		c.Fault(c.next, InOrder, "it is missing, and the next is entry %d", s.Seq)
		c.broken = true
	}
	c.next = s.Seq + 1
	switch {
	case errors.Is(err, ErrPrivate):
		c.Fault(s.Seq, InPrivate, "%v", err)
	case err != nil:
		c.Fault(s.Seq, InLeaf, "%v", err)
	default:
		err = c.follow(e)
	}
	if !c.broken {
		c.grow(s, hash)
	}
	return e, err
}

// follow applies what an entry says about the log itself.
func (c *Checker) follow(e Entry) error {
	if e.Erased && !c.audit.LeavesOnly && e.Seq >= c.audit.Extent.Archived {
		c.absent.add(e.Seq)
	}
	switch {
	case e.Kind == record.KindErasure && !c.audit.LeavesOnly:
		if err := c.absent.explain(e, c.audit.Extent.Archived); err != nil {
			c.Fault(e.Seq, InPrivate, "%v", err)
		}
	case e.Kind == record.KindArchive:
		if err := strict.Unmarshal(e.Body, &c.summary.Archive); err != nil {
			c.Fault(e.Seq, InLeaf, "the archive entry is unreadable: %v", err)
		}
	case e.Kind == record.KindKey:
		keys, root, err := c.summary.Keys.With(e)
		if err == nil && !c.broken && !c.hasRoot(root) {
			err = errors.New("the log before it is not the one that this key was enrolled on")
		}
		c.summary.Keys = keys
		if err != nil {
			c.Fault(e.Seq, InKeys, "%v", err)
			return err
		}
	}
	return nil
}

func (c *Checker) grow(s Stored, hash tlog.Hash) {
	claimed := hash
	if len(s.Hashes) >= tlog.HashSize {
		claimed = tlog.Hash(s.Hashes)
	}
	if claimed != hash && !c.forked {
		c.forked, c.byHashes = true, c.byLeaves.Clone()
	}
	one := c.byLeaves.Add(hash)
	other := one
	if c.forked {
		other = c.byHashes.Add(claimed)
	}
	if claimed == hash && len(s.Hashes) > tlog.HashSize && !bytes.Equal(s.Hashes, one) && !bytes.Equal(s.Hashes, other) {
		c.Fault(s.Seq, InIndex, "the subtree hashes stored with it are not those of the leaves")
	}
	c.holdKept()
}

func (c *Checker) hasRoot(root tlog.Hash) bool {
	return c.byLeaves.Root() == root || c.forked && c.byHashes.Root() == root
}

func (c *Checker) holdKept() {
	for ; c.matched < len(c.agree) && c.audit.Kept[c.matched].Size <= c.next; c.matched++ {
		c.agree[c.matched] = c.hasRoot(c.audit.Kept[c.matched].Root)
	}
}

// Abandon ends a check that damage to an archive file has cut short.
func (c *Checker) Abandon(damage error) Summary {
	c.Fault(-1, InArchive, "%v", damage)
	return c.summary
}

// Finish takes the log's own checkpoint, after its last entry.
func (c *Checker) Finish(checkpoint []byte) Summary {
	for seq := range c.absent.all {
		c.Fault(seq, InPrivate, "its private part is gone, and no erasure lists it")
	}
	x := c.audit.Extent
	if x.To == 0 && (x.Archived != c.summary.Archive.Before || x.From > x.Archived) {
		c.Fault(-1, InOrder, "it gives %d entries as archived, and its archive entry %d", max(x.Archived, x.From), c.summary.Archive.Before)
	}
	if err := c.checkSigned(checkpoint); err != nil {
		c.Fault(-1, InCheckpoint, "%v", err)
	} else {
		c.summary.Signed = true
	}
	keys := slices.Concat(c.audit.Trusted, c.summary.Keys)
	for i, kept := range c.audit.Kept {
		switch _, err := kept.Verify(keys...); {
		case err != nil:
			c.Fault(-1, InCheckpoint, "a kept checkpoint is not of this log: %v", err)
		case c.inGap[i], kept.Size > c.next && x.To > 0:
			c.summary.Unmatched++
		case kept.Size > c.next:
			c.Fault(-1, InCheckpoint, "the log was cut short: it has %d entries, and a kept checkpoint has %d", c.next, kept.Size)
		case !c.agree[i]:
			c.Fault(-1, InCheckpoint, "the log was rewritten: its first %d entries are not those of a kept checkpoint", kept.Size)
		default:
			c.summary.Witnessed = kept.Size
		}
	}
	return c.summary
}

func (c *Checker) checkSigned(note []byte) (err error) {
	if c.summary.Checkpoint, err = ParseCheckpoint(note); err != nil {
		return err
	}
	head := c.summary.Checkpoint
	key, _ := c.summary.Keys.Current(ForCheckpoints)
	if _, err := head.Verify(key); err != nil {
		return err
	}
	switch {
	case len(c.audit.Trusted) > 0 && !c.summary.Keys.Vouched(c.audit.Trusted):
		return fmt.Errorf("the checkpoint key %s is not one of the trusted keys, nor endorsed by one", key.ID)
	case head.Size != c.next:
		return fmt.Errorf("the log has %d entries, and its checkpoint %d", c.next, head.Size)
	case c.broken || !c.hasRoot(head.Root):
		return errors.New("the entries are not those that the checkpoint was signed over")
	}
	return nil
}
