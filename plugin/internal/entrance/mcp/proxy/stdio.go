package proxy

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxQueued is how many of the client's messages wait to be judged before we
// stop reading more.
const maxQueued = 256

var errStopping = errors.New("the proxy is shutting down")

type stdio struct {
	Options

	session *mcp.Session
	source  mcp.Source
	conn    *upstream.Conn

	asking   sync.WaitGroup
	checking sync.RWMutex // read-held from when a response is paired until it is written
	writing  sync.Mutex
	out      io.Writer
}

type line struct {
	message    *wire.Message
	unreadable error
}

// Stdio serves one client until its input ends or ctx does, and then lets
// running calls finish. It is an error for the server to end first.
func Stdio(ctx context.Context, opt Options, in io.Reader, out io.Writer) (err error) {
	p := &stdio{Options: opt, session: opt.Guard.NewSession(), out: out}
	work, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	p.source = newView(opt.Settings.Poll).source(work, func() (*upstream.Conn, func(), error) { return p.conn, func() {}, nil })
	p.conn, err = upstream.Dial(opt.Server, func(m *wire.Message) {
		p.checking.RLock()
		defer p.checking.RUnlock()
		if checked := p.session.Check(work, m, p.source); checked != nil {
			p.write(checked)
		}
	})
	if err != nil {
		return err
	}

	// A server that has stopped reading must not keep us from stopping.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opt.Settings.ShutdownGrace, p.conn.Close) })()

	queue := make(chan line, maxQueued)
	go p.read(work, in, queue)
	p.judge(ctx, work, queue)
	err = p.conn.Err()
	p.drain()
	stop()
	p.conn.Close()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// read queues the client's messages. Its responses go ahead of the queue, since
// the server may need one before it answers the listing that a call waits for.
func (p *stdio) read(ctx context.Context, in io.Reader, queue chan<- line) {
	defer close(queue)
	for frame, err := range wire.Lines(in, p.Settings.MaxMessageBytes) {
		if err != nil {
			p.Log.ErrorContext(ctx, "cannot read from the client", "error", err)
			return
		}
		m, err := frame.Message()
		if err == nil && m.IsResponse() {
			p.act(ctx, p.session.Handle(ctx, m, nil, p.source))
			continue
		}
		select {
		case queue <- line{m, err}:
		case <-ctx.Done():
			return
		}
	}
}

// judge takes messages one at a time, so that the server gets them in the order
// in which they were written. Calls still run at once.
func (p *stdio) judge(ctx, work context.Context, queue <-chan line) {
	asking, stopAsking := context.WithCancel(work)
	defer p.asking.Wait()
	defer stopAsking()
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.conn.Done():
			return
		case next, more := <-queue:
			if !more {
				return
			}
			x := p.session.Handle(work, next.message, next.unreadable, p.source)
			if x.Question == nil {
				p.act(work, x)
				continue
			}
			p.write(x.Question)
			p.asking.Go(func() {
				x.Await(asking)
				p.act(work, x)
			})
		}
	}
}

func (p *stdio) act(ctx context.Context, x *mcp.Exchange) {
	p.note(ctx, x)
	if x.Reply != nil {
		if len(x.Reply) > 0 {
			p.write(&wire.Message{Raw: x.Reply})
		}
		return
	}
	var sent atomic.Bool
	x.OnTimeout(p.Settings.CallTimeout, func() {
		p.noteTimeout(ctx, x)
		p.write(x.Timeout())
		if sent.Load() {
			p.conn.Cancel(x.Message.ID)
		} else {
			p.conn.Close() // the server has stopped reading, and all later messages wait behind this one
		}
	})
	err := p.conn.Send(x.Message)
	sent.Store(true)
	switch {
	case err == nil, x.Timeout() != nil:
	case x.Message.IsRequest():
		p.write(x.Fail(err))
	default:
		p.Log.WarnContext(ctx, "the server did not take a message", "error", err)
	}
}

// drain waits for the responses that are due, and answers for those that do not come.
func (p *stdio) drain() {
	deadline := time.Now().Add(p.Settings.ShutdownGrace)
	for p.session.Waiting() > 0 && p.conn.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	cause := p.conn.Err()
	if cause == nil {
		cause = errStopping
	}
	p.checking.Lock()
	defer p.checking.Unlock()
	for _, m := range p.session.Fail(cause) {
		p.write(m)
	}
}

func (p *stdio) write(m *wire.Message) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.out.Write(m.Line()) // a client that has gone also closes our input
}
