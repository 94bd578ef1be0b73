// Package proxy stands between an MCP client and a server, with a [mcp.Guard]
// in the middle. The client speaks stdio ([Stdio]) or Streamable HTTP ([Handler]),
// and so may the server, in any pairing. A [Team] puts several servers behind one proxy.
package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// subscriptionLife bounds a subscription of our own. The next listing renews it.
const subscriptionLife = 10 * time.Minute

// Options say what a proxy connects.
type Options struct {
	Guard    *mcp.Guard
	Server   upstream.Endpoint
	Settings config.Proxy
	Log      *slog.Logger
}

// note tells the operator of a call that was not simply allowed. The reasons
// may quote arguments, so only their codes are logged.
func (o Options) note(ctx context.Context, x *mcp.Exchange) {
	v := x.Verdict
	if v == nil || v.Allowed() && (v.Shadow == "" || v.Shadow == v.Decision) {
		return
	}
	what := []any{"tool", fmt.Sprintf("%.200s", v.Tool), "codes", v.Codes()}
	switch {
	case v.Allowed():
		o.Log.InfoContext(ctx, "shadow: would "+string(v.Shadow), what...)
	case v.Hold != "":
		o.Log.WarnContext(ctx, "held", append(what, "hold", v.Hold)...)
	default:
		o.Log.WarnContext(ctx, "refused", what...)
	}
}

func (o Options) noteTimeout(ctx context.Context, x *mcp.Exchange) {
	o.Log.WarnContext(ctx, "the server has not answered", "method", fmt.Sprintf("%.200s", x.Message.Method), "proxy.call_timeout", o.Settings.CallTimeout)
}

// A view is the server's tools as one client sees them.
type view struct {
	watch      *mcp.Watch
	subscribed atomic.Bool
}

func newView(maxAge time.Duration) *view { return &view{watch: mcp.NewWatch(nil, maxAge)} }

// A dialer returns a connection within the client's own session, and the
// function that lets go of it.
type dialer func() (*upstream.Conn, func(), error)

// source lists tools through dial. A stateless server announces changes only to
// subscribers, so until life ends we subscribe too, whether or not the client does.
func (v *view) source(life context.Context, dial dialer) mcp.Source {
	list := func(ctx context.Context, meta wire.Object) ([]json.RawMessage, error) {
		conn, release, err := dial()
		if err != nil {
			return nil, err
		}
		defer release()
		tools, err := conn.Tools(ctx, meta)
		if err == nil && meta != nil && v.subscribed.CompareAndSwap(false, true) {
			go v.subscribe(life, dial, meta)
		}
		return tools, err
	}
	return mcp.Source{Watch: v.watch, List: list}
}

func (v *view) subscribe(ctx context.Context, dial dialer, meta wire.Object) {
	defer v.subscribed.Store(false)
	ctx, cancel := context.WithTimeout(ctx, subscriptionLife)
	defer cancel()
	if conn, release, err := dial(); err == nil {
		defer release()
		_ = conn.Subscribe(ctx, meta, v.watch.Changed) // without it, polling is left
	}
}
