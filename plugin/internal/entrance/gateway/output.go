package gateway

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxSilence is how long a stream stays silent while the provider's is not, as when it spells a long call.
const maxSilence = 10 * time.Second

// output is the response to the application. Its head waits for the first
// bytes, so that a failure before them can still have its own status.
type output struct {
	dialect.Transcript
	w      http.ResponseWriter
	api    dialect.API
	header http.Header // of the provider's latest reply
	stream bool

	begun bool
	sent  time.Time
	// cut says that a body which was passed on unread broke off.
	cut bool
}

// keepUp sends what a stream has ready.
func (o *output) keepUp() {
	if o.sent.IsZero() {
		o.sent = time.Now()
	}
	if o.stream && o.Len() == 0 && time.Since(o.sent) > maxSilence {
		o.WriteString(":\n\n")
	}
	if o.stream && o.Len() > 0 {
		o.flush()
	}
}

// flush sends what is ready. An application that has gone shows in the request's context.
func (o *output) flush() {
	if !o.begun {
		o.w.Header().Set("Content-Type", wire.TypeJSON)
		if o.stream {
			o.w.Header().Set("Content-Type", wire.TypeStream)
		}
		maps.Copy(o.w.Header(), o.header)
		o.w.WriteHeader(http.StatusOK)
	}
	o.begun, o.sent = true, time.Now()
	if _, _ = o.WriteTo(o.w); o.stream {
		_ = http.NewResponseController(o.w).Flush()
	}
}

// fail answers with an error in the provider's shape.
func (o *output) fail(status int, err error) {
	body := o.api.Error(status, "Groundwall: "+err.Error())
	if o.begun {
		o.end(body)
		return
	}
	o.w.Header().Set("Content-Type", wire.TypeJSON)
	o.w.WriteHeader(status)
	_, _ = o.w.Write(body) //nolint:gosec // it is JSON, and the header says so
}

// end ends a reply that has begun with the body of an error.
func (o *output) end(failure []byte) {
	if o.stream {
		o.ErrorEvent(o.api, failure)
	} else {
		o.Write(failure)
	}
	o.flush()
}

// keepAlive sends what no client reads: a comment in a stream, or white space before JSON.
func (o *output) keepAlive() {
	if o.stream {
		o.WriteString(":\n\n")
	} else {
		o.WriteString("\n")
	}
	o.flush()
	_ = http.NewResponseController(o.w).Flush()
}

// relay passes on a response that has no call in it. If a stream has begun, the response is an error, and ends it.
func (o *output) relay(response *http.Response) {
	if o.begun {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		if failure, _ := wire.ParseObject(body); failure.Has("error") {
			o.end(failure.Bytes())
		} else {
			o.fail(response.StatusCode, fmt.Errorf("the provider answered the model's second try with %d", response.StatusCode))
		}
		return
	}
	maps.Copy(o.w.Header(), entrance.EndToEnd(response.Header))
	o.w.WriteHeader(response.StatusCode)
	_, err := io.Copy(o.w, readerFunc(func(p []byte) (int, error) {
		if o.begun {
			_ = http.NewResponseController(o.w).Flush()
		}
		o.begun = true
		return response.Body.Read(p)
	}))
	o.cut = err != nil
}
