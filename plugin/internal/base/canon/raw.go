package canon

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// As a Go value, JSON can take forty times the room of its text. So what is
// large and seldom looked into, such as a tool's result, travels as text.

// Exact arithmetic on a longer or larger number could outlast any deadline.
const (
	maxNumberBytes    = 10_000
	maxExponentDigits = 3
)

// Compact returns the text of v, which is JSON text already, as a
// json.RawMessage, or else anything that encoding/json writes. Strings and numbers
// are spelt as [Encode] spells them, and half a surrogate pair or a byte that is
// not UTF-8 becomes U+FFFD. It builds no value.
func Compact(v any) (_ json.RawMessage, err error) {
	text, isText := v.(json.RawMessage)
	if !isText || len(text) == 0 {
		if text, err = json.Marshal(v); err != nil {
			return nil, err
		}
	}
	out := bytes.NewBuffer(make([]byte, 0, len(text)+1))
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	enc := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for first := true; first || dec.StackDepth() > 0; first = false {
		if err := copyToken(enc, dec); err != nil {
			return nil, explain(text, err)
		}
	}
	if err := atEnd(text, dec); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

func copyToken(enc *jsontext.Encoder, dec *jsontext.Decoder) error {
	tok, err := dec.ReadToken()
	switch {
	case err != nil:
		return err
	case dec.StackDepth() > MaxValueDepth:
		return fmt.Errorf("JSON is nested deeper than the limit of %d", MaxValueDepth)
	case tok.Kind() != '0':
		return enc.WriteToken(tok)
	}
	number := tok.String()
	if isSmallInteger(number) {
		return enc.WriteToken(tok)
	}
	text, err := encoder{lossless: true}.number(nil, number)
	if err != nil {
		return err
	}
	e := bytes.IndexAny(text, "eE")
	if len(text) > maxNumberBytes || e >= 0 && len(bytes.TrimLeft(text[e+1:], "+-0")) > maxExponentDigits {
		return fmt.Errorf("a number is over the limit of %d characters, or of %d digits in its exponent", maxNumberBytes, maxExponentDigits)
	}
	return enc.WriteValue(text)
}

// Expand returns the JSON value of a text from [Compact], as far as its first
// n values, and whether that is all of it.
func Expand(text json.RawMessage, n int) (v any, whole bool, err error) {
	v, err = parser{maxBytes: MaxDocumentBytes, maxDepth: MaxValueDepth, room: &n}.parse(text)
	return v, err == nil && n >= 0, err
}
