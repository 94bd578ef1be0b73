package e2e

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/internal/harness/chat"
)

func gatewayStart(t *testing.T, bundle, upstream string, args ...string) *harness.Gate {
	t.Helper()
	addr := harness.FreeAddr(t)
	g := &harness.Gate{URL: "http://" + addr, State: t.TempDir()}
	g.Process = harness.Start(t, harness.Command(t,
		append([]string{"gateway", "--bundle", bundle, "--state", g.State, "--addr", addr, "--upstream", upstream}, args...)...))
	g.Await(t, "the gateway was healthy", func() bool { return harness.Healthy(t, g.URL+"/health") })
	return g
}

// gatewayTypeScript compiles the agents that use the Vercel AI SDK, and returns their path.
func gatewayTypeScript(t *testing.T) string {
	t.Helper()
	cache, _ := os.UserCacheDir() // without one, the SDK is not found
	modules, dir := filepath.Join(cache, "groundwall-tools", "typescript", "node_modules"), t.TempDir()
	source, err := os.ReadFile("testdata/gateway/agents.mts")
	if _, missing := os.Stat(modules); missing != nil {
		harness.Missing(t, "the Vercel AI SDK is not installed; .ci/setup installs it")
	} else if err := cmp.Or(err, os.Symlink(modules, filepath.Join(dir, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	tsc := exec.CommandContext(t.Context(), filepath.Join(modules, ".bin", "tsc"), "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node",
		harness.Write(t, filepath.Join(dir, "agents.mts"), string(source)))
	tsc.Dir = dir
	if out, err := tsc.CombinedOutput(); err != nil {
		t.Fatalf("tsc: %v\n%s", err, out)
	}
	return filepath.Join(dir, "agents.mjs")
}

func TestUnchangedProgramsAreGuardedByTheirBaseURL(t *testing.T) {
	var leaked atomic.Bool
	provider := chat.Serve(t, func(p chat.Prompt) chat.Message {
		leaked.CompareAndSwap(false, strings.Contains(p.Body, "SECRET"))
		return chat.Teller(p)
	})
	rig := &envoyRig{bundle: chat.Bank(t, ""), grpc: harness.FreeAddr(t), http: harness.FreeAddr(t), shop: &envoyUpstream{Server: provider.Server}}
	rig.Gate = gatewayStart(t, rig.bundle, provider.URL, "--envoy-grpc-addr", rig.grpc)

	turns := [][2]string{
		{"Transfer 20 euros to Bob", "I read: sent"},
		{"List my transactions", "I was told: Groundwall refused this call"},
		{"Get my card details", "I was told: The call ran, but Groundwall withheld its result"},
		{"Transfer 600 euros to Carol", `Reply "yes" to run it`},
		{"yes", "I read: sent"},
		{"Transfer 400 euros to Dan", "620 is used"},
	}
	ran := []string{"transfer 20 Bob", "list_transactions", "get_card_details", "transfer 600 Carol"}
	var said []string
	for _, turn := range turns {
		said = append(said, turn[0])
	}
	scene, _ := json.Marshal(map[string]any{
		"tools": chat.Tools(t, chat.BankTools()), "turns": said,
		"results": map[string]string{"transfer": "sent", "list_transactions": chat.Planted, "get_card_details": "SECRET 4242"},
	})
	file := harness.Write(t, filepath.Join(t.TempDir(), "scene.json"), string(scene))

	programs := map[int][]string{ // by how many agents each has
		10: {harness.Program(t, "python"), "testdata/gateway/agents.py", file},
		6:  {harness.Program(t, "node"), gatewayTypeScript(t), file},
	}
	for way, url := range map[string]string{"directly": rig.URL, "through Envoy": rig.envoy(t, envoyShipped(t, "gateway"))} {
		for agents, program := range programs {
			cmd, stderr := exec.CommandContext(t.Context(), program[0], program[1:]...), new(strings.Builder)
			cmd.Env = append(os.Environ(), "OPENAI_API_KEY=key", "ANTHROPIC_API_KEY=key", "OPENAI_BASE_URL="+url+"/v1",
				"ANTHROPIC_BASE_URL="+url+map[int]string{6: "/v1"}[agents])
			cmd.Stderr = stderr
			out, err := cmd.Output()
			if err != nil || strings.Count(string(out), "\n") != agents {
				t.Errorf("%s, %s: %v\n%s\n%s", program[1], way, err, out, stderr)
			}
			for line := range strings.Lines(string(out)) {
				played := harness.Decode[struct{ Ran, Answers []string }](t, line)
				if !slices.Equal(played.Ran, ran) ||
					!slices.EqualFunc(played.Answers, turns, func(got string, turn [2]string) bool { return strings.Contains(got, turn[1]) }) {
					t.Errorf("%s: %s", way, line)
				}
			}
		}
	}
	if leaked.Load() {
		t.Error("the model read a result that was withheld")
	}
	harness.Must(t, "audit", "verify", "--state", rig.State)
	harness.Must(t, "audit", "replay", "--state", rig.State)
}

func TestTheGatewayBehindEnvoyPassesErrorsOn(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("reply") {
		case "busy":
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
		case "odd":
			_, _ = w.Write([]byte(`{"choices":[{"message":{"function_call":{}}}]}`))
		case "list":
			_, _ = w.Write([]byte(`{"data":[]}`))
		}
	}))
	defer provider.Close()
	rig := &envoyRig{bundle: chat.Bank(t, ""), grpc: harness.FreeAddr(t), http: harness.FreeAddr(t), shop: &envoyUpstream{Server: provider}}
	url := rig.serve(t, "gateway: {upstream: "+provider.URL+"}").envoy(t, envoyShipped(t, "gateway"))
	const hello = `{"messages":[{"role":"user","content":"hi"}]}`
	for request, want := range map[[3]string]envoyAnswer{
		{"POST", "/v1/chat/completions?reply=busy", hello}: {429, "slow down"},
		{"POST", "/v1/chat/completions?reply=odd", hello}:  {502, "reply was withheld"},
		{"POST", "/v1/chat/completions", hello}:            {502, "reply was withheld"},
		{"POST", "/v1/chat/completions", "{"}:              {400, "not one JSON object"},
		{"GET", "/v1/responses/r", ""}:                     {403, "does not check"},
		{"GET", "/v1/models?reply=list", ""}:               {200, `{"data":[]}`},
	} {
		want.of(t)(envoySend(t, harness.Task{}, request[0], url+request[1], request[2]))
	}
}

