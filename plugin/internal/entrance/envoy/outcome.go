package envoy

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// The entrances, as the ledger names them.
const (
	extAuthz = "ext_authz"
	extProc  = "ext_proc"
)

// ourHeaders go upstream only with values that the gate gave them.
var ourHeaders = []string{wire.HeaderTask, wire.HeaderCertificate, wire.HeaderSalt}

// A request is an HTTP request that Envoy asks about.
type request struct {
	entrance string
	server   string
	method   string
	target   string // path and query, undecoded
	header   http.Header
	body     []byte

	unreadable error // why the request cannot be judged
	unseen     error // why an empty body does not prove that there is none
}

// An outcome says what becomes of a request.
type outcome struct {
	verdict *call.Verdict // nil if the request was not a call
	reply   *reply        // if set, nothing goes upstream

	body   []byte
	set    http.Header
	remove []string

	// respond, if set, is given the head of the response. It may edit header.
	respond func(status int, header http.Header) filter
	done    func()
}

// A reply answers the client in place of the server.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// A filter takes the body of a response in pieces, the first of them empty.
type filter func(ctx context.Context, piece []byte, last bool) passage

// A passage is what a [filter] lets the client have.
type passage struct {
	body     []byte
	finished bool   // and nothing after it
	hold     bool   // nothing yet, not even the head
	reply    *reply // in place of a response that was held
}

func (o *outcome) close() {
	if o != nil && o.done != nil {
		o.done()
	}
}

// removals returns the request headers to take off. Envoy applies them last,
// so they leave out what is being set.
func (o *outcome) removals() []string {
	var names []string
	for _, name := range slices.Concat(ourHeaders, o.remove) {
		if len(o.set.Values(name)) == 0 {
			names = append(names, strings.ToLower(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// summary is the verdict as Envoy's dynamic metadata, for its access log.
func (o *outcome) summary() map[string]any {
	v := o.verdict
	codes := []any{}
	for _, code := range v.Codes() {
		codes = append(codes, string(code))
	}
	return map[string]any{"decision": string(v.Decision), "tool": v.Tool, "codes": codes, "action": v.Action}
}

func jsonReply(status int, body []byte) *reply {
	return &reply{status: status, header: http.Header{"Content-Type": {wire.TypeJSON}}, body: body}
}

// refusal answers with the verdict, and the same in a sentence for a model.
func refusal(v call.Verdict) *outcome {
	return &outcome{verdict: &v, reply: verdictReply(v, v.Message())}
}

func verdictReply(v call.Verdict, message string) *reply {
	body, _ := json.Marshal(struct { // a verdict always encodes
		Message string `json:"message"`
		call.Verdict
	}{message, v})
	status := http.StatusForbidden
	if v.Has(call.BadCall) {
		status = http.StatusBadRequest
	}
	return jsonReply(status, body)
}

var errNoBody = errors.New("no body came with the request: the ext_authz filter needs with_request_body")

func judgeMCP(ctx context.Context, guard *mcp.Guard, req *request) *outcome {
	in := mcp.Incoming{Method: req.method, Header: req.header, Body: req.body, Unreadable: req.unreadable}
	if in.Unreadable == nil && req.entrance == extAuthz && req.method == http.MethodPost && len(req.body) == 0 {
		in.Unreadable = errNoBody
	}
	x := guard.Request(ctx, in)
	o := &outcome{verdict: x.Verdict, body: x.Body, set: x.Set, remove: x.Remove, done: x.Close}
	if x.Reply != nil {
		o.reply = jsonReply(x.Status, x.Reply)
		return o
	}
	o.respond = func(status int, header http.Header) filter {
		f := x.Response(status, header)
		return func(ctx context.Context, piece []byte, last bool) passage {
			return passage{body: f.Write(ctx, piece, last), finished: f.Finished()}
		}
	}
	return o
}

func unfiltered(_ context.Context, piece []byte, _ bool) passage { return passage{body: piece} }
