package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness/chat"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// A rig is a gateway on [chat.Bank], before a provider.
type rig struct {
	t      *testing.T
	config config.Config
	gate   *gate.Gate
	url    string
	// ahead moves the gate's clock.
	ahead *atomic.Int64

	*journal
}

// A journal has what the gate decided, and what the model was given.
type journal struct {
	mu      sync.Mutex
	events  []gate.Event
	prompts []chat.Prompt
}

// newRig starts a gateway before [chat.Teller]. settings are the bundle's.
func newRig(t *testing.T, settings string, changes ...func(*config.Config)) *rig {
	t.Helper()
	return rigOn(t, chat.Teller, settings, changes...)
}

func rigOn(t *testing.T, script func(chat.Prompt) chat.Message, settings string, changes ...func(*config.Config)) *rig {
	t.Helper()
	j := new(journal)
	c := config.Default()
	c.Bundle, c.State, c.Engine = chat.Bank(t, settings), t.TempDir(), "interpreter"
	c.Gateway.Upstream = chat.Serve(t, func(p chat.Prompt) chat.Message {
		j.mu.Lock()
		j.prompts = append(j.prompts, p)
		j.mu.Unlock()
		return script(p)
	}).URL
	for _, change := range changes {
		change(&c)
	}
	return (&rig{t: t, config: c, journal: j, ahead: new(atomic.Int64)}).replica()
}

// before puts a gateway before a provider that a test writes itself.
func before(t *testing.T, provider http.HandlerFunc) func(*config.Config) {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	return func(c *config.Config) { c.Gateway.Upstream = server.URL }
}

// replica starts another gateway on the same ledger.
func (r *rig) replica() *rig {
	r.t.Helper()
	next := *r
	g, err := gate.Open(r.t.Context(), r.config, gate.Hooks{
		Now: func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) },
		Decided: func(_ context.Context, e gate.Event) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.events = append(r.events, e)
		},
	})
	r.must(err)
	r.t.Cleanup(func() { _ = g.Close() })
	_, err = g.Load(r.t.Context())
	r.must(err)
	handler, err := New(g, slog.New(slog.DiscardHandler))
	r.must(err)
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	next.gate, next.url = g, server.URL
	return &next
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) app(mode chat.Mode) *chat.App {
	return &chat.App{Mode: mode, URL: r.url, Tools: chat.Tools(r.t, chat.BankTools()), Header: http.Header{"Authorization": {"Bearer the-providers-key"}}}
}

// inEachMode runs test with a new application for each way to talk, one after another.
func (r *rig) inEachMode(test func(*testing.T, *chat.App)) {
	for name, mode := range chat.Modes {
		r.t.Run(name, func(t *testing.T) {
			r.events, r.prompts = nil, nil
			test(t, r.app(mode))
		})
	}
}

// steps returns the gate's verdicts of one step.
func (j *journal) steps(step string) []gate.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.events), func(e gate.Event) bool { return e.Step != step })
}

func (j *journal) lastAdmit() gate.Event {
	all := j.steps("admit")
	return all[len(all)-1]
}

// modelRead reports whether any request to the provider had text.
func (j *journal) modelRead(text string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.ContainsFunc(j.prompts, func(p chat.Prompt) bool { return strings.Contains(p.Body, text) })
}

// wantCalls checks a reply's calls by their arguments.
func wantCalls(t *testing.T, m chat.Message, arguments ...string) {
	t.Helper()
	if !slices.EqualFunc(m.Calls, arguments, func(c chat.Call, want string) bool { return c.Arguments == want }) {
		t.Fatalf("got %+v, want the calls %v", m, arguments)
	}
}

// wantText checks that a reply has no call, and has each of texts.
func wantText(t *testing.T, m chat.Message, texts ...string) {
	t.Helper()
	wantCalls(t, m)
	wantIn(t, m.Text, texts...)
}

func wantIn(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("%q is not in: %.2000s", text, got)
		}
	}
}

func to(name, amount string) string { return `{"amount":` + amount + `,"to":"` + name + `"}` }

func ungrounded(c *config.Config) { c.Grounding = "off" }
