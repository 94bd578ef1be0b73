package envoy

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

// processor is ext_proc: one gRPC stream for each HTTP request and its response.
type processor struct {
	Handler
	draining <-chan struct{}
}

// errEnded ends a stream on which the client has had its whole answer.
var errEnded = errors.New("the exchange is over")

// Process follows one request. It ends the stream without an error only once
// the response is over, since Envoy takes that as leave to go on unchecked.
func (p processor) Process(stream procv3.ExternalProcessor_ProcessServer) (err error) {
	routes, _ := p.Judges()
	x := &exchange{sender: sender{stream: stream}, routes: routes}
	defer func() { x.outcome.close() }()
	defer p.onPanic(func(r *reply) { err = errors.Join(x.reply(r), status.Error(codes.Internal, "internal error")) })

	messages, failed := receive(stream)
	for err == nil {
		// A client reopens its GET stream when it ends. Others are worth waiting for.
		var drain <-chan struct{}
		if x.listening {
			drain = p.draining
		}
		select {
		case m := <-messages:
			if x.request == nil && leadsToModel(stream.Context(), m) {
				err = (&carried{sender: sender{stream: stream}, messages: messages, failed: failed}).serve(routes, m)
			} else {
				err = x.handle(m)
			}
		case err = <-failed:
		case <-drain:
			err = x.hangUp()
		}
	}
	if errors.Is(err, errEnded) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func receive(stream procv3.ExternalProcessor_ProcessServer) (<-chan *procv3.ProcessingRequest, <-chan error) {
	messages, failed := make(chan *procv3.ProcessingRequest), make(chan error, 1)
	go func() {
		for {
			m, err := stream.Recv()
			if err != nil {
				failed <- err
				return
			}
			select {
			case messages <- m:
			case <-stream.Context().Done():
				failed <- stream.Context().Err()
				return
			}
		}
	}()
	return messages, failed
}

// An exchange is the state of one stream. The head of a request is held back
// with its body until both are judged.
type exchange struct {
	sender
	routes  *Routes
	request *request
	outcome *outcome

	filter    filter
	head      *procv3.HeaderMutation // of the response, until it is sent
	listening bool                   // the response is a GET stream, under way
	flowing   bool                   // part of its body has come
}

func (x *exchange) handle(m *procv3.ProcessingRequest) error {
	awaitingRequest := x.request != nil && x.outcome == nil
	switch {
	case m.GetObservabilityMode():
		return status.Error(codes.FailedPrecondition, "observability_mode cannot refuse a call; use Groundwall's shadow mode")
	case m.GetRequestHeaders() != nil && x.request == nil:
		return x.onRequestHeaders(m.GetRequestHeaders(), m.GetProtocolConfig())
	case m.GetRequestBody() != nil && awaitingRequest:
		return x.onRequestBody(m.GetRequestBody().GetBody(), m.GetRequestBody().GetEndOfStream(), false)
	case m.GetRequestTrailers() != nil && awaitingRequest:
		return x.onRequestBody(nil, true, true)
	case m.GetResponseHeaders() != nil && x.outcome != nil && x.filter == nil:
		return x.onResponseHeaders(m.GetResponseHeaders())
	case m.GetResponseBody() != nil && x.filter != nil:
		return x.onResponseBody(m.GetResponseBody().GetBody(), m.GetResponseBody().GetEndOfStream(), false)
	case m.GetResponseTrailers() != nil && x.filter != nil:
		return x.onResponseBody(nil, true, true)
	default:
		return x.reply(unavailable("the ext_proc filter must send the headers of both request and response").reply)
	}
}

func isDuplex(modes *procv3.ProtocolConfiguration) bool {
	const duplex = filterv3.ProcessingMode_FULL_DUPLEX_STREAMED
	return modes.GetRequestBodyMode() == duplex && modes.GetResponseBodyMode() == duplex
}

func (x *exchange) onRequestHeaders(h *procv3.HttpHeaders, modes *procv3.ProtocolConfiguration) error {
	if !isDuplex(modes) {
		return x.reply(unavailable("the ext_proc filter needs FULL_DUPLEX_STREAMED as request_body_mode and response_body_mode").reply)
	}
	x.request = &request{
		entrance: extProc,
		server:   strings.Join(metadata.ValueFromIncomingContext(x.stream.Context(), serverKey), ","),
		method:   pseudoHeader(h.GetHeaders(), ":method"),
		target:   pseudoHeader(h.GetHeaders(), ":path"),
		header:   readHeaders(h.GetHeaders()),
	}
	if x.routes != nil {
		x.request.server = cmp.Or(x.request.server, x.routes.fallback)
	}
	if !h.GetEndOfStream() {
		return nil
	}
	return x.judge()
}

func (x *exchange) onRequestBody(piece []byte, last, trailers bool) error {
	req := x.request
	if req.body = append(req.body, piece...); len(req.body) > canon.MaxCallBytes {
		req.body, req.unreadable = nil, entrance.TooLarge(canon.MaxCallBytes)
		x.outcome = x.routes.judge(x.stream.Context(), req)
		// Even shadow mode cannot pass on what was not kept.
		r := cmp.Or(x.outcome.reply, &reply{body: []byte(req.unreadable.Error())})
		r.status = http.StatusRequestEntityTooLarge
		return x.reply(r)
	}
	if !last {
		return nil
	}
	if err := x.judge(); err != nil {
		return err
	}
	return x.requestBody(x.outcome.body, trailers)
}

// judge decides the whole request, and sends its head or a refusal.
func (x *exchange) judge() error {
	o := x.routes.judge(x.stream.Context(), x.request)
	x.outcome, x.request.body = o, nil
	if o.verdict != nil {
		x.metadata = map[string]any{"groundwall": o.summary()}
	}
	if o.reply != nil {
		return x.reply(o.reply)
	}
	if len(o.body) > 0 {
		o.set.Set("Content-Length", strconv.Itoa(len(o.body)))
		o.remove = append(o.remove, "Transfer-Encoding")
	}
	return x.requestHead(mutation(o.set, o.removals()))
}
