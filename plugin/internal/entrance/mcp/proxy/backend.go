package proxy

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const (
	maxViews   = 4096
	viewMemory = time.Hour
)

// A backend is the server behind the listener, at a URL or bridged from stdio.
type backend struct {
	Options

	life     context.Context // ends when shutdown begins
	endpoint upstream.Endpoint
	bridge   *upstream.Bridge // nil for a URL
	signIn   *oauth.Relay
	views    *memo.Cache[string, *view]
}

func newBackend(life context.Context, opt Options) *backend {
	b := &backend{Options: opt, life: life, endpoint: opt.Server}
	b.signIn = oauth.NewRelay(opt.Server.URL, opt.Settings.Origins)
	b.views = memo.New[string](memo.Options[*view]{Capacity: maxViews, TTL: viewMemory})
	if opt.Server.URL == "" {
		b.bridge = upstream.NewBridge(opt.Server, opt.Settings.MaxSessions, func(session string) { b.view(session).watch.Changed() })
		b.endpoint = upstream.Endpoint{URL: "http://stdio/", Transport: b.bridge}
	}
	return b
}

func (b *backend) close() {
	if b.bridge != nil {
		b.bridge.Close()
	}
}

func (b *backend) view(identity ...string) *view {
	create := func(context.Context) (*view, error) { return newView(b.Settings.Poll), nil }
	v, _ := b.views.Load(context.WithoutCancel(b.life), canon.Sum(fmt.Appendf(nil, "%q", identity)), create)
	return v
}

// source returns the live definitions for a request with these headers. They
// are listed in the client's own session and with its credentials, because that
// is where its call will run.
func (b *backend) source(h http.Header) mcp.Source {
	session := h.Get(wire.HeaderSession)
	if b.bridge != nil {
		return b.view(session).source(b.life, func() (*upstream.Conn, func(), error) {
			conn, err := b.bridge.Conn(session)
			return conn, func() {}, err
		})
	}
	identity := []string{session}
	if session == "" {
		identity = append(identity, h.Get("Authorization"), h.Get("X-Api-Key"), h.Get("Cookie"))
	}
	changed := func() { b.view(identity...).watch.Changed() }
	source := b.view(identity...).source(b.life, func() (*upstream.Conn, func(), error) {
		e := b.endpoint
		e.Header = asCaller(h)
		maps.Copy(e.Header, b.endpoint.Header)
		conn, err := upstream.Dial(e, func(m *wire.Message) {
			if m.Method == upstream.ToolsChanged {
				changed()
			}
		})
		if err != nil {
			return nil, nil, err
		}
		return conn, conn.Close, nil
	})
	source.Changed = changed
	return source
}

// asCaller returns the headers that say who is calling, less those about the
// one message that they came with.
func asCaller(h http.Header) http.Header {
	kept := endToEnd(h)
	maps.DeleteFunc(kept, func(name string, _ []string) bool {
		for _, prefix := range []string{"Groundwall-", "Accept", "Content-", "Last-Event-Id", wire.HeaderMethod, wire.HeaderName, wire.HeaderParam} {
			if strings.HasPrefix(name, prefix) {
				return true
			}
		}
		return false
	})
	return kept
}

// endToEnd returns a copy of h without the headers that concern one connection.
func endToEnd(h http.Header) http.Header {
	kept := entrance.EndToEnd(h)
	for name, values := range h {
		if strings.HasPrefix(name, "Mcp-") || name == "Content-Type" { // the guard has read these, so the server must see the same
			kept[name] = values
		}
	}
	return kept
}
