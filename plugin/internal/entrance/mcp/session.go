package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxPending is how many requests of one session may wait for a response.
const maxPending = 4096

// A Session is a space of request ids: a stdio connection, a legacy HTTP
// session, or one HTTP request without a session. It says nothing of which task
// a call belongs to.
type Session struct {
	guard *Guard

	mu         sync.Mutex
	id         string // its Mcp-Session-Id, if it has one
	elicits    bool   // the client said in initialize that it can ask its user
	pending    map[string]*request
	asked      map[string]chan wire.Object // our own questions, by id
	serverAsks map[string]bool             // the server's questions that the client has yet to answer, by id
}

// A request is what must be known of one to check its response.
type request struct {
	id        json.RawMessage
	method    string
	subject   string // the resource, prompt or MCP task that it names
	token     string
	stateless bool
	sent      time.Time
	watch     *Watch
	action    *action // of an admitted call

	abandoned bool               // nobody waits for it, but its response may yet come
	cancel    context.CancelFunc // set while it waits for a person

	progress string    // the key of its progress token
	heard    time.Time // when the server last showed that it works on it
	timer    *time.Timer
	timeout  *wire.Message // the client's answer, once the time is up
}

// A Source tells where the live definitions come from for one message. Servers
// may publish different ones to each session and each credential.
type Source struct {
	// Watch stands in for the guard's own, if it is not nil.
	Watch *Watch
	// List lists the tools as this client would see them. Its argument is the
	// _meta that a stateless request needs, and otherwise nil.
	List func(ctx context.Context, meta wire.Object) ([]json.RawMessage, error)
	// Changed, if not nil, hears of announced changes in the watch's place. A
	// stream can outlive the watch that it began with.
	Changed func()
}

// NewSession returns the session of a transport that has only one, like stdio.
func (g *Guard) NewSession() *Session {
	return &Session{guard: g, pending: map[string]*request{}, asked: map[string]chan wire.Object{}, serverAsks: map[string]bool{}}
}

// session returns the session with an Mcp-Session-Id, or for "" a new one.
func (g *Guard) session(ctx context.Context, id string) *Session {
	fresh := g.NewSession()
	if fresh.id = id; id == "" {
		return fresh
	}
	s, err := g.sessions.Load(ctx, id, func(context.Context) (*Session, error) { return fresh, nil })
	if err != nil {
		return fresh
	}
	g.sessions.Set(id, s) // it is remembered from its last use
	return s
}

// Handle judges what [wire.Frame.Message] made of a client's bytes.
func (s *Session) Handle(ctx context.Context, m *wire.Message, unreadable error, from Source) *Exchange {
	x := s.exchange(from)
	if unreadable != nil {
		x.refuseUnreadable(ctx, unreadable)
	} else {
		x.handle(ctx, m)
	}
	return x
}

// Waiting returns how many requests a client still expects a response to,
// leaving out subscriptions, which have no natural end.
func (s *Session) Waiting() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.pending {
		if !r.abandoned && r.method != methodListen {
			n++
		}
	}
	return n
}

// Busy reports whether the server has a call that it may still answer in time.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.pending {
		if !r.abandoned && r.action != nil {
			return true
		}
	}
	return false
}

// Fail answers every waiting request with an error, when the server is gone.
func (s *Session) Fail(cause error) (responses []*wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.pending {
		if !r.abandoned {
			responses = append(responses, wire.Failure(r.id, wire.CodeInternal, cause.Error()))
		}
	}
	clear(s.pending)
	return responses
}

// expect reserves the id of r. With two requests under one id, a tool's result
// could come back as the answer to a ping.
func (s *Session) expect(r *request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[wire.Key(r.id)] != nil {
		return fmt.Errorf("the id %s belongs to a request that has had no response", r.id)
	}
	if len(s.pending) >= maxPending {
		for key, old := range s.pending {
			if old.abandoned {
				delete(s.pending, key)
			}
		}
	}
	if len(s.pending) >= maxPending {
		return fmt.Errorf("%d requests are waiting for a response already", maxPending)
	}
	s.pending[wire.Key(r.id)] = r
	return nil
}

// take returns the request that has id, and forgets it.
func (s *Session) take(id json.RawMessage) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.pending[wire.Key(id)]
	r.stopTimer()
	delete(s.pending, wire.Key(id))
	return r
}

// release forgets r, which may be nil.
func (s *Session) release(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r != nil && s.pending[wire.Key(r.id)] == r {
		r.stopTimer()
		delete(s.pending, wire.Key(r.id))
	}
}

// awaits reports whether the client is still waiting for a response to r.
func (s *Session) awaits(r *request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending[wire.Key(r.id)] == r && !r.abandoned
}

// cancel records that the client has given up on a request.
func (s *Session) cancel(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.pending[wire.Key(id)]; r != nil {
		r.abandoned = true
		if r.cancel != nil {
			r.cancel()
		}
	}
}

// locked runs f under the session's lock.
func (s *Session) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}
