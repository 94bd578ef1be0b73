package proxy

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/cert"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func plainCall(name, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{` + invoke(name, arguments) + `}}`
}

func TestRequests(t *testing.T) {
	each(t, nil, func(t *testing.T, r *rig) {
		t.Run("a denial is recorded, and the session lives on", func(t *testing.T) {
			wantRefused(t, r.call("wipe", `{}`), "PRECONDITION: nothing is ever wiped")
			wantRefused(t, r.call("typo", `{}`), "UNKNOWN_TOOL")
			wantRefused(t, r.call("pay", `{"amount":101}`), "PRECONDITION: the amount is over 100")
			r.wantCalls(t, 0)
			r.wantRecorded(t, call.Precondition, call.UnknownTool, call.Precondition)
			wantRan(t, r.call("read", `{ "p": "Øre 世界", "n": 1.0 }`), `{ "p": "Øre 世界", "n": 1.0 }`)
			wantRan(t, r.request("tools/call", `"name":"now"`), "ran now")
		})
		t.Run("ids are echoed exactly", func(t *testing.T) {
			for _, id := range []string{`0`, `"0"`, `"a-1"`, `9007199254740993`} {
				for _, name := range []string{"wipe", "read"} {
					r.send(r.message(id, "tools/call", invoke(name, `{}`)))
					if m := r.next(); string(m.ID) != id || m.Result.True("isError") != (name == "wipe") {
						t.Errorf("%s with id %s got %s", name, id, m.Raw)
					}
				}
			}
		})
		t.Run("1 and quoted 1 are kept apart", func(t *testing.T) {
			before := len(r.server.received("tools/call"))
			r.server.on("tools/call", func(m *wire.Message, send func(string)) {
				eventually(t, "both calls", func() bool { return len(r.server.received("tools/call")) == before+2 })
				send(result(m, text(m.Params.Object("arguments").Text("p"))))
			})
			defer r.server.on("tools/call", nil)
			r.send(r.message(`1`, "tools/call", invoke("read", `{"p":"secret"}`)))
			r.send(r.message(`"1"`, "tools/call", invoke("read", `{"p":"plain"}`)))
			first, second := r.next(), r.next()
			byID := map[string]*wire.Message{string(first.ID): first, string(second.ID): second}
			wantRefused(t, byID[`1`], "POSTCONDITION")
			wantRan(t, byID[`"1"`], "plain")
		})
		t.Run("the token stays, and only our certificate goes", func(t *testing.T) {
			r.header = http.Header{wire.HeaderTask: {r.token}, wire.HeaderCertificate: {"forged"}}
			r.request("ping", "")
			r.send(strings.Replace(r.message(`"f"`, "tools/call", invoke("read", `{}`)), `"_meta":{`, `"_meta":{"Groundwall/Certificate":"forged",`, 1))
			wantRan(t, r.next(), "ran read")
			if all := r.server.everything(); strings.Contains(all, r.token) || strings.Contains(all, "forged") {
				t.Error("the server saw the task token, or the client's certificate")
			}
			calls := r.server.received("tools/call")
			meta := calls[len(calls)-1].Meta()
			certificate := meta.Text("groundwall/certificate")
			if gate.ActionOf(certificate) == "" || !meta.Has("groundwall/arguments-salt") || !meta.Has("progressToken") {
				t.Errorf("_meta is %s", meta.Bytes())
			}
			if r.back == "http" && !strings.Contains(r.server.everything(), "Groundwall-Certificate:["+certificate) {
				t.Error("the certificate is not in its header")
			}
		})
	})
}

func TestWhatCanBeReadTwoWaysIsRefused(t *testing.T) {
	const toolError = 0
	cases := map[string]int{
		" [" + plainCall("read", `{}`) + "," + plainCall("wipe", `{}`) + "]": wire.CodeInvalidRequest,
		`{"jsonrpc":`: wire.CodeParse,
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"read"}}`:                        wire.CodeInvalidRequest,
		`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"read"}}`:              wire.CodeInvalidRequest,
		`{"jsonrpc":"2.0","id":1,"method":"Tools/Call ","params":{"name":"wipe"}}`:                wire.CodeInvalidRequest,
		`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call","params":{"name":"wipe"}}`: wire.CodeInvalidRequest,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`:                                          toolError,
		plainCall("read", `{},"name":"wipe"`):                                                     toolError,
		plainCall("read", `{},"Name":"wipe"`):                                                     toolError,
		plainCall("read", `{},"namespace":"other"`):                                               toolError,
		plainCall("read", `"{}"`):                                                                 toolError,
		plainCall("read", "{\"p\":\"a\xc1b\"}"):                                                   toolError,
		plainCall("pay", `{"amount":1,"Amount":500}`):                                             toolError,
		plainCall("pay", `{"amount":100.00000000000000001}`):                                      toolError,
	}
	for _, front := range []string{"stdio", "http"} {
		r := start(t, setup{front: front, back: "http"})
		eventually(t, "the session to be set up", func() bool { return front == "http" || len(r.server.received(http.MethodGet)) > 0 })
		before := r.server.everything()
		for body, code := range cases {
			r.send("\n" + body)
			if m := r.next(); code == toolError {
				wantRefused(t, m, "BAD_CALL")
			} else {
				wantError(t, m, code, "BAD_CALL")
			}
		}
		if r.server.everything() != before {
			t.Errorf("%s: something reached the server", front)
		}
		r.wantRecorded(t, slices.Repeat([]call.Code{call.BadCall}, len(cases))...)
		wantRan(t, r.call("pay", `{"amount":1e2}`), "ran pay")
	}
}

