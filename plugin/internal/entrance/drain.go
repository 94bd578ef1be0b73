package entrance

import (
	"io"
	"net/http"
	"time"
)

const drainTime = 3 * time.Second

// Draining lets a client finish a request that next refused without reading it
// all. Many clients send a whole body before they read, and closing on them
// would turn the refusal into a reset. The answer goes out first.
func Draining(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		watched, body := *r, &watchedBody{ReadCloser: r.Body}
		watched.Body = body
		next(w, &watched)
		if r.ContentLength == 0 || body.ended {
			return
		}
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(drainTime)) // OPA's listener takes none, and limits the size instead
		_ = control.Flush()
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

type watchedBody struct {
	io.ReadCloser
	ended bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.ended = err != nil
	return n, err
}
