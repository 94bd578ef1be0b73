package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A relay passes HTTP requests through the guard to the server.
type relay struct{ *backend }

func (r relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ctx, out := req.Context(), &output{w: w, control: http.NewResponseController(w)}
	in := mcp.Incoming{Method: req.Method, Header: req.Header, Source: r.source(req.Header)}
	in.Body, in.Unreadable = readBody(req, r.Settings.MaxMessageBytes)
	x := r.Guard.Request(ctx, in)
	defer x.Close()

	if x.Waits() {
		out.tell(x.Question)
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(r.life, stop)()
		x.Await(waiting, out.tell)
	}
	r.note(ctx, x)
	if x.Reply == nil {
		r.forward(out, req, x)
		return
	}
	// Only these statuses make a client sign in again or start a new session.
	if denied, ok := errors.AsType[*upstream.Error](x.Unlisted); ok && (denied.Status == http.StatusUnauthorized ||
		denied.Status == http.StatusNotFound && req.Header.Get(wire.HeaderSession) != "") {
		if denied.Challenge != "" {
			w.Header().Set("WWW-Authenticate", denied.Challenge)
			r.signIn.Redirect(w.Header(), req)
		}
		out.message(denied.Status, x.Fail(denied).Raw, false)
		return
	}
	out.message(x.Status, x.Reply, false)
}

func readBody(req *http.Request, limit int) ([]byte, error) {
	body, err := entrance.ReadBody(req, limit)
	if errors.Is(err, entrance.ErrTooLarge) {
		err = wire.TooLarge(limit)
	}
	return body, err
}

func (r relay) forward(out *output, req *http.Request, x *mcp.Exchange) {
	ctx, hangUp := context.WithCancel(req.Context())
	defer hangUp()
	if x.Message == nil || x.Message.Method == "subscriptions/listen" {
		defer context.AfterFunc(r.life, hangUp)()
	}
	x.OnTimeout(r.Settings.CallTimeout, func() {
		r.noteTimeout(ctx, x)
		hangUp()
	})
	defer r.cancelIfTimedOut(req, x)
	resp, err := r.send(ctx, req.Method, upstreamHeader(req, x), x.Body)
	if err == nil {
		defer resp.Body.Close()
		if out.streaming && resp.StatusCode != http.StatusOK {
			err = fmt.Errorf("the MCP server answered HTTP %d", resp.StatusCode)
		}
	}
	if err != nil {
		if failure := x.Timeout(); failure != nil {
			out.message(http.StatusOK, failure.Raw, false) // with any other status, clients do not read it
		} else if ctx.Err() == nil {
			r.Log.ErrorContext(ctx, "cannot pass a request on", "error", err)
			out.message(http.StatusBadGateway, x.Fail(err).Raw, false)
		}
		return
	}

	header := endToEnd(resp.Header)
	r.signIn.Redirect(header, req)
	filter := x.Response(resp.StatusCode, header)
	write := func(b []byte) { out.message(http.StatusOK, b, false) } // a JSON reply, after our question
	if !out.streaming || wire.MediaType(header) == wire.TypeStream {
		write = out.write
	}
	if !out.streaming {
		maps.Copy(out.w.Header(), header)
		out.w.WriteHeader(resp.StatusCode)
	}
	if wire.MediaType(header) == wire.TypeStream {
		out.flush()
	}
	for buf := make([]byte, 32<<10); !filter.Finished() && out.err == nil; {
		n, err := resp.Body.Read(buf)
		if ctx.Err() != nil {
			break
		}
		if checked := filter.Write(ctx, buf[:n], err != nil); len(checked) > 0 {
			write(checked)
		}
	}
	if failure := x.Timeout(); failure != nil {
		write(filter.End(nil, failure))
	}
}

// cancelIfTimedOut tells a legacy server to stop. To a stateless one, hanging up has said so.
func (r relay) cancelIfTimedOut(req *http.Request, x *mcp.Exchange) {
	if x.Timeout() == nil || x.Message.Stateless() {
		return
	}
	header := asCaller(req.Header)
	header.Set("Content-Type", wire.TypeJSON)
	header.Set("Accept", wire.TypeJSON+", "+wire.TypeStream)
	go func() {
		ctx, cancel := context.WithTimeout(r.life, clientTimeout)
		defer cancel()
		if resp, err := r.send(ctx, http.MethodPost, header, upstream.Cancellation(x.Message.ID).Raw); err == nil {
			_ = resp.Body.Close()
		}
	}()
}

func upstreamHeader(req *http.Request, x *mcp.Exchange) http.Header {
	header := endToEnd(req.Header)
	for _, name := range x.Remove {
		header.Del(name)
	}
	maps.Copy(header, x.Set)
	return header
}

func (r relay) send(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	next, err := http.NewRequestWithContext(ctx, method, r.endpoint.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	next.Header = header
	return r.endpoint.Do(next)
}
