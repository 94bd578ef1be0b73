package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

var errClosed = errors.New("the connection to the MCP server is closed")

// A Link is one transport to a server.
type Link interface {
	// Send returns once m is on its way. Every request that it accepts is
	// answered, by the server or with an error, unless the connection ends.
	Send(m *wire.Message) error
	Close()
}

// A Conn is a connection to a server. It is safe for concurrent use.
type Conn struct {
	link    Link
	deliver func(*wire.Message)
	alive   context.Context
	end     context.CancelCauseFunc
	closing sync.Once

	prefix string // of our own request ids, which no client can guess
	mu     sync.Mutex
	serial int
	own    map[string]ownRequest
}

type ownRequest struct {
	response chan *wire.Message
	notify   func(*wire.Message) // for a subscription
}

// Dial starts the command, or prepares to reach the URL. It sends nothing.
// Whatever the server sends goes to deliver, in the order of its stream, except
// for answers to [Conn.Call]. Over HTTP there are several streams at once.
func Dial(e Endpoint, deliver func(*wire.Message)) (*Conn, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	c := &Conn{deliver: deliver, prefix: "groundwall-" + rand.Text()[:12] + "-", own: map[string]ownRequest{}}
	c.alive, c.end = context.WithCancelCause(context.Background())
	link, receive := &c.link, c.receive
	if e.Handshake {
		h := &handshaker{alive: c.alive, deliver: c.receive, sent: map[string]*translated{}, asked: map[string]chan *wire.Message{}}
		c.link, link, receive = h, &h.Link, h.receive
	}
	var err error
	switch {
	case e.Local != nil:
		*link = e.Local(receive)
	case e.URL != "":
		*link = newRemote(c.alive, e, receive, c.end)
	default:
		*link, err = startChild(e, receive, c.end)
	}
	if err != nil {
		c.end(err)
		return nil, err
	}
	return c, nil
}

// Send passes m to the server without waiting for its response.
func (c *Conn) Send(m *wire.Message) error {
	if err := c.Err(); err != nil {
		return err
	}
	return c.link.Send(m)
}

// Call makes a request of our own and returns its result.
func (c *Conn) Call(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	return c.call(ctx, method, params, nil)
}

// Subscribe asks a stateless server to announce changes to its tools, and calls
// changed for each, and once when the server agrees, since a change may have
// come just before. It returns when ctx or the subscription ends.
func (c *Conn) Subscribe(ctx context.Context, meta wire.Object, changed func()) error {
	params := wire.Object{}.With("_meta", meta).With("notifications", wire.Object{}.With("toolsListChanged", true))
	_, err := c.call(ctx, "subscriptions/listen", params, func(*wire.Message) { changed() })
	return err
}

func (c *Conn) call(ctx context.Context, method string, params wire.Object, notify func(*wire.Message)) (wire.Object, error) {
	request := ownRequest{make(chan *wire.Message, 1), notify}
	c.mu.Lock()
	c.serial++
	id := json.RawMessage(strconv.Quote(c.prefix + strconv.Itoa(c.serial)))
	c.own[wire.Key(id)] = request
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.own, wire.Key(id))
	}()

	// Sending blocks while a server reads nothing, and ctx must still count.
	sent := make(chan error, 1)
	go func() { sent <- c.Send(wire.Request(id, method, params)) }()
	for {
		select {
		case err := <-sent:
			if err != nil {
				return nil, err
			}
		case m := <-request.response:
			return outcome(method, m)
		case <-c.Done():
			if len(request.response) > 0 {
				return outcome(method, <-request.response)
			}
			return nil, c.Err()
		case <-ctx.Done():
			if method != "initialize" && method != "server/discover" {
				go c.Cancel(id)
			}
			return nil, fmt.Errorf("%s: no answer from the MCP server: %w", method, context.Cause(ctx))
		}
	}
}

// Cancel tells the server, if it can, that nobody waits for a request.
func (c *Conn) Cancel(id json.RawMessage) { _ = c.Send(Cancellation(id)) }

// Cancellation returns the notification that nobody waits for a request.
func Cancellation(id json.RawMessage) *wire.Message {
	return wire.Request(nil, Cancelled, wire.Object{}.With("requestId", id))
}

// An Error is an error response to a request of our own.
type Error struct {
	Method string
	Text   string

	// Status and Challenge are set if the server refused at the level of HTTP.
	Status    int
	Challenge string // its WWW-Authenticate header
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %.500s", e.Method, e.Text) }

func outcome(method string, m *wire.Message) (wire.Object, error) {
	if m.Error == nil {
		return m.Result, nil
	}
	text := strings.TrimPrefix(m.Error.Text("message"), "groundwall: ")
	data := m.Error.Object("data")
	status, _ := strconv.Atoi(string(data.Get(statusKey)))
	return nil, &Error{Method: method, Text: strings.Join(strings.Fields(text), " "), Status: status, Challenge: data.Text(challengeKey)}
}

func (c *Conn) receive(m *wire.Message) {
	id := m.ID
	if !m.IsResponse() {
		id = m.Meta().Get(wire.MetaSubscription)
	}
	key := wire.Key(id)
	if !strings.HasPrefix(key, `"`+c.prefix) {
		c.deliver(m)
		return
	}
	c.mu.Lock()
	request := c.own[key]
	c.mu.Unlock()
	if m.IsResponse() {
		select {
		case request.response <- m:
		default: // answered already, or no longer awaited
		}
	} else if request.notify != nil {
		request.notify(m)
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.alive.Done() }

// Err says why the connection ended, and is nil until then.
func (c *Conn) Err() error { return context.Cause(c.alive) }

// Close stops the command or ends the HTTP session, and waits for that.
func (c *Conn) Close() {
	c.closing.Do(func() {
		c.end(errClosed)
		c.link.Close()
	})
}
