package guest

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
)

func (h *Heap) kind(v Value) byte   { return h.bytes[v] }
func (h *Heap) size(v Value) uint32 { return h.word(v + 4) }

// item returns the i-th value of a collection. An object has two for a pair.
func (h *Heap) item(v Value, i uint32) Value { return h.word(h.word(v+8) + 4*i) }

func (h *Heap) text(v Value) []byte {
	at := h.word(v + 8)
	return h.bytes[at : at+h.size(v)]
}

func (h *Heap) prefix(v Value) uint32 { return h.word(v + 12) }

func (h *Heap) integer(v Value) int64 {
	return int64(math.Float64frombits(binary.LittleEndian.Uint64(h.bytes[v+8:])))
}

func (h *Heap) number(v Value) ast.Number {
	if n := h.size(v); n > 0 {
		return ast.Number(h.bytes[v+cell : v+cell+n])
	}
	return ast.Number(strconv.FormatInt(h.integer(v), 10))
}

// read converts v once, however many collections and calls share it.
func (h *Heap) read(v Value) *ast.Term {
	known := h.terms
	if v < h.word(atBase) {
		known = h.constants
	}
	term, ok := known[v]
	if !ok {
		term = ast.NewTerm(h.convert(v))
		known[v] = term
		if h.kind(v) >= kindArray || h.size(v) > 64 {
			h.origins[term] = v
		}
	}
	return term
}

func (h *Heap) convert(v Value) ast.Value {
	switch h.kind(v) {
	case kindNull:
		return ast.Null{}
	case kindBoolean:
		return ast.Boolean(v == theTrue)
	case kindNumber:
		return h.number(v)
	case kindString:
		return ast.String(h.text(v))
	case kindObject:
		pairs := make([][2]*ast.Term, h.size(v))
		for i := range h.size(v) {
			pairs[i] = ast.Item(h.read(h.item(v, 2*i)), h.read(h.item(v, 2*i+1)))
		}
		return ast.NewObject(pairs...)
	}
	elements := make([]*ast.Term, h.size(v))
	for i := range h.size(v) {
		elements[i] = h.read(h.item(v, i))
	}
	if h.kind(v) == kindSet {
		return ast.NewSet(elements...)
	}
	return ast.NewArray(elements...)
}

// write copies a value into the heap. OPA lists keys and members in order.
func (h *Heap) write(value ast.Value) Value {
	start := len(h.pending)
	push := func(t *ast.Term) {
		v, ok := h.origins[t]
		if !ok {
			v = h.write(t.Value)
		}
		h.pending = append(h.pending, v)
	}
	switch value := value.(type) {
	case ast.Null:
		return theNull
	case ast.Boolean:
		if value {
			return theTrue
		}
		return theFalse
	case ast.Number:
		return h.writeNumber(string(value))
	case ast.String:
		return writeString(h, value)
	case *ast.Array:
		value.Foreach(push)
		return h.collect(kindArray, start)
	case ast.Set:
		value.Foreach(push)
		return h.collect(kindSet, start)
	case ast.Object:
		value.Foreach(func(k, v *ast.Term) { push(k); push(v) })
		return h.collect(kindObject, start)
	}
	panic(failure{fmt.Errorf("a %s is not a value", ast.ValueName(value))})
}

// newCell returns a cell with extra bytes after it, at which it points.
func (h *Heap) newCell(kind, size, extra uint32) Value {
	v := h.alloc(cell + extra)
	h.put(v, kind)
	h.put(v+4, size)
	h.put(v+8, v+cell)
	return v
}

func writeString[S ~string | ~[]byte](h *Heap, s S) Value {
	v := h.newCell(kindString, length(s), length(s))
	copy(h.bytes[v+cell:], s)
	var prefix [4]byte
	copy(prefix[:], s)
	h.put(v+12, binary.BigEndian.Uint32(prefix[:]))
	return v
}

func (h *Heap) writeNumber(text string) Value {
	// Out of range, this is an infinity or zero, which still orders correctly
	// against every other approximation. Ties are settled from the text.
	nearest, _ := strconv.ParseFloat(text, 64)
	var digits [20]byte
	if math.Abs(nearest) < 1<<53 && string(strconv.AppendInt(digits[:0], int64(nearest), 10)) == text {
		if text = ""; nearest >= 0 && nearest < smallIntegers && h.word(atNext) >= theIntegers+cell*smallIntegers {
			return theIntegers + cell*Value(nearest)
		}
	}
	v := h.newCell(kindNumber, length(text), length(text))
	binary.LittleEndian.PutUint64(h.bytes[v+8:], math.Float64bits(nearest))
	copy(h.bytes[v+cell:], text)
	return v
}

// collect makes a collection of the pending values from start on.
func (h *Heap) collect(kind uint32, start int) Value {
	items := h.pending[start:]
	h.pending = h.pending[:start]
	n := length(items)
	size := n
	if kind == kindObject {
		size /= 2
	}
	v := h.newCell(kind, size, 4*min(n, MaxMemory/4))
	for i := range n {
		h.put(v+cell+4*i, items[i])
	}
	return v
}

// markStored flags the collections in v where a number and its text could
// name the same element.
func (h *Heap) markStored(v Value) {
	switch h.kind(v) {
	case kindArray:
		h.bytes[v+1] |= flagStored
		for i := range h.size(v) {
			h.markStored(h.item(v, i))
		}
	case kindObject:
		for i := range h.size(v) {
			if key := h.text(h.item(v, 2*i)); len(key) > 0 && slices.Contains([]byte("-.0123456789"), key[0]) {
				h.bytes[v+1] |= flagStored
			}
			h.markStored(h.item(v, 2*i+1))
		}
	}
}
