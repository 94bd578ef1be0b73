package mcp

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// metaHold is the key under which a held call's result has the hold as data. It
// is in _meta, because clients hold structured content to the tool's own schema.
const metaHold = "groundwall/hold"

// progressStep is so small that the server's own progress can follow ours, and still rise.
const progressStep = 1.0 / (1 << 20)

// withHold adds the verdict's hold, if it has one, to a refusal.
func (x *Exchange) withHold(refusal wire.Object) wire.Object {
	v := x.Verdict
	if v.Decision != call.Review {
		return refusal
	}
	reasons, _ := json.Marshal(v.Reasons) // they are strings
	hold := wire.Object{}.With("id", v.Hold).With("tool", v.Tool).With("reasons", json.RawMessage(reasons))
	if link := x.guard.opt.Gate.Config().HoldURL(v.Hold); link != "" {
		hold = hold.With("url", link)
	}
	return refusal.With("_meta", wire.Object{}.With(metaHold, hold))
}

// wait makes a held call wait for an approver, and reports whether it may.
func (x *Exchange) wait(m *wire.Message, req gate.Request) bool {
	opt := x.guard.opt
	if opt.Wait == 0 {
		return false
	}
	wanted, cancel := x.untilCancelled()
	x.resume = func(ctx context.Context, tell func(*wire.Message)) {
		defer cancel()
		waiting, stop := context.WithTimeout(ctx, opt.Wait)
		defer stop()
		defer context.AfterFunc(wanted, stop)()
		progress := 0.0
		opt.Gate.AwaitAnswer(waiting, x.Verdict.Hold, func() {
			progress += progressStep
			tell(stillHeld(m, x.Verdict.Hold, progress))
		})
		switch {
		case wanted.Err() != nil:
			x.drop()
		case ctx.Err() == nil && opt.Gate.Answered(ctx, x.Verdict.Hold):
			req.Live, req.Unavailable = x.live(ctx, m)
			x.admit(ctx, m, req, false)
		default:
			x.refuse(m)
		}
	}
	return true
}

// stillHeld returns a notice of progress, or nil if the request asked for none.
func stillHeld(m *wire.Message, hold string, progress float64) *wire.Message {
	token := m.Meta().Get("progressToken")
	if token == nil {
		return nil
	}
	params := wire.Object{}.With("progressToken", token).With("progress", progress).
		With("message", "Groundwall is waiting for an approver (hold "+hold+").")
	return wire.Request(nil, "notifications/progress", params)
}

// untilCancelled returns a context that ends when the client cancels the request.
func (x *Exchange) untilCancelled() (context.Context, context.CancelFunc) {
	wanted, cancel := context.WithCancel(context.Background())
	x.session.locked(func() {
		if x.request.cancel = cancel; x.request.abandoned {
			cancel()
		}
	})
	return wanted, cancel
}

// drop ends the exchange of a request that was cancelled. No answer is due.
func (x *Exchange) drop() {
	x.session.release(x.request)
	x.Reply, x.Status = []byte{}, http.StatusAccepted
}

// Waits reports whether the exchange waits for a person. [Exchange.Await] then decides it.
func (x *Exchange) Waits() bool { return x.resume != nil }

// Await waits for the client to answer [Exchange.Question], or else for an
// approver, and decides the call. Without an answer it stays held. tell keeps the
// client alive: with a message, or for nil by the transport's own means.
func (x *Exchange) Await(ctx context.Context, tell func(*wire.Message)) {
	resume := x.resume
	x.Question, x.resume = nil, nil
	resume(ctx, tell)
}
