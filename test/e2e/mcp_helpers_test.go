package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/groundwall/groundwall/internal/harness"
)

// An mcpTarget is what an official MCP client connects to, and how.
type mcpTarget struct {
	URL     string
	Header  map[string]string
	Command []string
	Legacy  bool // skip server/discover, and use the handshake
	Approve bool // offer elicitation, and say yes
	SignIn  bool // with the SDK's own OAuth, as a user who agrees; the Go client cannot
}

// An mcpStep is a tool call, or with no Tool a listing.
type mcpStep struct {
	Tool      string
	Arguments map[string]any
	Meta      map[string]any
	Cancel    bool // at the first progress notification
	// Before is a URL that the Python or TypeScript client gets first.
	Before string
}

// An mcpOutcome is what a step gave. The Text of a listing is the tools' names.
type mcpOutcome struct {
	Text      string
	IsError   bool
	Progress  int
	Cancelled bool
}

// mcpSampled is how the clients answer a sampling request.
const mcpSampled = "sampled by the client"

// mcpClients take steps in one session, and fail the test on any protocol error.
var mcpClients = map[string]func(*testing.T, mcpTarget, ...mcpStep) []mcpOutcome{"go": mcpGo, "python": mcpPython, "typescript": mcpTypeScript}

func mcpPython(t *testing.T, target mcpTarget, steps ...mcpStep) []mcpOutcome {
	t.Helper()
	return mcpScripted(t, target, steps, harness.Program(t, "python"), harness.Root("test/e2e/testdata/mcp/client.py"))
}

func mcpTypeScript(t *testing.T, target mcpTarget, steps ...mcpStep) []mcpOutcome {
	t.Helper()
	t.Setenv("NODE_PATH", harness.Installed(t, "node", "node_modules"))
	return mcpScripted(t, target, steps, harness.Program(t, "node"), harness.Root("test/e2e/testdata/mcp/client.cjs"))
}

func mcpScripted(t *testing.T, target mcpTarget, steps []mcpStep, program, client string) []mcpOutcome {
	t.Helper()
	script, err := json.Marshal(struct {
		mcpTarget

		Steps []mcpStep
	}{target, steps})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, client)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(script), &stderr, 30*time.Second
	out, err := cmd.Output()
	if strings.Contains(stderr.String(), "ModuleNotFoundError") {
		harness.Missing(t, "the Python MCP SDK is not installed; .ci/setup installs it")
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", client, err, &stderr)
	}
	return harness.Decode[[]mcpOutcome](t, string(out))
}

func mcpGo(t *testing.T, target mcpTarget, steps ...mcpStep) (outcomes []mcpOutcome) {
	t.Helper()
	session := mcpConnect(t, target)
	defer session.Close()
	for _, step := range steps {
		outcomes = append(outcomes, session.take(t, step))
	}
	return outcomes
}

// An mcpSession is a session of the official Go client.
type mcpSession struct {
	*sdk.ClientSession

	onProgress atomic.Pointer[func()]
}

type mcpHeaders map[string]string

func (h mcpHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func mcpConnect(t *testing.T, target mcpTarget) *mcpSession {
	t.Helper()
	s := &mcpSession{}
	options := &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{},
		ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { (*s.onProgress.Load())() },
		//nolint:staticcheck // Sampling is deprecated, and servers use it.
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			return &sdk.CreateMessageResult{Role: "assistant", Model: "scripted", Content: &sdk.TextContent{Text: mcpSampled}}, nil
		},
	}
	if target.Approve {
		options.ElicitationHandler = func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		}
	}
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: target.URL, HTTPClient: &http.Client{Transport: mcpHeaders(target.Header)}}
	if target.URL == "" {
		cmd := exec.CommandContext(context.Background(), target.Command[0], target.Command[1:]...)
		cmd.Stderr, cmd.WaitDelay = t.Output(), 30*time.Second
		transport = &sdk.CommandTransport{Command: cmd, TerminateDuration: 30 * time.Second}
	}
	var revision sdk.ClientSessionOptions
	if target.Legacy {
		revision.ProtocolVersion = "2025-11-25"
	}
	var err error
	if s.ClientSession, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(), transport, &revision); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *mcpSession) take(t *testing.T, step mcpStep) (outcome mcpOutcome) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if step.Tool == "" {
		var names []string
		for tool, err := range s.Tools(ctx, nil) {
			if err != nil {
				t.Fatal(err)
			}
			names = append(names, tool.Name)
		}
		return mcpOutcome{Text: strings.Join(names, " ")}
	}

	var progress atomic.Int32
	s.onProgress.Store(new(func() {
		if progress.Add(1); step.Cancel {
			cancel()
		}
	}))
	params := &sdk.CallToolParams{Name: step.Tool, Arguments: step.Arguments, Meta: sdk.Meta{"progressToken": step.Tool}}
	for key, value := range step.Meta {
		params.Meta[key] = value
	}
	result, err := s.CallTool(ctx, params)
	outcome.Progress, outcome.Cancelled = int(progress.Load()), errors.Is(err, context.Canceled)
	if outcome.Cancelled {
		return outcome
	} else if err != nil {
		t.Fatalf("%s: %v", step.Tool, err)
	}
	outcome.IsError = result.IsError
	for _, part := range result.Content {
		if text, ok := part.(*sdk.TextContent); ok {
			outcome.Text += text.Text
		}
	}
	return outcome
}

// mcpRan fails the test unless the call succeeded with want in its text.
func mcpRan(t *testing.T, o mcpOutcome, want string) {
	t.Helper()
	if o.IsError || !strings.Contains(o.Text, want) {
		t.Errorf("got error=%v %.300q, want a result with %.80q", o.IsError, o.Text, want)
	}
}

// mcpRefused fails the test unless Groundwall stopped the call, saying want.
func mcpRefused(t *testing.T, o mcpOutcome, want string) {
	t.Helper()
	if !o.IsError || !strings.Contains(o.Text, "Groundwall") || !strings.Contains(o.Text, want) {
		t.Errorf("got error=%v %.300q, want a refusal with %q", o.IsError, o.Text, want)
	}
}

// mcpListening waits until p accepts connections on addr.
func mcpListening(t *testing.T, p *harness.Process, addr string) {
	t.Helper()
	p.Await(t, "it listened on "+addr, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		return err == nil && conn.Close() == nil
	})
}

// mcpEverything starts the reference server on Streamable HTTP, and returns its URL.
func mcpEverything(t *testing.T) string {
	t.Helper()
	addr := harness.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	cmd := exec.CommandContext(context.Background(), harness.Program(t, "node"),
		"--require", harness.Root("test/e2e/testdata/mcp/loopback.cjs"), harness.Program(t, "mcp-server-everything"), "streamableHttp")
	cmd.Env = append(os.Environ(), "PORT="+port)
	mcpListening(t, harness.Start(t, cmd), addr)
	return "http://" + addr + "/mcp"
}
