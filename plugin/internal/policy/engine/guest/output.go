package guest

import (
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"
)

// plainValue returns what [ast.JSON] makes of v, without building its term.
func (h *Heap) plainValue(v Value) any {
	switch kind, n := h.kind(v), h.size(v); {
	case kind == kindNumber:
		return json.Number(h.number(v))
	case kind == kindString:
		return string(h.text(v))
	case kind == kindArray || kind == kindSet:
		items := make([]any, n)
		for i := range n {
			items[i] = h.plainValue(h.item(v, i))
		}
		return items
	case kind == kindObject && h.stringKeys(v):
		members := make(map[string]any, n)
		for i := range n {
			members[string(h.text(h.item(v, 2*i)))] = h.plainValue(h.item(v, 2*i+1))
		}
		return members
	}
	return orDefer(ast.JSON(h.convert(v)))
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
	return append(out, orDefer(json.Marshal(h.plainValue(v)))...)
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
