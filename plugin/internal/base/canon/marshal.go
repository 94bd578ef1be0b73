package canon

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Marshal returns the RFC 8785 form of v, which is a JSON value or anything
// that encoding/json can write. As the RFC demands, numbers are rounded to
// float64; unlike it, 64-bit integers are not.
func Marshal(v any) ([]byte, error) {
	return encoder{}.value(make([]byte, 0, 256), v, 0)
}

// Encode is [Marshal] without loss: a number that the canonical form would
// change stays as it was written, and a json.RawMessage keeps its order of
// keys. It is for storing what others wrote.
func Encode(v any) ([]byte, error) {
	return encoder{lossless: true}.value(make([]byte, 0, 256), v, 0)
}

// Hash returns the [Sum] of the canonical form of v.
func Hash(v any) (string, error) {
	b, err := Marshal(v)
	if err != nil {
		return "", err
	}
	return Sum(b), nil
}

// RoundedHash is [Hash] with every number rounded, exactly as in RFC 8785. The
// hashes of a registry are specified so.
func RoundedHash(v any) (string, error) {
	b, err := encoder{rounded: true}.value(make([]byte, 0, 256), v, 0)
	if err != nil {
		return "", err
	}
	return Sum(b), nil
}

// Sum returns the SHA-256 of b, as "sha256:" and hexadecimal digits.
func Sum(b []byte) string {
	sum := sha256.Sum256(b)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Bind stores the JSON value v in the struct that dst points to. A key that
// the struct lacks is an error.
func Bind(v, dst any) error {
	b, err := Encode(v)
	if err != nil {
		return err
	}
	return bind(b, dst)
}

// BindText is [Bind] for JSON text, of which a json.RawMessage in dst keeps its
// part unread. Like [Compact], it takes broken Unicode.
func BindText(text []byte, dst any) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	if _, err := dec.ReadValue(); err != nil {
		return explain(text, err)
	}
	return cmp.Or(atEnd(text, dec), bind(text, dst))
}

func bind(b []byte, dst any) error {
	dec := json.NewDecoder(bytes.NewReader(b))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	err := dec.Decode(dst)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "the value"), wrong.Value)
	}
	return errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown key", 1))
}

// Unmarshal reads JSON that this program wrote, keeping numbers exact.
func Unmarshal(b []byte, dst any) error {
	if value, ok := dst.(*any); ok && *value == nil {
		// Several times faster. What it is too strict for is read below.
		if v, err := ParseDocument(b); err == nil {
			*value = v
			return nil
		}
	}
	dec := json.NewDecoder(bytes.NewReader(b))
	dec.UseNumber()
	return dec.Decode(dst)
}

type encoder struct{ lossless, rounded bool }

func (e encoder) value(b []byte, v any, depth int) ([]byte, error) {
	if depth > MaxValueDepth {
		return nil, errors.New("the value is nested too deeply, or holds itself")
	}
	switch v := v.(type) {
	case nil:
		return append(b, "null"...), nil
	case bool:
		return strconv.AppendBool(b, v), nil
	case string:
		return jsontext.AppendQuote(b, v)
	case json.Number:
		return e.number(b, string(v))
	case []any:
		return e.array(b, v, depth)
	case map[string]any:
		return e.object(b, v, depth)
	case json.RawMessage:
		if e.lossless && len(v) > 0 {
			text, err := Compact(v)
			return append(b, text...), err
		}
	}
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	if v, err = ParseDocument(text); err != nil {
		return nil, err
	}
	return e.value(b, v, depth)
}

func (e encoder) number(b []byte, text string) ([]byte, error) {
	write := exactNumber
	if e.rounded {
		write = canonicalNumber
	}
	canonical, err := write(text)
	if e.lossless && (err != nil || !sameDecimal(text, canonical)) && json.Valid([]byte(text)) {
		return append(b, text...), nil
	}
	return append(b, canonical...), err
}

func (e encoder) array(b []byte, array []any, depth int) (_ []byte, err error) {
	b = append(b, '[')
	for i, v := range array {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = e.value(b, v, depth+1); err != nil {
			return nil, err
		}
	}
	return append(b, ']'), nil
}

func (e encoder) object(b []byte, object map[string]any, depth int) (_ []byte, err error) {
	keys := make([]string, 0, 16)
	for key := range object {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, compareUTF16)

	b = append(b, '{')
	for i, key := range keys {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = jsontext.AppendQuote(b, key); err != nil {
			return nil, err
		}
		if b, err = e.value(append(b, ':'), object[key], depth+1); err != nil {
			return nil, err
		}
	}
	return append(b, '}'), nil
}

// compareUTF16 orders strings by their UTF-16 code units.
func compareUTF16(a, b string) int {
	for a != "" && b != "" {
		x, n := utf8.DecodeRuneInString(a)
		y, m := utf8.DecodeRuneInString(b)
		if x != y {
			return cmp.Or(cmp.Compare(firstUnit(x), firstUnit(y)), cmp.Compare(x, y))
		}
		a, b = a[n:], b[m:]
	}
	return cmp.Compare(len(a), len(b))
}

func firstUnit(r rune) rune {
	if utf16.RuneLen(r) == 2 {
		r, _ = utf16.EncodeRune(r)
	}
	return r
}
