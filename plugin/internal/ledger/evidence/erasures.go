package evidence

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	strict "github.com/go-json-experiment/json"

	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// MaxErased is the most entries that one erasure lists.
const MaxErased = 4096

// erasures is a bit set of the entries whose private parts are gone, and that
// no erasure has listed yet.
type erasures map[int64]uint64

func (s erasures) add(seq int64) { s[seq/64] |= 1 << (seq % 64) }

func (s erasures) take(seq int64) bool {
	word, bit := s[seq/64], uint64(1)<<(seq%64)
	if s[seq/64] = word &^ bit; word&^bit == 0 {
		delete(s, seq/64)
	}
	return word&bit != 0
}

func (s erasures) all(yield func(int64) bool) {
	for _, i := range slices.Sorted(maps.Keys(s)) {
		for word := s[i]; word != 0; word &= word - 1 {
			if !yield(i*64 + int64(bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// explain takes out the entries that an erasure lists, from a position on.
func (s erasures) explain(e Entry, from int64) (err error) {
	var body record.Erasure
	if err := strict.Unmarshal(e.Body, &body); err != nil {
		return fmt.Errorf("the erasure is unreadable: %w", err)
	}
	listed := 0
	for _, span := range body.Entries {
		for seq := span[0]; seq <= span[1]; seq++ {
			if listed++; seq < 0 || listed > MaxErased {
				return errors.New("the erasure's list is malformed")
			}
			if seq >= from && !s.take(seq) && err == nil {
				err = fmt.Errorf("it lists entry %d, which is not erased", seq)
			}
		}
	}
	return err
}