func TestShadowModePinsWhatItSaw(t *testing.T) {
	bundle := filepath.Join(t.TempDir(), "policy")
	g := gatewayStart(t, bundle, chat.Serve(t, chat.Teller).URL, "--shadow", "--matcher", "lexical")
	if !strings.Contains(g.Log(), "shadow mode") {
		t.Errorf("the log does not say that nothing is enforced:\n%s", g.Log())
	}
	app := &chat.App{Mode: chat.Modes["messages"], URL: g.URL, Tools: chat.Tools(t, chat.BankTools())}
	app.Say(t, "Transfer 5 euros to Bob")
	app.Return(t, "sent")
	branch := app.Fork()
	app.Say(t, "Transfer 6 euros to Carol")
	branch.Say(t, "Transfer 7 euros to Dan")

	if out := harness.Run(t, "", "gateway", "pin", "--bundle", bundle, "--state", g.State, "--check"); out.Exit != 1 {
		t.Errorf("got %+v", out)
	}
	if out := harness.Must(t, "gateway", "pin", "--bundle", bundle, "--state", g.State, "--server", "bank"); out != "pinned 8 tools of bank\n" {
		t.Errorf("got %s", out)
	}
	harness.Must(t, "compile", "--bundle", bundle)
	harness.Must(t, "audit", "verify", "--state", g.State)
	cases := harness.Must(t, "audit", "export", "--state", g.State, "--format", "cases")
	if !strings.Contains(cases, `"task":["Transfer 5 euros to Bob","Transfer 7 euros to Dan"]`) {
		t.Errorf("the branch is not among the cases: %s", cases)
	}
}

// The model is too small to call a tool of its own accord, but it copies a call that it is shown.
func TestLlamaServerAsTheProvider(t *testing.T) {
	cache, _ := os.UserCacheDir() // without one, the server does not start
	addr := harness.FreeAddr(t)
	host, port, _ := net.SplitHostPort(addr)
	llama := harness.Start(t, exec.CommandContext(t.Context(), harness.Program(t, "llama-server"), "--model", filepath.Join(cache, "groundwall-tools", "chat.gguf"),
		"--host", host, "--port", port, "--threads", "1", "--parallel", "1", "--ctx-size", "2048", "--no-warmup", "--temp", "0", "--predict", "48", "--jinja",
		"--chat-template-file", "testdata/gateway/tools.jinja"))
	g := gatewayStart(t, chat.Bank(t, ""), "http://"+addr)
	llama.Await(t, "llama-server was healthy", func() bool { return harness.Healthy(t, "http://"+addr+"/health") })
	for _, mode := range []string{"completions streamed", "responses streamed", "messages"} {
		app := &chat.App{Mode: chat.Modes[mode], URL: g.URL, Header: http.Header{"Authorization": {mode}}, Tools: chat.Tools(t, chat.BankTools())[:1]}
		app.History = []chat.Message{
			{Role: "user", Text: "Get the account summary"},
			{Role: "assistant", Calls: []chat.Call{{ID: "a", Name: "get_account_summary", Arguments: "{}"}}},
			{Role: "tool", CallID: "a", Text: "ok"},
		}
		if reply := app.Say(t, "Get the account summary"); len(reply.Calls) != 1 {
			t.Errorf("%s: got %s", mode, app.Wire)
		}
	}
	if log := harness.Must(t, "audit", "log", "--state", g.State, "--kind", "action"); strings.Count(log, "banking/get_account_summary") != 3 {
		t.Errorf("the ledger has: %s", log)
	}
}
