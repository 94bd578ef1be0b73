package dialect

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// list splits an array into its items, which refer to it. Nothing, and null, are empty.
func list(text json.RawMessage) (items []json.RawMessage, _ error) {
	if len(text) == 0 || string(text) == "null" {
		return nil, nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '[' {
		return nil, errors.New("not a list")
	}
	for dec.PeekKind() != ']' {
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		items = append(items, text[end-len(value):end:end])
	}
	return items, nil
}

// objects returns the member of o that is a list of objects.
func objects(o wire.Object, name string) ([]wire.Object, error) {
	items, err := list(o.Get(name))
	if err = errors.Join(err, o.Unambiguous(name)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	all := make([]wire.Object, len(items))
	for i, item := range items {
		if all[i], err = wire.ParseObject(item); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, i, err)
		}
	}
	return all, nil
}

// object splits text that is known to be an object.
func object(text json.RawMessage) wire.Object {
	o, _ := wire.ParseObject(text)
	return o
}

// build returns the object that has these names and values, in turn.
func build(pairs ...any) (o wire.Object) {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		o = o.With(pairs[0].(string), pairs[1])
	}
	return o
}

// array returns objects as the items of a list.
func array(all ...wire.Object) []json.RawMessage {
	items := make([]json.RawMessage, len(all))
	for i, o := range all {
		items[i] = o.Bytes()
	}
	return items
}

// only returns the named members of o that are not null.
func only(o wire.Object, names ...string) (kept wire.Object) {
	for _, name := range names {
		if o.Has(name) {
			kept = kept.With(name, o.Get(name))
		}
	}
	return kept
}

// unquote returns the text of a JSON string, and "" for any other value.
func unquote(value json.RawMessage) string {
	if len(value) == 0 || value[0] != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value) // it mends broken Unicode
	return string(text)
}

func kindOf(o wire.Object) string { return unquote(o.Get("type")) }

// number returns a member that is a whole number.
func number(o wire.Object, name string) (n int, ok bool) {
	n, err := strconv.Atoi(string(o.Get(name)))
	return n, err == nil
}

// content reads what is either a string or a list of parts. It is opaque if a
// part is no text, such as a picture or a file.
func content(o wire.Object, name string) (text string, opaque bool, _ error) {
	if value := o.Get(name); len(value) > 0 && value[0] == '"' {
		return unquote(value), false, nil
	}
	parts, err := objects(o, name)
	text, opaque = textOf(parts)
	return text, opaque, err
}

func textOf(parts []wire.Object) (text string, opaque bool) {
	var texts []string
	for _, part := range parts {
		switch kindOf(part) {
		case "text", "input_text", "output_text":
			texts = append(texts, unquote(part.Get("text")))
		case "refusal", "thinking":
		default:
			opaque = true
		}
	}
	return strings.Join(texts, "\n"), opaque
}

// addUsage adds the counts of an earlier try to those of a later one.
func addUsage(earlier, later json.RawMessage) json.RawMessage {
	if len(later) == 0 || string(later) == "null" {
		return earlier
	}
	if before, sum := object(earlier), object(later); before != nil && sum != nil {
		for _, name := range before.Names() {
			sum = sum.With(name, addUsage(before.Get(name), sum.Get(name)))
		}
		return sum.Bytes()
	}
	a, errA := strconv.ParseFloat(string(earlier), 64)
	b, errB := strconv.ParseFloat(string(later), 64)
	if errA != nil || errB != nil {
		return later
	}
	return json.RawMessage(decimal.NewFromFloat(a).Add(decimal.NewFromFloat(b)).String())
}

// ourMark is in the id of all that the gateway writes itself.
const ourMark = "groundwall"

func newID(prefix string) string { return prefix + ourMark + rand.Text()[:20] }

func isOurs(id string) bool { return strings.Contains(id, "_"+ourMark) }
