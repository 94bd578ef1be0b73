// Package guest is the Wasm side of the engine. It translates OPA's plan of a
// query to a module, and reads and writes Rego values in that module's memory.
// It does not run Wasm, and needs no cgo.
//
// # Values
//
// A value is the address of a 16-byte cell. Address 0 is undefined.
//
//	kind       byte 0  byte 1  bytes 4-7    bytes 8-11     bytes 12-15
//	null       1
//	boolean    2
//	number     3               text length  the nearest float64
//	string     4               length       bytes          prefix
//	array      5       flags   elements     values         room, in values
//	object     6       flags   pairs        keys, values   room, in values
//	set        7       flags   members      values         room, in values
//
// Kinds are numbered in Rego's order of types. Objects and sets are kept
// sorted, so they iterate as in the interpreter. There is one null, one false
// and one true. An integer below 2^53 in its usual spelling has no text; any
// other number keeps its text right after the cell. A string's prefix is its
// first four bytes as a big-endian number, which tells most keys apart.
//
// # Memory
//
// A frame, through which guest and host pass everything, is followed by the
// constants and the data, and then by a heap that each evaluation starts anew.
// Nothing is freed. runtime.wat holds the guest's view of the same layout.
package guest

import (
	"encoding/binary"
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A Value is the address of a Rego value in a Heap, or 0 for undefined.
type Value = uint32

const (
	kindNull = iota + 1
	kindBoolean
	kindNumber
	kindString
	kindArray
	kindObject
	kindSet
)

// flagStored marks a part of data that the interpreter would index by the
// text of a key, so that 1 finds "1" and "1" finds 1.
const flagStored = 2

// Addresses in the frame, and of the values that every module has.
const (
	atBase      = 16 // where the heap starts
	atNext      = 20 // its first free byte
	atEnd       = 24 // the size of memory, less slack
	atPlan      = 28 // which plan to run
	atInput     = 32
	atResult    = 36 // of the plan, or of a builtin
	atRequest   = 40 // a builtin's name, or a request below
	atArguments = 48
	theNull     = 112
	theFalse    = 128
	theTrue     = 144
	theIntegers = 160 // 0 to smallIntegers-1

	cell          = 16
	smallIntegers = 64
	maxArguments  = (theNull - atArguments) / 4
	slack         = 16 // lets the guest read strings eight bytes at a time
)

// What the guest may ask for, besides a builtin.
const (
	requestDefer   = 1
	requestMemory  = 2
	requestCompare = 3
)

const (
	// PageSize is the unit in which Wasm memory grows.
	PageSize = 1 << 16
	// MaxMemory keeps every sum of two sizes within 32 bits.
	MaxMemory = 1 << 30
)

var (
	// ErrDeferred means that the guest met a case that it leaves to the
	// interpreter, such as a conflict between rules.
	ErrDeferred = errors.New("left to the interpreter")
	// ErrMemory means that the heap could not grow.
	ErrMemory = errors.New("the policy ran out of memory")
)

// A Memory is the linear memory of one instance.
type Memory interface {
	// Bytes returns all of it. The slice is valid until the memory grows.
	Bytes() []byte
	// Grow adds pages, or reports that it cannot.
	Grow(pages uint32) bool
}

// A Heap is the host's access to the values in a Memory. It is not safe for
// concurrent use.
type Heap struct {
	memory Memory
	bytes  []byte

	constants map[Value]*ast.Term // what was read below the heap's start
	terms     map[Value]*ast.Term // what was read in this evaluation
	origins   map[*ast.Term]Value // the reverse, for large values that a builtin may return
	pending   []Value             // elements of the collections being written
	pairs     []pair              // of the object being sorted
}

// NewHeap returns the heap of a fresh instance of a translated module.
func NewHeap(memory Memory) *Heap {
	h := &Heap{
		memory:    memory,
		constants: map[Value]*ast.Term{}, terms: map[Value]*ast.Term{}, origins: map[*ast.Term]Value{},
	}
	h.remap()
	return h
}

// Size returns the bytes of memory that the instance holds.
func (h *Heap) Size() int {
	h.sync()
	return len(h.bytes)
}

func (h *Heap) remap() {
	h.bytes = h.memory.Bytes()
	h.put(atEnd, length(h.bytes)-slack)
}

// sync notices memory that the guest has added. Wasm memory never moves in
// the engine's configuration, so the frame can be read through the old slice.
func (h *Heap) sync() {
	if h.word(atEnd) != length(h.bytes)-slack {
		h.remap()
	}
}

func (h *Heap) word(at uint32) uint32 { return binary.LittleEndian.Uint32(h.bytes[at:]) }
func (h *Heap) put(at, word uint32)   { binary.LittleEndian.PutUint32(h.bytes[at:], word) }

// length returns the length of s, and unwinds if no memory could hold it.
func length[S ~string | ~[]byte | ~[]Value](s S) uint32 {
	n := len(s)
	if n > MaxMemory {
		panic(failure{ErrMemory})
	}
	return uint32(n)
}

func (h *Heap) alloc(size uint32) uint32 {
	at := h.word(atNext)
	next := at + (size+7)&^7
	if end := h.word(atEnd); next > end {
		if next > MaxMemory-PageSize || !h.memory.Grow((next-end)/PageSize+1) {
			panic(failure{ErrMemory})
		}
		h.remap()
	}
	h.put(atNext, next)
	return at
}

// A failure unwinds a recursive read or write, up to the exported method.
type failure struct{ err error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}
