package envoy

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// maxResultBytes is how much of a REST response is held back and read. It leaves
// room for text to grow when the gate writes it as JSON.
const maxResultBytes = gate.MaxResultBytes / 2

// A result holds back a REST response until the gate has read it.
type result struct {
	gate     *gate.Gate
	action   string
	status   int
	header   http.Header
	held     []byte
	released bool
}

func (r *result) filter(ctx context.Context, piece []byte, last bool) passage {
	if r.released {
		return passage{body: piece}
	}
	r.held = append(r.held, piece...)
	if !last && len(r.held) <= maxResultBytes && wire.MediaType(r.header) != wire.TypeStream {
		return passage{hold: true}
	}
	report := gate.Result{Action: r.action, Failed: r.status >= http.StatusBadRequest}
	report.Value, report.Partial, report.Unreadable = r.read(last && r.status != http.StatusPartialContent)
	if v := r.gate.Result(ctx, report); !v.Allowed() {
		return passage{reply: verdictReply(v, "The call ran, but Groundwall withheld its result.")}
	}
	body := r.held
	r.held, r.released = nil, true
	return passage{body: body}
}

// read returns what is held as JSON, or else as text. Binary content has no
// value. It is an error if a client could find JSON or text where we cannot.
func (r *result) read(whole bool) (value any, partial bool, err error) {
	if whole && len(r.held) == 0 {
		return "", false, nil
	}
	body, whole, err := r.decompress(whole)
	if err == nil {
		body, err = canon.Text(body)
	}
	if err != nil {
		return nil, true, err
	}
	partial = !whole || !utf8.Valid(body)
	if len(bytes.TrimSpace(body)) == 0 {
		return string(body), partial, nil
	}

	text, notJSON := canon.Compact(json.RawMessage(body))
	kind, params, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	binary := bytes.IndexByte(body, 0) >= 0
	switch {
	case notJSON == nil:
		return text, partial, nil
	case whole && r.status < http.StatusMultipleChoices && (kind == wire.TypeJSON || strings.HasSuffix(kind, "+json")):
		return nil, true, notJSON // as text, it would pass any rule on its fields
	case binary && params["charset"] != "" && strings.HasPrefix(kind, "text/") && wire.MediaType(r.header) == "":
		return nil, true, fmt.Errorf("its charset is %.40q", params["charset"])
	case binary:
		return nil, true, nil
	}
	return strings.ToValidUTF8(string(body), " "), partial, nil
}

// decompress returns the plain bytes of what is held, and whether they are the whole body.
func (r *result) decompress(whole bool) ([]byte, bool, error) {
	if zipped, err := entrance.Gzipped(r.header); !zipped {
		return r.held, whole, err
	}
	var body []byte
	z, err := gzip.NewReader(bytes.NewReader(r.held))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(z, maxResultBytes+1))
	}
	if cut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && (whole || !cut) {
		return nil, false, fmt.Errorf("bad gzip data: %w", err)
	}
	return body, whole && len(body) <= maxResultBytes, nil
}
