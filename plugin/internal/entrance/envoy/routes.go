// Package envoy puts the gate in Envoy's path: ext_authz, over gRPC and HTTP,
// and ext_proc.
//
// Each protocol turns what Envoy sent into a request, and [Routes] gives its
// outcome: MCP traffic by way of package mcp, and REST by way of package rest.
// A failure is always an explicit denial, never an RPC error or a 5xx, which
// Envoy would let pass under failure_mode_allow.
package envoy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/opa/v1/logging"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/registry/rest"
)

// Routes judges the requests of the routes that lead to pinned servers. It is
// safe for concurrent use.
type Routes struct {
	gate     *gate.Gate
	models   *gateway.Gateway // nil unless it is turned on
	log      logging.Logger
	fallback string // the server of a route that names none
	poll     time.Duration
	judging  entrance.Limit

	mu      sync.Mutex
	servers map[string]*server
}

// server is what is kept of one pinned server between requests.
type server struct {
	name, prefix string
	watch        *mcp.Watch
	polled       bool
	seeing       *mcp.Guard // for ext_proc
	blind        *mcp.Guard // for ext_authz
	unwatched    sync.Once  // the warning
	pinned       atomic.Pointer[pinned]
}

// pinned is what one version of the registry says of a server.
type pinned struct {
	version string
	router  *rest.Router // nil for an MCP server
}

// NewRoutes returns the routes to g's servers, and polls those that have a URL
// until ctx ends.
func NewRoutes(ctx context.Context, g *gate.Gate, models *gateway.Gateway, c config.Config, log logging.Logger) (*Routes, error) {
	r := &Routes{
		gate: g, models: models, log: log, fallback: c.Envoy.Server, poll: c.Envoy.Poll,
		judging: entrance.NewLimit(c.MaxInFlight), servers: map[string]*server{},
	}
	for _, s := range c.Envoy.Servers {
		var list func(context.Context) ([]json.RawMessage, error)
		if s.URL != "" {
			header, err := upstream.Headers(s.Headers)
			endpoint := upstream.Endpoint{URL: s.URL, Header: header}
			if err := errors.Join(err, endpoint.Check()); err != nil {
				return nil, fmt.Errorf("envoy.servers: %s: %w", s.Name, err)
			}
			list = func(ctx context.Context) ([]json.RawMessage, error) { return r.list(ctx, s.Name, endpoint) }
		}
		r.servers[s.Name] = r.newServer(s, list)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.servers {
		go s.watch.Run(ctx)
	}
	return r, nil
}

func (r *Routes) newServer(c config.EnvoyServer, list func(context.Context) ([]json.RawMessage, error)) *server {
	watch := mcp.NewWatch(list, r.poll)
	return &server{
		name: c.Name, prefix: strings.TrimSuffix(c.Prefix, "/"), watch: watch, polled: list != nil,
		seeing: mcp.NewGuard(mcp.Options{Gate: r.gate, Server: c.Name, Entrance: extProc, Watch: watch, Log: slog.New(logging.NewSlogHandler(r.log))}),
		blind:  mcp.NewGuard(mcp.Options{Gate: r.gate, Server: c.Name, Entrance: extAuthz, Watch: watch, Blind: true}),
	}
}

// list returns the definitions that a server publishes now.
func (r *Routes) list(ctx context.Context, name string, e upstream.Endpoint) ([]json.RawMessage, error) {
	_, router, err := r.server(ctx, name)
	if err != nil {
		return nil, err
	}
	if router == nil {
		listing, err := upstream.ListTools(ctx, e)
		return listing.Tools, err
	}
	list, err := upstream.Download(ctx, e)
	if err != nil {
		return nil, err
	}
	return list.Definitions(name)
}

var errNotPinned = errors.New("the route names a server that is not pinned")

// server returns a pinned server, and its router if it is a REST service.
func (r *Routes) server(ctx context.Context, name string) (*server, *rest.Router, error) {
	snapshot, err := r.gate.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	r.mu.Lock()
	s := r.servers[name]
	r.mu.Unlock()
	if s != nil {
		if p := s.pinned.Load(); p != nil && p.version == snapshot.Registry.Version {
			return s, p.router, nil
		}
	}
	router, err := routerOf(snapshot.Registry, name)
	if err != nil {
		return nil, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.servers[name] == nil {
		r.servers[name] = r.newServer(config.EnvoyServer{Name: name}, nil)
	}
	r.servers[name].pinned.Store(&pinned{snapshot.Registry.Version, router})
	return r.servers[name], router, nil
}

func routerOf(reg *registry.Registry, server string) (*rest.Router, error) {
	var definitions []map[string]any
	for _, tool := range reg.Tools() {
		if tool.Server == server {
			definitions = append(definitions, tool.Definition())
		}
	}
	if definitions == nil {
		return nil, fmt.Errorf("%w: %.128q", errNotPinned, server)
	}
	return rest.NewRouter(definitions)
}

// judge decides a request. The caller must close the outcome.
func (r *Routes) judge(ctx context.Context, req *request) *outcome {
	if r == nil {
		return unavailable("this route needs the groundwall plugin, which is not running")
	}
	if err := r.judging.Enter(); err != nil {
		o := unavailable(err.Error())
		o.reply.status = entrance.RetryLater(o.reply.header)
		return o
	}
	defer r.judging.Leave()
	if req.server == "" {
		return r.admit(ctx, req, gate.Request{Unreadable: errors.New("the Envoy route names no server: give it groundwall_server, or set envoy.server")})
	}
	s, router, err := r.server(ctx, req.server)
	switch {
	case errors.Is(err, errNotPinned):
		return r.admit(ctx, req, gate.Request{Unreadable: err})
	case err != nil:
		return r.admit(ctx, req, gate.Request{Unavailable: err})
	case router != nil:
		return r.judgeREST(ctx, s, router, req)
	}
	guard := s.seeing
	if req.entrance == extAuthz {
		guard = s.blind
		if !s.polled {
			s.unwatched.Do(func() {
				r.log.Warn("Under ext_authz, a change to the tools of %s goes unnoticed. Give it a url in envoy.servers.", s.name)
			})
		}
	}
	return judgeMCP(ctx, guard, req)
}

// unavailable refuses a request that the gate could not be asked about.
func unavailable(message string) *outcome {
	return refusal(call.Denial("", call.Unavailable, "read", message))
}
