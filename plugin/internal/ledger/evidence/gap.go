package evidence

import (
	"bytes"
	"errors"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// GapLeaf stands in the place of a leaf in a gap.
const GapLeaf = "null"

// Gap reports whether s is no entry, but stands for all the positions after
// whatever is stored before it, up to its own. Those make one complete subtree,
// and Hashes, which is that of the entry that was at Seq, has its root.
func (s Stored) Gap() bool { return string(s.Leaf) == GapLeaf }

// Gaps returns the positions of the fewest gaps that stand for the entries
// from one position up to, but without, another.
func Gaps(from, to int64) (positions []int64) {
	for from < to {
		from += 1 << min(bits.TrailingZeros64(uint64(from)), bits.Len64(uint64(to-from))-1) //nolint:gosec // not negative
		positions = append(positions, from-1)
	}
	return positions
}

// Skip appends the subtree that a gap stands for. It fails, and changes
// nothing, if the gap does not fit the tree's end.
func (t *Tree) Skip(gap Stored) error {
	leaves := gap.Seq + 1 - t.size
	level := bits.TrailingZeros64(uint64(leaves)) //nolint:gosec // checked below
	if leaves <= 0 || leaves != 1<<level || t.size%leaves != 0 || len(gap.Hashes) < (level+1)*tlog.HashSize {
		return errors.New("the gap is not a complete subtree with its hash")
	}
	grown, upper := t.Clone(), gap.Hashes[level*tlog.HashSize:]
	if !bytes.Equal(grown.add(level, tlog.Hash(upper)), upper) {
		return errors.New("the hashes of the gap do not follow from the entries before it")
	}
	*t = grown
	return nil
}

// Extent says how much of a log is at hand. The zero value is all of it.
type Extent struct {
	// Archived is the position before which entries have been archived, and so
	// may lack their text with no erasure to show for it.
	Archived int64 `json:"archived,omitempty"`
	// From is the position from which every entry is there. Before it may be gaps.
	From int64 `json:"from,omitempty"`
	// To is set for archive files without their ledger. From it on may be gaps too.
	To int64 `json:"to,omitempty"`
}

// Holds reports whether the entry at a position must be at hand.
func (x Extent) Holds(seq int64) bool { return seq >= x.From && (x.To == 0 || seq < x.To) }
