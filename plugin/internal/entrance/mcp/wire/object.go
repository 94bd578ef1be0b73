package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object whose values are kept as they were written, so
// that changing one member leaves the bytes of the others alone. The zero
// value is empty. Methods never change their receiver.
type Object []member

type member struct {
	name  string
	value json.RawMessage
}

// ParseObject splits b into its members. Duplicate keys are an error at any
// depth. The result refers to b.
func ParseObject(b []byte) (Object, error) {
	// A JavaScript server that cuts text inside an emoji writes half a
	// surrogate pair. That is no reason to lose its result.
	dec := jsontext.NewDecoder(bytes.NewBuffer(b), jsontext.AllowInvalidUTF8(true))
	open, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	if open.Kind() != '{' {
		return nil, errors.New("not a JSON object")
	}
	o := Object{}
	for dec.PeekKind() != '}' {
		key, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := key.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		o = append(o, member{name, b[end-len(value) : end : end]})
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text after the JSON object")
	}
	return o, nil
}

// Get returns the value of a member, or nil if there is none.
func (o Object) Get(name string) json.RawMessage {
	for _, m := range o {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

// Has reports whether the member is present and not null.
func (o Object) Has(name string) bool {
	v := o.Get(name)
	return v != nil && string(v) != "null"
}

// True reports whether the member is the boolean true.
func (o Object) True(name string) bool { return string(o.Get(name)) == "true" }

// Text returns a member that is a string, and "" for any other.
func (o Object) Text(name string) string {
	var s string
	if json.Unmarshal(o.Get(name), &s) != nil {
		return ""
	}
	return s
}

// Object returns a member that is an object, and nil for any other.
func (o Object) Object(name string) Object {
	inner, err := ParseObject(o.Get(name))
	if err != nil {
		return nil
	}
	return inner
}

// List returns the objects in a member that is an array, with nil for any other item.
func (o Object) List(name string) []Object {
	var items []json.RawMessage
	if json.Unmarshal(o.Get(name), &items) != nil {
		return nil
	}
	objects := make([]Object, len(items))
	for i, item := range items {
		objects[i], _ = ParseObject(item)
	}
	return objects
}

// Names returns the keys in order.
func (o Object) Names() []string {
	names := make([]string, len(o))
	for i, m := range o {
		names[i] = m.name
	}
	return names
}

// With returns o with one member set. The value is an Object, a
// json.RawMessage, a slice of those, or plain data that cannot fail to marshal.
func (o Object) With(name string, value any) Object {
	m := member{name, encode(value)}
	out := slices.Clone(o)
	if i := slices.IndexFunc(o, func(m member) bool { return m.name == name }); i >= 0 {
		out[i] = m
		return out
	}
	return append(out, m)
}

// Without returns o less the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return slices.Contains(names, m.name) })
}

// Unambiguous returns an error if a key differs from one of names only in
// case. Go's encoding/json and others would read it as that name, where we
// would not.
func (o Object) Unambiguous(names ...string) error {
	for _, m := range o {
		for _, name := range names {
			if m.name != name && strings.EqualFold(m.name, name) {
				return fmt.Errorf("key %q could be read as %q", m.name, name)
			}
		}
	}
	return nil
}

// Bytes returns o as JSON.
func (o Object) Bytes() []byte {
	b := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, encode(m.name)...)
		b = append(b, ':')
		b = append(b, m.value...)
	}
	return append(b, '}')
}

func encode(value any) json.RawMessage {
	switch v := value.(type) {
	case Object:
		return v.Bytes()
	case json.RawMessage:
		if v != nil {
			return v
		}
	case []Object:
		items := make([]json.RawMessage, len(v))
		for i, item := range v {
			items[i] = item.Bytes()
		}
		return encode(items)
	case []json.RawMessage:
		b := []byte{'['}
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = append(b, item...)
		}
		return append(b, ']')
	}
	b, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("wire: cannot encode a %T: %v", value, err))
	}
	return b
}
