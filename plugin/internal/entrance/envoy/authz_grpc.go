package envoy

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/groundwall/groundwall/plugin/internal/entrance/envoy/compat"
)

// Check is ext_authz over gRPC. Its error is always nil.
func (h Handler) Check(ctx context.Context, check *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	return h.answer(ctx, check, true), nil
}

func (h Handler) answer(ctx context.Context, check *authv3.CheckRequest, grpc bool) (response *authv3.CheckResponse) {
	defer h.onPanic(func(r *reply) { response = deny(r) })
	o, own := h.authorize(ctx, check, grpc)
	defer o.close()
	if o != nil && o.reply != nil {
		response = deny(o.reply)
	} else {
		response = allow(o, own)
	}
	metadata := map[string]any{}
	maps.Copy(metadata, own.Metadata)
	if o != nil && o.verdict != nil {
		metadata["groundwall"] = o.summary()
	}
	response.DynamicMetadata, _ = structpb.NewStruct(metadata) // it fails only on text that is not UTF-8
	return response
}

func deny(r *reply) *authv3.CheckResponse {
	return &authv3.CheckResponse{
		Status: status.New(codes.PermissionDenied, "").Proto(),
		HttpResponse: &authv3.CheckResponse_DeniedResponse{DeniedResponse: &authv3.DeniedHttpResponse{
			Status:  httpStatus(r.status),
			Headers: headerOptions(r.header),
			Body:    strings.ToValidUTF8(string(r.body), "\ufffd"), // or the reply could not be encoded
		}},
	}
}

// allow joins the changes that the user's policy asks for with the gate's, if
// it was asked, which have the last word.
func allow(o *outcome, own compat.Result) *authv3.CheckResponse {
	ok := &authv3.OkHttpResponse{
		Headers:                 pairOptions(own.Headers),
		HeadersToRemove:         own.RemoveHeaders,
		ResponseHeadersToAdd:    pairOptions(own.ResponseHeaders),
		QueryParametersToRemove: own.RemoveQuery,
	}
	for _, pair := range own.SetQuery {
		ok.QueryParametersToSet = append(ok.QueryParametersToSet, &corev3.QueryParameter{Key: pair[0], Value: pair[1]})
	}
	if o != nil {
		removals := o.removals()
		ours := func(name string) bool {
			return len(o.set.Values(name)) > 0 || slices.Contains(removals, strings.ToLower(name))
		}
		ok.Headers = slices.DeleteFunc(ok.Headers, func(h *corev3.HeaderValueOption) bool { return ours(h.GetHeader().GetKey()) })
		ok.Headers = append(ok.Headers, headerOptions(o.set)...)
		ok.HeadersToRemove = append(slices.DeleteFunc(ok.HeadersToRemove, ours), removals...)
	}
	return &authv3.CheckResponse{
		Status:       status.New(codes.OK, "").Proto(),
		HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: ok},
	}
}

func pairOptions(pairs compat.Pairs) (options []*corev3.HeaderValueOption) {
	for _, pair := range pairs {
		options = append(options, &corev3.HeaderValueOption{Header: &corev3.HeaderValue{Key: http.CanonicalHeaderKey(pair[0]), Value: pair[1]}})
	}
	return options
}
