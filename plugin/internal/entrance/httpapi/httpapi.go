// Package httpapi is the gate's HTTP entrance. docs/openapi.yaml describes it.
//
// A verdict is 200 whatever it decides. Any other status means that there is
// no verdict, and comes with {"error": "…"}.
package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// TaskHeader carries the task's token.
const TaskHeader = "Groundwall-Task"

// API serves one gate.
type API struct {
	gate        *gate.Gate
	credentials auth.Checker
	inFlight    entrance.Limit
}

// New returns the API of g.
func New(g *gate.Gate) (*API, error) {
	credentials, err := auth.New(g.Config())
	return &API{g, credentials, entrance.NewLimit(g.Config().MaxInFlight)}, err
}

// A Route is a pattern of [http.ServeMux] with what serves it.
type Route struct {
	Pattern string
	role    auth.Role // "" if the task's token is all that is needed
	serve   func(*API, *request) (any, error)
}

// Routes are those under /v1/groundwall/.
var Routes = []Route{
	{"POST /v1/groundwall/tasks", auth.Caller, (*API).openTask},
	{"POST /v1/groundwall/tasks/{id}/turns", auth.Caller, (*API).addTurn},
	{"DELETE /v1/groundwall/tasks/{id}", auth.Caller, (*API).endTask},
	{"POST /v1/groundwall/verify", "", (*API).verify},
	{"POST /v1/groundwall/redeem", "", (*API).redeem},
	{"POST /v1/groundwall/admit", "", (*API).admit},
	{"POST /v1/groundwall/result", auth.Executor, (*API).result},
	{"POST /v1/groundwall/observe", auth.Executor, (*API).observe},
	{"GET /v1/groundwall/approvals", auth.Approver, (*API).holds},
	{"GET /v1/groundwall/approvals/{id}", auth.Approver, (*API).hold},
	{"POST /v1/groundwall/approvals/{id}/approve", auth.Approver, (*API).approve},
	{"POST /v1/groundwall/approvals/{id}/deny", auth.Approver, (*API).deny},
	{"GET /v1/groundwall/keys", "", (*API).keys},
}

// Mux returns the routes, with /health, for a listener of their own.
func (a *API) Mux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range Routes {
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { a.Serve(route, w, r) })
	}
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, r *http.Request) {
		reply(w, struct{}{}, a.gate.Health(r.Context()))
	})
	return mux
}

// Serve answers a request for one route. Past max_in_flight it sheds the load.
func (a *API) Serve(route Route, w http.ResponseWriter, r *http.Request) {
	if err := a.inFlight.Enter(); err != nil {
		reply(w, nil, err)
		return
	}
	defer a.inFlight.Leave()
	req := &request{Request: r}
	var err error
	if route.role != "" {
		req.who, err = a.credentials.Check(r.Context(), bearer(r), route.role)
	}
	var answer any
	if err == nil {
		answer, err = route.serve(a, req)
	}
	reply(w, answer, err)
}

// Guard lets only those with role through to next.
func (a *API) Guard(role auth.Role, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := a.credentials.Check(r.Context(), bearer(r), role); err != nil {
			reply(w, nil, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func bearer(r *http.Request) string {
	if scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(credential)
	}
	return ""
}

type request struct {
	*http.Request
	who auth.Identity
}

// read returns the body, if it is at most limit bytes.
func (r *request) read(limit int) ([]byte, error) {
	if zipped, err := entrance.Gzipped(r.Header); zipped || err != nil {
		return nil, fmt.Errorf("the body is encoded as %.20q; send plain JSON", r.Header.Get("Content-Encoding"))
	}
	body, err := entrance.ReadBody(r.Request, limit)
	if err != nil {
		return nil, err
	}
	return canon.Text(body)
}

// bind reads the body strictly into dst.
func (r *request) bind(dst any) error {
	var v any
	body, err := r.read(canon.MaxCallBytes)
	if err == nil {
		v, err = canon.Parse(body)
	}
	if err == nil {
		err = canon.Bind(v, dst)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", gate.ErrInvalid, err)
	}
	return nil
}

var statuses = map[error]int{
	gate.ErrInvalid:         http.StatusBadRequest,
	auth.ErrUnauthenticated: http.StatusUnauthorized,
	auth.ErrWrongRole:       http.StatusForbidden,
	gate.ErrForbidden:       http.StatusForbidden,
	gate.ErrNoTask:          http.StatusNotFound,
	gate.ErrNoHold:          http.StatusNotFound,
	entrance.ErrOverloaded:  http.StatusTooManyRequests,
}

// Refuse answers with err, as every route does.
func Refuse(w http.ResponseWriter, err error) { reply(w, nil, err) }

func reply(w http.ResponseWriter, answer any, err error) {
	header, status := w.Header(), http.StatusOK
	if err != nil {
		answer, status = map[string]string{"error": err.Error()}, http.StatusServiceUnavailable
		for known, code := range statuses {
			if errors.Is(err, known) {
				status = min(status, code)
			}
		}
	}
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		entrance.RetryLater(header)
	}
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", "no-store")
	body, _ := json.Marshal(answer) // every answer is a plain struct or map
	header.Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // the client has gone
}
