package proxy

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// Stdio serves one client until its input ends or ctx does, and then lets
// running calls finish. It is an error for the server to end first.
func Stdio(ctx context.Context, opt Options, in io.Reader, out io.Writer) error {
	write := lineWriter(out)
	p, err := openPassage(ctx, opt, func(_ *passage, m *wire.Message) { write(m) })
	if err != nil {
		return err
	}
	defer p.close()
	// A server that has stopped reading must not keep us from stopping.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opt.Settings.ShutdownGrace, p.conn.Close) })()

	queue := make(chan line, maxQueued)
	go func() {
		defer close(queue)
		readLines(p.work, in, opt.Settings.MaxMessageBytes, opt.Log, func(l line) {
			if l.unreadable == nil && l.message.IsResponse() {
				p.respond(l.message)
				return
			}
			select {
			case queue <- l:
			case <-p.work.Done():
			}
		})
	}()
	if err := p.run(ctx, queue); ctx.Err() == nil {
		return err
	}
	return nil
}

// readLines gives take what a client writes, until that or ctx ends.
func readLines(ctx context.Context, in io.Reader, limit int, log *slog.Logger, take func(line)) {
	for frame, err := range wire.Lines(in, limit) {
		if err != nil {
			log.ErrorContext(ctx, "cannot read from the client", "error", err)
		}
		if err != nil || ctx.Err() != nil {
			return
		}
		m, err := frame.Message()
		take(line{m, err})
	}
}

func lineWriter(out io.Writer) func(*wire.Message) {
	var writing sync.Mutex
	return func(m *wire.Message) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = out.Write(m.Line()) // a client that has gone also closes our input
	}
}
