package guest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is that of encoding/json, with which the interpreter reads.
const maxDepth = 10_000

// A reader copies JSON into a heap. Whatever is not plainly valid JSON is
// deferred, so the interpreter alone decides how to read it.
type reader struct {
	*Heap
	rest []byte
}

func (h *Heap) writeJSON(document []byte) Value {
	r := reader{h, document}
	v := r.value(1)
	r.skipSpace()
	deferUnless(len(r.rest) == 0)
	return v
}

func (r *reader) value(depth int) Value {
	switch {
	case r.takes('"'):
		return r.string()
	case r.takes('{'):
		return r.collection(kindObject, '}', depth)
	case r.takes('['):
		return r.collection(kindArray, ']', depth)
	}
	return r.literal()
}

// takes consumes c, if only white space comes before it.
func (r *reader) takes(c byte) bool {
	if r.skipSpace(); len(r.rest) == 0 || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *reader) skipSpace() {
	for len(r.rest) > 0 && isSpace(r.rest[0]) {
		r.rest = r.rest[1:]
	}
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func (r *reader) collection(kind uint32, closing byte, depth int) Value {
	deferUnless(depth <= maxDepth)
	start := len(r.pending)
	for !r.takes(closing) {
		deferUnless(len(r.pending) == start || r.takes(','))
		if kind == kindObject {
			deferUnless(r.takes('"'))
			r.push(r.string())
			deferUnless(r.takes(':'))
		}
		r.push(r.value(depth + 1))
	}
	if kind == kindObject {
		r.sortPairs(r.pending[start:])
	}
	return r.collect(kind, start)
}

func (r *reader) push(v Value) { r.pending = append(r.pending, v) }

// string reads a string whose opening quote is taken.
func (r *reader) string() Value {
	rest, end, verbatim := r.rest, 0, true
	for ; end < len(rest) && rest[end] != '"'; end++ {
		if c := rest[end]; c == '\\' {
			end, verbatim = end+1, false
		} else if c < ' ' || c >= utf8.RuneSelf {
			verbatim = false
		}
	}
	deferUnless(end < len(rest))
	if r.rest = rest[end+1:]; verbatim {
		return writeString(r.Heap, rest[:end])
	}
	return writeString(r.Heap, orDefer(jsontext.AppendUnquote(nil, slices.Concat([]byte{'"'}, rest[:end+1]))))
}

func (r *reader) literal() Value {
	end := slices.IndexFunc(r.rest, func(c byte) bool { return c == ',' || c == '}' || c == ']' || isSpace(c) })
	if end < 0 {
		end = len(r.rest)
	}
	text := r.rest[:end]
	r.rest = r.rest[end:]
	switch string(text) {
	case "null":
		return theNull
	case "false":
		return theFalse
	case "true":
		return theTrue
	}
	if end == 1 && '0' <= text[0] && text[0] <= '9' {
		return theIntegers + cell*Value(text[0]-'0')
	}
	deferUnless(json.Valid(text)) // and no other value starts as it does
	return r.writeNumber(string(text))
}

// sortPairs orders alternating string keys and values by key.
func (h *Heap) sortPairs(items []Value) {
	pairs := h.pairs[:0]
	for i := 0; i+1 < len(items); i += 2 {
		pairs = append(pairs, pair{h.prefix(items[i]), items[i], items[i+1]})
	}
	h.pairs = pairs
	slices.SortFunc(pairs, func(a, b pair) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		order := bytes.Compare(h.text(a.key), h.text(b.key))
		deferUnless(order != 0 || a == b) // a key is repeated
		return order
	})
	for i, p := range pairs {
		items[2*i], items[2*i+1] = p.key, p.value
	}
}

type pair struct {
	prefix     uint32 // of the key
	key, value Value
}

func deferUnless(sure bool) {
	if !sure {
		panic(failure{ErrDeferred})
	}
}

func orDefer[T any](v T, err error) T {
	deferUnless(err == nil)
	return v
}
