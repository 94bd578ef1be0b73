package proxy

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"maps"
	"net/http"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// A Team is several servers that a client meets as one.
type Team struct {
	// Servers are by the names under which their tools are pinned.
	Servers map[string]upstream.Endpoint
	// Guard is that of each server, but for its name.
	Guard    mcp.Options
	Settings config.Proxy
	Log      *slog.Logger
}

// Stdio serves one client until its input ends or ctx does, and then lets running calls finish.
func (t Team) Stdio(ctx context.Context, in io.Reader, out io.Writer) {
	h := newHub(ctx, t, lineWriter(out))
	defer h.Close()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		readLines(ctx, in, t.Settings.MaxMessageBytes, t.Log, h.take)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// Handler is like the function [Handler]. Each session has servers of its own.
func (t Team) Handler(life context.Context, l Listener) (_ http.Handler, stop func()) {
	endpoint := upstream.Endpoint{Local: func(receive func(*wire.Message)) upstream.Link { return newHub(life, t, receive) }}
	r := teamRelay{t, life, mcp.NewGuard(t.Guard), upstream.NewBridge(endpoint, t.Settings.MaxSessions, func(string) {})}
	r.bridge.KeepAlive = min(gate.AliveEvery, t.Guard.Wait/2) // a hub has no other way to tell that a call waits
	return l.handler(t.Settings, r, http.NotFoundHandler()), r.bridge.Close
}

// A teamRelay passes HTTP requests to the hub of their session, which has the guards.
type teamRelay struct {
	Team

	life   context.Context
	front  *mcp.Guard // records what cannot be read
	bridge *upstream.Bridge
}

func (r teamRelay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ctx, hangUp := context.WithCancel(req.Context())
	defer hangUp()
	in := mcp.Incoming{Method: req.Method, Header: req.Header}
	in.Body, in.Unreadable = readBody(req, r.Settings.MaxMessageBytes)
	x := r.front.Unwrap(ctx, in)
	if x.Reply != nil {
		reply(w, x.Status, x.Reply)
		return
	}
	if x.Message == nil { // a stream that would never end
		defer context.AfterFunc(r.life, hangUp)()
	}
	next := req.Clone(ctx)
	next.Body = io.NopCloser(bytes.NewReader(x.Body))
	resp, err := r.bridge.RoundTrip(next)
	if err != nil {
		refuse(w, http.StatusBadGateway, err)
		return
	}
	defer resp.Body.Close()
	maps.Copy(w.Header(), resp.Header)
	w.WriteHeader(resp.StatusCode)
	out := &output{w: w, control: http.NewResponseController(w)}
	out.flush()
	for buf := make([]byte, 32<<10); err == nil && out.err == nil; {
		var n int
		n, err = resp.Body.Read(buf)
		out.write(buf[:n])
	}
}
