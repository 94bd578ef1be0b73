package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strconv"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxInputRounds is how often a stateless server may ask for more input to one request.
const maxInputRounds = 64

// A handshaker is a link on which any server takes initialize. If the server
// refuses that and is stateless, the handshaker translates from then on.
type handshaker struct {
	Link

	alive   context.Context
	deliver func(*wire.Message)

	mu      sync.Mutex
	hello   *wire.Message // while it has no response
	refusal *wire.Message // of hello, while server/discover is tried under its id
	meta    wire.Object   // of each request, once the server is known to be stateless
	sent    map[string]*translated
	asked   map[string]chan *wire.Message
}

type translated struct {
	request *wire.Message
	rounds  int
}

func (h *handshaker) Send(m *wire.Message) error {
	h.mu.Lock()
	meta, answer := h.meta, h.asked[wire.Key(m.ID)]
	switch m.Method {
	case "initialize":
		h.hello = m
	case Cancelled:
		delete(h.sent, wire.Key(m.Params.Get("requestId")))
	}
	h.mu.Unlock()

	switch {
	case meta == nil, m.Method == Cancelled:
		return h.Link.Send(m)
	case m.IsResponse():
		select {
		case answer <- m:
		default:
		}
		return nil
	case m.Method == initialized:
		wanted := wire.Object{}.With("toolsListChanged", true).With("promptsListChanged", true).With("resourcesListChanged", true)
		return h.Link.Send(wire.Request(listenID, "subscriptions/listen", wire.Object{}.With("_meta", meta).With("notifications", wanted)))
	case !m.IsRequest():
		return nil
	case m.Method == "ping": // which that revision lacks
		m = wire.Request(m.ID, "server/discover", wire.Object{})
	}
	own := m.Meta()
	for _, key := range meta.Names() {
		own = own.With(key, meta.Get(key))
	}
	m = m.With("params", m.Params.With("_meta", own))
	h.mu.Lock()
	h.sent[wire.Key(m.ID)] = &translated{request: m}
	h.mu.Unlock()
	return h.Link.Send(m)
}

var listenID = json.RawMessage(strconv.Quote("groundwall-listen-" + rand.Text()[:12]))

func (h *handshaker) receive(m *wire.Message) {
	key := wire.Key(m.ID)
	h.mu.Lock()
	hello, t := h.hello, h.sent[key]
	if m.IsResponse() {
		delete(h.sent, key)
	}
	h.mu.Unlock()
	switch {
	case key == wire.Key(listenID), m.Method == "notifications/subscriptions/acknowledged":
	case !m.IsResponse():
		h.deliver(m)
	case hello != nil && key == wire.Key(hello.ID):
		h.greeted(hello, m)
	case t != nil && t.rounds < maxInputRounds && m.Result.Text("resultType") == "input_required":
		go h.supply(t, m.Result)
	default:
		h.deliver(m)
	}
}

// greeted takes the response to initialize, and then perhaps that to server/discover.
func (h *handshaker) greeted(hello, m *wire.Message) {
	meta := wire.Object{}.With(wire.MetaVersion, statelessVersion).
		With(wire.MetaCapabilities, hello.Params.Object("capabilities").Without("tasks")).With(wire.MetaClient, hello.Params.Object("clientInfo"))
	h.mu.Lock()
	switch {
	case h.refusal == nil && m.Error != nil:
		h.refusal = m
		h.mu.Unlock()
		go h.sendOrFail(wire.Request(hello.ID, "server/discover", wire.Object{}.With("_meta", meta)))
		return
	case h.refusal == nil:
	case isStateless(m.Result):
		h.meta = meta
		m = wire.Success(m.ID, wire.Object{}.With("protocolVersion", hello.Params.Get("protocolVersion")).
			With("capabilities", m.Result.Object("capabilities").Without("logging")).With("instructions", m.Result.Text("instructions")).
			With("serverInfo", m.Result.Object("_meta").Object(wire.MetaServer)))
	default:
		m = h.refusal
	}
	h.hello, h.refusal = nil, nil
	h.mu.Unlock()
	h.deliver(m)
}

// supply puts a server's requests for input to the client, and repeats the request with the answers.
func (h *handshaker) supply(t *translated, result wire.Object) {
	key := wire.Key(t.request.ID)
	h.mu.Lock()
	t.rounds++
	h.sent[key] = t
	h.mu.Unlock()
	wanted, answers := result.Object("inputRequests"), wire.Object{}
	for _, name := range wanted.Names() {
		answer := h.ask(wanted.Object(name))
		if answer.Error != nil {
			h.receive(answer.With("id", t.request.ID))
			return
		}
		answers = answers.With(name, answer.Result)
	}
	params := t.request.Params.With("inputResponses", answers)
	if result.Has("requestState") {
		params = params.With("requestState", result.Get("requestState"))
	}
	h.mu.Lock()
	cancelled := h.sent[key] != t
	h.mu.Unlock()
	if !cancelled {
		h.sendOrFail(t.request.With("params", params))
	}
}

func (h *handshaker) ask(request wire.Object) *wire.Message {
	id, answer := json.RawMessage(strconv.Quote(rand.Text())), make(chan *wire.Message, 1)
	if request.Text("method") == "" {
		return wire.Failure(id, wire.CodeInternal, "the server asked for input, and named no method")
	}
	h.mu.Lock()
	h.asked[wire.Key(id)] = answer
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.asked, wire.Key(id))
	}()
	h.deliver(wire.Request(id, request.Text("method"), request.Object("params")))
	select {
	case m := <-answer:
		return m
	case <-h.alive.Done():
		return wire.Failure(id, wire.CodeInternal, errClosed.Error())
	}
}

func (h *handshaker) sendOrFail(m *wire.Message) {
	if err := h.Link.Send(m); err != nil {
		h.receive(wire.Failure(m.ID, wire.CodeInternal, err.Error()))
	}
}