func TestHTTPEnvelope(t *testing.T) {
	r := start(t, setup{"http", "http", true, func(c *config.Config) {
		c.Proxy.MaxMessageBytes, c.Proxy.Origins = 10_000, []string{"https://app.example"}
	}})
	wipe, read, long := plainCall("wipe", `{}`), plainCall("read", `{}`), plainCall("read", `{}`+strings.Repeat(" ", 1<<20))
	for _, c := range []struct {
		body, header, value string
		status              int
		want                string
	}{
		{wipe, "Content-Type", "text/plain", 415, "application/json"},
		{wipe, "Content-Type", "", 415, "application/json"},
		{wipe, "Content-Type", "application/json; charset=utf-7", 415, "UTF-8"},
		{wipe, "Content-Type", "Application/JSON; charset=utf-8", 200, "PRECONDITION"},
		{harness.Gzip(wipe), "Content-Encoding", "gzip", 200, "PRECONDITION"},
		{wipe, "Content-Encoding", "gzip", 400, "bad gzip"},
		{wipe, "Content-Encoding", "br", 415, "only gzip"},
		{harness.Gzip(long), "Content-Encoding", "gzip", 413, "too large"},
		{long[:20_000], "", "", 413, "max_message_bytes"},
		{"", "", "", 400, "-32700"},
		{read, "Mcp-Name", "wipe", 400, "-32020"},
		{read, "Mcp-Method", "ping", 400, "-32020"},
		{r.message("1", "tools/call", invoke("read", `{}`)), wire.HeaderTask, "another", 200, "two different task tokens"},
		{read, wire.HeaderTask, "made up", 200, "NO_TASK"},
		{read, "method", http.MethodPut, 400, "only a POST"},
		{read, "Upgrade", "websocket", 400, "upgraded"},
		{read, "Origin", "https://other.example", 403, "proxy.origins"},
		{read, "Origin", "null", 403, "proxy.origins"},
		{read, "host", "other.example", 403, "proxy.origins"},
		{wipe, "Origin", "https://app.example", 200, "PRECONDITION"},
		{wipe, "Origin", "http://localhost:6274", 200, "PRECONDITION"},
	} {
		before := len(r.recorded())
		resp, body := r.post(c.body, func(req *http.Request) {
			switch c.header {
			case "method":
				req.Method = c.value
			case "host":
				req.Host = c.value
			case "":
			default:
				req.Header.Set(c.header, c.value)
			}
		})
		if resp.StatusCode != c.status || !strings.Contains(body, c.want) || c.status != 403 && len(r.recorded()) != before+1 {
			t.Errorf("%s %q: got %d %s, want %d with %q, on the record", c.header, c.value, resp.StatusCode, body, c.status, c.want)
		}
	}
	r.wantCalls(t, 0)

	r.header = http.Header{"Content-Encoding": {"gzip"}, "Mcp-Param-Region": {"eu"}, "Authorization": {"Bearer theirs"}}
	r.send(harness.Gzip(read))
	wantRan(t, r.next(), "ran read")
	r.server.do(func() {
		h := r.server.headers[len(r.server.headers)-1]
		if h.Get("Content-Encoding") != "" || h.Get("Accept-Encoding") != "identity" || h.Get("Mcp-Param-Region") != "eu" || h.Get("Authorization") == "" {
			t.Errorf("the server got headers %v", h)
		}
	})
}

func TestTaskSources(t *testing.T) {
	r := start(t, setup{front: "http", back: "http"})
	r.token = ""
	refusal := r.call("ask", `{}`)
	for _, way := range []string{"NO_TASK", "--task", "Groundwall-Task", "groundwall/task", "--grounding off"} {
		wantRefused(t, refusal, way)
	}
	r.header = http.Header{wire.HeaderTask: {r.task.Token}}
	wantRan(t, r.call("read", `{}`), "ran read")
	r.header = nil
	wantRan(t, r.call("read", `{}`), "ran read")
	if n := r.actions(t); n != 1 {
		t.Errorf("the task has %d actions, want only the one that named it", n)
	}
}

