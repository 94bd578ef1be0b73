package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// The path of a request:
//
//	find its task ▶ report its results ▶ ask the model ▶ admit its calls ▶ bookmark ▶ reply
//	                                         ▲──── if none may run ──┘

// An exchange is one request of the application, and the reply to it.
type exchange struct {
	*Gateway
	request *http.Request
	out     output
	wait    time.Duration // for an approver

	next   http.RoundTripper // to the provider
	asked  bool
	status int // of the provider's latest answer
	reply  dialect.Reply
}

// An ending is what follows the model's own words in a reply.
type ending struct {
	text     string // the gateway's
	released []dialect.Call
}

func (x *exchange) converse(ctx context.Context, api dialect.API) error {
	c, err := x.begin(ctx, api)
	if err != nil {
		return err
	}
	ctx = semantic.WithProvider(ctx, x.provider(api, c.request.Model))
	if err := c.join(ctx); err != nil {
		return err
	}
	var end ending
	if held := c.confirmed(); held != nil {
		end, err = x.release(ctx, c, held)
	} else {
		end, err = x.deliberate(ctx, c)
	}
	if err != nil {
		if x.asked && (x.status == 0 || worthRetrying(x.status)) {
			c.noteFailure(ctx)
		}
		if errors.Is(err, errAnswered) {
			return nil
		}
		return err
	}
	x.reply.Finish(end.text, end.released)
	// What was admitted is spent, so a retry must find it even if the application has gone.
	if err := c.tolerate(ctx, c.leaveBookmark(context.WithoutCancel(ctx), &x.out.Transcript, end)); err != nil {
		x.out.Reset()
		return err
	}
	x.out.flush()
	return nil
}

// worthRetrying reports whether SDKs send a request again after this status.
func worthRetrying(status int) bool {
	return status >= http.StatusInternalServerError ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, status)
}

// begin reads the request, and takes out of it the tools that are not pinned as they stand.
func (x *exchange) begin(ctx context.Context, api dialect.API) (*conversation, error) {
	who, err := callerOf(x.request, x.config)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, err)
	}
	body, err := x.body()
	if err != nil {
		return nil, err
	}
	snap, err := x.gate.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	c := &conversation{Gateway: x.Gateway, caller: who}
	if c.reading, err = x.readingOf(ctx, snap); err != nil {
		return nil, err
	}
	if c.request, err = dialect.Read(api, body, c.recall(ctx)); err != nil {
		return nil, refuse(http.StatusBadRequest, err)
	}
	if c.offer, err = x.offerOf(ctx, snap, api, c.request.Get("tools")); err != nil {
		return nil, refuse(http.StatusBadRequest, err)
	}
	if c.offer.hides {
		c.request.Offer(c.offer.shown)
	}
	return c, nil
}

// deliberate asks the model until it has an answer that the application may have.
func (x *exchange) deliberate(ctx context.Context, c *conversation) (ending, error) {
	if err := c.prepare(ctx); err != nil {
		return ending{}, err
	}
	for tries := 0; ; tries++ {
		try, err := x.ask(ctx, c.request)
		if err != nil {
			return ending{}, err
		}
		x.keepSeen(ctx, c.offer)
		d, err := c.decide(ctx, try)
		switch {
		case err != nil:
			return ending{}, err
		case len(d.released) > 0 || len(d.refused) == 0:
			return ending{released: d.released}, nil
		case len(d.askable) > 0:
			return c.askUser(d.askable), nil
		case x.waitsFor(d):
			return x.awaitApprover(ctx, c, d)
		case tries == x.config.Retries:
			return ending{text: apology(d.verdicts)}, nil
		}
		c.request.Tell(try.Said, d.refused)
	}
}

// release answers the user's yes with the calls that they were asked about. No model is needed.
func (x *exchange) release(ctx context.Context, c *conversation, held []heldCall) (_ ending, err error) {
	d, err := c.confirm(ctx, held)
	if err != nil {
		return ending{}, err
	}
	x.out.stream = c.request.Stream
	if x.reply, err = c.request.OwnReply(&x.out.Transcript); err != nil {
		return ending{}, err
	}
	switch {
	case len(d.released) > 0:
		return ending{released: d.released}, nil
	case len(d.askable) > 0: // the hold has expired, or there are new doubts
		return c.askUser(d.askable), nil
	}
	return ending{text: apology(d.verdicts)}, nil
}
