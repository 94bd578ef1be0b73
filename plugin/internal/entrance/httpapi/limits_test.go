package httpapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
)

func TestTheBodyOfAReport(t *testing.T) {
	d := describe(t)
	d.token = d.send(auth.Caller, "POST", "/v1/groundwall/tasks", `{"request":"Get the account summary"}`, http.StatusOK)["token"]
	executor, err := auth.ReadToken(auth.TokenPath(d.state, auth.Executor))
	d.must(err)
	padded := func(route, body string) harness.Limit {
		return harness.Limit{What: route, Most: 32 << 20, Past: "limit of 32 MiB", Try: func(n int) error {
			r := httptest.NewRequestWithContext(t.Context(), "POST", "/v1/groundwall/"+route, strings.NewReader(body+strings.Repeat(" ", n-len(body))))
			r.Header = http.Header{"Authorization": {"Bearer " + executor}, httpapi.TaskHeader: {d.token}}
			w := httptest.NewRecorder()
			if d.mux.ServeHTTP(w, r); w.Code != http.StatusOK {
				return fmt.Errorf("%d %s", w.Code, w.Body)
			}
			return nil
		}}
	}
	harness.Limits(t, []harness.Limit{padded("result", `{"action":"a","result":1}`), padded("observe", `{"result":1}`)})
}
