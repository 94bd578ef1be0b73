package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

const (
	approvalKey    = "groundwall-approval" // among inputRequests, and the start of our request ids
	methodElicit   = "elicitation/create"
	answerTimeout  = 10 * time.Minute
	maxShownCall   = 8 << 10 // nobody approves in a dialog what it cannot show
	approvalSchema = `{"type":"object","required":["approve"],"properties":` +
		`{"approve":{"type":"boolean","title":"Run this call once","default":false}}}`
)

// asksForms reports whether a client with these capabilities can show a form.
func asksForms(capabilities wire.Object) bool {
	modes := capabilities.Object("elicitation")
	return modes != nil && (len(modes) == 0 || modes.Has("form"))
}

// Meet notes the capabilities that the client gave in initialize.
func (s *Session) Meet(capabilities wire.Object) {
	s.locked(func() { s.elicits = asksForms(capabilities) })
}

// Asks reports whether a request to the client is a question of ours, and not the server's.
func (s *Session) Asks(id json.RawMessage) (ours bool) {
	s.locked(func() { ours = s.asked[wire.Key(id)] != nil })
	return ours
}

func (x *Exchange) canAsk(m *wire.Message) (able bool) {
	switch {
	case !x.guard.opt.Elicit:
	case m.Stateless():
		// The client would drop these answers to the server when it answers us.
		midway := m.Params.Has("inputResponses") || m.Params.Has("requestState")
		able = !midway && asksForms(m.Meta().Object(wire.MetaCapabilities))
	default:
		x.session.locked(func() { able = x.session.elicits })
	}
	return able
}

// ask puts a held call to the client's user, and reports whether it could.
func (x *Exchange) ask(m *wire.Message, req gate.Request) bool {
	hold := x.Verdict.Hold
	arguments, err := canon.Marshal(req.Call.Arguments)
	if err != nil || len(arguments) > maxShownCall || hold == "" {
		return false
	}
	lines := []string{"Groundwall is holding a call of " + canon.Printable(req.Call.Tool) + ".", "Arguments: " + canon.Printable(string(arguments))}
	for _, r := range x.Verdict.Reasons {
		lines = append(lines, "Why: "+canon.Printable(r.Cause()))
	}
	form := wire.Object{}.With("mode", "form").With("message", strings.Join(lines, "\n")).
		With("requestedSchema", json.RawMessage(approvalSchema))

	if m.Stateless() {
		question := wire.Object{}.With("method", methodElicit).With("params", form)
		result := wire.Object{}.With("resultType", "input_required").With("inputRequests", wire.Object{}.With(approvalKey, question))
		x.reply(http.StatusOK, wire.Success(m.ID, x.guard.remember(result, repeat{binding: binding(req), hold: hold})))
		return true
	}
	x.Question = wire.Request(json.RawMessage(strconv.Quote(approvalKey+"-"+rand.Text())), methodElicit, form)
	x.prepareAnswer(m, req, hold)
	return true
}

// prepareAnswer readies the session for the response to x.Question.
func (x *Exchange) prepareAnswer(m *wire.Message, req gate.Request, hold string) {
	s, key, answers := x.session, wire.Key(x.Question.ID), make(chan wire.Object, 1)
	wanted, cancel := x.untilCancelled()
	s.locked(func() { s.asked[key] = answers })
	x.resume = func(ctx context.Context, _ func(*wire.Message)) {
		defer cancel()
		defer s.locked(func() { delete(s.asked, key) })
		var answer wire.Object
		select {
		case answer = <-answers:
		case <-time.After(answerTimeout):
		case <-ctx.Done():
		case <-wanted.Done():
		}
		if wanted.Err() != nil {
			x.drop()
			return
		}
		req.Live, req.Unavailable = x.live(ctx, m) // the user may have taken a while
		x.settle(ctx, m, req, hold, answer)
	}
}

// answered reports whether m responds to a question of ours, and hands it over.
func (s *Session) answered(m *wire.Message) bool {
	key := wire.Key(m.ID)
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.asked[key] <- m.Result:
	default:
	}
	return strings.HasPrefix(key, `"`+approvalKey)
}

// settle records the user's answer, and puts the call to the gate again. Only
// an explicit yes approves; a dismissed dialog leaves the call for an approver.
func (x *Exchange) settle(ctx context.Context, m *wire.Message, req gate.Request, hold string, answer wire.Object) {
	choice := answer.Text("action")
	approve := choice == "accept" && answer.Object("content").True("approve")
	if choice != "accept" && choice != "decline" {
		x.admit(ctx, m, req, false)
		return
	}
	g := x.guard.opt.Gate
	user, err := g.Principal(ctx, req.Token)
	if err == nil {
		err = g.Settle(ctx, hold, gate.Answer{Approver: record.Approver{Name: user, By: record.ByElicitation}, Approve: approve})
	}
	if !approve {
		x.Verdict = new(call.Denial(req.Call.Tool, call.GroundingWall, "approval", "the user declined this call: do not make it again"))
		x.refuse(m)
		return
	}
	x.admit(ctx, m, req, false)
	if err != nil && x.Verdict.Decision == call.Review {
		note := call.Reason{Code: call.GroundingWall, Stage: "approval", Rule: "approval_invalid", Message: "the user's approval does not count: " + err.Error()}
		x.Verdict.Reasons = append(x.Verdict.Reasons, note)
		x.refuse(m)
	}
}
