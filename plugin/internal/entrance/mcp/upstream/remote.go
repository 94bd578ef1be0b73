package upstream

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// Notifications that transports and the gate act on.
const (
	Cancelled    = "notifications/cancelled"
	ToolsChanged = "notifications/tools/list_changed"
	initialized  = "notifications/initialized"
)

// acceptTimeout bounds the wait for a server to take a message that has no response.
const acceptTimeout = 30 * time.Second

var errSessionEnded = errors.New("the MCP server ended the session")

// A remote is a server on Streamable HTTP. It adds what that transport needs
// and stdio lacks: the session, the version and the mirrored headers.
type remote struct {
	Endpoint

	alive   context.Context
	receive func(*wire.Message)
	end     func(error)
	params  paramHeaders

	mu       sync.Mutex
	session  string
	version  string
	inFlight map[string]flight
}

type flight struct {
	abort     context.CancelFunc
	stateless bool
}

func newRemote(alive context.Context, e Endpoint, receive func(*wire.Message), end func(error)) *remote {
	return &remote{Endpoint: e, alive: alive, receive: receive, end: end, inFlight: map[string]flight{}}
}

func (r *remote) Send(m *wire.Message) error {
	if !m.IsRequest() {
		return r.tell(m)
	}
	ctx, abort := context.WithCancel(r.alive)
	key := wire.Key(m.ID)
	r.mu.Lock()
	r.inFlight[key] = flight{abort, m.Stateless()}
	r.mu.Unlock()
	ask := func() {
		defer abort()
		response := r.ask(ctx, m)
		r.mu.Lock()
		delete(r.inFlight, key)
		r.mu.Unlock()
		if ctx.Err() == nil {
			r.learn(m, response)
			r.receive(response)
		}
	}
	if m.Method == "initialize" {
		ask() // whatever follows needs its session
	} else {
		go ask()
	}
	return nil
}

// tell sends a notification or a response.
func (r *remote) tell(m *wire.Message) error {
	if m.Method == Cancelled {
		r.mu.Lock()
		f, ok := r.inFlight[wire.Key(m.Params.Get("requestId"))]
		r.mu.Unlock()
		if ok {
			defer f.abort()
		}
		if f.stateless {
			return nil // closing the stream is the whole of it
		}
	}
	ctx, cancel := context.WithTimeout(r.alive, acceptTimeout)
	defer cancel()
	resp, err := r.do(ctx, http.MethodPost, m, "")
	if err != nil {
		return err
	}
	_ = resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return errors.New(statusText(resp.StatusCode))
	}
	if m.Method == initialized {
		go r.listen()
	}
	return nil
}

func (r *remote) learn(request, response *wire.Message) {
	switch request.Method {
	case "initialize":
		r.mu.Lock()
		defer r.mu.Unlock()
		r.version = response.Result.Text("protocolVersion")
	case "tools/list":
		r.params.learn(response.Result)
	}
}

// do makes one HTTP request, with m as its body if that is not nil.
func (r *remote) do(ctx context.Context, method string, m *wire.Message, lastEvent string) (*http.Response, error) {
	var body []byte
	if m != nil {
		body = m.Raw
	}
	req, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	opening := m != nil && m.Method == "initialize"
	r.mu.Lock()
	session, version := r.session, r.version
	r.mu.Unlock()
	if opening {
		session, version = "", ""
	}
	for name, value := range map[string]string{wire.HeaderSession: session, wire.HeaderVersion: version, "Last-Event-Id": lastEvent} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	req.Header.Set("Accept", wire.TypeJSON+", "+wire.TypeStream)
	if m != nil {
		req.Header.Set("Content-Type", wire.TypeJSON)
		if m.Stateless() {
			wire.Mirror(req.Header, m)
			r.params.mirror(req.Header, m)
		}
		for _, name := range []string{wire.HeaderCertificate, wire.HeaderSalt} {
			if value := m.Meta().Text(wire.MetaKey(name)); value != "" {
				req.Header.Set(name, value)
			}
		}
	}

	resp, err := r.Do(req)
	switch {
	case err != nil:
		return nil, err
	case opening:
		r.mu.Lock()
		r.session = resp.Header.Get(wire.HeaderSession)
		r.mu.Unlock()
	case resp.StatusCode == http.StatusNotFound && session != "" && method == http.MethodPost:
		r.end(errSessionEnded)
	}
	return resp, nil
}

func (r *remote) Close() {
	r.mu.Lock()
	open := r.session != ""
	r.mu.Unlock()
	if !open {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if resp, err := r.do(ctx, http.MethodDelete, nil, ""); err == nil {
		_ = resp.Body.Close()
	}
}
