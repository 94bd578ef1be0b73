package envoy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"

	"github.com/groundwall/groundwall/plugin/internal/entrance/envoy/compat"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const (
	// serverKey is the context extension, or for ext_proc the key of gRPC
	// metadata, by which a route names its pinned server.
	serverKey = "groundwall_server"
	// gateKey, as a context extension with the value "off", leaves a route to
	// the user's own policy.
	gateKey = "groundwall_gate"

	partialHeader = "X-Envoy-Auth-Partial-Body"
)

var errTruncated = errors.New("only part of the body reached the gate: raise max_request_bytes in the ext_authz filter, and leave allow_partial_message off")

// authorize decides an ext_authz request. The user's policy, if there is one,
// goes first, so that a call it refuses spends nothing.
// Only the gRPC protocol can change a query. A nil outcome leaves the request
// to that policy, which allowed it.
func (h Handler) authorize(ctx context.Context, check *authv3.CheckRequest, grpc bool) (_ *outcome, own compat.Result) {
	routes, policy := h.Judges()
	req := readCheck(check)
	extensions := check.GetAttributes().GetContextExtensions()
	req.server = extensions[serverKey]
	if routes != nil {
		req.server = cmp.Or(req.server, routes.fallback)
	}
	if policy == nil {
		return routes.judge(ctx, req), own
	}

	// A tool call on a route that names no server is most likely a slip in the
	// configuration, which the gate's refusal points out.
	gated := extensions[gateKey] != "off" && (req.server != "" || routes != nil && isToolCall(req.body))
	own, err := policy.Check(ctx, check, gated)
	switch {
	case err != nil && gated:
		req.unreadable = cmp.Or[error](req.unreadable, &wire.Fault{Code: wire.CodeParse, Cause: fmt.Errorf("the request is malformed: %w", err)})
		if o := routes.judge(ctx, req); o.reply != nil {
			return o, own
		}
		fallthrough // shadow mode does not excuse a request from the user's policy
	case err != nil:
		return &outcome{reply: &reply{status: http.StatusBadRequest, body: []byte(err.Error())}}, own
	case !own.Allowed:
		return &outcome{reply: ownDenial(own, req, gated)}, own
	case !grpc && len(own.SetQuery)+len(own.RemoveQuery) > 0:
		return unavailable("the Envoy policy changes the query, which needs ext_authz over gRPC"), own
	case !gated:
		return nil, own
	}
	req.apply(own)
	return routes.judge(ctx, req), own
}

// readCheck reads headers and body from whichever fields Envoy put them in.
func readCheck(check *authv3.CheckRequest) *request {
	attributes := check.GetAttributes().GetRequest().GetHttp()
	req := &request{
		entrance: extAuthz, method: attributes.GetMethod(), target: attributes.GetPath(),
		header: readHeaders(attributes.GetHeaderMap()), body: attributes.GetRawBody(),
	}
	for name, value := range attributes.GetHeaders() {
		if !strings.HasPrefix(name, ":") {
			req.header.Set(name, value)
		}
	}
	if text := attributes.GetBody(); len(req.body) == 0 {
		req.body = []byte(text)
	} else if text != "" && text != string(req.body) {
		req.unreadable = errors.New("body and raw_body differ")
	}

	length, err := strconv.Atoi(req.header.Get("Content-Length"))
	switch announced := length > 0 || req.header.Get("Transfer-Encoding") != ""; {
	case req.method == "":
		req.unreadable = errors.New("the check describes no HTTP request")
	case len(req.body) == 0 && announced && req.header.Get(partialHeader) == "":
		req.unreadable = errNoBody
	case length > len(req.body) || strings.Contains(strings.Join(req.header.Values(partialHeader), ","), "true"):
		req.unreadable = errTruncated
	case err != nil:
		req.unseen = errNoBody
	}
	return req
}

func isToolCall(body []byte) bool {
	m, err := wire.Parse(body)
	return err == nil && m.Method == "tools/call"
}

// ownDenial is the reply to a request that the user's policy refused. A bare
// 403 ends an MCP session, so unless the policy gave a status or a body of its
// own, a tool call gets a tool error.
func ownDenial(own compat.Result, req *request, gated bool) *reply {
	r := &reply{status: own.Status, header: http.Header{}, body: []byte(own.Body)}
	if gated && own.Body == "" && own.Status == http.StatusForbidden {
		if body := mcp.RefuseCall(req.body, "Groundwall refused this call: the Envoy authorization policy does not allow it."); body != nil {
			r = jsonReply(http.StatusOK, body)
		}
	}
	for _, pair := range own.Headers {
		r.header.Add(pair[0], pair[1])
	}
	return r
}

// apply makes the changes that the user's policy asks of Envoy, in Envoy's
// order, so that the gate judges the request that the server will get.
func (r *request) apply(own compat.Result) {
	for _, pair := range own.Headers {
		r.header.Set(pair[0], pair[1])
	}
	for _, name := range own.RemoveHeaders {
		if !strings.EqualFold(name, wire.HeaderTask) {
			r.header.Del(name)
		}
	}
	if len(own.SetQuery)+len(own.RemoveQuery) == 0 {
		return
	}
	path, query, _ := strings.Cut(r.target, "?")
	pairs := strings.FieldsFunc(query, func(c rune) bool { return c == '&' })
	drop := func(name string) {
		pairs = slices.DeleteFunc(pairs, func(pair string) bool { return pair == name || strings.HasPrefix(pair, name+"=") })
	}
	for _, pair := range own.SetQuery {
		drop(pair[0])
		pairs = append(pairs, pair[0]+"="+pair[1]) // Envoy escapes neither
	}
	for _, name := range own.RemoveQuery {
		drop(name)
	}
	r.target = path + "?" + strings.Join(pairs, "&")
}
