package guest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// An inputReader holds the buffers that reading JSON reuses.
type inputReader struct {
	source  bytes.Reader
	decoder jsontext.Decoder
	pairs   [][2]Value
}

// writeJSON copies a document into the heap. Whatever is not plainly valid
// JSON is deferred, so the interpreter alone decides how to read it.
func (h *Heap) writeJSON(document []byte) Value {
	h.input.source.Reset(document)
	h.input.decoder.Reset(&h.input.source, jsontext.AllowDuplicateNames(true))
	v := h.decode()
	if _, err := h.input.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		panic(failure{ErrDeferred})
	}
	return v
}

func (h *Heap) decode() Value {
	d := &h.input.decoder
	if k := d.PeekKind(); k == '[' || k == '{' {
		start := len(h.pending)
		orDefer(d.ReadToken())
		for next := d.PeekKind(); next != ']' && next != '}'; next = d.PeekKind() {
			v := h.decode()
			h.pending = append(h.pending, v)
		}
		orDefer(d.ReadToken())
		if k == '[' {
			return h.collect(kindArray, start)
		}
		h.sortPairs(h.pending[start:])
		return h.collect(kindObject, start)
	}
	switch raw := orDefer(d.ReadValue()); raw[0] {
	case 'n':
		return theNull
	case 'f':
		return theFalse
	case 't':
		return theTrue
	case '"':
		if bytes.IndexByte(raw, '\\') >= 0 {
			return writeString(h, orDefer(jsontext.AppendUnquote(nil, raw)))
		}
		return writeString(h, raw[1:len(raw)-1])
	default:
		return h.writeNumber(string(raw))
	}
}

func orDefer[T any](v T, err error) T {
	if err != nil {
		panic(failure{ErrDeferred})
	}
	return v
}

// sortPairs orders alternating string keys and values by key.
func (h *Heap) sortPairs(items []Value) {
	pairs := h.input.pairs[:0]
	for i := 0; i+1 < len(items); i += 2 {
		pairs = append(pairs, [2]Value{items[i], items[i+1]})
	}
	h.input.pairs = pairs
	slices.SortFunc(pairs, func(a, b [2]Value) int {
		order := bytes.Compare(h.text(a[0]), h.text(b[0]))
		if order == 0 && a != b {
			panic(failure{ErrDeferred}) // a key is repeated
		}
		return order
	})
	for i, pair := range pairs {
		items[2*i], items[2*i+1] = pair[0], pair[1]
	}
}

// appendJSON writes v byte for byte as encoding/json writes the interpreter's
// results. Values share their parts, so the text can outgrow the heap.
func (h *Heap) appendJSON(out []byte, v Value, limit int) []byte {
	if len(out) > limit {
		panic(failure{ErrMemory})
	}
	switch kind, n := h.kind(v), h.size(v); {
	case kind == kindNull:
		return append(out, "null"...)
	case kind == kindBoolean:
		return strconv.AppendBool(out, v == theTrue)
	case kind == kindNumber && n == 0:
		return strconv.AppendInt(out, h.integer(v), 10)
	case kind == kindString && plain(h.text(v)):
		return append(append(append(out, '"'), h.text(v)...), '"')
	case kind == kindArray || kind == kindSet:
		out = append(out, '[')
		for i := range n {
			if i > 0 {
				out = append(out, ',')
			}
			out = h.appendJSON(out, h.item(v, i), limit)
		}
		return append(out, ']')
	case kind == kindObject && h.stringKeys(v):
		out = append(out, '{')
		for i := range n {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(h.appendJSON(out, h.item(v, 2*i), limit), ':')
			out = h.appendJSON(out, h.item(v, 2*i+1), limit)
		}
		return append(out, '}')
	}
	return append(out, orDefer(json.Marshal(orDefer(ast.JSON(h.convert(v)))))...)
}

// stringKeys looks at both ends of an object, since keys are sorted by kind.
func (h *Heap) stringKeys(v Value) bool {
	n := h.size(v)
	return n == 0 || h.kind(h.item(v, 0)) == kindString && h.kind(h.item(v, 2*n-2)) == kindString
}

// plain reports whether encoding/json would write s without escapes.
func plain(s []byte) bool {
	for _, c := range s {
		if c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			return false
		}
	}
	return true
}
