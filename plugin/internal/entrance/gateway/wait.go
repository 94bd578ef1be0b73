package gateway

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
)

// waitsFor reports whether the reply should wait for an approver, because no call
// of a try may run before one has answered.
func (x *exchange) waitsFor(d decision) bool {
	return x.wait > 0 && slices.ContainsFunc(d.verdicts, func(v call.Verdict) bool { return v.Hold != "" })
}

// awaitApprover ends a reply with the held calls that are approved in time. The
// model gets no other try, since the reply's status may have been sent.
func (x *exchange) awaitApprover(ctx context.Context, c *conversation, d decision) (ending, error) {
	waiting, stop := context.WithTimeout(ctx, x.wait)
	defer stop()
	for _, v := range d.verdicts {
		if v.Hold != "" {
			x.gate.AwaitAnswer(waiting, v.Hold, x.out.keepAlive)
		}
	}
	var answered []dialect.Call
	var left decision
	for i, v := range d.verdicts {
		if v.Hold != "" && x.gate.Answered(ctx, v.Hold) {
			answered = append(answered, d.refused[i].Call)
		} else {
			left.refused, left.verdicts = append(left.refused, d.refused[i]), append(left.verdicts, v)
		}
	}
	again, err := c.admitAll(ctx, answered)
	c.next.Refused = append(left.refused, again.refused...)
	if err != nil || len(again.released) > 0 {
		return ending{released: again.released}, err
	}
	return ending{text: apology(append(left.verdicts, again.verdicts...))}, nil
}
