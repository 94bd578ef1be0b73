package envoy

import (
	"cmp"
	"net/http"
	"strconv"

	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func (x *exchange) onResponseHeaders(h *procv3.HttpHeaders) error {
	code, _ := strconv.Atoi(pseudoHeader(h.GetHeaders(), ":status"))
	before := readHeaders(h.GetHeaders())
	after := before.Clone()
	x.filter = unfiltered
	if x.outcome.respond != nil {
		x.filter = x.outcome.respond(code, after)
	}
	x.head = mutationBetween(before, after)
	// Envoy takes no piece of a body from us before it has sent one, so what the
	// filter has to say already, such as the error for a call, is a whole reply.
	switch p := x.filter(x.stream.Context(), nil, h.GetEndOfStream()); {
	case p.reply != nil:
		return x.reply(p.reply)
	case len(p.body) > 0:
		after.Del("Transfer-Encoding")
		return x.reply(&reply{status: code, header: after, body: p.body})
	case p.hold:
		return nil
	case h.GetEndOfStream():
		return cmp.Or(x.releaseHead(), errEnded)
	default:
		return x.releaseHead()
	}
}

func (x *exchange) releaseHead() error {
	head := x.head
	if head == nil {
		return nil
	}
	x.head, x.listening = nil, x.request.method == http.MethodGet && x.outcome.verdict == nil
	return x.responseHead(head)
}

func (x *exchange) onResponseBody(piece []byte, last, trailers bool) error {
	x.flowing = true
	p := x.filter(x.stream.Context(), piece, last)
	switch {
	case p.reply != nil:
		return x.reply(p.reply)
	case p.hold:
		return nil
	}
	if err := x.releaseHead(); err != nil {
		return err
	}
	last = last || p.finished
	if err := x.responseBody(p.body, last, trailers); err != nil || !last {
		return err
	}
	return errEnded
}

// hangUp ends a GET stream: cleanly if Envoy would take its end from us.
func (x *exchange) hangUp() error {
	if !x.flowing {
		return status.Error(codes.Unavailable, "the gate is stopping")
	}
	return x.onResponseBody(nil, true, false)
}
