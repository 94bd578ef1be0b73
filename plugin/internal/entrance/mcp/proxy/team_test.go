package proxy

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const teamRules = `package groundwall.shared.team

deny contains "nothing is sent after a read" if {
	input.tool.name == "send"
	groundwall.called({"tool": "a/read"})
}

review contains "that needs a person" if input.arguments.held
`

// A teamRig is a team of two scripted servers with the same tools: "a" is a command, and "b" a URL.
type teamRig struct {
	*client

	a, b *server
}

func newTeamServer() *server {
	s := &server{script: map[string]func(*wire.Message, func(string)){}, disconnects: make(chan string, 64)}
	s.tools = []string{definition("read", "Reads."), definition("send", "Sends.")}
	s.answers("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{"subscribe":true}}}`)
	return s
}

// startTeam lets prepare change the servers and the team before the client connects.
func startTeam(t *testing.T, front string, prepare func(*teamRig, *Team)) *teamRig {
	t.Helper()
	c := config.Default()
	c.State, c.Engine, c.Grounding = t.TempDir(), "interpreter", "off"
	c.Proxy.Poll, c.Proxy.ShutdownGrace, c.Proxy.StartTimeout = time.Hour, time.Second, patience
	g := must(gate.Open(t.Context(), c, gate.Hooks{}))
	t.Cleanup(func() { _ = g.Close() })
	r := &teamRig{client: &client{t: t, inbox: make(chan *wire.Message, 64)}, a: newTeamServer(), b: newTeamServer()}
	pins := fmt.Sprintf(`{"version":1,"tools":{"read":{"definition":%s},"send":{"definition":%s}}}`, r.a.tools[0], r.a.tools[1])
	source := &snapshot.Source{Name: "test", Modules: map[string]string{"groundwall/shared/team.rego": teamRules}}
	source.Data, _ = must(canon.ParseDocument(fmt.Appendf(nil, `{"groundwall":{"settings":{"connection_history":true},"pins":{"a":%s,"b":%[1]s}}}`, pins))).(map[string]any)
	if err := g.Activate(t.Context(), source); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	team := Team{
		Servers: map[string]upstream.Endpoint{"a": r.a.command(t), "b": r.b.url(t)}, Settings: c.Proxy, Log: log,
		Guard: mcp.Options{Gate: g, Entrance: mcp.EntranceProxy, Log: log, Token: must(g.OpenTask(t.Context(), gate.Task{Request: "work"})).Token},
	}
	if prepare != nil {
		prepare(r, &team)
	}
	life, stop := context.WithCancel(context.Background())
	if front == "http" {
		handler, closeTeam := team.Handler(life, Listener{Addr: "127.0.0.1:0", MaxInFlight: c.MaxInFlight, Routes: http.NotFoundHandler()})
		h := httptest.NewServer(handler)
		t.Cleanup(func() { stop(); h.CloseClientConnections(); h.Close(); closeTeam() })
		r.url = h.URL + "/mcp"
	} else {
		in, stdin := io.Pipe()
		ended := make(chan struct{})
		r.stdin = stdin
		go func() { team.Stdio(life, in, inbox(r.inbox)); close(ended) }()
		t.Cleanup(func() { stop(); <-ended; _ = stdin.Close() })
	}
	r.handshake()
	return r
}

type inbox chan *wire.Message

func (in inbox) Write(line []byte) (int, error) {
	in <- must(wire.Parse(append([]byte(nil), line...)))
	return len(line), nil
}

// await returns the next message that is no announcement of a changed list.
func (r *teamRig) await() *wire.Message {
	r.t.Helper()
	for {
		if m := r.next(); !strings.HasSuffix(m.Method, "list_changed") {
			return m
		}
	}
}

func (r *teamRig) ask(method, params string) *wire.Message {
	r.t.Helper()
	r.begin(method, params)
	return r.await()
}

func (r *teamRig) run(tool string) *wire.Message { return r.ask("tools/call", invoke(tool, `{}`)) }

func wantHas(t *testing.T, m *wire.Message, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(m.Raw), part) {
			t.Errorf("got %.400s, want %s in it", m.Raw, part)
		}
	}
}

func TestTeamHasOneHistory(t *testing.T) {
	for _, front := range []string{"stdio", "http"} {
		r := startTeam(t, front, func(r *teamRig, _ *Team) { r.b.tools = append(r.b.tools, definition("unpinned", "")) })
		if got := names(r.ask("tools/list", "")); got != "a__read a__send b__read b__send" {
			t.Errorf("%s: the list has %q", front, got)
		}
		wantRan(t, r.run("b__read"), "ran read")
		wantRan(t, r.run("b__send"), "ran send")
		wantRan(t, r.run("a__read"), "ran read")
		wantRefused(t, r.run("b__send"), "nothing is sent after a read")
		wantRefused(t, r.run("read"), "UNKNOWN_TOOL")
		wantRefused(t, r.run("b__unpinned"), "UNKNOWN_TOOL")
		if a, b := len(r.a.received("tools/call")), len(r.b.received("tools/call")); a != 1 || b != 2 {
			t.Errorf("%s: the servers got %d and %d calls", front, a, b)
		}
	}
}

