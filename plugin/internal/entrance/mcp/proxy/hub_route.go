package proxy

import (
	"fmt"
	"maps"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const (
	methodProgress = "notifications/progress"
	progressToken  = "progressToken"
	// maxQuestions is how many requests of one server wait for the client.
	maxQuestions = 1024
)

// A flight is a request on its way to one server.
type flight struct {
	to       *member
	progress string // the key of its progress token
	// land takes the response.
	land func(*wire.Message)
}

// A question is a request of one server to the client.
type question struct {
	from    *member
	passage *passage
	asked   *wire.Message // under the server's own id
	sent    *wire.Message
}

// route sends a request of the client's to the server that it names, or to all.
func (h *hub) route(m *wire.Message) {
	params, ref := m.Params, m.Params.Object("ref")
	if kind, ok := listKinds[m.Method]; ok {
		h.later(m, func() { h.write(wire.Success(m.ID, h.list(kind, params))) })
		return
	}
	switch {
	case m.Method == "tools/call", m.Method == "prompts/get":
		s, name := h.owner(params.Text("name"))
		h.forward(s, m, params.With("name", name), h.write)
	case strings.HasPrefix(m.Method, "tasks/"):
		s, id := h.owner(params.Text("taskId"))
		h.forward(s, m, params.With("taskId", id), h.write)
	case m.Method == "completion/complete" && ref.Has("name"):
		s, name := h.owner(ref.Text("name"))
		h.complete(s, m, ref.With("name", name))
	case m.Method == "completion/complete":
		h.withResource(m, ref.Text("uri"), func(s *member, uri string) { h.complete(s, m, ref.With("uri", uri)) })
	case strings.HasPrefix(m.Method, "resources/"):
		h.withResource(m, params.Text("uri"), func(s *member, uri string) { h.askOfResource(s, m, uri) })
	case m.Method == "logging/setLevel":
		h.locked(func() { h.logLevel = params })
		for _, s := range h.members {
			s.restoreLogLevel()
		}
		h.write(wire.Success(m.ID, wire.Object{}))
	default:
		h.write(wire.Failure(m.ID, wire.CodeNoMethod, fmt.Sprintf("%.80q names none of the servers behind this proxy", m.Method)))
	}
}

func (h *hub) complete(s *member, m *wire.Message, ref wire.Object) {
	if s != nil && !s.offers("completions") {
		h.write(wire.Success(m.ID, wire.Object{}.With("completion", wire.Object{}.With("values", []string{}))))
		return
	}
	h.forward(s, m, m.Params.With("ref", ref), h.write)
}

// forward sends a request to s, which is nil if it names no server.
func (h *hub) forward(s *member, m *wire.Message, params wire.Object, land func(*wire.Message)) {
	switch {
	case s == nil && m.Method == "tools/call":
		h.write(h.front.RefuseStray(h.life, m))
	case s == nil:
		h.write(wire.Failure(m.ID, wire.CodeInvalidParams, "no server has that: names here have the form "+qualify("SERVER", "NAME")))
	default:
		h.fly(s, m.With("params", params), land)
	}
}

func (h *hub) fly(s *member, m *wire.Message, land func(*wire.Message)) {
	key, taken := wire.Key(m.ID), false
	h.locked(func() {
		if taken = h.flights[key] != nil; !taken {
			h.flights[key] = &flight{to: s, progress: wire.Key(m.Meta().Get(progressToken)), land: land}
		}
	})
	if taken {
		land(wire.Failure(m.ID, wire.CodeInvalidRequest, fmt.Sprintf("the id %s belongs to a request that has had no response", m.ID)))
		return
	}
	s.enqueue(m)
}

// ask sends s a request of our own, and returns where its response will come.
func (h *hub) ask(s *member, method string, params wire.Object) <-chan *wire.Message {
	var m *wire.Message
	h.locked(func() { m = wire.Request(h.newID(), method, params) })
	response := make(chan *wire.Message, 1)
	h.fly(s, m, func(m *wire.Message) { response <- m })
	return response
}

// notify passes on a notification of the client's.
func (h *hub) notify(m *wire.Message) {
	var to []*member
	h.locked(func() {
		switch m.Method {
		case upstream.Cancelled:
			if key := wire.Key(m.Params.Get("requestId")); h.flights[key] != nil {
				to = append(to, h.flights[key].to)
				delete(h.flights, key)
			}
		case methodProgress:
			if q := h.questions[wire.Key(m.Params.Get(progressToken))]; q != nil {
				to, m = append(to, q.from), m.With("params", m.Params.With(progressToken, q.asked.Meta().Get(progressToken)))
			}
		case "notifications/roots/list_changed":
			to = h.members
		}
	})
	for _, s := range to {
		s.enqueue(m)
	}
}

// answer passes the client's response to the server that asked.
func (h *hub) answer(m *wire.Message) {
	var q *question
	h.locked(func() {
		q = h.questions[wire.Key(m.ID)]
		delete(h.questions, wire.Key(m.ID))
	})
	if q == nil {
		return
	}
	if m.Result != nil {
		m = m.With("result", renameTasks(m.Result, q.from.unqualify))
	}
	go q.passage.respond(m.With("id", q.asked.ID)) // the server may not be reading
}

// fromServer passes on what a server's guard let through. No server can answer
// for another, nor report another's progress.
func (h *hub) fromServer(s *member, p *passage, m *wire.Message) {
	switch {
	case m.IsResponse():
		h.land(s, m)
	case m.IsRequest():
		h.question(s, p, m)
	case isClosed(h.initialized):
		if params, ok := h.notice(s, m); ok {
			h.write(m.With("params", renameTasks(params, s.qualify)))
		}
	}
}

func (h *hub) land(s *member, m *wire.Message) {
	var f *flight
	h.locked(func() {
		if found := h.flights[wire.Key(m.ID)]; found != nil && found.to == s {
			f = found
			delete(h.flights, wire.Key(m.ID))
		}
	})
	if f == nil {
		return
	}
	if s.noteLinks(m.Result); namesTask(m.Result) {
		m = m.With("result", renameTasks(m.Result, s.qualify))
	}
	f.land(m)
}

// question gives a server's request an id of ours, since each server counts from the same start.
func (h *hub) question(s *member, p *passage, m *wire.Message) {
	params := renameTasks(m.Params, s.qualify)
	if m.Method == "elicitation/create" && !p.session.Asks(m.ID) { // the client would name us as the one who asks
		params = params.With("message", s.name+": "+params.Text("message"))
	}
	var q *question
	h.locked(func() {
		if len(h.questionsOf(s)) >= maxQuestions {
			return
		}
		id := h.newID()
		if m.Meta().Has(progressToken) {
			params = params.With("_meta", params.Object("_meta").With(progressToken, id))
		}
		q = &question{from: s, passage: p, asked: m, sent: wire.Request(id, m.Method, params)}
		h.questions[wire.Key(id)] = q
	})
	if q == nil {
		// This makes a server wait that asks faster than it reads.
		p.respond(wire.Failure(m.ID, wire.CodeInternal, fmt.Sprintf("%d requests are waiting for the client already", maxQuestions)))
		return
	}
	h.write(q.sent)
}

// questionsOf returns the open questions of s. The lock must be held.
func (h *hub) questionsOf(s *member) map[string]*question {
	own := maps.Clone(h.questions)
	maps.DeleteFunc(own, func(_ string, q *question) bool { return q.from != s })
	return own
}

// withdrawQuestions closes the dialogs of a server that has ended.
func (h *hub) withdrawQuestions(s *member) {
	var open map[string]*question
	h.locked(func() {
		open = h.questionsOf(s)
		maps.DeleteFunc(h.questions, func(key string, _ *question) bool { return open[key] != nil })
	})
	for _, q := range open {
		h.write(upstream.Cancellation(q.sent.ID))
	}
}

// notice returns the params of a server's notification as the client should get them, if at all.
func (h *hub) notice(s *member, m *wire.Message) (params wire.Object, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch params = m.Params; m.Method {
	case methodProgress:
		for _, f := range h.flights {
			ok = ok || f.to == s && f.progress != "" && f.progress == wire.Key(params.Get(progressToken))
		}
		return params, ok
	case upstream.Cancelled:
		for key, q := range h.questionsOf(s) {
			if wire.Key(q.asked.ID) == wire.Key(params.Get("requestId")) {
				delete(h.questions, key)
				return params.With("requestId", q.sent.ID), true
			}
		}
		return nil, false
	case "notifications/message":
		return params.With("logger", strings.TrimSuffix(s.name+"/"+params.Text("logger"), "/")), true
	case "notifications/resources/updated":
		return params.With("uri", s.subscribedAs(params.Text("uri"))), true
	}
	return params, true
}
