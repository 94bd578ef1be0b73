package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// The methods whose requests or responses we act on.
const (
	methodCall       = "tools/call"
	methodList       = "tools/list"
	methodResource   = "resources/read"
	methodPrompt     = "prompts/get"
	methodTaskResult = "tasks/result"
	methodListen     = "subscriptions/listen"
)

// maxOwnKeys bounds the work of taking our keys out of _meta.
const maxOwnKeys = 16

// An Exchange is one message of a client, and what is to become of it.
type Exchange struct {
	// Reply, if not nil, is the whole answer to the client, in JSON, and Status
	// its HTTP status. Nothing goes to the server. It is empty if no answer is due.
	Reply  []byte
	Status int

	// Question, if not nil, is a request to send to the client before anything
	// else. [Exchange.Await] then decides between the other fields.
	Question *wire.Message

	// Otherwise Message goes to the server. Over HTTP that is Body, with the
	// headers in Remove taken out and those in Set put in.
	Message *wire.Message
	Body    []byte
	Set     http.Header
	Remove  []string

	// Verdict is nil if nothing was judged.
	Verdict *call.Verdict
	// Unlisted says why live definitions could not be had, if a call needed them.
	Unlisted error

	guard   *Guard
	session *Session
	source  Source
	token   string
	caller  string // a digest of the credentials that go to the server
	request *request
	called  *registry.Tool // as it was pinned before the gate was asked
	resume  func(context.Context, func(*wire.Message))
	filter  *Filter
	ending  bool // the client is ending its session
}

func (s *Session) exchange(from Source) *Exchange {
	from.Watch = cmp.Or(from.Watch, s.guard.opt.Watch)
	return &Exchange{guard: s.guard, session: s, source: from, Set: http.Header{}}
}

func (x *Exchange) handle(ctx context.Context, m *wire.Message) {
	clean, err := x.read(m)
	if err == nil && m.IsRequest() && !x.guard.opt.Blind {
		err = x.expect(clean)
	}
	if err != nil {
		fault := &wire.Fault{Code: wire.CodeInvalidRequest, Cause: err, ID: m.ID, Method: m.Method}
		x.refuseUnreadable(ctx, fault)
		return
	}
	switch {
	case m.Method == methodCall:
		x.call(ctx, clean)
		return
	case x.answerOwnTask(m):
		return
	case m.Method == upstream.Cancelled:
		x.session.cancel(m.Params.Get("requestId"))
	case m.Method == "initialize":
		x.session.Meet(m.Params.Object("capabilities"))
	case m.IsResponse() && x.session.answered(m):
		x.Reply, x.Status = []byte{}, http.StatusAccepted
		return
	case m.IsResponse():
		x.session.replied(m)
	}
	x.forward(clean)
}

// read checks what JSON-RPC alone does not, takes the task token, and returns m
// without our keys in _meta: the token is no business of the server's, and a
// certificate can only come from us.
func (x *Exchange) read(m *wire.Message) (*wire.Message, error) {
	if !utf8.Valid(m.Raw) {
		return nil, errors.New("the message is not valid UTF-8")
	}
	loose := canon.Fold(strings.TrimFunc(m.Method, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }))
	switch loose {
	case methodCall, methodList, methodResource, methodPrompt, methodTaskResult:
		if m.Method != loose {
			return nil, fmt.Errorf("method %.40q could be read as %q", m.Method, loose)
		}
		if m.ID == nil {
			return nil, fmt.Errorf("%s needs an id", m.Method)
		}
	}
	part, body := "params", m.Params
	if m.IsResponse() {
		part, body = "result", m.Result
	}
	if err := body.Unambiguous("_meta", "taskId"); err != nil {
		return nil, err
	}
	meta := body.Object("_meta")
	var ours []string
	for _, key := range meta.Names() {
		if strings.HasPrefix(canon.Fold(key), "groundwall/") {
			ours = append(ours, key)
		}
	}
	if ours == nil {
		return m, nil
	}
	if len(ours) > maxOwnKeys {
		return nil, fmt.Errorf("_meta has more than %d keys that begin with groundwall/", maxOwnKeys)
	}
	if x.guard.opt.Blind {
		return nil, fmt.Errorf("%.40q in _meta would reach the server from this entrance: send the task token in the %s header", ours[0], wire.HeaderTask)
	}
	if err := x.takeToken(meta.Text(wire.MetaKey(wire.HeaderTask))); err != nil {
		return nil, err
	}
	return m.With(part, body.With("_meta", meta.Without(ours...))), nil
}

func (x *Exchange) takeToken(token string) error {
	if token = strings.TrimSpace(token); token != "" && x.token != "" && token != x.token {
		return errors.New("the message carries two different task tokens")
	}
	x.token = cmp.Or(x.token, token)
	return nil
}

func (x *Exchange) taskToken() string { return cmp.Or(x.token, x.guard.opt.Token) }

func (x *Exchange) expect(m *wire.Message) error {
	r := &request{
		id: append([]byte(nil), m.ID...), method: m.Method, subject: fmt.Sprintf("%.2048s", wire.Subject(m)),
		token: x.taskToken(), stateless: m.Stateless(), sent: time.Now(), watch: x.source.Watch,
		progress: wire.Key(m.Meta().Get("progressToken")),
	}
	if err := x.session.expect(r); err != nil {
		return err
	}
	x.request = r
	return nil
}

func (x *Exchange) forward(m *wire.Message) { x.Message, x.Body = m, m.Raw }

func (x *Exchange) reply(status int, m *wire.Message) {
	x.session.release(x.request)
	x.Reply, x.Status = m.Raw, status
}

// refuseUnreadable records and refuses what could not be judged, whatever the
// state of the gate. Even in shadow mode its token could not be taken out.
func (x *Exchange) refuseUnreadable(ctx context.Context, err error) {
	opt := x.guard.opt
	opt.Gate.Verify(ctx, gate.Request{Unreadable: err, Token: x.taskToken(), Entrance: opt.Entrance, Blind: opt.Blind})
	x.Verdict = new(call.Denial("", call.BadCall, "read", err.Error()))

	fault, ok := errors.AsType[*wire.Fault](err)
	if !ok {
		fault = &wire.Fault{Code: wire.CodeInvalidRequest}
	}
	id := fault.ID
	if fault.Method == "" {
		id = nil // the id of a response is the server's, and may equal one of the client's
	}
	status := http.StatusBadRequest
	switch {
	case fault.Method == methodCall && id != nil && fault.Code == wire.CodeInvalidRequest:
		x.reply(http.StatusOK, wire.Success(id, toolError(x.Verdict.Message())))
		return
	case errors.Is(err, entrance.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, entrance.ErrEncoding), errors.Is(err, errMediaType):
		status = http.StatusUnsupportedMediaType
	}
	x.reply(status, wire.Failure(id, fault.Code, string(call.BadCall)+": "+err.Error()))
}
