package envoy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/metadata"
)

// gatewayKey, in a route's gRPC metadata, says that the route leads to a model's provider.
const gatewayKey = "groundwall_gateway"

// leadsToModel reports whether m begins a request for the gateway. A filter that is set up wrongly is refused as on any route.
func leadsToModel(ctx context.Context, m *procv3.ProcessingRequest) bool {
	return len(metadata.ValueFromIncomingContext(ctx, gatewayKey)) > 0 &&
		m.GetRequestHeaders() != nil && !m.GetObservabilityMode() && isDuplex(m.GetProtocolConfig())
}

// carried lets the gateway treat an ext_proc stream as plain HTTP. It is the
// body of the request, the transport to the provider, the body of the
// provider's response, and the writer of the application's.
type carried struct {
	sender
	messages <-chan *procv3.ProcessingRequest
	failed   <-chan error
	err      error // the first of the stream

	// Of the body that is being read.
	piece           []byte
	ended, trailers bool

	// What Envoy holds of the request, or once it has come of the response.
	heldHeader http.Header
	heldStatus int
	flowing    bool // part of the response's body has come, so Envoy takes pieces from us

	answer   reply
	streamed bool
}

func (c *carried) serve(routes *Routes, m *procv3.ProcessingRequest) error {
	if routes == nil || routes.models == nil {
		return c.reply(unavailable("this route needs the groundwall plugin, with gateway.upstream set").reply)
	}
	head := m.GetRequestHeaders()
	target, err := url.ParseRequestURI(pseudoHeader(head.GetHeaders(), ":path"))
	if err != nil {
		target = new(url.URL) // which is no route of the gateway's
	}
	c.heldHeader, c.ended, c.answer.header = readHeaders(head.GetHeaders()), head.GetEndOfStream(), http.Header{}
	bodiless := c.ended
	r := http.Request{Method: pseudoHeader(head.GetHeaders(), ":method"), URL: target, Header: c.heldHeader.Clone(), Body: io.NopCloser(c)}
	routes.models.Serve(c, r.WithContext(c.stream.Context()), roundTripper(func(r *http.Request) (*http.Response, error) {
		return c.forward(r, bodiless)
	}))
	return c.finish()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (c *carried) next() *procv3.ProcessingRequest {
	if c.err == nil {
		select {
		case m := <-c.messages:
			return m
		case c.err = <-c.failed:
		}
	}
	return nil
}

var errOutOfOrder = errors.New("the ext_proc filter must send the headers of both request and response")

// Read reads the body that Envoy is sending.
func (c *carried) Read(p []byte) (int, error) {
	for len(c.piece) == 0 && !c.ended {
		switch m := c.next(); {
		case m.GetRequestBody() != nil || m.GetResponseBody() != nil:
			body := cmp.Or(m.GetRequestBody(), m.GetResponseBody())
			c.piece, c.ended, c.flowing = body.GetBody(), body.GetEndOfStream(), m.GetResponseBody() != nil
		case m.GetRequestTrailers() != nil || m.GetResponseTrailers() != nil:
			c.ended, c.trailers = true, true
		case m == nil:
			return 0, io.ErrUnexpectedEOF
		default:
			return 0, errOutOfOrder
		}
	}
	if len(c.piece) == 0 {
		return 0, io.EOF
	}
	n := copy(p, c.piece)
	c.piece = c.piece[n:]
	return n, nil
}

// forward lets Envoy send the request on as r has it, and waits for the head of the response.
func (c *carried) forward(r *http.Request, bodiless bool) (*http.Response, error) {
	var body bytes.Buffer
	if _, err := body.ReadFrom(r.Body); err != nil {
		return nil, err
	}
	if !bodiless {
		r.Header.Set("Content-Length", strconv.Itoa(body.Len()))
	}
	if c.err = c.requestHead(mutationBetween(c.heldHeader, r.Header)); c.err == nil && !bodiless {
		c.err = c.requestBody(body.Bytes(), c.trailers)
	}
	head := c.next().GetResponseHeaders()
	if head == nil {
		return nil, cmp.Or(c.err, errOutOfOrder)
	}
	c.heldStatus, _ = strconv.Atoi(pseudoHeader(head.GetHeaders(), ":status"))
	c.heldHeader, c.ended, c.trailers = readHeaders(head.GetHeaders()), head.GetEndOfStream(), false
	return &http.Response{StatusCode: c.heldStatus, Header: c.heldHeader.Clone(), Body: io.NopCloser(c)}, nil
}

func (c *carried) Header() http.Header { return c.answer.header }

func (c *carried) WriteHeader(status int) { c.answer.status = status }

func (c *carried) Write(p []byte) (int, error) {
	c.answer.body = append(c.answer.body, p...)
	return len(p), c.err
}

// Flush sends what has been written, if it can go in the place of the provider's response.
func (c *carried) Flush() { c.sendOn(false) }

func (c *carried) sendOn(last bool) {
	if c.err != nil || !c.flowing || c.answer.status != c.heldStatus {
		return
	}
	if !c.streamed {
		c.streamed, c.err = true, c.responseHead(mutationBetween(c.heldHeader, c.answer.header))
	}
	c.err = cmp.Or(c.err, c.responseBody(c.answer.body, last, last && c.trailers))
	c.answer.body = nil
}

func (c *carried) finish() error {
	if c.sendOn(true); c.err != nil || c.streamed {
		return cmp.Or(c.err, errEnded)
	}
	c.answer.status = cmp.Or(c.answer.status, http.StatusServiceUnavailable)
	return c.reply(&c.answer)
}
