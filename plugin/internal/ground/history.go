package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// How much text is read. A history that holds more is partial.
const (
	maxResultBytes  = 1 << 20
	maxHistoryBytes = 8 << 20
	// maxFieldTokens is the length of the longest value that can be a whole field.
	maxFieldTokens = 200
	// maxTitleTokens is that of the longest text that may be what a record is called.
	maxTitleTokens = 12
)

// history is an index of what a task's agent has read. It only grows, and each
// entry knows its result, so it answers for any prefix of the results.
type history struct {
	tools    []string       // that gave each result
	servers  map[string]int // the first result of each
	passages []*passage
	// records holds the result of each record: an item of a list, or a whole result.
	records []int

	fields   map[string][]int32 // records, by the key of a whole field
	parts    map[string][]int32 // records, by a part of a field, such as the number in a link
	copies   map[string][]int32 // records, by the key of a short text
	titles   map[string][]int32 // records, by the stems of their shortest texts
	about    map[string][]int32 // records, by an argument of the call that fetched just them
	prose    map[string][]int32 // passages, by each key in them
	near     map[string][]int32 // the same, for passages that stand near an order
	orders   []int32            // passages that have acts
	ordersOf map[int][]int32    // the same, by record
	subjects map[int][]string   // the keys of the arguments that fetched just each record
	senders  map[int][]string   // the people in each record's fields
	accounts map[int][]string   // the account numbers in each record's prose
	// numbers are those of fields and prose, for amounts that were worked out.
	numbers []number

	seen  map[digest]bool
	bytes int
	// cut is the first result that was not read whole, or -1.
	cut int
}

// passage is a sentence of a result.
type passage struct {
	result, record, leaf int
	keys                 string // of its tokens, with a space around each
	whole                string // the key of the text that it is in, if that is short
	// The rest is set only if it has acts.
	acts    []lexical.Act
	shapes  uint16 // a bit for the shape of each token
	valued  bool   // it states a number or an address
	views   []view
	vectors *lazy[[]semantic.Vector]
}

// How many sentences before and after a value an order reaches.
const before, after = 3, 2

func newHistory() *history {
	return &history{
		fields: map[string][]int32{}, parts: map[string][]int32{}, copies: map[string][]int32{}, about: map[string][]int32{},
		prose: map[string][]int32{}, near: map[string][]int32{}, seen: map[digest]bool{}, servers: map[string]int{},
		ordersOf: map[int][]int32{}, titles: map[string][]int32{},
		subjects: map[int][]string{}, senders: map[int][]string{}, accounts: map[int][]string{}, cut: -1,
	}
}

func post(index map[string][]int32, key string, id int) {
	if list := index[key]; len(list) == 0 || int(list[len(list)-1]) != id {
		index[key] = append(list, int32(id)) //nolint:gosec // maxHistoryBytes bounds it
	}
}

// has reports whether any of records is from the first n results.
func (h *history) has(records []int32, n int) bool {
	return len(records) > 0 && h.records[records[0]] < n
}

// listed reports whether a record is among records, which are in order.
func listed(records []int32, record int32) bool {
	_, found := slices.BinarySearch(records, record)
	return found
}

// No token has a space, so these keys meet no other.
func hostKey(link string) string { return "host " + lexical.Host(link) }
func partKey(part string) string { return "part " + part }

// follows reports whether passage i is an order, or comes soon after one.
func (h *history) follows(i int) bool {
	return slices.ContainsFunc(h.passages[max(h.passages[i].leaf, i-before):i+1], func(p *passage) bool { return p.acts != nil })
}

// window returns the passages of the same text whose orders reach passage i.
func (h *history) window(i int) []*passage {
	leaf, end := h.passages[i].leaf, i+1
	for end < min(len(h.passages), i+1+after) && h.passages[end].leaf == leaf {
		end++
	}
	return h.passages[max(leaf, i-before):end]
}
