package proxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// revisions are those that a hub speaks, the newest first. Its servers are
// processes with a state, and it has one history, so it needs a session.
var revisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// A server may start late or change, so a hub offers whatever any could.
const hubCapabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},` +
	`"logging":{},"completions":{},"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}`

// A hub is a [Team] as one client meets it. It only routes: each message passes
// the guard of the server that it is for, or from.
type hub struct {
	Team

	life  context.Context
	end   context.CancelFunc
	write func(*wire.Message) // to the client
	front *mcp.Guard          // records what is for no server

	// These are set once, before started is closed.
	members  []*member
	hello    wire.Object // the params of initialize
	deadline time.Time   // until when servers that are starting are waited for
	endTask  func()

	started, initialized chan struct{}
	initialize           func() // closes initialized
	running, answering   sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	prefix    string // of our own ids
	serial    int
	flights   map[string]*flight   // requests to servers, by id
	questions map[string]*question // requests of servers, by the id that the client knows
	logLevel  wire.Object
	listed    map[string]bool // the kinds of list that the client has asked for
}

func newHub(ctx context.Context, t Team, write func(*wire.Message)) *hub {
	h := &hub{
		Team: t, write: write, front: mcp.NewGuard(t.Guard), started: make(chan struct{}), initialized: make(chan struct{}),
		prefix: "hub-" + rand.Text()[:12] + "-", flights: map[string]*flight{}, questions: map[string]*question{}, listed: map[string]bool{},
	}
	h.life, h.end = context.WithCancel(context.WithoutCancel(ctx))
	h.initialize = sync.OnceFunc(func() { close(h.initialized) })
	return h
}

// Send implements the link of a bridge.
func (h *hub) Send(m *wire.Message) error {
	h.take(line{message: m})
	return nil
}

// take deals with what the client wrote. Only initialize makes it wait.
func (h *hub) take(l line) {
	switch m := l.message; {
	case l.unreadable != nil:
		h.write(&wire.Message{Raw: h.front.NewSession().Handle(h.life, nil, l.unreadable, mcp.Source{}).Reply})
	case m.IsRequest() && m.Method == "ping":
		h.write(wire.Success(m.ID, wire.Object{}))
	case m.IsRequest() && m.Method == "initialize":
		h.write(h.start(m))
	case m.IsRequest() && (m.Stateless() || !isClosed(h.started)):
		h.write(wire.Failure(m.ID, wire.CodeNoMethod, "send initialize first: proxy --servers speaks the revisions up to "+revisions[0]))
	case !isClosed(h.started):
	case m.IsResponse():
		h.answer(m)
	case m.IsRequest():
		h.initialize()
		h.route(m)
	default:
		h.initialize()
		h.notify(m)
	}
}

// start starts the servers, and returns the response to initialize.
func (h *hub) start(m *wire.Message) *wire.Message {
	revision := m.Params.Text("protocolVersion")
	if !slices.Contains(revisions, revision) {
		revision = revisions[0]
	}
	if err := h.startMembers(m.Params.Without("_meta").With("protocolVersion", revision)); err != nil {
		return wire.Failure(m.ID, wire.CodeInternal, err.Error())
	}
	var instructions []string
	for _, s := range h.members {
		if text := s.await().Text("instructions"); text != "" {
			instructions = append(instructions, fmt.Sprintf("# The tools whose names begin with %s\n\n%s", qualify(s.name, ""), text))
		}
	}
	result := wire.Object{}.With("protocolVersion", revision).With("capabilities", json.RawMessage(hubCapabilities)).
		With("serverInfo", wire.Object{}.With("name", "groundwall").With("version", "1"))
	if instructions != nil {
		result = result.With("instructions", strings.Join(instructions, "\n\n"))
	}
	return wire.Success(m.ID, result)
}

func (h *hub) startMembers(hello wire.Object) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return errStopping
	} else if isClosed(h.started) {
		return nil
	}
	guard := h.Guard
	if guard.Token, h.endTask, err = guard.Connect(h.life); err != nil {
		return err
	}
	h.hello, h.deadline = hello, time.Now().Add(h.Settings.StartTimeout)
	for _, name := range slices.Sorted(maps.Keys(h.Servers)) {
		guard.Server, guard.Spell = name, qualify
		s := newMember(h, name, mcp.NewGuard(guard))
		h.members = append(h.members, s)
		h.running.Go(s.supervise)
	}
	close(h.started)
	return nil
}

// Close lets running calls finish, and stops the servers.
func (h *hub) Close() {
	defer h.end()
	defer time.AfterFunc(h.Settings.ShutdownGrace, h.end).Stop()
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	if !isClosed(h.started) {
		return
	}
	h.initialize()
	h.answering.Wait()
	for _, s := range h.members {
		s.finish()
	}
	h.running.Wait()
	h.endTask()
}

// later answers a request that has to wait for servers.
func (h *hub) later(m *wire.Message, answer func()) {
	h.mu.Lock()
	closed := h.closed
	if !closed {
		h.answering.Go(answer)
	}
	h.mu.Unlock()
	if closed {
		h.write(wire.Failure(m.ID, wire.CodeInternal, errStopping.Error()))
	}
}

// newID returns an id that no client or server can guess. The lock must be held.
func (h *hub) newID() json.RawMessage {
	h.serial++
	return json.RawMessage(strconv.Quote(h.prefix + strconv.Itoa(h.serial)))
}

func (h *hub) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
