package dialect

import (
	"cmp"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A chatCall is a call that comes in pieces.
type chatCall struct {
	index        string // as written, or "" if the server gives none
	id, name     string
	envelope     string      // function or custom
	outer, inner wire.Object // the members that do not stream
	text         []byte
}

// join adds a piece to its call.
func (t *chatTry) join(piece wire.Object) error {
	envelope, textKey := "function", "arguments"
	if piece.Has("custom") {
		envelope, textKey = "custom", "input"
	}
	inner := piece.Object(envelope)
	id, name := unquote(piece.Get("id")), unquote(inner.Get("name"))
	c := t.callOf(string(only(piece, "index").Get("index")), id, name)

	if name != c.name { // some servers repeat it
		c.name += name
	}
	if c.id = cmp.Or(c.id, id); inner != nil {
		c.envelope = envelope
	}
	text := inner.Get(textKey)
	if !inner.Has(textKey) || text[0] == '"' {
		text = []byte(unquote(text))
	}
	c.text = append(c.text, text...)
	outer, inner := piece.Without("index", "id", envelope), inner.Without("name", textKey)
	c.outer, c.inner = overlay(c.outer, outer), overlay(c.inner, inner)

	if t.held += len(text) + len(name); len(inner) > 0 || len(outer.Without("type")) > 0 {
		t.held += len(outer.Bytes()) + len(inner.Bytes())
	}
	if len(t.calls) > MaxCalls || t.held > maxCallText {
		return errManyCalls
	}
	return nil
}

// callOf returns the call that a piece continues, or a new one. Compatible
// servers may leave out the index, or give every call the same.
func (t *chatTry) callOf(index, id, name string) *chatCall {
	for _, c := range slices.Backward(t.calls) {
		switch {
		case index != "" && index != c.index, id != "" && c.id != "" && id != c.id:
			continue
		case id == "" && name != "" && len(c.text) > 0 && (index == "" || name != c.name || isWhole(c.text)):
			// The arguments have begun, so a name begins another call.
		case id != "" && name != "" && name != c.name && len(c.text) > 0:
		default:
			return c
		}
		break
	}
	t.calls = append(t.calls, &chatCall{index: index, envelope: "function"})
	return t.calls[len(t.calls)-1]
}

func isWhole(arguments []byte) bool {
	return arguments[len(arguments)-1] == '}' && object(arguments) != nil
}

// overlay returns o with the members of later that say something.
func overlay(o, later wire.Object) wire.Object {
	for _, name := range later.Names() {
		if later.Has(name) && string(later.Get(name)) != `""` {
			o = o.With(name, later.Get(name))
		}
	}
	return o
}

func (c *chatCall) whole() Call {
	inner := build("name", c.name, "arguments", cmp.Or(string(c.text), "{}"))
	if c.envelope == "custom" {
		inner = build("name", c.name, "input", string(c.text))
	}
	return identified(overlay(build("id", c.id, "type", c.envelope, c.envelope, overlay(inner, c.inner)), c.outer), "id")
}
