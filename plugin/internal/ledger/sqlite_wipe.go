package ledger

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

// erase writes the rows anew. An update would leave each where it is, and so
// free no page that small texts share; this way SQLite packs them together.
func (s *sqliteStore) erase(t tx, entries []int64) error {
	hashes, leaves := make([][]byte, len(entries)), make([][]byte, len(entries))
	for i, seq := range entries {
		t.do(into(&hashes[i], &leaves[i]), `DELETE FROM entries WHERE seq = $1 RETURNING hashes, leaf`, seq)
	}
	for i, seq := range entries {
		t.do(nil, insertEntry, seq, hashes[i], leaves[i], nil)
	}
	return s.wipe(t, entries[0], entries[len(entries)-1])
}

// SQLite's pages, as https://sqlite.org/fileformat2.html#b_tree_pages gives them.
const (
	interiorPage, interiorHeader = 0x05, 12
	leafPage, leafHeader         = 0x0d, 8
	// SQLite rebalances a page with two of its neighbours, and no row is smaller than this.
	rebalancedPages, smallestRow = 3, 40
)

// wipe zeroes the unused middle of each page near some rows. secure_delete
// overwrites what is deleted, but when SQLite then rebalances pages it can leave
// copies of the rows that it moved, where no later erasure would reach them.
func (*sqliteStore) wipe(t tx, first, last int64) error {
	var root, pageSize int64
	t.do(into(&root, &pageSize), `SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'entries'`)
	near := rebalancedPages * pageSize / smallestRow
	t.do(into(&first), `SELECT coalesce(min(seq), $1) FROM (SELECT seq FROM entries WHERE seq < $1 ORDER BY seq DESC LIMIT $2)`, first, near)
	t.do(into(&last), `SELECT coalesce(max(seq), $1) FROM (SELECT seq FROM entries WHERE seq > $1 ORDER BY seq LIMIT $2)`, last, near)
	for pages := []int64{root}; len(pages) > 0; pages = pages[1:] {
		var page []byte
		t.do(into(&page), `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, pages[0])
		if err := t.flush(); err != nil {
			return err
		}
		children, unused, ok := readTablePage(page, first, last)
		if !ok {
			return fmt.Errorf("%w: page %d is not one of a table", ErrDamaged, pages[0])
		}
		if pages = append(pages, children...); !evidence.Blank(unused) {
			clear(unused)
			t.do(nil, `UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, pages[0])
		}
	}
	return t.flush()
}

// readTablePage returns the unused middle of a leaf, or those children of an
// interior page that may have rows between two positions.
func readTablePage(page []byte, first, last int64) (children []int64, unused []byte, ok bool) {
	if len(page) < interiorHeader {
		return nil, nil, false
	}
	cells, content := int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:])-1)+1 // 0 means 65,536
	switch {
	case page[0] == leafPage && leafHeader+2*cells <= content && content <= len(page):
		return nil, page[leafHeader+2*cells : content], true
	case page[0] != interiorPage || interiorHeader+2*cells > len(page):
		return nil, nil, false
	}
	for i := range cells + 1 {
		child, greatest := page[8:], int64(math.MaxInt64) // the last child is in the header
		if i < cells {
			at := int(binary.BigEndian.Uint16(page[interiorHeader+2*i:]))
			if at+5 > len(page) {
				return nil, nil, false
			}
			child, greatest = page[at:], rowID(page[at+4:])
		}
		if greatest >= first {
			children = append(children, int64(binary.BigEndian.Uint32(child)))
		}
		if greatest >= last {
			break
		}
	}
	return children, nil, true
}

// rowID reads one of SQLite's variable-length integers, of under 56 bits.
func rowID(b []byte) (id int64) {
	for _, digit := range b {
		if id = id<<7 | int64(digit&0x7f); digit < 0x80 {
			break
		}
	}
	return id
}
