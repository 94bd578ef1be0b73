// Package gateway stands between an application and its model. That traffic has
// the user's words, the calls and their results, so the application needs no change.
//
// Start at exchange.go, which is the path of one request. A gateway keeps nothing
// between requests: each reply leaves a [bookmark] in the ledger, by which the
// next request finds its task on any replica.
package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// entranceName is the gateway's name in the ledger.
const entranceName = "gateway"

// A Gateway serves the model APIs of one provider. It is safe for concurrent use.
type Gateway struct {
	gate     *gate.Gate
	config   config.Gateway
	upstream *url.URL
	direct   http.RoundTripper
	log      *slog.Logger
	inFlight entrance.Limit
	offers   *memo.Cache[offerKey, *offer]
	readings *memo.Cache[string, *reading]
}

// New returns the gateway that the gate's settings describe.
func New(g *gate.Gate, log *slog.Logger) (*Gateway, error) {
	c := g.Config()
	upstream, err := url.Parse(c.Gateway.Upstream)
	direct := http.DefaultTransport.(*http.Transport).Clone()
	direct.MaxIdleConns, direct.MaxIdleConnsPerHost, direct.DisableCompression = c.MaxInFlight, c.MaxInFlight, true
	return &Gateway{
		gate: g, config: c.Gateway, upstream: upstream, direct: direct, log: log,
		inFlight: entrance.NewLimit(c.MaxInFlight),
		offers:   memo.New[offerKey](memo.Options[*offer]{Capacity: 32 << 20, MinValues: 4, Weight: (*offer).size}),
		readings: memo.New[string](memo.Options[*reading]{Capacity: 8}),
	}, err
}

// ServeHTTP answers a request by way of the provider.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) { g.Serve(w, r, g.direct) }

// Serve is [Gateway.ServeHTTP] for a proxy that carries the request itself.
// first is used at most once. A second try goes straight to the provider.
func (g *Gateway) Serve(w http.ResponseWriter, r *http.Request, first http.RoundTripper) {
	api, harmless := route(r)
	x := &exchange{Gateway: g, request: r, next: first, out: output{w: w, api: cmp.Or(api, errorsOf(r))}}
	if first == g.direct { // a proxy has its own time limits
		x.wait = g.gate.Config().ApprovalWait
	}
	if err := g.inFlight.Enter(); err != nil {
		x.out.fail(entrance.RetryLater(w.Header()), err)
		return
	}
	defer g.inFlight.Leave()

	var err error
	switch {
	case api != nil:
		err = x.converse(r.Context(), api)
	case harmless:
		err = x.pass(r.Context())
	default:
		err = refuse(http.StatusForbidden, fmt.Errorf("%s %.200s could bring a tool call that Groundwall does not check: "+
			"use POST to chat/completions, responses or messages", r.Method, r.URL.EscapedPath()))
	}
	if err != nil && r.Context().Err() == nil {
		status := statusOf(err)
		if status >= http.StatusInternalServerError {
			g.log.WarnContext(r.Context(), "the gateway could not answer a request", "status", status, "why", err.Error())
		}
		x.out.fail(status, err)
	}
	if x.out.cut && first == g.direct {
		panic(http.ErrAbortHandler) // to end the body in good order would pass it off as whole
	}
}

// A refusal is an error with the status under which the application gets it.
type refusal struct {
	error
	status int
}

// refuse gives err a status, unless it has one.
func refuse(status int, err error) error {
	if r, ok := errors.AsType[refusal](err); ok {
		status = r.status
	}
	return refusal{err, status}
}

func statusOf(err error) int {
	switch r, ok := errors.AsType[refusal](err); {
	case ok:
		return r.status
	case errors.Is(err, entrance.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, entrance.ErrEncoding):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, gate.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, gate.ErrNoTask):
		return http.StatusForbidden
	}
	return http.StatusServiceUnavailable
}

// errorsOf guesses the shape in which the sender of a request that is no conversation reads an error.
func errorsOf(r *http.Request) dialect.API {
	if r.Header.Get("Anthropic-Version") != "" {
		return dialect.Anthropic
	}
	return dialect.Chat
}

func (g *Gateway) tooLarge() error {
	return fmt.Errorf("%w (gateway.max_message_bytes)", entrance.TooLarge(g.config.MaxMessageBytes))
}
