package wire

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"net/http"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

// Media types of Streamable HTTP.
const (
	TypeJSON   = "application/json"
	TypeStream = "text/event-stream"
)

// A Body decodes an HTTP body that is handed over in pieces of any size, which
// is how Envoy delivers one. It must be closed.
type Body struct {
	limit  int
	stream *events // nil unless the body is an event stream
	whole  *Frame
	gzip   *inflater
}

// NewBody returns a decoder for a body with the given headers, whose messages
// may be up to limit bytes long after decompression.
func NewBody(h http.Header, limit int) (*Body, error) {
	b := &Body{limit: limit, whole: &Frame{limit: limit}}
	if MediaType(h) == TypeStream {
		b.stream = &events{limit: limit}
	}
	if zipped, err := entrance.Gzipped(h); err != nil {
		return nil, err
	} else if zipped {
		b.gzip = newInflater()
	}
	return b, nil
}

// MediaType returns the type of a body in lower case. It is "" if there is
// none, or if the charset is not UTF-8: others would read other text there.
func MediaType(h http.Header) string {
	kind, params, err := mime.ParseMediaType(strings.Join(h.Values("Content-Type"), ","))
	charset := strings.ToLower(params["charset"])
	if err != nil || charset != "" && charset != "utf-8" && charset != "utf8" {
		return ""
	}
	return kind
}

// Write takes the next piece and returns the events that it completes. A body
// that is not a stream is one event, returned with the last piece. After an
// error nothing more can be read.
func (b *Body) Write(piece []byte, last bool) ([]Event, error) {
	var err error
	if b.gzip == nil {
		b.take(piece)
	} else {
		err = b.inflate(piece, last)
	}
	if b.stream == nil {
		if last && err == nil {
			return []Event{{Data: b.whole}}, nil
		}
		return nil, err
	}
	if last && err == nil {
		b.stream.end()
	}
	out := b.stream.out
	b.stream.out = nil
	return out, err
}

// Events yields the events of r as they arrive, and then any error but [io.EOF].
func (b *Body) Events(r io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		buf := make([]byte, 32<<10)
		for {
			n, readErr := r.Read(buf)
			last := errors.Is(readErr, io.EOF)
			events, err := b.Write(buf[:n], last)
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
			if err == nil && !last {
				err = readErr
			}
			if err != nil {
				yield(Event{}, err)
			}
			if err != nil || last {
				return
			}
		}
	}
}

// Close releases the decoder.
func (b *Body) Close() {
	if b.gzip != nil {
		b.gzip.stop()
	}
}

func (b *Body) take(plain []byte) {
	if b.stream != nil {
		b.stream.write(plain)
	} else {
		b.whole.add(plain)
	}
}

func (b *Body) inflate(piece []byte, last bool) error {
	z := b.gzip
	z.in, z.last = piece, last
	z.used = z.used || len(piece) > 0
	if !z.used {
		return nil
	}
	for size := 0; ; {
		plain, more := z.next()
		if !more || plain == nil {
			return z.err
		}
		if size += len(plain); size > 2*b.limit || b.whole.over {
			return fmt.Errorf("%w, once it is decompressed", TooLarge(b.limit))
		}
		b.take(plain)
	}
}

// An inflater runs gzip, which pulls its input, as a coroutine that can be fed.
type inflater struct {
	in         []byte
	last, used bool
	err        error

	next func() ([]byte, bool) // decompressed bytes, or nil when in has run out
	stop func()
	wait func() bool
}

func newInflater() *inflater {
	z := &inflater{}
	z.next, z.stop = iter.Pull(func(yield func([]byte) bool) {
		z.wait = func() bool { return yield(nil) }
		r, err := gzip.NewReader(z)
		for buf := make([]byte, 32<<10); err == nil; {
			// Looking for a second member would hold back the end of the first.
			r.Multistream(false)
			var n int
			n, err = r.Read(buf)
			if n > 0 && !yield(buf[:n]) {
				return
			}
			if errors.Is(err, io.EOF) {
				err = r.Reset(z)
			}
		}
		if !errors.Is(err, io.EOF) {
			z.err = fmt.Errorf("bad gzip data: %w", err)
		}
	})
	return z
}

func (z *inflater) Read(p []byte) (int, error) {
	if !z.fill() {
		return 0, io.EOF
	}
	n := copy(p, z.in)
	z.in = z.in[n:]
	return n, nil
}

// ReadByte keeps gzip from reading ahead of the member that it is in.
func (z *inflater) ReadByte() (byte, error) {
	if !z.fill() {
		return 0, io.EOF
	}
	c := z.in[0]
	z.in = z.in[1:]
	return c, nil
}

func (z *inflater) fill() bool {
	for len(z.in) == 0 && !z.last {
		if !z.wait() {
			z.last = true
		}
	}
	return len(z.in) > 0
}