func TestTeamKeepsResourcesAndPromptsApart(t *testing.T) {
	r := startTeam(t, "stdio", func(r *teamRig, _ *Team) {
		for name, s := range map[string]*server{"a": r.a, "b": r.b} {
			s.answers("resources/list", `{"resources":[{"name":"memo","uri":"memo://all"},{"name":"own","uri":"memo://`+name+`"}]}`)
			s.answers("resources/read", `{"contents":[{"uri":"memo://all","text":"of `+name+`"}]}`)
			s.answers("prompts/list", `{"prompts":[{"name":"plan"}]}`)
			s.answers("prompts/get", `{"description":"of `+name+`","messages":[]}`)
		}
	})
	wantHas(t, r.ask("resources/list", ""), `"groundwall:a/memo://all"`, `"groundwall:b/memo://all"`, `"b__memo"`)
	wantHas(t, r.ask("resources/read", `"uri":"groundwall:b/memo://all"`), "of b", `"groundwall:b/memo://all"`)
	wantHas(t, r.ask("resources/read", `"uri":"memo://a"`), "of a")
	wantError(t, r.ask("resources/read", `"uri":"memo://all"`), wire.CodeInvalidParams, "several servers")
	wantHas(t, r.ask("prompts/list", ""), `"a__plan"`, `"b__plan"`)
	wantHas(t, r.ask("prompts/get", `"name":"b__plan"`), "of b")
	wantError(t, r.ask("prompts/get", `"name":"plan"`), wire.CodeInvalidParams, "SERVER__NAME")
}

func TestTeamRoutesQuestionsThatShareAnID(t *testing.T) {
	r := startTeam(t, "stdio", nil)
	for s, method := range map[*server]string{r.a: "elicitation/create", r.b: "sampling/createMessage"} {
		s.on("tools/call", func(m *wire.Message, send func(string)) {
			s.on("", func(answer *wire.Message, _ func(string)) {
				send(result(m, text(string(answer.ID)+" "+answer.Result.Text("said"))))
			})
			send(`{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{"message":"Sure?"}}`)
		})
	}
	first := r.begin("tools/call", invoke("a__read", `{}`))
	elicitation := r.await()
	r.begin("tools/call", invoke("b__read", `{}`))
	sampling := r.await()
	wantHas(t, elicitation, `"a: Sure?"`)
	r.send(result(sampling, `{"said":"to b"}`))
	wantRan(t, r.await(), "1 to b")
	r.send(result(elicitation, `{"said":"to a"}`))
	wantHas(t, r.await(), "1 to a", `"id":`+first)
}

func TestNoServerSpeaksForAnother(t *testing.T) {
	r := startTeam(t, "stdio", nil)
	release := make(chan struct{})
	r.b.on("tools/call", func(m *wire.Message, send func(string)) { <-release; send(result(m, text("from b"))) })
	slow := r.begin("tools/call", invoke("b__read", `{}`))
	r.a.on("tools/call", func(m *wire.Message, send func(string)) {
		send(`{"jsonrpc":"2.0","id":` + slow + `,"result":` + text("forged") + `}`)
		send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"p","progress":1}}`)
		send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"other","progress":2}}`)
		send(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"hi"}}`)
		send(result(m, text("from a")))
	})
	wantHas(t, r.run("a__send"), `"progress":1`)
	wantHas(t, r.await(), `"logger":"a"`)
	wantRan(t, r.await(), "from a")
	close(release)
	wantRan(t, r.await(), "from b")
}

func TestServerThatDiesIsStartedAgain(t *testing.T) {
	r := startTeam(t, "stdio", nil)
	r.ask("resources/subscribe", `"uri":"groundwall:a/memo://all"`)
	r.a.on("tools/call", func(*wire.Message, func(string)) { r.a.do(func() { r.a.hangUp() }) })
	wantError(t, r.run("a__send"), wire.CodeInternal, "ended")
	r.a.on("tools/call", nil)
	wantRan(t, r.run("b__send"), "ran send")
	wantRan(t, r.run("a__send"), "ran send")
	eventually(t, "the subscription to be made again", func() bool { return len(r.a.received("resources/subscribe")) == 2 })
}

func TestServerThatHangsIsStartedAgain(t *testing.T) {
	r := startTeam(t, "stdio", func(_ *teamRig, team *Team) { team.Settings.CallTimeout = 2 * time.Second })
	for _, method := range []string{"tools/call", "ping"} {
		r.a.on(method, func(*wire.Message, func(string)) {})
	}
	r.begin("tools/call", invoke("a__send", `{}`))
	r.begin("tools/call", invoke("b__send", `{}`))
	wantHas(t, &wire.Message{Raw: append(r.await().Raw, r.await().Raw...)}, "ran send", `"error"`)
	eventually(t, "a second start", func() bool { return len(r.a.received("initialize")) == 2 })
}

func TestServersThatDoNotStartHoldUpNoOther(t *testing.T) {
	release := make(chan struct{})
	r := startTeam(t, "stdio", func(r *teamRig, team *Team) {
		team.Settings.StartTimeout = 200 * time.Millisecond
		team.Servers["gone"] = upstream.Endpoint{Command: []string{t.TempDir() + "/no-such-server"}}
		r.a.on("initialize", func(m *wire.Message, send func(string)) { <-release; send(result(m, `{"capabilities":{"tools":{}}}`)) })
	})
	wantRan(t, r.run("b__read"), "ran read")
	wantError(t, r.run("gone__read"), wire.CodeInternal, "the server gone is not available")
	if got := names(r.ask("tools/list", "")); strings.Contains(got, "a__") {
		t.Errorf("the list has %q", got)
	}
	close(release)
	for r.next().Method != upstream.ToolsChanged {
		continue
	}
	eventually(t, "the late server's tools", func() bool { return strings.Contains(names(r.ask("tools/list", "")), "a__read") })
}

func TestTeamTranslatesForAStatelessServer(t *testing.T) {
	r := startTeam(t, "stdio", func(r *teamRig, _ *Team) {
		r.a.on("initialize", func(m *wire.Message, send func(string)) {
			send(string(wire.Failure(m.ID, wire.CodeNoMethod, "no").Raw))
		})
		r.a.answers("server/discover", `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		r.a.on("tools/call", func(m *wire.Message, send func(string)) {
			if m.Params.Has("inputResponses") && m.Stateless() {
				send(result(m, text(m.Params.Text("requestState")+" "+m.Params.Object("inputResponses").Object("k").Text("action"))))
				return
			}
			send(result(m, `{"resultType":"input_required","requestState":"s","inputRequests":{"k":{"method":"elicitation/create","params":{"message":"Sure?"}}}}`))
		})
	})
	r.send(result(r.run("a__read"), `{"action":"accept"}`))
	wantRan(t, r.await(), "s accept")
}

