// Package console is the gate's face for people: held calls, activity and tuning,
// as pages that are rendered here and load nothing from elsewhere.
//
// It has a listener of its own, and takes no credential but its session cookie.
// Start at [console.routes], which lists each page with the role that it needs.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/gate/tune"
)

const (
	maxFormBytes = 1 << 20
	// maxInFlight keeps the console's readers from taking all of the ledger's connections from calls.
	maxInFlight = 3
)

type console struct {
	gate *gate.Gate
	warn func(error)
	// origin is where browsers find the console.
	origin   string
	sessions *memo.Cache[string, *session]
	provider *provider // nil if people sign in by link
	slots    chan struct{}

	tuner   *tune.Tuner
	reading singleflight.Group
	latest  atomic.Pointer[proposal]
	// work is what outlasts a request. It ends with life.
	work sync.WaitGroup
	life context.Context
}

// A Server is a console that is being served.
type Server struct {
	// Origin is where browsers find it.
	Origin string

	console  *console
	listener *entrance.Server
	end      context.CancelFunc
}

// Listen serves the console of g on console.addr. warn hears of failures.
func Listen(ctx context.Context, g *gate.Gate, warn func(error)) (*Server, error) {
	settings := g.Config()
	provider, err := newProvider(settings)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	c := &console{
		gate: g, warn: warn, provider: provider, slots: make(chan struct{}, maxInFlight), tuner: tune.New(g), life: life,
		sessions: memo.New[string](memo.Options[*session]{Capacity: maxSessions, TTL: settings.Console.SessionTTL}),
	}
	routes, known := c.routes(), make(chan struct{})
	defer close(known)
	listener := entrance.Listener{Addr: settings.Console.Addr, TLS: settings.TLS, Failed: warn}
	server, err := listener.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-known // the origin, whose port may be the system's choice
		routes.ServeHTTP(w, r)
	}))
	if err != nil {
		end()
		return nil, fmt.Errorf("the console: %w", err)
	}
	c.origin = cmp.Or(settings.ConsoleURL(), server.URL)
	return &Server{c.origin, c, server, end}, nil
}

// Stop takes no more requests, waits for those under way until ctx ends, and gives up any proposal.
func (s *Server) Stop(ctx context.Context) error {
	err := s.listener.Stop(ctx)
	s.end()
	s.console.work.Wait()
	return err
}

// Greeting tells a log where the console is. It holds no secret.
func (s *Server) Greeting() string {
	if s.console.provider != nil {
		return "The console is at " + s.Origin
	}
	return "The console is at " + s.Origin + ". To sign in, run: " + linkCommand(s.Origin)
}

func linkCommand(origin string) string {
	_, addr, _ := strings.Cut(origin, "://")
	return "groundwall console --link --addr " + addr
}

func (c *console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/", static())
	mux.Handle("GET /signin", c.open(c.signInByLink))
	mux.Handle("GET "+callbackPath, c.open(c.signInByProvider))

	mux.Handle("GET /{$}", c.guarded(home))
	mux.Handle("POST /signout", c.guarded(c.signOut))
	mux.Handle("GET /holds", c.guarded(c.holds, auth.Approver))
	mux.Handle("GET /holds/{id}", c.guarded(c.hold, auth.Approver))
	mux.Handle("POST /holds/{id}", c.guarded(c.answer, auth.Approver))
	mux.Handle("GET /activity", c.guarded(c.activity, auth.Auditor))
	mux.Handle("GET /tasks/{id}", c.guarded(c.task, auth.Auditor))
	mux.Handle("GET /tuning", c.guarded(c.tuning, auth.Auditor))
	mux.Handle("GET /tuning/calls", c.guarded(c.stops, auth.Auditor))
	mux.Handle("POST /tuning/label", c.guarded(c.label, auth.Auditor, auth.Approver))
	mux.Handle("POST /tuning/proposal", c.guarded(c.propose, auth.Auditor))
	mux.Handle("GET /tuning/proposal", c.guarded(c.proposal, auth.Auditor))
	mux.Handle("GET /tuning/patch/{id}", c.guarded(c.patch, auth.Auditor))
	mux.Handle("/", c.open(func(*visit) error { return refuse(http.StatusNotFound, "There is no such page.") }))

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(c.open(func(*visit) error { return errForged }))
	return withHeaders(sameOrigin.Handler(mux))
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'")
		h.Set("Cache-Control", "no-store")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

// A visit is one request, and the person behind it if they have signed in.
type visit struct {
	*http.Request
	w   http.ResponseWriter
	who *session
	// done, if set, gives back the visit's place among those in flight.
	done func()
}

// redirect goes to a page of the console, or to the identity provider.
func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.Request, to, http.StatusSeeOther)
	return nil
}

// A refusal is an error that is told to the visitor as it stands.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// open serves a page to anyone.
func (c *console) open(page func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, w: w, who: c.sessionOf(r)}
		err := page(v)
		if err == nil || r.Context().Err() != nil {
			return
		}
		told, ok := errors.AsType[refusal](err)
		if !ok {
			c.warn(fmt.Errorf("the console: %w", err))
			if told = (refusal{http.StatusServiceUnavailable, "The gate could not do that. Its log says why."}); v.who != nil {
				told.text = "The gate could not do that: " + err.Error()
			}
		}
		_ = v.render(told.status, "message", http.StatusText(told.status), told.text) // it has no part that can fail
	})
}

func home(v *visit) error {
	if v.who.Approves() {
		return v.redirect("/holds")
	}
	return v.redirect("/activity")
}
