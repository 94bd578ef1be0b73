package oauth

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// namingServer goes by its origin, and has an issuer that names itself in its answers.
func namingServer(t *testing.T) string {
	t.Helper()
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	for path, document := range map[string]string{
		"/elsewhere": `{"resource": "%[1]s/", "authorization_servers": ["%[1]s"]}`,
		issuerPath: `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/ask?tenant=1", "token_endpoint": "%[1]s/token",
			"code_challenge_methods_supported": ["S256"], "authorization_response_iss_parameter_supported": true}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, document, server.URL)
		})
	}
	return server.URL
}

func TestRelaySendsTheBrowserOnlyWhereItBelongs(t *testing.T) {
	origin := namingServer(t)
	relay := NewRelay(origin+"/mcp?key=private", []string{"https://proxy.test", "https://app.test"})
	get := func(target string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		relay.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://proxy.test"+target, nil))
		return w
	}

	header := http.Header{}
	header.Set(headerChallenge, `Bearer error="invalid_token", resource_metadata="`+origin+`/elsewhere", scope="a"`)
	relay.Redirect(header, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://proxy.test/mcp", nil))
	if got := header.Get(headerChallenge); got != `Bearer error="invalid_token", resource_metadata="https://proxy.test`+resourcePath+`/mcp", scope="a"` {
		t.Errorf("the challenge is %s", got)
	}
	if got := get(resourcePath + "/mcp").Body.String(); !strings.Contains(got, `"resource":"https://proxy.test/mcp"`) {
		t.Errorf("the resource is %s", got)
	}
	want := origin + "/ask?tenant=1&client_id=c&resource=" + url.QueryEscape(origin+"/")
	if got := get(RelayPath + "authorize?client_id=c&resource=https://proxy.test/mcp").Header().Get("Location"); got != want {
		t.Errorf("the sign-in page is %s, want %s", got, want)
	}

	for _, c := range []struct {
		redirect, issuer string
		status           int
	}{
		{"http://localhost:7/back", origin, http.StatusFound},
		{"https://app.test/back", origin, http.StatusFound},
		{"editor://mcp/back", origin, http.StatusFound},
		{"https://other.test/back", origin, http.StatusBadRequest},
		{"//other.test/back", origin, http.StatusBadRequest},
		{"javascript:alert(1)", origin, http.StatusBadRequest},
		{"http://localhost:7/back", "https://other.test", http.StatusBadRequest},
	} {
		w := get(returnPath + base64.RawURLEncoding.EncodeToString([]byte(c.redirect)) + "?code=1&iss=" + c.issuer)
		if to := w.Header().Get("Location"); w.Code != c.status || w.Code == http.StatusFound && to != c.redirect+"?code=1&iss=https%3A%2F%2Fproxy.test%2Foauth" {
			t.Errorf("%+v: got %d to %s", c, w.Code, to)
		}
	}
}
