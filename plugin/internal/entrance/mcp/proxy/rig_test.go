package proxy

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// The policy allows read and now, denies wipe, allows pay up to 100, holds sell
// for a person, and withholds any result that says "secret". Only ask needs a
// task. The server also has a tool that is not pinned.
var pinnedTools = []string{"read", "now", "wipe", "pay", "sell", "ask"}

const review = `{"grounding": "off", "tools": {"ask": {"grounding": "balanced"}}}`

const rules = `package groundwall.shared.fixture

deny contains "nothing is ever wiped" if input.tool.name == "wipe"

deny contains "the amount is over 100" if input.arguments.amount > 100

review contains "selling needs a person" if input.tool.name == "sell"

deny_result contains "it holds a secret" if contains(json.marshal(input.result), "secret")
`

const patience = time.Minute

// A setup is one way to run the proxy.
type setup struct {
	front, back string // "stdio" or "http"
	stateless   bool
	adjust      func(*config.Config)
}

// each runs test in every pairing of transports, in both eras.
func each(t *testing.T, adjust func(*config.Config), test func(*testing.T, *rig)) {
	t.Helper()
	for _, front := range []string{"stdio", "http"} {
		for _, back := range []string{"stdio", "http"} {
			for era, stateless := range map[string]bool{"legacy": false, "stateless": true} {
				t.Run(front+"-"+back+"-"+era, func(t *testing.T) { test(t, start(t, setup{front, back, stateless, adjust})) })
			}
		}
	}
}

// A rig is a real gate and proxy between a client and a scripted server.
type rig struct {
	setup
	*client

	server *server
	gate   *gate.Gate
	guard  *mcp.Guard
	task   gate.Opened
	stop   func()     // as a signal does
	ended  chan error // what Stdio returned

	mu     sync.Mutex
	events []gate.Event
	log    strings.Builder
}

func (r *rig) Write(b []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(b)
}

func (r *rig) logged(want string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Contains(r.log.String(), want)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) activate(t *testing.T, definitions []string, review string) {
	t.Helper()
	var pins []string
	for _, d := range definitions {
		pins = append(pins, fmt.Sprintf(`%q: {"definition": %s}`, must(wire.ParseObject([]byte(d))).Text("name"), d))
	}
	data := must(canon.ParseDocument(fmt.Appendf(nil,
		`{"groundwall": {"pins": {"s": {"version": 1, "tools": {%s}}}, "tools": {"s": %s}}}`, strings.Join(pins, ","), review)))
	source := &snapshot.Source{Name: "test", Modules: map[string]string{"groundwall/shared/fixture.rego": rules}}
	source.Data, _ = data.(map[string]any)
	if err := r.gate.Activate(t.Context(), source); err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, s setup) *rig {
	t.Helper()
	c := config.Default()
	c.State, c.Matcher, c.Proxy.Poll, c.Proxy.ShutdownGrace = t.TempDir(), "lexical", time.Hour, time.Second
	c.Engine = "interpreter" // it starts sooner, and the end-to-end tests have the other
	if s.adjust != nil {
		s.adjust(&c)
	}
	r := &rig{setup: s, ended: make(chan error, 1)}
	r.server = &server{script: map[string]func(*wire.Message, func(string)){}, disconnects: make(chan string, 64)}
	r.gate = must(gate.Open(t.Context(), c, gate.Hooks{Decided: func(_ context.Context, e gate.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}}))
	t.Cleanup(func() { _ = r.gate.Close() })
	for _, name := range pinnedTools {
		r.server.tools = append(r.server.tools, definition(name, "Does "+name+"."))
	}
	r.activate(t, r.server.tools, review)
	r.server.tools = append(r.server.tools, definition("unpinned", ""))
	r.task = must(r.gate.OpenTask(t.Context(), gate.Task{Request: "ask", Principal: "alice"}))

	log := slog.New(slog.NewTextHandler(r, nil))
	guard := mcp.Options{Gate: r.gate, Server: "s", Entrance: mcp.EntranceProxy, Limit: c.Proxy.MaxMessageBytes, Elicit: c.Proxy.Elicit, Wait: c.ApprovalWait, Log: log}
	if c.Proxy.CacheTTL > 0 {
		guard.Cache = mcp.NewCache(c.Proxy.CacheTTL, c.Proxy.CacheBytes)
	}
	r.guard = mcp.NewGuard(guard)
	options := Options{Guard: r.guard, Settings: c.Proxy, Log: log}
	if s.back == "http" {
		options.Server = r.server.url(t)
	} else {
		options.Server = r.server.command(t)
	}
	options.Server.Stderr, options.Server.Limit = r, c.Proxy.MaxMessageBytes

	var life context.Context
	life, r.stop = context.WithCancel(context.Background())
	r.client = &client{t: t, modern: s.stateless, token: r.task.Token, inbox: make(chan *wire.Message, 64)}
	if s.front == "http" {
		handler, stop := Handler(life, options, Listener{Addr: "127.0.0.1:0", MaxInFlight: c.MaxInFlight, Routes: http.NotFoundHandler()})
		h := httptest.NewServer(handler)
		t.Cleanup(func() { r.stop(); h.CloseClientConnections(); h.Close(); stop() })
		r.url = h.URL + "/mcp"
	} else {
		r.startStdio(t, life, options)
	}
	r.handshake()
	return r
}

func (r *rig) startStdio(t *testing.T, life context.Context, options Options) {
	t.Helper()
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	r.stdin = stdin
	go func() {
		r.ended <- Stdio(life, options, in, out)
		close(r.ended)
		_ = out.Close()
	}()
	go func() {
		for line := range wire.Lines(stdout, wire.DefaultLimit) {
			r.inbox <- must(line.Message()) // nothing but messages may reach stdout
		}
	}()
	t.Cleanup(func() { r.stop(); <-r.ended; _ = stdin.Close() })
}

// recorded returns the codes of each refused call that the ledger has, in order.
func (r *rig) recorded() (codes []call.Code) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.events {
		if e.Entry != ledger.None {
			codes = append(codes, e.Verdict.Codes()...)
		}
	}
	return codes
}

func (r *rig) wantRecorded(t *testing.T, want ...call.Code) {
	t.Helper()
	if got := r.recorded(); !slices.Equal(got, want) {
		t.Errorf("the ledger has refusals %v, want %v", got, want)
	}
}

func (r *rig) wantCalls(t *testing.T, want int) {
	t.Helper()
	if got := len(r.server.received("tools/call")); got != want {
		t.Errorf("the server got %d calls, want %d", got, want)
	}
}

func (r *rig) actions(t *testing.T) int {
	t.Helper()
	return len(must(r.gate.Ledger().Stream(t.Context(), record.ActionsStream(r.task.ID), ledger.None)))
}

// results returns the entries for what the agent has read in the rig's task.
func (r *rig) results(t *testing.T) []ledger.Entry {
	t.Helper()
	entries := must(r.gate.Ledger().Stream(t.Context(), record.TaskStream(r.task.ID), ledger.None))
	return slices.DeleteFunc(entries, func(e ledger.Entry) bool { return e.Kind != record.KindResult })
}

func eventually(t *testing.T, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !ready(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
