package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const (
	// handshakeTimeout allows for a launcher such as npx, which may download the server first.
	handshakeTimeout = 2 * time.Minute
	pingTimeout      = 10 * time.Second

	// The pause before a server is started again doubles, until it has run for maxPause.
	// Requests wait through one of up to briefPause, and are refused during a longer one.
	minPause, briefPause, maxPause = 100 * time.Millisecond, 2 * time.Second, time.Minute
)

var errHung = errors.New("the MCP server has stopped answering")

// A member is one server of a hub, through all its restarts.
type member struct {
	Options

	hub     *hub
	name    string
	life    context.Context
	end     context.CancelFunc
	queue   chan line
	tried   chan struct{} // closed once its first start has succeeded or failed
	settle  func()
	pinging atomic.Bool

	mu            sync.Mutex
	up, finished  bool
	missed        bool        // a list went out while it was down
	greeting      wire.Object // its last result of initialize
	lists         map[string][]wire.Object
	lateLists     int
	links         map[string]bool
	subscriptions map[string]string // the client's form of each URI
}

func newMember(h *hub, name string, guard *mcp.Guard) *member {
	s := &member{
		Options: Options{Guard: guard, Server: h.Servers[name], Settings: h.Settings, Log: h.Log.With("server", name)},
		hub:     h, name: name, queue: make(chan line, maxQueued), tried: make(chan struct{}),
		lists: map[string][]wire.Object{}, links: map[string]bool{}, subscriptions: map[string]string{},
	}
	s.Server.Handshake = true
	s.life, s.end = context.WithCancel(h.life)
	s.settle = sync.OnceFunc(func() { close(s.tried) })
	return s
}

// supervise runs the server until the hub closes.
func (s *member) supervise() {
	defer s.end()
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		ran, err := s.serve()
		s.settle()
		s.hub.withdrawQuestions(s)
		var finished bool
		if s.locked(func() { s.up, finished = false, s.finished }); finished {
			s.refuse(cmp.Or(err, errStopping), 0)
			return
		}
		if ran && time.Since(began) > maxPause {
			pause = minPause
		}
		s.Log.WarnContext(s.life, "the server is down, and will be started again", "error", err, "in", pause)
		if ran && pause <= briefPause {
			time.Sleep(pause)
		} else if !s.refuse(err, pause) {
			return
		}
	}
}

// serve is one run of the server. It reports whether that got through its handshake.
func (s *member) serve() (ran bool, _ error) {
	p, err := openPassage(s.life, s.Options, func(p *passage, m *wire.Message) { s.hub.fromServer(s, p, m) })
	if err != nil {
		return false, err
	}
	defer p.close()
	defer context.AfterFunc(s.life, p.conn.Close)()
	var hung atomic.Bool
	p.silent = func() {
		if s.hangs(p) {
			hung.Store(true)
			p.conn.Close()
		}
	}
	if err := s.greet(p); err != nil {
		return false, err
	}
	if err = p.run(s.life, s.queue); hung.Load() {
		err = errHung
	}
	return true, err
}

// greet repeats the client's handshake, and what the client has since asked of the server's session.
func (s *member) greet(p *passage) error {
	ctx, cancel := context.WithTimeout(s.life, handshakeTimeout)
	defer cancel()
	p.session.Meet(s.hub.hello.Object("capabilities"))
	greeting, err := p.conn.Call(ctx, "initialize", s.hub.hello)
	if err != nil {
		return err
	}
	var again, missed bool
	var subscriptions map[string]string
	s.locked(func() {
		again, missed, subscriptions = s.greeting != nil, s.missed, maps.Clone(s.subscriptions)
		s.greeting, s.up, s.missed = greeting, true, false
	})
	s.settle()
	select {
	case <-s.hub.initialized: // only then may the server ask the client anything
	case <-s.life.Done():
	}
	if err := p.conn.Send(wire.Request(nil, "notifications/initialized", wire.Object{})); err != nil {
		return err
	}
	s.restoreLogLevel()
	for uri := range subscriptions {
		s.hub.ask(s, "resources/subscribe", wire.Object{}.With("uri", uri))
	}
	if again || missed {
		s.hub.announce()
	}
	return nil
}

func (s *member) restoreLogLevel() {
	var level wire.Object
	if s.hub.locked(func() { level = s.hub.logLevel }); level != nil && s.offers("logging") {
		s.hub.ask(s, "logging/setLevel", level)
	}
}

// hangs reports whether a server that left a request unanswered does not answer
// a ping either. One that may be busy with another call is left alone.
func (s *member) hangs(p *passage) bool {
	if !s.pinging.CompareAndSwap(false, true) {
		return false
	}
	defer s.pinging.Store(false)
	ctx, cancel := context.WithTimeout(p.work, min(pingTimeout, cmp.Or(s.Settings.CallTimeout, pingTimeout)))
	defer cancel()
	_, err := p.conn.Call(ctx, "ping", wire.Object{})
	return errors.Is(err, context.DeadlineExceeded) && !p.session.Busy()
}

// refuse answers the requests that wait, and those that come for a while. It reports whether more may come.
func (s *member) refuse(cause error, pause time.Duration) (more bool) {
	over := time.After(pause)
	for more = true; more; {
		var l line
		select {
		case l, more = <-s.queue:
		default:
			select {
			case l, more = <-s.queue:
			case <-over:
				return true
			}
		}
		if more {
			s.fail(l.message, cause)
		}
	}
	return false
}

func (s *member) fail(m *wire.Message, cause error) {
	if m.IsRequest() {
		s.hub.land(s, wire.Failure(m.ID, wire.CodeInternal, fmt.Sprintf("the server %s is not available: %v", s.name, cause)))
	}
}

// enqueue never waits, so that a server that hangs holds up no other.
func (s *member) enqueue(m *wire.Message) {
	err := errStopping
	s.locked(func() {
		if s.finished {
			return
		}
		select {
		case s.queue <- line{message: m}:
			err = nil
		default:
			err = fmt.Errorf("%d messages are waiting for it already", maxQueued)
		}
	})
	if err != nil {
		s.fail(m, err)
	}
}

// finish lets the server answer what it was asked, and stop.
func (s *member) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = true
	if close(s.queue); !s.up && len(s.queue) == 0 {
		s.end()
	}
}

// await waits for the server's first start, as long as the hub does, and returns its greeting, if it has given one.
func (s *member) await() (greeting wire.Object) {
	select {
	case <-s.tried:
	case <-time.After(time.Until(s.hub.deadline)):
	}
	s.locked(func() { greeting = s.greeting })
	return greeting
}

func (s *member) offers(capability string) (yes bool) {
	s.locked(func() { yes = s.greeting.Object("capabilities").Has(capability) })
	return yes
}

func (s *member) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}
