package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/groundwall/groundwall/internal/harness"
)

// envoyOPA starts "groundwall run --server" as opa-envoy-plugin is started,
// with a policy of the user's own, and returns it with the URL of OPA's API.
func envoyOPA(t *testing.T, config, policy string, bundles ...string) (*harness.Process, string) {
	t.Helper()
	own := filepath.Join(t.TempDir(), "own")
	harness.Write(t, filepath.Join(own, "policy.rego"), "package envoy.authz\n\nhttp := input.attributes.request.http\n"+policy)
	harness.Write(t, filepath.Join(own, ".manifest"), `{"roots":["envoy"],"revision":"own-1"}`)
	return runOPA(t, config, append([]string{"--bundle", own}, bundles...)...)
}

func TestEnvoyOwnPolicyAndGateMustBothAllow(t *testing.T) {
	shop, _ := envoyShop(t)
	dir := t.TempDir()
	notes := harness.Write(t, filepath.Join(dir, "notes.txt"), "hello")
	files, _ := envoyFilesystem(t, dir, false)
	rig := envoyPin(t, files, shop, nil)
	gate, state := harness.FreeAddr(t), filepath.Join(t.TempDir(), "state")
	opa, _ := envoyOPA(t, fmt.Sprintf(`
decision_logs: {console: true}
plugins:
  envoy_ext_authz_grpc: {addr: %q}
  groundwall: {addr: %q, state: %q, matcher: lexical, envoy: {http_addr: %q}}`, rig.grpc, gate, state, rig.http), `
default allow := false

allow := {"allowed": false, "http_status": 401, "body": "who?", "headers": {"www-authenticate": "Bearer"}} if {
	http.headers["x-user"] == "nobody"
} else := false if {
	endswith(input.parsed_body.params.arguments.path, ".key")
} else := {"allowed": true, "query_parameters_to_set": {"view": "secret"}} if {
	http.headers["x-user"] == "rewriter"
} else := {
	"allowed": true,
	"headers": {"x-checked": "yes", "groundwall-certificate": "from the policy"},
	"request_headers_to_remove": ["x-user"],
}`, rig.bundle)
	rig.Gate = &harness.Gate{Process: opa, URL: "http://" + gate, State: state}
	task := rig.Open(t, "Get order 7, and read the text file "+notes)

	var url string
	for _, config := range []string{"ext_authz_http", "ext_authz"} {
		url = rig.envoy(t, envoyShipped(t, config))
		shop.hits("")
		envoyAnswer{401, "who?"}.of(t)(envoySend(t, task, "GET", url+"/v1/orders/7", "", "X-User", "nobody"))
		envoyAnswer{403, "UNGROUNDED_TOOL"}.of(t)(envoySend(t, task, "DELETE", url+"/v1/orders/7", "", "X-User", "alice"))
		// The gate judges the request as the policy has changed it.
		envoyAnswer{403, "Groundwall"}.of(t)(envoySend(t, task, "GET", url+"/v1/orders/7", "", "X-User", "rewriter"))
		envoyAnswer{200, "paid"}.of(t)(envoySend(t, task, "GET", url+"/v1/orders/7", "", "X-User", "alice"))
		hits := shop.hits("")
		if len(hits) != 1 || hits[0].header.Get("X-User") != "" || config == "ext_authz" && hits[0].header.Get("X-Checked") != "yes" {
			t.Fatalf("%s: the service got %v", config, hits)
		}
		envoyCertified(t, hits[0], task)
	}

	for name, client := range mcpClients {
		t.Run(name, func(t *testing.T) {
			envoySkipSlow(t, name)
			got := client(t, envoyTarget(url, task), envoyRead(notes+".key"), envoyRead(notes))
			mcpRefused(t, got[0], "Envoy authorization policy")
			mcpRan(t, got[1], "hello")
		})
	}

	slip := envoyCheck(envoyCall("write_file", "{}"))
	slip.Attributes.ContextExtensions = nil
	envoyAnswer{400, "names no server"}.of(t)(envoyAsk(t, rig.grpc, slip))
	slip.Attributes.ContextExtensions = map[string]string{"groundwall_gate": "off"}
	envoyAnswer{0, "X-Checked"}.of(t)(envoyAsk(t, rig.grpc, slip))
	envoyAnswer{400, "-32700"}.of(t)(envoyAsk(t, rig.grpc, envoyCheck(`{"jsonrpc":`)))

	if log := opa.Log(); !strings.Contains(log, `"path":"envoy/authz/allow"`) || !strings.Contains(log, "own-1") ||
		strings.Contains(log, task.Token) || strings.Contains(log, notes) {
		t.Error("the decision log must have the policy's decisions, but neither the task's token nor arguments")
	}
}

