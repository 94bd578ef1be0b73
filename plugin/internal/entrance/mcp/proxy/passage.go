package proxy

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxQueued is how many of a client's messages wait to be judged for one server.
const maxQueued = 256

var errStopping = errors.New("the proxy is shutting down")

// A passage carries one client's messages through the guard to one server, and
// the server's back.
type passage struct {
	Options

	write func(*wire.Message) // to the client
	// silent, if not nil, is told when the server has left a request unanswered.
	silent func()

	work    context.Context // outlasts a signal, so that running calls can finish
	stop    context.CancelFunc
	session *mcp.Session
	source  mcp.Source
	conn    *upstream.Conn

	asking   sync.WaitGroup
	checking sync.RWMutex // read-held from when a response is paired until it is written
}

// A line is what a client wrote.
type line struct {
	message    *wire.Message
	unreadable error
}

// openPassage starts the server. The passage must be closed.
func openPassage(ctx context.Context, opt Options, write func(*passage, *wire.Message)) (_ *passage, err error) {
	p := &passage{Options: opt, session: opt.Guard.NewSession()}
	p.write = func(m *wire.Message) { write(p, m) }
	dialled := make(chan struct{})
	defer close(dialled)
	p.work, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.source = newView(opt.Settings.Poll).source(p.work, func() (*upstream.Conn, func(), error) { return p.conn, func() {}, nil })
	p.conn, err = upstream.Dial(opt.Server, func(m *wire.Message) {
		<-dialled
		p.checking.RLock()
		defer p.checking.RUnlock()
		if checked := p.session.Check(p.work, m, p.source); checked != nil {
			p.write(checked)
		}
	})
	if err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *passage) close() {
	p.stop()
	p.conn.Close()
}

// run serves the queue until that or ctx ends, and then lets running calls
// finish. It is an error for the server to end first.
func (p *passage) run(ctx context.Context, queue <-chan line) error {
	p.judge(ctx, queue)
	err := p.conn.Err()
	p.drain()
	return err
}

// respond passes on a response of the client's. These go ahead of the queue, since
// the server may need one before it answers the listing that a call waits for.
func (p *passage) respond(m *wire.Message) { p.act(p.session.Handle(p.work, m, nil, p.source)) }

// judge takes messages one at a time, so that the server gets them in the order
// in which they were written. Calls still run at once.
func (p *passage) judge(ctx context.Context, queue <-chan line) {
	asking, stopAsking := context.WithCancel(p.work)
	defer p.asking.Wait()
	defer stopAsking()
	for p.conn.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-p.conn.Done():
		case next, more := <-queue:
			if !more {
				return
			}
			x := p.session.Handle(p.work, next.message, next.unreadable, p.source)
			if !x.Waits() {
				p.act(x)
				continue
			}
			tell := func(m *wire.Message) {
				if m != nil {
					p.write(m)
				}
			}
			tell(x.Question)
			p.asking.Go(func() {
				x.Await(asking, tell)
				p.act(x)
			})
		}
	}
}

func (p *passage) act(x *mcp.Exchange) {
	p.note(p.work, x)
	if x.Reply != nil {
		if m, err := wire.Parse(x.Reply); err == nil { // it is empty if no answer is due
			p.write(m)
		}
		if x.Unlisted != nil && p.silent != nil {
			go p.silent()
		}
		return
	}
	var sent atomic.Bool
	x.OnTimeout(p.Settings.CallTimeout, func() {
		p.noteTimeout(p.work, x)
		p.write(x.Timeout())
		if !sent.Load() {
			p.conn.Close() // the server has stopped reading, and all later messages wait behind this one
			return
		}
		if p.silent != nil {
			go p.silent()
		}
		p.conn.Cancel(x.Message.ID)
	})
	err := p.conn.Send(x.Message)
	sent.Store(true)
	switch {
	case err == nil, x.Timeout() != nil:
	case x.Message.IsRequest():
		p.write(x.Fail(err))
	default:
		p.Log.WarnContext(p.work, "the server did not take a message", "error", err)
	}
}

// drain waits for the responses that are due, and answers for those that do not come.
func (p *passage) drain() {
	deadline := time.Now().Add(p.Settings.ShutdownGrace)
	for p.session.Waiting() > 0 && p.conn.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	p.checking.Lock()
	defer p.checking.Unlock()
	for _, m := range p.session.Fail(cmp.Or(p.conn.Err(), errStopping)) {
		p.write(m)
	}
}
