package envoy

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

// statusHeader carries the status that a denial was meant to have, where this
// protocol cannot give it. Envoy's local_reply_config can then restore it.
const statusHeader = "Groundwall-Status"

// ServeHTTP is ext_authz over HTTP, in which 200 allows, 5xx is a failure, and
// Envoy relays any other reply to the client.
func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := h.answerHTTP(r)
	if denied := answer.GetDeniedResponse(); denied != nil {
		maps.Copy(w.Header(), optionsAsHeader(denied.GetHeaders()))
		status := int(denied.GetStatus().GetCode())
		if status < http.StatusMultipleChoices || status >= http.StatusInternalServerError {
			w.Header().Set(statusHeader, strconv.Itoa(status))
			status = http.StatusForbidden
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(denied.GetBody())) //nolint:gosec // JSON of ours, or the body that the operator's policy chose
		return
	}
	ok := answer.GetOkResponse()
	maps.Copy(w.Header(), optionsAsHeader(ok.GetResponseHeadersToAdd()))
	maps.Copy(w.Header(), optionsAsHeader(ok.GetHeaders()))
	w.Header().Set("X-Envoy-Auth-Headers-To-Remove", strings.Join(ok.GetHeadersToRemove(), ", "))
}

func (h Handler) answerHTTP(r *http.Request) *authv3.CheckResponse {
	body, err := entrance.ReadBody(r, maxMessageBytes)
	if err != nil {
		return deny(&reply{status: http.StatusRequestEntityTooLarge, body: []byte(err.Error())})
	}
	check, err := checkOf(r, body)
	if err != nil {
		return deny(unavailable(err.Error()).reply)
	}
	return h.answer(r.Context(), check, false)
}

// checkOf describes a request of the HTTP protocol as the gRPC one would. Its
// path is the filter's path_prefix, /SERVER, and then the client's path.
func checkOf(r *http.Request, body []byte) (*authv3.CheckRequest, error) {
	prefix, target, found := strings.Cut(strings.TrimPrefix(r.RequestURI, "/"), "/")
	server, err := url.PathUnescape(prefix)
	if !found || err != nil || server == "" {
		return nil, errors.New("the path names no server: give the ext_authz filter the path_prefix /SERVER")
	}
	headers := map[string]string{":method": r.Method, ":path": "/" + target, ":authority": r.Host}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	if len(body) == 0 {
		delete(headers, "content-length") // Envoy's own, which says nothing of the client's body
	}
	return &authv3.CheckRequest{Attributes: &authv3.AttributeContext{
		ContextExtensions: map[string]string{serverKey: server},
		Request: &authv3.AttributeContext_Request{Http: &authv3.AttributeContext_HttpRequest{
			Method: r.Method, Path: "/" + target, Host: r.Host, Headers: headers, RawBody: body, Size: int64(len(body)),
		}},
	}}, nil
}
