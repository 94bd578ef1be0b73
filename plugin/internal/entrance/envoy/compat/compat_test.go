package compat

import (
	"fmt"
	"strings"
	"testing"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"github.com/open-policy-agent/opa/v1/ast"
	"google.golang.org/protobuf/reflect/protoregistry"
)

func TestParseConfig(t *testing.T) {
	for text, want := range map[string]string{
		``:                               "data.envoy.authz.allow",
		`null`:                           "data.envoy.authz.allow",
		`{"path":"/istio/my-authz/0"}`:   `data.istio["my-authz"][0]`,
		`query: data.a.b`:                "data.a.b",
		`{"path":"a","query":"data.a"}`:  "both set",
		`{"dry_run":true}`:               "dry_run",
		`{"grpc-max-recv-msg-size":0}`:   "above zero",
		`{"proto-descriptor":"missing"}`: "proto-descriptor",

		`{"grpc-request-duration-seconds-buckets":[2,1]}`: "must increase",
	} {
		c, err := ParseConfig([]byte(text))
		if err == nil && c.query.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", text, c, err, want)
		}
	}
}

func TestNothingVanishesFromTheInput(t *testing.T) {
	for _, c := range []struct{ path, contentType, body, want string }{
		{"/?force=1;x=2", "", "", "semicolon"},
		{"/?a=b&force=1%", "", "", "invalid URL escape"},
		{"/?%zz=1", "", "", "invalid URL escape"},
		{"/?force=1%3Bx&force", "", "", "map[force:[1;x ]] <nil>"},
		{"/", "application/x-www-form-urlencoded", "force=1;x=2", "semicolon"},
		{"/", "multipart/form-data", "--b--", "no boundary"},
		{"/", "Application/JSON", `{"force":1}`, "map[] map[force:1]"},
	} {
		input, err := new(Config).input(&authv3.CheckRequest{Attributes: &authv3.AttributeContext{Request: &authv3.AttributeContext_Request{
			Http: &authv3.AttributeContext_HttpRequest{Path: c.path, Headers: map[string]string{"content-type": c.contentType}, Body: c.body},
		}}})
		if got := fmt.Sprintln(input["parsed_query"], input["parsed_body"], err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// FuzzInput holds that a request is either malformed or gives an input that OPA takes.
func FuzzInput(f *testing.F) {
	f.Add("/a%20b?x=1", "application/json", []byte(`{"a":1e400}`))
	f.Add("/", "application/x-www-form-urlencoded", []byte("a=1&a=%ff"))
	f.Add("/", "multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--b--"))
	f.Add("/s/m", "application/grpc", []byte("\x00\xff\xff\xff\xff"))
	c := &Config{protos: protoregistry.GlobalFiles}
	f.Fuzz(func(t *testing.T, path, contentType string, body []byte) {
		input, err := c.input(&authv3.CheckRequest{Attributes: &authv3.AttributeContext{Request: &authv3.AttributeContext_Request{
			Http: &authv3.AttributeContext_HttpRequest{Path: path, Headers: map[string]string{"content-type": contentType}, RawBody: body},
		}}})
		if err != nil {
			return
		}
		if _, err := ast.InterfaceToValue(input); err != nil {
			t.Fatal(err)
		}
	})
}

// FuzzResult holds that nothing allows but true, alone or under "allowed".
func FuzzResult(f *testing.F) {
	for _, seed := range []string{`true`, `{"allowed":false,"ALLOWED":true}`, `{"allowed":true,"headers":[{"a":["b"]}]}`, `{"allowed":false,"http_status":1e99}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		decision, _ := parseJSON(text)
		result, _ := readResult(decision)
		if members, _ := decision.(object); result.Allowed && decision != true && members["allowed"] != true {
			t.Fatalf("%s allows", text)
		}
	})
}