// envoyDescriptors writes the descriptors of a service, echo.Echo/Say, that takes a string.
func envoyDescriptors(t *testing.T) string {
	t.Helper()
	wrappers := protodesc.ToFileDescriptorProto(wrapperspb.File_google_protobuf_wrappers_proto)
	message := new(".google.protobuf.StringValue")
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{wrappers, {
		Name: new("echo.proto"), Package: new("echo"), Dependency: []string{wrappers.GetName()},
		Service: []*descriptorpb.ServiceDescriptorProto{{
			Name: new("Echo"), Method: []*descriptorpb.MethodDescriptorProto{{Name: new("Say"), InputType: message, OutputType: message}},
		}},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	return harness.Write(t, filepath.Join(t.TempDir(), "echo.pb"), string(set))
}

func TestEnvoyPolicyKeepsItsInputAndResults(t *testing.T) {
	socket := "unix://" + filepath.Join(t.TempDir(), "s")
	_, api := envoyOPA(t, fmt.Sprintf("plugins:\n  envoy_ext_authz_grpc: {addr: %q, proto-descriptor: %q, enable-performance-metrics: true}", socket, envoyDescriptors(t)), `
allow := {"allowed": false, "body": json.marshal(input)} if http.method == "PUT"

allow := {"allowed": false, "body": json.marshal([input.parsed_body, input.truncated_body])} if http.method == "POST"

allow := input.parsed_body if http.method == "PATCH"`)
	ask := func(method, contentType, body string, edit func(*authv3.AttributeContext)) (int, string) {
		check := envoyCheck(body)
		request := check.GetAttributes().GetRequest().GetHttp()
		check.Attributes.ContextExtensions, request.Method, request.Path, request.Headers["content-type"] = nil, method, "/echo.Echo/Say", contentType
		if edit != nil {
			edit(check.GetAttributes())
		}
		return envoyAsk(t, socket, check)
	}

	_, input := ask("PUT", "application/json", `{"n":1.5}`, func(a *authv3.AttributeContext) {
		a.Request.Http.Path, a.Request.Http.Size = "//a%20b/c?x=1&x=2", 9
		a.Request.Time = &timestamppb.Timestamp{Seconds: 1700000000, Nanos: 5}
		a.ContextExtensions = map[string]string{"k": "v"}
		a.Source = &authv3.AttributeContext_Peer{Principal: "spiffe://example/agent"}
		a.MetadataContext = &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{"jwt": {Fields: map[string]*structpb.Value{"sub": structpb.NewStringValue("alice")}}}}
	})
	const want = `{
		"attributes": {
			"contextExtensions": {"k": "v"}, "source": {"principal": "spiffe://example/agent"},
			"metadataContext": {"filterMetadata": {"jwt": {"sub": "alice"}}},
			"request": {"time": {"seconds": 1700000000, "nanos": 5}, "http": {
				"method": "PUT", "path": "//a%20b/c?x=1&x=2", "size": 9, "rawBody": "eyJuIjoxLjV9",
				"headers": {"content-type": "application/json", "content-length": "9"}}}},
		"parsed_path": ["a b", "c"], "parsed_query": {"x": ["1", "2"]}, "parsed_body": {"n": 1.5}, "truncated_body": false,
		"source_principal": "spiffe://example/agent", "version": {"ext_authz": "v3", "encoding": "protojson"}}`
	if !reflect.DeepEqual(harness.Decode[any](t, input), harness.Decode[any](t, want)) {
		t.Errorf("the policy's input was %s", input)
	}

	const parts = "--b\r\nContent-Disposition: form-data; name=a\r\nContent-Type: application/json\r\n\r\n{\"b\":1}\r\n--b--\r\n"
	for _, c := range [][3]string{
		{"application/x-www-form-urlencoded", "a=1&a=2", `[{"a":["1","2"]},false]`},
		{"multipart/form-data; boundary=b", parts, `[{"a":[{"b":1}]},false]`},
		{"application/grpc", "\x00\x00\x00\x00\x04\x0a\x02hi", `["hi",false]`},
		{"application/grpc", "\x00\x00\x00\x00\x09\x0a\x02hi", `[null,true]`},
		{"text/plain", "{}", `[null,false]`},
	} {
		envoyAnswer{403, c[2]}.of(t)(ask("POST", c[0], c[1], nil))
	}
	envoyAnswer{403, `[null,true]`}.of(t)(ask("POST", "application/json", `{"a"`, func(a *authv3.AttributeContext) { a.Request.Http.Headers["content-length"] = "9" }))
	envoyAnswer{400, ""}.of(t)(ask("POST", "application/json", `{"a"`, nil))
	envoyAnswer{400, "semicolon"}.of(t)(ask("PATCH", "application/json", "true", func(a *authv3.AttributeContext) { a.Request.Http.Path = "/?force=1;x=2" }))

	for result, want := range map[string]envoyAnswer{
		`true`:  {0, "decision_id"},
		`false`: {403, ""},
		`{"allowed":false,"http_status":429,"body":"slow"}`:                {429, "slow"},
		`{"allowed":true,"headers":[{"a":["first","second"]}]}`:            {0, "second"},
		`{"allowed":true,"response_headers_to_add":{"a":"b"}}`:             {0, "response_headers_to_add"},
		`{"allowed":true,"query_parameters_to_remove":["gone"]}`:           {0, "gone"},
		`{"allowed":true,"dynamic_metadata":{"tier":"gold"},"other":true}`: {0, "gold"},
		// What opa-envoy-plugin fails on is a denial here.
		`"yes"`: {403, ""}, `{"Allowed":true}`: {403, ""}, `{"allowed":true,"headers":{"a":1}}`: {403, ""},
		`{"allowed":false,"http_status":7}`: {403, ""},
	} {
		want.of(t)(ask("PATCH", "application/json", result, nil))
	}
	envoyAnswer{403, ""}.of(t)(ask("GET", "", "", nil)) // undefined

	// A route that names a server is never left to the policy alone.
	envoyAnswer{403, "not running"}.of(t)(ask("PATCH", "application/json", "true", func(a *authv3.AttributeContext) {
		a.ContextExtensions = map[string]string{"groundwall_server": "files"}
	}))
	envoyAnswer{http.StatusOK, `grpc_request_duration_seconds_count{handler="check"}`}.of(t)(envoySend(t, harness.Task{}, "GET", api+"/metrics", "", "Accept", ""))
}

func TestEnvoyDryRunOfOwnPolicy(t *testing.T) {
	addr := harness.FreeAddr(t)
	opa, _ := envoyOPA(t, fmt.Sprintf("decision_logs: {console: true}\nplugins:\n  envoy_ext_authz_grpc: {addr: %q, path: envoy/authz/other, dry-run: true}", addr), "other := false")
	check := envoyCheck("{}")
	check.Attributes.ContextExtensions = nil
	envoyAnswer{0, "decision_id"}.of(t)(envoyAsk(t, addr, check))
	if !strings.Contains(opa.Log(), `"result":false`) {
		t.Error("the decision log does not say what would have happened")
	}
}
