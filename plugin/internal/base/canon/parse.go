// Package canon reads JSON strictly and writes it in the canonical form of
// RFC 8785, so that one text has one meaning and one meaning has one hash.
//
// A JSON value, here and in every package above, is nil, a bool, a string, a
// json.Number, a []any or a map[string]any.
package canon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits of what is read.
const (
	MaxCallBytes     = 4 << 20
	MaxCallDepth     = 64
	MaxDocumentBytes = 256 << 20
	MaxDocumentDepth = 256
	// MaxValueDepth is for what is written, which may have documents inside it.
	MaxValueDepth = 2 * MaxDocumentDepth
)

// Parse reads JSON on which a decision depends. Beyond what [ParseDocument]
// refuses, it refuses what two readers could understand differently: keys that
// differ only in case, and numbers that a float64 would change, but for 64-bit
// integers. The numbers that it returns are as [Marshal] writes them.
func Parse(b []byte) (any, error) {
	return parser{strict: true, maxBytes: MaxCallBytes, maxDepth: MaxCallDepth}.parse(b)
}

// ParseDocument reads exactly one JSON value. It refuses duplicate keys and
// invalid Unicode, and returns numbers as they were written.
func ParseDocument(b []byte) (any, error) {
	return parser{maxBytes: MaxDocumentBytes, maxDepth: MaxDocumentDepth}.parse(b)
}

type parser struct {
	*jsontext.Decoder
	strict             bool
	maxBytes, maxDepth int
	room               *int // for further values, if not all are wanted
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func (p parser) parse(b []byte) (any, error) {
	if len(b) > p.maxBytes {
		return nil, fmt.Errorf("JSON of %d bytes is over the limit of %d MiB", len(b), p.maxBytes>>20)
	}
	if len(bytes.TrimSpace(b)) == 0 {
		return nil, errors.New("the JSON is empty")
	}
	p.Decoder = decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(p.Decoder)
	p.Reset(bytes.NewBuffer(b))

	v, err := p.value()
	if err != nil {
		return nil, explain(b, err)
	}
	if err := atEnd(b, p.Decoder); err != nil {
		return nil, err
	}
	return v, nil
}

func atEnd(b []byte, dec *jsontext.Decoder) error {
	end := dec.InputOffset()
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("line %d: more text follows the JSON value", lineAt(b, end))
	}
	return nil
}

func (p parser) value() (any, error) {
	tok, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	if p.StackDepth() > p.maxDepth {
		return nil, fmt.Errorf("JSON is nested deeper than the limit of %d", p.maxDepth)
	}
	if p.room != nil {
		*p.room--
	}
	switch tok.Kind() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"':
		return tok.String(), nil
	case '0':
		return p.number(tok.String())
	case 'n':
		return nil, nil
	default:
		return tok.Bool(), nil
	}
}

func (p parser) object() (any, error) {
	object := map[string]any{}
	var folded map[string]string // only keys that folding changes
	for p.PeekKind() != '}' {
		tok, err := p.ReadToken()
		if err != nil {
			return nil, err
		}
		if p.full() {
			if err := p.skip(); err != nil {
				return nil, err
			}
			continue
		}
		key := tok.String()
		if p.strict {
			fold := Fold(key)
			twin, clash := folded[fold]
			if _, plain := object[fold]; plain {
				twin, clash = fold, true
			}
			if clash {
				return nil, fmt.Errorf("keys %.60q and %.60q differ only in case", twin, key)
			}
			if fold != key {
				if folded == nil {
					folded = map[string]string{}
				}
				folded[fold] = key
			}
		}
		if object[key], err = p.value(); err != nil {
			return nil, err
		}
	}
	_, err := p.ReadToken()
	return object, err
}

func (p parser) array() (any, error) {
	array := []any{}
	for p.PeekKind() != ']' {
		if p.full() {
			if err := p.skip(); err != nil {
				return nil, err
			}
			continue
		}
		v, err := p.value()
		if err != nil {
			return nil, err
		}
		array = append(array, v)
	}
	_, err := p.ReadToken()
	return array, err
}

func (p parser) full() bool { return p.room != nil && *p.room <= 0 }

func (p parser) skip() error {
	*p.room = -1
	return p.SkipValue()
}

func (p parser) number(text string) (any, error) {
	if !p.strict {
		return json.Number(text), nil
	}
	canonical, err := exactNumber(text)
	if err != nil {
		return nil, err
	}
	if !sameDecimal(text, canonical) {
		return nil, fmt.Errorf("the number %.40s at %.80q is inexact: it would be read as %s, so send it as a string",
			text, p.StackPointer(), canonical)
	}
	return json.Number(canonical), nil
}

// Fold returns one spelling for all keys that a reader which ignores case,
// such as encoding/json, takes for the same key.
func Fold(key string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, key)
}

// explain restates the decoder's errors for someone who wrote the text.
func explain(b []byte, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errors.New("the JSON is cut short")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	line := lineAt(b, syntax.ByteOffset)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("line %d: duplicate key %.60q", line, syntax.JSONPointer.LastToken())
	}
	return fmt.Errorf("line %d: not valid JSON: %w", line, syntax.Err)
}

func lineAt(b []byte, offset int64) int {
	return 1 + bytes.Count(b[:min(int(offset), len(b))], []byte("\n"))
}
