package entrance

import (
	"errors"
	"net/http"
)

// ErrOverloaded refuses a request past a [Limit]. It is answered with [RetryLater].
var ErrOverloaded = errors.New("the gate has more requests under way than max_in_flight")

// A Limit bounds how many requests are served at once. One more is refused, not queued.
type Limit struct{ slots chan struct{} }

// NewLimit returns a limit of n requests.
func NewLimit(n int) Limit { return Limit{make(chan struct{}, n)} }

// Enter takes a place, which [Limit.Leave] gives back, or returns [ErrOverloaded].
func (l Limit) Enter() error {
	select {
	case l.slots <- struct{}{}:
		return nil
	default:
		return ErrOverloaded
	}
}

// Leave gives back a place.
func (l Limit) Leave() { <-l.slots }

// RetryLater sets the headers of the answer to [ErrOverloaded], and returns its status.
func RetryLater(h http.Header) (status int) {
	h.Set("Retry-After", "1")
	return http.StatusTooManyRequests
}
