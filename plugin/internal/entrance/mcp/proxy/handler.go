package proxy

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/oauth"
)

// Listener describes where a [Handler] meets its clients.
type Listener struct {
	Addr string
	// MaxInFlight is how many requests and open streams there may be at once.
	MaxInFlight int
	// Routes answers /health, /metrics and whatever is under /v1/groundwall/.
	Routes http.Handler
}

// Handler answers Streamable HTTP on any path that is not one of the routes.
// When life ends it closes the streams that would never end, and lets calls run
// on. Once they are done, stop ends the server's processes.
func Handler(life context.Context, opt Options, l Listener) (_ http.Handler, stop func()) {
	r := relay{newBackend(life, opt)}
	return l.handler(opt.Settings, r, r.signIn), r.close
}

func (l Listener) handler(settings config.Proxy, protocol, signIn http.Handler) http.Handler {
	mux, limit := http.NewServeMux(), entrance.NewLimit(l.MaxInFlight)
	mux.Handle("/", shed(limit, protocol))
	mux.Handle("/.well-known/", shed(limit, signIn))
	mux.Handle(oauth.RelayPath, shed(limit, signIn))
	for _, path := range []string{"/health", "/metrics", "/v1/groundwall/"} {
		mux.Handle(path, l.Routes)
	}
	return checkOrigin(settings.Origins, entrance.IsLoopback(l.Addr), mux)
}

// checkOrigin keeps web pages from using the proxy through a visitor's browser.
// A page that points its own name at a loopback listener sends no Origin with a
// GET, and is known by its Host.
func checkOrigin(allowed []string, loopback bool, next http.Handler) http.Handler {
	listed := func(origin string) bool {
		return slices.ContainsFunc(allowed, func(a string) bool { return strings.EqualFold(a, origin) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		for _, origin := range req.Header.Values("Origin") {
			if u, err := url.Parse(origin); !listed(origin) && (err != nil || !entrance.IsLoopback(u.Host)) {
				refuse(w, http.StatusForbidden, fmt.Errorf("the origin %.100q is not in proxy.origins", origin))
				return
			}
		}
		if loopback && !entrance.IsLoopback(req.Host) && !listed("http://"+req.Host) && !listed("https://"+req.Host) {
			refuse(w, http.StatusForbidden, fmt.Errorf("the host %.100q is not that of an origin in proxy.origins", req.Host))
			return
		}
		next.ServeHTTP(w, req)
	})
}

func shed(limit entrance.Limit, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if err := limit.Enter(); err != nil {
			refuse(w, entrance.RetryLater(w.Header()), err)
			return
		}
		defer limit.Leave()
		next.ServeHTTP(w, req)
	})
}
