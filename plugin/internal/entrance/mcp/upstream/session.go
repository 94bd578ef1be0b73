package upstream

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxBacklog is how many messages wait for a stream to open, or for its reader.
const maxBacklog = 64

const progressToken = "progressToken"

// A session spreads the one output of a process over the HTTP streams that
// wait for it.
type session struct {
	conn    *Conn
	changed func()
	shared  bool // between clients, so ids and progress tokens are replaced with our own

	mu      sync.Mutex
	used    time.Time
	serial  int
	streams []*stream // oldest first
	backlog []*wire.Message
}

// A stream is the body of one HTTP response.
type stream struct {
	*session

	ctx      context.Context
	stop     context.CancelFunc
	request  *wire.Message   // as the client sent it; nil for a GET
	id       json.RawMessage // as the server knows it
	progress string          // the key of its progress token, likewise
	queue    chan *wire.Message
	unread   []byte
	answered bool
	// keepAlive is that of the [Bridge], or 0.
	keepAlive time.Duration
}

// silence stands for the comment that keeps a stream alive.
var silence = new(wire.Message)

func newSession(e Endpoint, shared bool, changed func()) (*session, error) {
	s := &session{changed: changed, shared: shared, used: time.Now()}
	var err error
	s.conn, err = Dial(e, s.route)
	return s, err
}

func (s *session) touch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used = time.Now()
}

func (s *session) idle() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.streams) > 0 {
		return 0
	}
	return time.Since(s.used)
}

// ask sends a request and returns the stream that ends with its response.
func (s *session) ask(ctx context.Context, m *wire.Message) (*stream, error) {
	sent := m
	if s.shared {
		s.mu.Lock()
		s.serial++
		id := json.RawMessage(strconv.Itoa(s.serial))
		s.mu.Unlock()
		sent = m.With("id", id)
		if meta := m.Meta(); meta.Has(progressToken) {
			sent = sent.With("params", m.Params.With("_meta", meta.With(progressToken, id)))
		}
	}
	out := s.open(ctx, &stream{request: m, id: sent.ID, progress: wire.Key(sent.Meta().Get(progressToken))})
	if err := s.conn.Send(sent); err != nil {
		_ = out.Close()
		return nil, err
	}
	return out, nil
}

// tell sends a notification or a response. A cancelled request gets no
// response, so its stream ends here.
func (s *session) tell(m *wire.Message) error {
	if m.Method == Cancelled {
		s.mu.Lock()
		if out := s.byID(m.Params.Get("requestId")); out != nil {
			out.stop()
		}
		s.mu.Unlock()
	}
	return s.conn.Send(m)
}

func (s *session) listen(ctx context.Context) *stream { return s.open(ctx, &stream{}) }

func (s *session) open(ctx context.Context, out *stream) *stream {
	out.session, out.queue = s, make(chan *wire.Message, maxBacklog)
	out.ctx, out.stop = context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.backlog {
		out.queue <- m
	}
	s.streams, s.backlog = append(s.streams, out), nil
	return out
}

func (s *session) route(m *wire.Message) {
	if m.Method == ToolsChanged {
		s.changed()
	}
	s.mu.Lock()
	out := s.streamFor(m)
	if out == nil && !s.shared && !m.IsResponse() && len(s.backlog) < maxBacklog {
		s.backlog = append(s.backlog, m)
	}
	if out != nil && m.IsResponse() {
		s.forget(out)
	}
	s.mu.Unlock()
	if out != nil {
		select {
		case out.queue <- out.restore(m):
		case <-out.ctx.Done():
		}
	}
}

func (s *session) streamFor(m *wire.Message) *stream {
	if m.IsResponse() {
		return s.byID(m.ID)
	}
	if id := m.Meta().Get(wire.MetaSubscription); id != nil {
		return s.byID(id)
	}
	if token := wire.Key(m.Params.Get(progressToken)); token != "" {
		if out := s.find(func(out *stream) bool { return out.progress == token }); out != nil {
			return out
		}
	}
	if s.shared {
		return nil // nothing says whose it is
	}
	// A request's stream keeps it in order with the response that follows.
	if out := s.find(func(out *stream) bool { return out.request != nil && out.request.Method != "initialize" }); out != nil {
		return out
	}
	return s.find(func(out *stream) bool { return out.request == nil })
}

func (s *session) byID(id json.RawMessage) *stream {
	return s.find(func(out *stream) bool { return out.id != nil && wire.Key(out.id) == wire.Key(id) })
}

// find returns the newest open stream that matches.
func (s *session) find(match func(*stream) bool) *stream {
	for _, out := range slices.Backward(s.streams) {
		if out.ctx.Err() == nil && match(out) {
			return out
		}
	}
	return nil
}

func (s *session) forget(out *stream) (known bool) {
	before := len(s.streams)
	s.streams = slices.DeleteFunc(s.streams, func(other *stream) bool { return other == out })
	s.used = time.Now()
	return len(s.streams) < before
}

// restore puts the client's own id and progress token back.
func (out *stream) restore(m *wire.Message) *wire.Message {
	if !out.shared {
		return m
	}
	part, body := "params", m.Params
	if m.IsResponse() {
		m, part, body = m.With("id", out.request.ID), "result", m.Result
	} else if body.Has(progressToken) {
		return m.With(part, body.With(progressToken, out.request.Meta().Get(progressToken)))
	}
	if meta := body.Object("_meta"); meta.Has(wire.MetaSubscription) {
		return m.With(part, body.With("_meta", meta.With(wire.MetaSubscription, out.request.ID)))
	}
	return m
}

func (out *stream) Read(p []byte) (int, error) {
	if len(out.unread) == 0 {
		m := out.next()
		if m == nil {
			return 0, io.EOF
		}
		out.take(m)
	}
	n := copy(p, out.unread)
	out.unread = out.unread[n:]
	return n, nil
}

// take makes m the next to be read.
func (out *stream) take(m *wire.Message) {
	if out.unread = []byte(":\n\n"); m != silence {
		out.answered, out.unread = m.IsResponse(), m.Event()
	}
}

func (out *stream) next() *wire.Message {
	if out.answered {
		return nil
	}
	var quiet <-chan time.Time
	if out.keepAlive > 0 {
		quiet = time.After(out.keepAlive)
	}
	select {
	case <-quiet:
		return silence
	case m := <-out.queue:
		return m
	case <-out.ctx.Done():
		return nil
	case <-out.conn.Done():
	}
	if len(out.queue) > 0 {
		return <-out.queue
	}
	return nil
}

// Close ends the stream. For a stateless client, that is how a request is cancelled.
func (out *stream) Close() error {
	out.stop()
	out.mu.Lock()
	waiting := out.forget(out)
	out.mu.Unlock()
	if waiting && out.shared {
		go out.conn.Cancel(out.id)
	}
	return nil
}
