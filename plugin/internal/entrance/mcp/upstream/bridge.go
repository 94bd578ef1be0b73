package upstream

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A process with no request and no open stream is kept for sessionIdle, or for
// crowdedIdle if a new session needs its place. Many clients never end a session.
const (
	sessionIdle = 30 * time.Minute
	crowdedIdle = time.Minute
)

var (
	errNoSession = errors.New("no such session: initialize again")
	errFull      = errors.New("too many sessions (proxy.max_sessions)")
)

// A Bridge answers Streamable HTTP requests from a command that speaks stdio.
// Each session of a legacy client gets a process of its own, as it would have
// without us. Stateless requests share one, whose session id is "".
type Bridge struct {
	// KeepAlive, if set, is how long the response to a tool call stays silent before it gets a comment.
	KeepAlive time.Duration

	endpoint Endpoint
	max      int
	changed  func(session string)

	mu        sync.Mutex
	sessions  map[string]*session // nil once closed
	restarted bool                // the shared process has run before
}

// NewBridge returns a bridge that holds at most maxSessions sessions. When a
// process announces new tools, changed is called before anything more is passed on.
func NewBridge(e Endpoint, maxSessions int, changed func(session string)) *Bridge {
	return &Bridge{endpoint: e, max: maxSessions, changed: changed, sessions: map[string]*session{}}
}

// Conn returns the connection that serves a session.
func (b *Bridge) Conn(id string) (*Conn, error) {
	s, err := b.session(id, id == "")
	if err != nil {
		return nil, &Error{Method: "session", Text: err.Error(), Status: statusOf(err)}
	}
	return s.conn, nil
}

// RoundTrip implements [http.RoundTripper]. The URL is ignored.
func (b *Bridge) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	id := req.Header.Get(wire.HeaderSession)
	if req.Method == http.MethodPost {
		return b.post(req, id)
	}
	if id == "" || req.Method != http.MethodGet && req.Method != http.MethodDelete {
		resp := empty(http.StatusMethodNotAllowed)
		resp.Header.Set("Allow", http.MethodPost)
		return resp, nil
	}
	s, err := b.session(id, false)
	switch {
	case err != nil:
		return refuse(statusOf(err), nil, err), nil
	case req.Method == http.MethodGet:
		return streaming(s.listen(req.Context())), nil
	}
	s.conn.Close()
	return empty(http.StatusNoContent), nil
}

func (b *Bridge) post(req *http.Request, id string) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	m, err := wire.Parse(body)
	if err != nil {
		return nil, err
	}
	opening := m.Method == "initialize" && m.IsRequest()
	switch {
	case opening:
		id = rand.Text()
	case id != "":
	case !m.IsRequest():
		return empty(http.StatusAccepted), nil // its ids mean nothing to the shared process
	case !m.Stateless():
		return refuse(http.StatusBadRequest, m.ID, errors.New("no session: send initialize first, or name the protocol version in _meta")), nil
	}
	s, err := b.session(id, opening || id == "")
	if err != nil {
		return refuse(statusOf(err), m.ID, err), nil
	}
	if !m.IsRequest() {
		return empty(http.StatusAccepted), s.tell(m)
	}
	out, err := s.ask(req.Context(), m)
	if err != nil {
		return nil, err
	}
	if m.Method == "tools/call" {
		out.keepAlive = b.KeepAlive
	}
	// Clients allow a JSON body more than an event, so stream only if there is a need.
	var resp *http.Response
	switch first := out.next(); {
	case first == nil && s.conn.Err() != nil:
		return nil, errors.Join(s.conn.Err(), out.Close())
	case first == nil: // cancelled
		resp = streaming(out)
	case first != silence && first.IsResponse():
		_ = out.Close()
		resp = whole(http.StatusOK, first)
	default:
		out.take(first)
		resp = streaming(out)
	}
	if opening {
		resp.Header.Set(wire.HeaderSession, id)
	}
	return resp, nil
}

func (b *Bridge) session(id string, create bool) (*session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sessions[id]; s != nil && s.conn.Err() == nil {
		s.touch()
		return s, nil
	}
	switch {
	case b.sessions == nil:
		return nil, errClosed
	case !create:
		return nil, errNoSession
	case id != "" && !b.makeRoom():
		return nil, fmt.Errorf("%w: the limit is %d", errFull, b.max)
	}
	s, err := newSession(b.endpoint, id == "", func() { b.changed(id) })
	if err != nil {
		return nil, err
	}
	if id == "" {
		if b.restarted {
			b.changed(id) // a new process may be a new version
		}
		b.restarted = true
	}
	b.sessions[id] = s
	go b.reap(id, s)
	return s, nil
}

// makeRoom reports whether another session may start, ending the idlest if it must.
func (b *Bridge) makeRoom() bool {
	var (
		count   int
		idlest  string
		longest = crowdedIdle
	)
	for id, s := range b.sessions {
		if id == "" {
			continue
		}
		count++
		if idle := s.idle(); idle > longest {
			idlest, longest = id, idle
		}
	}
	if count >= b.max && idlest != "" {
		go b.sessions[idlest].conn.Close()
		delete(b.sessions, idlest)
		count--
	}
	return count < b.max
}

// reap forgets a session when its process ends, and ends one that was abandoned.
func (b *Bridge) reap(id string, s *session) {
	tick := time.NewTicker(time.Minute)
	defer tick.Stop()
	for s.conn.Err() == nil && s.idle() < sessionIdle {
		select {
		case <-tick.C:
		case <-s.conn.Done():
		}
	}
	s.conn.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sessions[id] == s {
		delete(b.sessions, id)
	}
}

// Close stops every process and waits for that.
func (b *Bridge) Close() {
	b.mu.Lock()
	sessions := b.sessions
	b.sessions = nil
	b.mu.Unlock()
	var wg sync.WaitGroup
	for _, s := range sessions {
		wg.Go(s.conn.Close)
	}
	wg.Wait()
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errNoSession):
		return http.StatusNotFound
	case errors.Is(err, errFull):
		return http.StatusServiceUnavailable
	}
	return http.StatusBadGateway
}

func empty(status int) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody}
}

func refuse(status int, id []byte, err error) *http.Response {
	return whole(status, wire.Failure(id, wire.CodeInvalidRequest, err.Error()))
}

func whole(status int, m *wire.Message) *http.Response {
	resp := empty(status)
	resp.Header.Set("Content-Type", wire.TypeJSON)
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(m.Raw)), int64(len(m.Raw))
	return resp
}

func streaming(body io.ReadCloser) *http.Response {
	resp := empty(http.StatusOK)
	resp.Header.Set("Content-Type", wire.TypeStream)
	resp.Header.Set("Cache-Control", "no-cache")
	resp.Body, resp.ContentLength = body, -1
	return resp
}
