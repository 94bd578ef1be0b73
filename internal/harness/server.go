package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a program that runs until its test ends.
type Process struct {
	*exec.Cmd
	log    string
	exited chan struct{}
}

// Start starts cmd, and prints its output if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{cmd, log.Name(), make(chan struct{})}
	go func() { _ = cmd.Wait(); close(p.exited) }()
	t.Cleanup(func() {
		p.Stop(syscall.SIGKILL)
		if text := p.Log(); t.Failed() {
			t.Logf("%s:\n%s", cmd, text[max(0, len(text)-4000):])
		}
	})
	return p
}

// Stop sends the process a signal, waits for its end, and returns its exit status.
func (p *Process) Stop(signal os.Signal) int {
	_ = p.Process.Signal(signal)
	<-p.exited
	return p.ProcessState.ExitCode()
}

// Log returns what the process has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Await waits until ready is true, and fails if the process ends first.
func (p *Process) Await(t testing.TB, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !ready(); {
		select {
		case <-p.exited:
			t.Fatalf("%s ended before %s", p.Path, what)
		case <-time.After(20 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if _, again := givenAddrs.LoadOrStore(l.Addr().String(), true); again {
		return FreeAddr(t)
	}
	return l.Addr().String()
}

// givenAddrs keeps two tests from being given one port before either listens.
var givenAddrs sync.Map

// Gate is a running gate.
type Gate struct {
	*Process
	URL, State string
}

// Serve starts "groundwall serve" on bundle and waits until it is healthy. It
// has a fresh state folder, unless args have "--state", DIR.
func Serve(t testing.TB, bundle string, args ...string) *Gate {
	t.Helper()
	if !slices.Contains(args, "--state") {
		args = append(args, "--state", filepath.Join(t.TempDir(), "state"))
	}
	addr := FreeAddr(t)
	g := &Gate{
		Process: Start(t, Command(t, append([]string{"serve", "--bundle", bundle, "--addr", addr}, args...)...)),
		URL:     "http://" + addr,
		State:   args[slices.Index(args, "--state")+1],
	}
	g.Await(t, "the gate was healthy", func() bool { return Healthy(t, g.URL+"/health") })
	return g
}

// Healthy reports whether a GET of url gives 200.
func Healthy(t testing.TB, url string) bool {
	status, _, err := Send(t, http.MethodGet, url, nil, nil)
	return err == nil && status == http.StatusOK
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: 2 * time.Minute}

// Send makes one request. A body that is not a string is sent as JSON.
func Send(t testing.TB, method, url string, header http.Header, body any) (status int, reply string, err error) {
	var text []byte
	if s, ok := body.(string); ok {
		text = []byte(s)
	} else if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return 0, "", err
		}
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(text))
	if err != nil {
		return 0, "", err
	}
	for name, values := range header {
		req.Header[name] = values
	}
	res, err := client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer res.Body.Close()
	text, err = io.ReadAll(res.Body)
	return res.StatusCode, string(text), err
}

// As returns the header that carries a role's credential.
func (g *Gate) As(t testing.TB, role string) http.Header {
	t.Helper()
	token, err := os.ReadFile(filepath.Join(g.State, role+".token"))
	if err != nil {
		t.Fatal(err)
	}
	return http.Header{"Authorization": {"Bearer " + strings.TrimSpace(string(token))}}
}

// Post sends body to a route under /v1/groundwall/, and demands success.
func (g *Gate) Post(t testing.TB, route string, header http.Header, body any) string {
	t.Helper()
	status, reply, err := Send(t, http.MethodPost, g.URL+"/v1/groundwall/"+route, header, body)
	if err != nil || status != http.StatusOK {
		t.Fatalf("POST %s: %d %s %v", route, status, reply, err)
	}
	return reply
}

// Task is an open task.
type Task struct{ ID, Token, Salt string }

// Header returns the header that carries the task's token.
func (task Task) Header() http.Header { return http.Header{"Groundwall-Task": {task.Token}} }

// Open opens a task with the user's words.
func (g *Gate) Open(t testing.TB, request string) Task {
	t.Helper()
	return Decode[Task](t, g.Post(t, "tasks", g.As(t, "caller"), map[string]any{"request": request, "principal": "alice"}))
}

// Verdict is the gate's answer, as a client reads it.
type Verdict struct {
	Decision, Tool, Certificate, Action, Hold, Shadow string

	Reasons  []struct{ Code, Stage, Rule, Message string }
	Evidence struct {
		Mode       string
		Confidence float64
	}
	Suggestions   []string
	ArgumentsSalt string `json:"arguments_salt"`
}

// Codes returns the codes of the verdict's reasons, each once, joined by spaces.
func (v Verdict) Codes() string {
	var codes []string
	for _, r := range v.Reasons {
		if !slices.Contains(codes, r.Code) {
			codes = append(codes, r.Code)
		}
	}
	return strings.Join(codes, " ")
}

// Ask sends a call, as JSON text, to the route "verify" or "admit".
func (g *Gate) Ask(t testing.TB, route string, task Task, call string) Verdict {
	t.Helper()
	return Decode[Verdict](t, g.Post(t, route, task.Header(), `{"call":`+call+`}`))
}

// Redeem spends a certificate on a call.
func (g *Gate) Redeem(t testing.TB, task Task, call, certificate string) Verdict {
	t.Helper()
	return Decode[Verdict](t, g.Post(t, "redeem", task.Header(), `{"call":`+call+`,"certificate":"`+certificate+`"}`))
}