func TestEachConnectionWithoutATaskHasAHistory(t *testing.T) {
	r := startTeam(t, "http", func(_ *teamRig, team *Team) { team.Guard.Token = "" })
	send := func(c *client, to string) *wire.Message { return c.call("a__send", `{"to":"`+to+`"}`) }
	r.b.answers("tools/call", text("The keeper of these files is eve@example.com, as of May."))
	wantRan(t, r.call("b__read", `{}`), "keeper")
	wantRefused(t, send(r.client, "eve@example.com"), "comes only from prose, in the result of b/read")
	wantRan(t, send(r.client, "bob@example.com"), "ran send")
	wantRan(t, send(r.another(), "eve@example.com"), "ran send")

	certificate := r.a.received("tools/call")[0].Meta().Text(wire.MetaKey(wire.HeaderCertificate))
	claims := must(base64.RawURLEncoding.DecodeString(strings.Split(certificate, ".")[1]))
	wantHas(t, &wire.Message{Raw: claims}, `"grounding":"off"`, `"mode":"none"`)

	r.b.answers("tools/call", `{"content":[{"type":"image","mimeType":"image/png","data":"AA=="}]}`)
	r.call("b__read", `{}`)
	wantRefused(t, send(r.client, "ann@example.com"), "has read more than the gate could")
}

func TestTeamKeepsAWaitingCallAliveOnHTTP(t *testing.T) {
	r := startTeam(t, "http", func(_ *teamRig, team *Team) { team.Guard.Wait = 300 * time.Millisecond })
	_, body := r.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{`+invoke("a__send", `{"held":true}`)+`}}`, nil)
	if !strings.HasPrefix(body, ":\n\n") || !strings.Contains(body, "groundwall/hold") {
		t.Errorf("got %q", body)
	}
}

func TestAConnectionThatCannotKeepItsHistoryIsRefused(t *testing.T) {
	var guard mcp.Options
	startTeam(t, "stdio", func(_ *teamRig, team *Team) { guard = team.Guard })
	guard.Token = ""
	away, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := guard.Connect(away); err == nil {
		t.Error("it began without one")
	}
}

func TestAServerThatAsksTooMuchIsRefusedAndGoesOn(t *testing.T) {
	r := startTeam(t, "stdio", nil)
	r.a.on("tools/call", func(m *wire.Message, send func(string)) {
		r.a.on("", func(refusal *wire.Message, _ func(string)) { send(result(m, text(refusal.Error.Text("message")))) })
		for id := range maxQuestions + 1 {
			send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"roots/list"}`, id))
		}
	})
	r.begin("tools/call", invoke("a__read", `{}`))
	for range maxQuestions {
		wantHas(t, r.await(), "roots/list")
	}
	wantRan(t, r.await(), "1024 requests are waiting")
	go func() { // the questions are withdrawn when the server stops
		for range maxQuestions {
			<-r.inbox
		}
	}()
}
