package canon

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
)

// ReadAll reads r to its end, or fails once it has more than limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	b, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(b) > limit {
		return nil, fmt.Errorf("the input is over the limit of %d MiB", limit>>20)
	}
	return b, err
}

// Text returns the contents of a file that a person saved as UTF-8 without a
// byte order mark. It decodes UTF-16, with or without a mark, and repairs
// nothing: bytes that are not text are left for the parser to refuse.
func Text(b []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(b, []byte("\xef\xbb\xbf")):
		return b[3:], nil
	case bytes.HasPrefix(b, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(b, []byte("\x00\x00\xfe\xff")):
		return nil, errors.New("the file is UTF-32: save it as UTF-8")
	case bytes.HasPrefix(b, []byte("\xff\xfe")):
		return fromUTF16(b[2:], binary.LittleEndian)
	case bytes.HasPrefix(b, []byte("\xfe\xff")):
		return fromUTF16(b[2:], binary.BigEndian)
	case len(b) >= 2 && b[0] != 0 && b[1] == 0:
		return fromUTF16(b, binary.LittleEndian)
	case len(b) >= 2 && b[0] == 0 && b[1] != 0:
		return fromUTF16(b, binary.BigEndian)
	}
	return b, nil
}

func fromUTF16(b []byte, order binary.ByteOrder) ([]byte, error) {
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = order.Uint16(b[2*i:])
	}
	runes := utf16.Decode(units)
	if len(b)%2 != 0 || !slices.Equal(utf16.Encode(runes), units) {
		return nil, errors.New("the file starts as UTF-16 but is not valid UTF-16")
	}
	return []byte(string(runes)), nil
}

var errFenced = errors.New("the file is wrapped in a Markdown fence: remove the ``` lines")

// ParseFile reads a JSON or YAML file that a person saved. A file that starts
// with a brace or a bracket is JSON.
func ParseFile(b []byte) (any, error) {
	text, err := Text(b)
	if err != nil {
		return nil, err
	}
	switch start := string(bytes.TrimSpace(text[:min(len(text), 4096)])); {
	case strings.HasPrefix(start, "{"), strings.HasPrefix(start, "["):
		return ParseDocument(text)
	case strings.HasPrefix(start, "```"):
		return nil, errFenced
	case strings.HasPrefix(start, "//"), strings.HasPrefix(start, "/*"):
		return nil, errors.New("the file starts with a comment, and JSON has none")
	}
	return ParseYAML(text)
}
