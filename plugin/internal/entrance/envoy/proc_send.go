package envoy

import (
	"cmp"

	procv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

// pieceBytes is the largest piece of a body that Envoy would have us send.
const pieceBytes = 64 << 10

// sender writes the messages of an ext_proc stream.
type sender struct {
	stream   procv3.ExternalProcessor_ProcessServer
	metadata map[string]any // goes with the next message
}

func (s *sender) send(m *procv3.ProcessingResponse) error {
	if s.metadata != nil {
		m.DynamicMetadata, _ = structpb.NewStruct(s.metadata) // it fails only on text that is not UTF-8
		s.metadata = nil
	}
	return s.stream.Send(m)
}

// reply answers the client in place of the server, and returns errEnded.
func (s *sender) reply(r *reply) error {
	err := s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_ImmediateResponse{
		ImmediateResponse: &procv3.ImmediateResponse{
			Status: httpStatus(r.status), Headers: mutation(r.header, nil), Body: r.body, Details: "groundwall",
		},
	}})
	return cmp.Or(err, errEnded)
}

func (s *sender) requestHead(m *procv3.HeaderMutation) error {
	return s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_RequestHeaders{
		RequestHeaders: &procv3.HeadersResponse{Response: &procv3.CommonResponse{HeaderMutation: m}},
	}})
}

func (s *sender) responseHead(m *procv3.HeaderMutation) error {
	return s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_ResponseHeaders{
		ResponseHeaders: &procv3.HeadersResponse{Response: &procv3.CommonResponse{HeaderMutation: m}},
	}})
}

// requestBody sends a whole body, and lets its trailers follow if it has any.
func (s *sender) requestBody(body []byte, trailers bool) error {
	for _, piece := range pieces(body, !trailers) {
		if err := s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_RequestBody{RequestBody: piece}}); err != nil {
			return err
		}
	}
	if !trailers {
		return nil
	}
	return s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_RequestTrailers{RequestTrailers: &procv3.TrailersResponse{}}})
}

// responseBody sends part of a body, and lets its trailers follow if they have come.
func (s *sender) responseBody(body []byte, last, trailers bool) error {
	for _, piece := range pieces(body, last && !trailers) {
		if err := s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_ResponseBody{ResponseBody: piece}}); err != nil {
			return err
		}
	}
	if !trailers {
		return nil
	}
	return s.send(&procv3.ProcessingResponse{Response: &procv3.ProcessingResponse_ResponseTrailers{ResponseTrailers: &procv3.TrailersResponse{}}})
}

// pieces cuts up a body. If it ends the stream there is a piece to say so,
// however empty the body.
func pieces(body []byte, ends bool) (all []*procv3.BodyResponse) {
	for len(body) > 0 || ends && all == nil {
		n := min(len(body), pieceBytes)
		piece := &procv3.StreamedBodyResponse{Body: body[:n], EndOfStream: ends && n == len(body)}
		all = append(all, &procv3.BodyResponse{Response: &procv3.CommonResponse{
			BodyMutation: &procv3.BodyMutation{Mutation: &procv3.BodyMutation_StreamedResponse{StreamedResponse: piece}},
		}})
		body = body[n:]
	}
	return all
}
