package entrance

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Why a body is refused.
var (
	ErrTooLarge = errors.New("too large")
	ErrEncoding = errors.New("unsupported Content-Encoding")
)

// ReadBody returns a request's body as it was sent, if that is at most limit
// bytes. One that announces more is refused unread.
func ReadBody(r *http.Request, limit int) ([]byte, error) {
	if r.ContentLength > int64(limit) {
		return nil, TooLarge(limit)
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the body cannot be read: %w", err)
	case len(body) > limit:
		return nil, TooLarge(limit)
	}
	return body, nil
}

// TooLarge returns the [ErrTooLarge] of a body or a message over limit bytes.
func TooLarge(limit int) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("the message is %w: it is over the limit of %d MiB", ErrTooLarge, limit>>20)
	}
	return fmt.Errorf("the message is %w: it is over the limit of %d bytes", ErrTooLarge, limit)
}

// Gzipped reports whether a body with these headers is compressed with gzip.
// Any other encoding is an [ErrEncoding].
func Gzipped(h http.Header) (bool, error) {
	switch coding := strings.ToLower(strings.TrimSpace(strings.Join(h.Values("Content-Encoding"), ","))); coding {
	case "", "identity":
		return false, nil
	case "gzip", "x-gzip":
		return true, nil
	default:
		return false, fmt.Errorf("%w %.40q: only gzip can be read", ErrEncoding, coding)
	}
}
