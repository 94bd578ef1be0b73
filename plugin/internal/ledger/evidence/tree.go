package evidence

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// Tree is the right edge of an RFC 6962 tree: enough to add leaves and compute
// the root, in memory that grows with the logarithm of the size. The zero
// value is the empty tree.
type Tree struct {
	size int64
	edge []tlog.Hash // roots of the complete subtrees, largest first
}

// ParseTree is the inverse of [Tree.Edge].
func ParseTree(size int64, edge []byte) (Tree, error) {
	if size < 0 || len(edge) != bits.OnesCount64(uint64(size))*tlog.HashSize {
		return Tree{}, fmt.Errorf("%d bytes are not the edge of a tree of %d leaves", len(edge), size)
	}
	t := Tree{size: size}
	for h := range slices.Chunk(edge, tlog.HashSize) {
		t.edge = append(t.edge, tlog.Hash(h))
	}
	return t, nil
}

// Size is the number of leaves.
func (t *Tree) Size() int64 { return t.size }

// Clone returns a tree that can grow on its own.
func (t *Tree) Clone() Tree { return Tree{t.size, slices.Clone(t.edge)} }

// Add appends a leaf by its hash, and returns the entry's [Stored.Hashes].
func (t *Tree) Add(h tlog.Hash) []byte { return t.add(0, h) }

// add appends a subtree of 2^level leaves, and returns its root and those of the subtrees that it completes.
func (t *Tree) add(level int, h tlog.Hash) []byte {
	stored := slices.Clone(h[:])
	for n := t.size >> level; n&1 == 1; n >>= 1 {
		last := len(t.edge) - 1
		h, t.edge = tlog.NodeHash(t.edge[last], h), t.edge[:last]
		stored = append(stored, h[:]...)
	}
	t.edge = append(t.edge, h)
	t.size += 1 << level
	return stored
}

// Root is the tree's hash.
func (t *Tree) Root() tlog.Hash {
	if t.size == 0 {
		return sha256.Sum256(nil)
	}
	root := t.edge[len(t.edge)-1]
	for _, left := range slices.Backward(t.edge[:len(t.edge)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return root
}

// Edge returns the roots of the complete subtrees, joined.
func (t *Tree) Edge() []byte {
	edge := make([]byte, 0, len(t.edge)*tlog.HashSize)
	for _, h := range t.edge {
		edge = append(edge, h[:]...)
	}
	return edge
}
