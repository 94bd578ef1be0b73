package canon

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadAll reads r to its end, or fails once it has more than limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	b, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(b) > limit {
		return nil, fmt.Errorf("the input is over the limit of %d MiB", limit>>20)
	}
	return b, err
}

// Text returns the contents of a file as UTF-8. A byte order mark names its
// encoding, and without one the bytes are left as they are.
func Text(b []byte) ([]byte, error) {
	text, _, err := transform.Bytes(decoder(), b)
	return text, err
}

// TextReader is [Text] for a file that is read in pieces.
func TextReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

var errFenced = errors.New("the file is wrapped in a Markdown fence: remove the ``` lines")

// ParseFile reads a JSON or YAML file that a person saved. A file that starts
// with a brace or a bracket is JSON.
func ParseFile(b []byte) (any, error) {
	text, err := Text(b)
	if err != nil {
		return nil, err
	}
	switch start := string(bytes.TrimSpace(text[:min(len(text), 4096)])); {
	case strings.ContainsRune(start, 0):
		return nil, errors.New("the file has zero bytes in it, so it is not text: save it as UTF-8")
	case strings.HasPrefix(start, "{"), strings.HasPrefix(start, "["):
		return ParseDocument(text)
	case strings.HasPrefix(start, "```"):
		return nil, errFenced
	case strings.HasPrefix(start, "//"), strings.HasPrefix(start, "/*"):
		return nil, errors.New("the file starts with a comment, and JSON has none")
	}
	return ParseYAML(text)
}
