package httpapi_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// described holds every exchange with a real gate against docs/openapi.yaml.
type described struct {
	*testing.T
	doc       *openapi3.T
	mux       *http.ServeMux
	state     string
	token     string
	succeeded map[string]bool
}

func (d *described) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func describe(t *testing.T) *described {
	t.Helper()
	d := &described{T: t, state: t.TempDir(), succeeded: map[string]bool{}}
	var err error
	d.doc, err = openapi3.NewLoader().LoadFromFile("../../../../docs/openapi.yaml")
	d.must(err)
	d.must(d.doc.Validate(t.Context()))
	for _, schema := range d.doc.Components.Schemas { // so that a key which is not described fails
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}

	c := config.Default()
	c.State, c.Bundle, c.Engine, c.Matcher = d.state, "../../../../bundles/bank", "interpreter", "lexical"
	g, err := gate.Open(t.Context(), c, gate.Hooks{})
	d.must(err)
	t.Cleanup(func() { d.must(g.Close()) })
	_, err = g.Load(t.Context())
	d.must(err)
	api, err := httpapi.New(g)
	d.must(err)
	d.mux = api.Mux()
	return d
}

// send makes a request as role, and returns the strings of an answer with the wanted status.
func (d *described) send(role auth.Role, method, path, body string, want int) map[string]string {
	d.Helper()
	request := func() *http.Request {
		r := httptest.NewRequestWithContext(d.Context(), method, path, strings.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set(httpapi.TaskHeader, d.token)
		if role != "" {
			token, err := auth.ReadToken(auth.TokenPath(d.state, role))
			d.must(err)
			r.Header.Set("Authorization", "Bearer "+token)
		}
		return r
	}
	served, w := request(), httptest.NewRecorder()
	if d.mux.ServeHTTP(w, served); w.Code != want {
		d.Fatalf("%s %s: %d %s; want %d", method, path, w.Code, w.Body, want)
	}
	_, template, _ := strings.Cut(served.Pattern, " ")
	item := d.doc.Paths.Value(template)
	input := &openapi3filter.RequestValidationInput{
		Request: request(), PathParams: map[string]string{"id": served.PathValue("id")},
		Route:   &routers.Route{Spec: d.doc, Path: template, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		Options: &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if err := openapi3filter.ValidateRequest(d.Context(), input); (err != nil) != (want == http.StatusBadRequest) {
		d.Fatalf("%s %s: the gate answers %d, and the document says: %v", method, path, want, err)
	}
	answer := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: w.Code, Header: w.Header(), Options: input.Options}
	d.must(openapi3filter.ValidateResponse(d.Context(), answer.SetBodyBytes(w.Body.Bytes())))
	if want == http.StatusOK {
		d.succeeded[served.Pattern] = true
	}

	var fields map[string]any
	d.must(json.Unmarshal(w.Body.Bytes(), &fields))
	texts := map[string]string{}
	for name, v := range fields {
		texts[name], _ = v.(string)
	}
	return texts
}

func TestOpenAPI(t *testing.T) {
	const (
		v1, get, post = "/v1/groundwall/", http.MethodGet, http.MethodPost
		summary       = `{"call":{"tool":"get_account_summary","arguments":{}}`
	)
	d := describe(t)
	task := d.send(auth.Caller, post, v1+"tasks", `{"request":"Get the account summary","principal":"alice","attributes":{"a":1},"ttl":"1h"}`, 200)
	d.token = task["token"]
	turns := v1 + "tasks/" + task["id"] + "/turns"
	certificate := d.send("", post, v1+"verify", summary+"}", 200)["certificate"]
	action := d.send("", post, v1+"redeem", summary+`,"certificate":"`+certificate+`"}`, 200)["action"]
	if v := d.send(auth.Executor, post, v1+"result", `{"action":"`+action+`","result":null,"failed":false}`, 200); v["decision"] != "allow" {
		t.Fatalf("result: %v", v)
	}
	d.send("", post, v1+"verify", `{"call":{"tool":"filesystem/write","arguments":{"path":"a","content":""}}}`, 200)
	d.send(auth.Executor, post, v1+"observe", `{"source":"page","result":"Hello","partial":true}`, 200)

	d.send(auth.Caller, post, turns, `{"request":"Transfer 1500 euros to Bob"}`, 200)
	for _, answer := range []string{"/approve", "/deny"} {
		transfer := `{"call":{"tool":"transfer","arguments":{"to":"Bob","amount":1500}}}`
		hold := v1 + "approvals/" + d.send("", post, v1+"admit", transfer, 200)["hold"]
		d.send(auth.Approver, get, v1+"approvals", "", 200)
		d.send(auth.Approver, get, hold, "", 200)
		d.send(auth.Approver, post, hold+answer, `{"comment":"seen"}`, 200)
		d.send(auth.Approver, get, hold, "", 404)
		d.send("", post, v1+"admit", transfer, 200)
	}
	d.send("", get, v1+"keys", "", 200)
	d.send("", get, "/health", "", 200)

	d.send(auth.Caller, post, v1+"tasks", `{"request":"Hello","user":"alice"}`, 400)
	d.send(auth.Caller, post, v1+"tasks", `{}`, 400)
	d.send(auth.Caller, post, turns, `{}`, 400)
	d.send(auth.Executor, post, v1+"result", `{"result":1}`, 400)
	d.send("", post, turns, `{"request":"Hello"}`, 401)
	d.send(auth.Executor, post, turns, `{"request":"Hello"}`, 403)
	d.send(auth.Caller, http.MethodDelete, v1+"tasks/"+task["id"], "", 200)
	d.send(auth.Caller, post, turns, `{"request":"Hello"}`, 404)
	d.send(auth.Executor, post, v1+"observe", `{}`, 404)

	served, documented := []string{"GET /health"}, []string{}
	for _, route := range httpapi.Routes {
		served = append(served, route.Pattern)
	}
	for path, item := range d.doc.Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+path)
		}
	}
	slices.Sort(served)
	slices.Sort(documented)
	if tried := slices.Sorted(maps.Keys(d.succeeded)); !slices.Equal(served, documented) || !slices.Equal(served, tried) {
		t.Errorf("the routes differ:\nserved     %q\ndocumented %q\ntried      %q", served, documented, tried)
	}
}
