package proxy

import (
	"net/http"
	"strconv"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// clientTimeout is how long a client may take over a piece of our response. A
// stream may stay open for any time.
const clientTimeout = time.Minute

func refuse(w http.ResponseWriter, status int, cause error) {
	reply(w, status, wire.Failure(nil, wire.CodeInvalidRequest, cause.Error()).Raw)
}

func reply(w http.ResponseWriter, status int, body []byte) {
	if len(body) > 0 {
		w.Header().Set("Content-Type", wire.TypeJSON)
		w.Header().Set("X-Content-Type-Options", "nosniff")
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) //nolint:gosec // It is typed as JSON, and browsers are told not to guess.
}

// An output is the response to a client.
type output struct {
	w         http.ResponseWriter
	control   *http.ResponseController
	streaming bool // we have begun an event stream of our own
	err       error
}

// message sends one message: as the whole response, or as an event if there is
// more to come or has been something before.
func (o *output) message(status int, raw []byte, more bool) {
	if !o.streaming && !more {
		reply(o.w, status, raw)
		return
	}
	if !o.streaming {
		o.streaming = true
		o.w.Header().Set("Content-Type", wire.TypeStream)
		o.w.Header().Set("Cache-Control", "no-cache")
	}
	if len(raw) > 0 {
		o.write((&wire.Message{Raw: raw}).Event())
	}
}

// tell sends a message ahead of the response, or for nil a comment, which keeps the connection open.
func (o *output) tell(m *wire.Message) {
	if m != nil {
		o.message(http.StatusOK, m.Raw, true)
		return
	}
	o.message(http.StatusOK, nil, true)
	o.write([]byte(":\n\n"))
}

func (o *output) write(b []byte) {
	_ = o.control.SetWriteDeadline(time.Now().Add(clientTimeout))
	if _, o.err = o.w.Write(b); o.err == nil {
		o.flush()
	}
	_ = o.control.SetWriteDeadline(time.Time{})
}

func (o *output) flush() { o.err = o.control.Flush() }
