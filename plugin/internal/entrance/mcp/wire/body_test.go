package wire

import (
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

const oddStream = "\ufeff: hi\r\n" +
	"id: 1\r\ndata:\r\n\r\n" +
	"data: {\"jsonrpc\":\"2.0\",\"method\":\"n\"}\r\r" +
	"unknown: x\ndata: not JSON\nid: 2\n\n" +
	"event: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata:\"id\":1,\"result\":{}}\r\n\r\n"

const tidyStream = ": hi\n\n" +
	"id: 1\ndata: \n\n" +
	"data: {\"jsonrpc\":\"2.0\",\"method\":\"n\"}\n\n" +
	"id: 2\n\n" +
	"event: message\ndata: {\"jsonrpc\":\"2.0\", \"id\":1,\"result\":{}}\n\n"

func header(kind, coding string) http.Header {
	return http.Header{"Content-Type": {kind}, "Content-Encoding": {coding}}
}

// rewrite decodes in, size bytes at a time, and writes its events again.
func rewrite(h http.Header, in []byte, size, limit int) (string, error) {
	body, err := NewBody(h, limit)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var out []byte
	for _, piece := range append(slices.Collect(slices.Chunk(in, size)), nil) {
		events, err := body.Write(piece, piece == nil)
		for _, e := range events {
			var m *Message
			if e.Data != nil {
				m, _ = e.Data.FromServer()
			}
			out = e.Append(out, m)
		}
		if err != nil {
			return string(out), err
		}
	}
	return string(out), nil
}

func zip(s string) []byte { return []byte(harness.Gzip(s)) }

func TestStreamSplitAnyhow(t *testing.T) {
	inputs := map[string][]byte{"": []byte(oddStream), "gzip": zip(oddStream), "x-gzip": append(zip(oddStream[:50]), zip(oddStream[50:])...)}
	for coding, in := range inputs {
		for size := 1; size <= len(in); size++ {
			if got, err := rewrite(header(TypeStream, coding), in, size, DefaultLimit); got != tidyStream || err != nil {
				t.Fatalf("%q in pieces of %d: %q, %v", coding, size, got, err)
			}
		}
	}
}

func TestCompressedEventArrivesBeforeTheStreamEnds(t *testing.T) {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte("data: {}\n\n"))
	_ = w.Flush()
	body, _ := NewBody(header(TypeStream, "gzip"), DefaultLimit)
	defer body.Close()
	if events, err := body.Write(b.Bytes(), false); len(events) != 1 || err != nil {
		t.Errorf("got %d events, %v", len(events), err)
	}
}

func TestBadCompression(t *testing.T) {
	if _, err := rewrite(header(TypeJSON, "br"), nil, 1, 100); !errors.Is(err, entrance.ErrEncoding) {
		t.Errorf("br: %v", err)
	}
	for _, kind := range []string{TypeJSON, TypeStream} {
		if _, err := rewrite(header(kind, "gzip"), zip(strings.Repeat(" ", 1<<20)), 4096, 1000); !errors.Is(err, entrance.ErrTooLarge) {
			t.Errorf("a bomb as %s: %v", kind, err)
		}
	}
	whole := zip(`{"jsonrpc":"2.0","id":1,"result":{}}`)
	if out, err := rewrite(header(TypeJSON, "gzip"), whole[:len(whole)-4], 7, 1000); err == nil || out != "" {
		t.Errorf("cut short: %q, %v", out, err)
	}
}

func TestOversizeResponseBecomesAnErrorForItsID(t *testing.T) {
	big := `{"result":{"id":1,"text":"` + strings.Repeat(`}\"`, 50_000) + `"},"jsonrpc":"2.0","id":"last"}`
	const next = `{"jsonrpc":"2.0","id":2,"result":{}}`

	var ids []string
	for line, err := range Lines(strings.NewReader(big+"\r\n\n"+next), 1000) {
		if err != nil {
			t.Fatal(err)
		}
		m, err := line.FromServer()
		if err != nil || line.Over() != (m.Error != nil) {
			t.Fatalf("%+v, %v", m, err)
		}
		ids = append(ids, string(m.ID))
	}
	if !slices.Equal(ids, []string{`"last"`, "2"}) {
		t.Errorf("lines: ids %q", ids)
	}

	out, err := rewrite(header(TypeStream, ""), []byte("data: "+big+"\n\ndata: "+next+"\n\n"), 999, 1000)
	if err != nil || !strings.Contains(out, `"id":"last","error"`) || !strings.Contains(out, "limit of 1000 bytes") || !strings.Contains(out, next) {
		t.Errorf("events: %q, %v", out, err)
	}
}

// FuzzStream checks that how a stream is split never changes what is read, and
// that what we write reads back as itself.
func FuzzStream(f *testing.F) {
	f.Add([]byte(oddStream), uint8(0))
	f.Add([]byte("data\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"a\":\""+strings.Repeat("x", 300)+"\"}}"), uint8(6))
	f.Fuzz(func(t *testing.T, in []byte, size uint8) {
		h := header(TypeStream, "")
		whole, _ := rewrite(h, in, len(in)+1, 256)
		if split, _ := rewrite(h, in, int(size)+1, 256); split != whole {
			t.Fatalf("whole %q, split %q", whole, split)
		}
		if again, _ := rewrite(h, []byte(whole), 64, DefaultLimit); strings.Count(again, "data: {") != strings.Count(whole, "data: {") {
			t.Fatalf("wrote %q, which reads as %q", whole, again)
		}
	})
}
