package mcp

import (
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A request times out when the server has been silent about it for too long.
// Progress starts the time anew, and so does a question that the server has put
// to the client: a person may be slow to answer it.

// OnTimeout calls expired, on a goroutine of its own, if the server leaves the
// exchange's request unanswered for limit. The transport must then send the
// client [Exchange.Timeout]. A later response is recorded, and not passed on.
// A limit of zero is none.
func (x *Exchange) OnTimeout(limit time.Duration, expired func()) {
	s, r := x.session, x.request
	if r == nil || limit == 0 || r.method == methodListen || r.method == methodTaskResult { // these wait by design
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.heard = time.Now()
	r.timer = time.AfterFunc(limit, func() {
		if s.expire(r, limit) {
			expired()
		}
	})
}

// Timeout returns the error for a request that has timed out, and otherwise nil.
func (x *Exchange) Timeout() (failure *wire.Message) {
	if x.request != nil {
		x.session.locked(func() { failure = x.request.timeout })
	}
	return failure
}

// expire gives up on r and returns true, unless there is cause to wait on.
func (s *Session) expire(r *request, limit time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[wire.Key(r.id)] != r || r.abandoned {
		return false
	}
	if len(s.serverAsks) > 0 {
		r.heard = time.Now()
	}
	if left := limit - time.Since(r.heard); left > 0 {
		r.timer.Reset(left)
		return false
	}
	r.abandoned = true
	r.timeout = wire.Failure(r.id, wire.CodeInternal,
		fmt.Sprintf("the MCP server has not answered in %v (proxy.call_timeout), and may still do what it was asked", limit))
	return true
}

// hear notes what a request or notification of the server's says of its work.
func (s *Session) hear(m *wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case m.IsRequest() && m.Method != "ping" && len(s.serverAsks) < maxPending:
		s.serverAsks[wire.Key(m.ID)] = true
	case m.Method == upstream.Cancelled:
		delete(s.serverAsks, wire.Key(m.Params.Get("requestId")))
	case m.Method == "notifications/progress":
		token := wire.Key(m.Params.Get("progressToken"))
		for _, r := range s.pending {
			if r.progress == token && token != "" {
				r.heard = time.Now()
			}
		}
	}
}

// replied notes the client's response to a question of the server's.
func (s *Session) replied(m *wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.serverAsks[wire.Key(m.ID)] {
		return
	}
	delete(s.serverAsks, wire.Key(m.ID))
	for _, r := range s.pending {
		r.heard = time.Now()
	}
}

func (r *request) stopTimer() {
	if r != nil && r.timer != nil {
		r.timer.Stop()
	}
}
