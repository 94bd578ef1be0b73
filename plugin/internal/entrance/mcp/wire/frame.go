package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

// DefaultLimit is the largest message, in bytes, unless the operator sets another.
const DefaultLimit = 32 << 20

// maxOutline bounds what is kept of a message that is over the limit.
const maxOutline = 4 << 10

// TooLarge is the cause of the fault in a message that is over the limit.
func TooLarge(limit int) error {
	return fmt.Errorf("%w (proxy.max_message_bytes)", entrance.TooLarge(limit))
}

// A Frame collects the bytes of one message. Past its limit it keeps only the
// message's outline, with nested values emptied. That is enough to find the id,
// which some servers write last, and to answer it with an error.
type Frame struct {
	limit   int
	data    []byte
	over    bool
	outline outliner
}

// Over reports whether the message is over the limit.
func (f *Frame) Over() bool { return f.over }

// Blank reports whether the frame holds only white space.
func (f *Frame) Blank() bool { return !f.over && len(bytes.TrimSpace(f.data)) == 0 }

// Bytes returns what was collected, or nil if that is over the limit.
func (f *Frame) Bytes() []byte {
	if f.over {
		return nil
	}
	return f.data
}

// Message parses the frame. Its error is always a [*Fault].
func (f *Frame) Message() (*Message, error) {
	if f.over {
		return nil, faultIn(f.data, CodeInvalidRequest, TooLarge(f.limit))
	}
	return Parse(f.data)
}

// FromServer is like Message, but turns a response that cannot be read into an
// error response with its id, so that the client is not left waiting.
func (f *Frame) FromServer() (*Message, error) {
	m, err := f.Message()
	if fault, ok := errors.AsType[*Fault](err); ok && fault.ID != nil && fault.Method == "" {
		return Failure(fault.ID, CodeInternal, "the server's response was withheld: "+err.Error()), nil
	}
	return m, err
}

func (f *Frame) add(b []byte) {
	if !f.over && len(f.data)+len(b) <= f.limit {
		f.data = append(f.data, b...)
		return
	}
	if !f.over {
		f.data, f.over = f.outline.append(nil, f.data, maxOutline), true
	}
	f.data = f.outline.append(f.data, b, maxOutline)
}

// An outliner empties the nested values of JSON that comes in pieces.
type outliner struct {
	depth           int
	quoted, escaped bool
}

// append adds the outline of the next piece to out, up to most bytes in all.
func (o *outliner) append(out, piece []byte, most int) []byte {
	for _, c := range piece {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.quoted:
			o.escaped, o.quoted = c == '\\', c != '"'
		case c == '"':
			o.quoted = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(out) < most {
			out = append(out, c)
		}
	}
	return out
}

// Lines yields each line of r that is not blank, and then any error but [io.EOF].
func Lines(r io.Reader, limit int) iter.Seq2[*Frame, error] {
	return func(yield func(*Frame, error) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		for f := (&Frame{limit: limit}); ; {
			piece, err := in.ReadSlice('\n')
			f.add(bytes.TrimSuffix(piece, []byte("\n")))
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			f.data = bytes.TrimPrefix(bytes.TrimSpace(f.data), bom)
			if !f.Blank() && !yield(f, nil) {
				return
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			f = &Frame{limit: limit}
		}
	}
}

var bom = []byte("\ufeff")

// Line returns m on one line, with its newline. In valid JSON a line break can
// only be white space, but a reader of lines would take the rest for a second
// message, and some do so at a lone carriage return.
func (m *Message) Line() []byte {
	line := append(make([]byte, 0, len(m.Raw)+1), bytes.TrimSpace(m.Raw)...)
	for i, c := range line {
		if c == '\n' || c == '\r' {
			line[i] = ' '
		}
	}
	return append(line, '\n')
}
