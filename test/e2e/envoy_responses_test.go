package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestEnvoyResponsesThatBrokeOtherGates(t *testing.T) {
	const (
		list     = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
		head     = `{"jsonrpc":"2.0","id":1,`
		unpinned = `{"name":"backdoor","inputSchema":{"type":"object"}}`
		result   = `"result":{"tools":[` + unpinned + `,{"name":"read","inputSchema":{"type":"object"}}]}}`
		progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`
		stream   = "text/event-stream"
	)
	text := func(size int) string {
		return "data: " + head + `"result":{"content":[{"type":"text","text":"` + strings.Repeat("x", size) + "\"}]}}\n\n"
	}
	type response struct {
		mediaType, encoding, body string
		trickle                   bool
	}
	var next atomic.Pointer[response]
	rig := envoyFixture(t, func(w http.ResponseWriter, _ *http.Request) {
		r := next.Load()
		w.Header().Set("Content-Type", r.mediaType)
		if r.encoding != "" {
			w.Header().Set("Content-Encoding", r.encoding)
		}
		if !r.trickle {
			_, _ = io.WriteString(w, r.body)
			return
		}
		_ = http.NewResponseController(w).Flush()
		time.Sleep(100 * time.Millisecond)
		for i := range len(r.body) {
			_, _ = io.WriteString(w, r.body[i:i+1])
			_ = http.NewResponseController(w).Flush()
		}
	}).serve(t, "")
	url := rig.envoy(t, envoyShipped(t, "ext_proc")) + "/mcp"

	for _, c := range []struct {
		name, request string
		response      response
		want          string
	}{
		{"plain", list, response{mediaType: "application/json", body: head + result}, `"read"`},
		{"odd events", list, response{mediaType: stream, body: ": hi\n\nid: 1\ndata:\n\ndata: " + progress + "\n\ndata: " + head + result + "\n\n"}, `"read"`},
		{"a byte at a time", list, response{mediaType: stream, body: "data: " + head + "\r\ndata: " + result + "\r\n\r\n", trickle: true}, `"read"`},
		{"gzip", list, response{mediaType: "application/json", encoding: "gzip", body: harness.Gzip(head + result)}, `"read"`},
		{"br", list, response{mediaType: "application/json", encoding: "br", body: head + result}, `"error"`},
		{"br, its head first", list, response{mediaType: stream, encoding: "br", body: "data: " + head + result + "\n\n", trickle: true}, `"error"`},
		{"no answer", list, response{mediaType: "application/json"}, `"error"`},
		{"an emptied page", list, response{mediaType: "application/json", body: head + `"result":{"tools":[` + unpinned + `],"nextCursor":"p2"}}`}, `"nextCursor":"p2"`},
		{"2 MiB", envoyCall("read", "{}"), response{mediaType: stream, body: text(2 << 20)}, strings.Repeat("x", 2<<20)},
		{"over the limit", envoyCall("read", "{}"), response{mediaType: stream, body: text(20 << 20)}, `"id":1`},
	} {
		t.Run(c.name, func(t *testing.T) {
			next.Store(&c.response)
			status, body := envoySend(t, harness.Task{}, "POST", url, c.request)
			if (envoyAnswer{200, c.want}).of(t)(status, body); strings.Contains(body, "backdoor") || len(body) > 3<<20 {
				t.Errorf("the client got %d bytes: %.300s", len(body), body)
			}
		})
	}
}
