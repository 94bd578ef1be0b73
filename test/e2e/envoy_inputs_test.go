package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/groundwall/groundwall/internal/harness"
)

// These are inputs that have broken other gates. Their policy allows read and
// now, denies wipe, and allows pay up to 100.
const envoyFixtureTools = `[
	{"name":"read","inputSchema":{"type":"object"}}, {"name":"now","inputSchema":{"type":"object"}},
	{"name":"wipe","inputSchema":{"type":"object"}}, {"name":"pay","inputSchema":{"type":"object"}},
	{"name":"tip","inputSchema":{"type":"object"}}]`

// envoyFixture pins those tools as the server "files". Its upstream answers
// with respond, or else with an empty result.
func envoyFixture(t *testing.T, respond http.HandlerFunc) *envoyRig {
	t.Helper()
	r := envoyPin(t, nil, nil, map[string]string{
		"tools.txt":                     envoyFixtureTools,
		"groundwall/settings/data.yaml": `grounding: "off"`,
		"groundwall/tools/files/data.yaml": `tools:
  tip:
    budgets: [{sum: amount, limit: 0.3, per: task}]`,
		"groundwall/contracts/files/wipe/contract.rego": "package groundwall.contracts.files.wipe\n\ndeny contains \"never wipe\"\n",
		"groundwall/contracts/files/pay/contract.rego":  "package groundwall.contracts.files.pay\n\ndeny contains \"over 100\" if not input.arguments.amount <= 100\n",
		".manifest": `{"roots":["groundwall"]}`,
	})
	harness.Must(t, "pin", "--bundle", r.bundle, "--server", "files", r.bundle+"/tools.txt")
	if respond == nil {
		respond = func(w http.ResponseWriter, req *http.Request) {
			var m struct{ ID json.RawMessage }
			_ = json.NewDecoder(req.Body).Decode(&m)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"ran"}]}}`, m.ID)
		}
	}
	r.files = envoyServe(t, respond)
	return r
}

func envoyCall(name, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
}

// envoyCheck is what Envoy sends for a POST of body on the route to "files".
func envoyCheck(body string) *authv3.CheckRequest {
	return &authv3.CheckRequest{Attributes: &authv3.AttributeContext{
		ContextExtensions: map[string]string{"groundwall_server": "files"},
		Request: &authv3.AttributeContext_Request{Http: &authv3.AttributeContext_HttpRequest{
			Method: http.MethodPost, Path: "/mcp", RawBody: []byte(body),
			Headers: map[string]string{"content-type": "application/json", "content-length": strconv.Itoa(len(body))},
		}},
	}}
}

// envoyAsk sends a check as Envoy would. An RPC error fails the test, since
// failure_mode_allow would pass it. The status of an allowed request is 0.
func envoyAsk(t *testing.T, target string, check *authv3.CheckRequest) (int, string) {
	t.Helper()
	conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	res, err := authv3.NewAuthorizationClient(conn).Check(t.Context(), check)
	if err != nil {
		t.Fatal(err)
	}
	if res.GetStatus().GetCode() == 0 {
		return 0, res.String()
	}
	return int(res.GetDeniedResponse().GetStatus().GetCode()), res.GetDeniedResponse().GetBody()
}

// entries returns the number of entries in the gate's ledger.
func (r *envoyRig) entries(t *testing.T) int {
	t.Helper()
	checkpoint := strings.Split(harness.Must(t, "ledger", "checkpoint", "--state", r.State), "\n")
	size, err := strconv.Atoi(checkpoint[1])
	if err != nil {
		t.Fatal(err)
	}
	return size
}

func TestEnvoyChecksThatBrokeOtherGates(t *testing.T) {
	type httpRequest = authv3.AttributeContext_HttpRequest
	var (
		wipe, read = envoyCall("wipe", "{}"), envoyCall("read", "{}")
		denied     = envoyAnswer{200, "never wipe"}
		inBody     = func(h *httpRequest) { h.Body, h.RawBody = string(h.GetRawBody()), nil }
		inMap      = func(h *httpRequest) {
			h.HeaderMap = &corev3.HeaderMap{}
			for name, value := range h.GetHeaders() {
				h.HeaderMap.Headers = append(h.HeaderMap.Headers, &corev3.HeaderValue{Key: name, RawValue: []byte(value)})
			}
			h.Headers = nil
		}
		partial = func(h *httpRequest) {
			h.Headers["x-envoy-auth-partial-body"] = "true"
			delete(h.GetHeaders(), "content-length")
		}
		asIs = func(*httpRequest) {}
	)
	cases := []struct {
		name, body string
		edit       func(*httpRequest)
		want       envoyAnswer
	}{
		{"raw_body", wipe, asIs, denied},
		{"body", wipe, inBody, denied},
		{"header_map", wipe, inMap, denied},
		{"two bodies", wipe, func(h *httpRequest) { h.Body = read }, envoyAnswer{400, "differ"}},
		{"cut", read[:40], partial, envoyAnswer{400, "max_request_bytes"}},
		{"cut where it is valid", read, partial, envoyAnswer{400, "max_request_bytes"}},
		{"cut, in header_map", read, func(h *httpRequest) { partial(h); inMap(h) }, envoyAnswer{400, "max_request_bytes"}},
		{"shorter than its length", read, func(h *httpRequest) { h.Headers["content-length"] = "999" }, envoyAnswer{400, "max_request_bytes"}},
		{"no body", read, func(h *httpRequest) { h.RawBody = nil }, envoyAnswer{400, "with_request_body"}},
		{"no body or length", "", func(h *httpRequest) { delete(h.GetHeaders(), "content-length") }, envoyAnswer{400, "with_request_body"}},
		{"bad JSON", `{"jsonrpc":`, asIs, envoyAnswer{400, "-32700"}},
		{"bad UTF-8", envoyCall("read", "{\"p\":\"a\xc1b\"}"), asIs, envoyAnswer{200, "UTF-8"}},
		{"over the limit", envoyCall("read", `{"p":"`+strings.Repeat("x", 5<<20)+`"}`), asIs, envoyAnswer{200, "over the limit of 4 MiB"}},
	}
	rig := envoyFixture(t, nil).serve(t, "")
	before := rig.entries(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			check := envoyCheck(c.body)
			c.edit(check.GetAttributes().GetRequest().GetHttp())
			c.want.of(t)(envoyAsk(t, rig.grpc, check))
		})
	}
	if got := rig.entries(t) - before; got != len(cases) {
		t.Errorf("%d refusals left %d entries in the ledger", len(cases), got)
	}

	check := envoyCheck(read)
	envoyAnswer{0, "groundwall-certificate"}.of(t)(envoyAsk(t, rig.grpc, check))
	check.Attributes.ContextExtensions["groundwall_server"] = "flies"
	envoyAnswer{400, "not pinned"}.of(t)(envoyAsk(t, rig.grpc, check))
	envoyAnswer{400, "groundwall_server"}.of(t)(envoyAsk(t, rig.grpc, &authv3.CheckRequest{}))
}

func TestEnvoyNumbersMeanTheSameOnBothEngines(t *testing.T) {
	for _, engine := range []string{"wasm", "interpreter"} {
		rig := envoyFixture(t, nil).serve(t, "", "--engine", engine)
		task := rig.Open(t, "Pay and tip")
		allowed := envoyAnswer{0, "groundwall-certificate"}
		for _, c := range []struct {
			tool, amount string
			want         envoyAnswer
		}{
			{"pay", "100", allowed}, {"pay", "100.0", allowed}, {"pay", "1e2", allowed},
			{"pay", "100.01", envoyAnswer{200, "over 100"}},
			{"pay", "100.00000000000000001", envoyAnswer{200, "BAD_CALL"}},
			{"pay", "18446744073709551617", envoyAnswer{200, "BAD_CALL"}},
			{"tip", "0.1", allowed}, {"tip", "0.2", allowed},
			{"tip", "0.000001", envoyAnswer{200, "BUDGET"}},
		} {
			check := envoyCheck(envoyCall(c.tool, `{"amount":`+c.amount+`}`))
			check.Attributes.Request.Http.Headers["groundwall-task"] = task.Token
			t.Run(engine+"/"+c.amount, func(t *testing.T) { c.want.of(t)(envoyAsk(t, rig.grpc, check)) })
		}
	}
}

func TestEnvoyRequestsThatBrokeOtherGates(t *testing.T) {
	wipe := envoyCall("wipe", "{}")
	withID := func(id string) string { return strings.Replace(wipe, `"id":1,`, id, 1) }
	rig := envoyFixture(t, nil).serve(t, "")
	for _, config := range envoyConfigs {
		url := rig.envoy(t, envoyShipped(t, config)) + "/mcp"
		for _, c := range []struct {
			name, body string
			headers    []string
			want       envoyAnswer
		}{
			{"denied", wipe, nil, envoyAnswer{200, `"isError":true`}},
			{"unknown", envoyCall("typo", "{}"), nil, envoyAnswer{200, "UNKNOWN_TOOL"}},
			{"batch", "\n [" + envoyCall("read", "{}") + "," + wipe + "]", nil, envoyAnswer{400, "-32600"}},
			{"as text", wipe, []string{"Content-Type", "text/plain"}, envoyAnswer{415, "Content-Type"}},
			{"without a type", wipe, []string{"Content-Type", ""}, envoyAnswer{415, "Content-Type"}},
			{"type in capitals", wipe, []string{"Content-Type", "Application/JSON; charset=utf-8"}, envoyAnswer{200, "never wipe"}},
			{"gzipped", harness.Gzip(wipe), []string{"Content-Encoding", "gzip"}, envoyAnswer{200, "never wipe"}},
			{"bad UTF-8", envoyCall("read", "{\"p\":\"a\xc1b\"}"), nil, envoyAnswer{200, "UTF-8"}},
			{"over the limit", envoyCall("read", `{"p":"`+strings.Repeat("x", 5<<20)+`"}`), nil, envoyAnswer{413, ""}},
			{"id 0", withID(`"id":0,`), nil, envoyAnswer{200, `"id":0,`}},
			{"id as text", withID(`"id":"0",`), nil, envoyAnswer{200, `"id":"0",`}},
			{"large id", withID(`"id":9007199254740993,`), nil, envoyAnswer{200, `"id":9007199254740993,`}},
			{"no id", strings.Replace(envoyCall("read", "{}"), `"id":1,`, "", 1), nil, envoyAnswer{400, "-32600"}},
		} {
			t.Run(config+"/"+c.name, func(t *testing.T) {
				c.want.of(t)(envoySend(t, harness.Task{}, "POST", url, c.body, c.headers...))
				if hits := rig.files.hits(""); len(hits) > 0 {
					t.Errorf("reached the server: %v", hits)
				}
			})
		}
		envoyAnswer{200, "ran"}.of(t)(envoySend(t, harness.Task{}, "POST", url, envoyCall("read", `{"p":"Øre 世界"}`)))
		if hits := rig.files.hits(`{"p":"Øre 世界"}`); len(hits) != 1 {
			t.Errorf("%s: the text did not arrive unchanged", config)
		}
	}
}

func TestEnvoyMisconfigurationsFailClosed(t *testing.T) {
	rig := envoyFixture(t, nil).serve(t, "")
	for _, c := range []struct {
		config, old, new string
		want             envoyAnswer
	}{
		{"ext_authz", "max_request_bytes: 4194304", "max_request_bytes: 40\n                        allow_partial_message: true", envoyAnswer{400, "max_request_bytes"}},
		{"ext_authz", "{groundwall_server: files}", "{groundwall_gate: 'off'}", envoyAnswer{400, "names no server"}},
		{"ext_authz_http", "path_prefix: /files, ", "", envoyAnswer{403, "path_prefix"}},
		{"ext_proc", "response_body_mode: FULL_DUPLEX_STREAMED", "response_body_mode: NONE", envoyAnswer{403, "FULL_DUPLEX_STREAMED"}},
	} {
		url := rig.envoy(t, strings.Replace(envoyShipped(t, c.config), c.old, c.new, 1))
		c.want.of(t)(envoySend(t, harness.Task{}, "POST", url+"/mcp", envoyCall("read", "{}")))
	}
	if hits := rig.files.hits(""); len(hits) > 0 {
		t.Errorf("reached the server: %v", hits)
	}
}