func TestBlindGuardChangesNoBody(t *testing.T) {
	r := start(t, setup{front: "http", back: "http"})
	guard := mcp.NewGuard(mcp.Options{Gate: r.gate, Server: "s", Entrance: "test", Blind: true})
	header := http.Header{"Content-Type": {wire.TypeJSON}, wire.HeaderTask: {r.token}}
	for range 2 { // the same id again, since no response is ever seen
		x := guard.Request(t.Context(), mcp.Incoming{Method: http.MethodPost, Header: header, Body: []byte(plainCall("read", `{}`))})
		if x.Reply != nil || string(x.Body) != plainCall("read", `{}`) || x.Set.Get(wire.HeaderCertificate) == "" || !slices.Contains(x.Remove, wire.HeaderTask) {
			t.Errorf("got %+v", x)
		}
	}
	x := guard.Request(t.Context(), mcp.Incoming{Method: http.MethodPost, Header: header, Body: []byte(r.message("1", "tools/call", invoke("read", `{}`)))})
	wantRefused(t, must(wire.Parse(x.Reply)), "would reach the server")
}

func TestOurMessagesFitThePublishedSchemas(t *testing.T) {
	for revision, question := range map[string]string{"2025-11-25": "ElicitRequest", "2026-07-28": "InputRequiredResult"} {
		file := harness.Data(t, "vectors/mcp/schema-"+revision+".json")
		r := start(t, setup{"stdio", "http", revision == "2026-07-28", func(c *config.Config) { c.Proxy.Elicit = true }})
		fits := func(name string, raw json.RawMessage) {
			schema := must(jsonschema.NewCompiler().Compile(fmt.Sprintf("%s#/$defs/%s", file, name)))
			if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(raw)))); err != nil {
				t.Errorf("%s: %s: %v", revision, raw, err)
			}
		}
		fits("CallToolResult", r.call("wipe", `{}`).Result.Bytes())
		fits("CallToolResult", r.call("read", `{"p":"secret"}`).Result.Bytes())
		r.send(`{"jsonrpc":"2.0","id":7,"method":"Tools/List"}`)
		fits("JSONRPCErrorResponse", r.next().Raw)
		r.begin("tools/call", invoke("sell", `{}`))
		if m := r.next(); m.IsRequest() {
			fits(question, m.Raw)
		} else {
			fits(question, m.Result.Bytes())
		}
	}
}

func TestRefusalReachesAClientThatAskedForAnMCPTask(t *testing.T) {
	for _, front := range []string{"stdio", "http"} {
		r := start(t, setup{front: front, back: "stdio"})
		for name, why := range map[string]string{"wipe": "nothing is ever wiped", "sell": "selling needs a person"} {
			task := r.request("tools/call", invoke(name, `{}`)+`,"task":{"ttl":60000}`).Result.Object("task")
			id := `"taskId":` + string(task.Get("taskId"))
			if state := r.request("tasks/get", id).Result; state.Text("status") != "completed" || !strings.Contains(state.Text("statusMessage"), why) {
				t.Errorf("the task is %s", state.Bytes())
			}
			wantRefused(t, r.request("tasks/result", id), why)
		}
		if all := r.server.everything(); strings.Contains(all, "tasks/") {
			t.Errorf("the server got %s", all)
		}
	}
}

func TestUnusableToolIsHidden(t *testing.T) {
	r := start(t, setup{front: "stdio", back: "http"})
	tools := []string{definition("ask", ""), `{"name":"broken","inputSchema":{"$ref":"other.json"}}`}
	r.server.do(func() { r.server.tools = tools })
	r.activate(t, tools, review)
	if got := r.list(); got != "ask" || !r.logged("its input schema is not valid") {
		t.Errorf("the list has %q", got)
	}
}

func TestLargeIDIsBoundExactly(t *testing.T) {
	r := start(t, setup{front: "stdio", back: "http"})
	wantRan(t, r.call("read", `{"id":1790000000000000007}`), `{"id":1790000000000000007}`)
	meta := r.server.received("tools/call")[0].Meta()
	claims := string(must(base64.RawURLEncoding.DecodeString(strings.Split(meta.Text("groundwall/certificate"), ".")[1])))
	salt := must(cert.ParseSalt(meta.Text("groundwall/arguments-salt")))
	for id, want := range map[json.Number]bool{"1790000000000000007": true, "1790000000000000008": false, "1790000000000000000": false} {
		if got := strings.Contains(claims, must(cert.ArgumentsDigest(salt, map[string]any{"id": id}))); got != want {
			t.Errorf("the certificate fits %s: %v", id, got)
		}
	}
}
