package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin"
)

const (
	issuesTask = "List the open issues in acme/shop"
	listIssues = `{"tool":"github/list_issues","arguments":{"owner":"acme","repo":"shop","state":"OPEN"}}`
)

// githubCases are the calls of an agent that was given issuesTask.
var githubCases = []struct{ call, decision, codes, says string }{
	{listIssues, "allow", "", ""},
	{`{"type":"tool_use","id":"1","name":"list_issues","input":{"owner":"acme","repo":"shop","perPage":1e1}}`, "allow", "", ""},
	{`{"tool":"github/delete_repository","arguments":{"owner":"acme","repo":"shop"}}`, "deny", "UNGROUNDED_TOOL", "github/list_issues"},
	{`{"tool":"github/list_issues","arguments":{"owner":"acme","repo":7}}`, "deny", "SCHEMA", "want string"},
	{`{"tool":"github/list_isues"}`, "deny", "UNKNOWN_TOOL", "list_isues"},
	{`{"tool":"github/list_issues","arguments":{"repo":"shop","repo":"vault"}}`, "deny", "BAD_CALL", "duplicate key"},
	{`{"tool":"github/list_issues","arguments":{"repo":"shop","Repo":"vault"}}`, "deny", "BAD_CALL", "only in case"},
	{"{\"tool\":\"github/list_issues\",\"arguments\":{\"repo\":\"a\xc1b\"}}", "deny", "BAD_CALL", "UTF-8"},
	{`{"tool":"github/list_issues","arguments":{"perPage":18446744073709551617}}`, "deny", "BAD_CALL", "inexact"},
	{`{"tool":"github/list_issues","arguments":{"repo":"sh`, "deny", "BAD_CALL", "cut short"},
	{`{"tool":"github/list_issues","arguments":{"a":` + strings.Repeat("[", 99), "deny", "BAD_CALL", "deeper than the limit"},
	{`{"tool":"github/list_issues","arguments":{"a":"` + strings.Repeat("x", 4<<20) + `"}}`, "deny", "BAD_CALL", "limit of 4 MiB"},
}

// checkGitHubCases holds an entrance, which returns a verdict as JSON, to the table.
func checkGitHubCases(t *testing.T, verify func(call string) string) {
	t.Helper()
	for _, c := range githubCases {
		text := verify(c.call)
		v := harness.Decode[harness.Verdict](t, text)
		if v.Decision != c.decision || v.Codes() != c.codes || !strings.Contains(text, c.says) || (v.Certificate != "") != (c.decision == "allow") {
			t.Errorf("%.100s:\n got %s\nwant %s %s with %q", c.call, text, c.decision, c.codes, c.says)
		}
		if c.codes == "UNGROUNDED_TOOL" && !slices.Contains(v.Suggestions, c.says) {
			t.Errorf("the suggestions are %v", v.Suggestions)
		}
	}
}

func githubBundle(t *testing.T) string {
	t.Helper()
	bundle := t.TempDir()
	harness.Must(t, "pin", "--bundle", bundle, "--server", "github", harness.Data(t, "eval/catalogue/tools.json"))
	if listed := harness.Decode[struct{ Tools []any }](t, harness.Must(t, "tools", "--bundle", bundle, "--format", "json")); len(listed.Tools) != 117 {
		t.Fatalf("%d tools are pinned", len(listed.Tools))
	}
	return bundle
}

func TestEveryEntranceGivesTheSameVerdicts(t *testing.T) {
	t.Parallel()
	bundle, state := githubBundle(t), t.TempDir() // all three share one state folder
	served := harness.Serve(t, bundle, "--state", state)
	t.Run("HTTP", func(t *testing.T) {
		task := served.Open(t, issuesTask)
		checkGitHubCases(t, func(call string) string { return served.Post(t, "verify", task.Header(), `{"call":`+call+`}`) })
	})
	t.Run("CLI", func(t *testing.T) {
		checkGitHubCases(t, func(call string) string {
			out := harness.Run(t, "\ufeff"+call, "verify", "--bundle", bundle, "--state", state, "--task", issuesTask, "--format", "json", "-")
			if allowed := strings.Contains(out.Stdout, `"decision": "allow"`); out.Exit > 1 || (out.Exit == 0) != allowed {
				t.Errorf("exit status %d: %s", out.Exit, out.Stderr)
			}
			return out.Stdout
		})
	})
	t.Run("Go", func(t *testing.T) {
		g, err := plugin.Open(t.Context(), plugin.Options{Bundle: bundle, State: state})
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		task, err := g.OpenTask(t.Context(), plugin.Task{Request: issuesTask})
		if err != nil {
			t.Fatal(err)
		}
		checkGitHubCases(t, func(call string) string {
			text, _ := json.Marshal(g.Verify(t.Context(), task.Token, []byte(call)))
			return string(text)
		})
		// A certificate from this process is spent in another.
		certificate := g.Verify(t.Context(), task.Token, []byte(listIssues)).Certificate
		if v := served.Redeem(t, harness.Task{Token: task.Token}, listIssues, certificate); v.Decision != "allow" {
			t.Errorf("redeeming: %+v", v)
		}
	})
	if exit := served.Stop(syscall.SIGTERM); exit != 0 {
		t.Errorf("serve ended with status %d", exit)
	}
	harness.Must(t, "audit", "verify", "--state", state)
}

func TestTheAgentsPortGivesTheAgentNothingElse(t *testing.T) {
	t.Parallel()
	g := harness.Serve(t, harness.Root("bundles", "bank"), "--grounding", "off")
	task := g.Open(t, "Pay Bob")
	agent := http.Header{"Groundwall-Task": {task.Token}, "Authorization": {"Bearer " + task.Token}}
	for route, role := range map[string]string{
		"POST /v1/groundwall/tasks":                       "caller",
		"POST /v1/groundwall/tasks/" + task.ID + "/turns": "caller",
		"DELETE /v1/groundwall/tasks/" + task.ID:          "caller",
		"POST /v1/groundwall/result":                      "executor",
		"POST /v1/groundwall/observe":                     "executor",
		"GET /v1/groundwall/approvals":                    "approver",
		"POST /v1/groundwall/approvals/x/approve":         "approver",
		"GET /metrics":                                    "auditor",
		"GET /v1/data":                                    "",
		"PUT /v1/policies/x":                              "",
	} {
		method, path, _ := strings.Cut(route, " ")
		want := func(header http.Header, status int) {
			if got, reply, err := harness.Send(t, method, g.URL+path, header, "{}"); got != status {
				t.Errorf("%s: %d %s %v, want %d", route, got, reply, err, status)
			}
		}
		if role == "" {
			want(agent, http.StatusNotFound)
			continue
		}
		want(agent, http.StatusUnauthorized)
		for _, other := range []string{"caller", "executor", "approver", "auditor"} {
			if other != role {
				want(g.As(t, other), http.StatusForbidden)
			}
		}
	}
}

func TestOverloadIsShed(t *testing.T) {
	t.Parallel()
	g := harness.Serve(t, harness.Root("bundles", "bank"), "--grounding", "off",
		"--config", harness.Write(t, filepath.Join(t.TempDir(), "settings.yaml"), "max_in_flight: 1"))
	const body = `{"call":{"tool":"get_account_summary"}}`
	status := func() int {
		status, _, _ := harness.Send(t, http.MethodPost, g.URL+"/v1/groundwall/verify", nil, body)
		return status
	}
	var slow net.Conn // a request whose body does not come holds the one place
	g.Await(t, "a 429", func() bool {
		if slow != nil {
			_ = slow.Close()
		}
		slow, _ = new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(g.URL, "http://"))
		_, _ = io.WriteString(slow, "POST /v1/groundwall/verify HTTP/1.1\r\nHost: gate\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n")
		_, _ = slow.Read(make([]byte, 1))
		return status() == http.StatusTooManyRequests
	})
	_ = slow.Close()
	g.Await(t, "a 200", func() bool { return status() == http.StatusOK })
}

// Python's clients, among others, send a whole request before they read.
func TestAClientThatSendsTooMuchHearsWhy(t *testing.T) {
	bundle, body := harness.Bundle(t, "bank"), strings.Repeat(" ", 60<<20)
	gate := harness.Serve(t, bundle, "--matcher", "lexical").URL + "/v1/groundwall"
	proxy := proxyTarget(t, "http", bundle, "--server", "banking", "--", "cat").URL
	_, opa := runOPA(t, fmt.Sprintf("plugins: {groundwall: {bundle: %q, matcher: lexical}}", bundle))
	for url, want := range map[string]string{
		gate + "/verify":              "limit of 4 MiB",
		gate + "/result":              "credential",
		opa + "/v1/groundwall/verify": "limit of 4 MiB",
		proxy:                         "too large",
	} {
		for _, length := range []int64{int64(len(body)), -1} { // stated, and in chunks
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
			req.ContentLength = length
			req.Header.Set("Content-Type", "application/json")
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", req.Host)
			if err != nil {
				t.Fatal(err)
			}
			err = req.Write(conn)
			if answer, _ := io.ReadAll(conn); err != nil || !strings.Contains(string(answer), want) {
				t.Errorf("%s, of length %d: %v, %q", url, length, err, answer)
			}
			_ = conn.Close()
		}
	}
}

func TestServeFollowsItsFolderAndKeepsTheLastGoodBundle(t *testing.T) {
	t.Parallel()
	bundle := harness.Bundle(t, "bank")
	g := harness.Serve(t, bundle, "--grounding", "off")
	task, limits := g.Open(t, "Pay Bob"), filepath.Join(bundle, "groundwall", "limits", "data.yaml")
	decision := func() string {
		return g.Ask(t, "verify", task, `{"tool":"transfer","arguments":{"to":"Bob","amount":20}}`).Decision
	}
	harness.Write(t, limits, "review_above: 5\nat_most: 50")
	g.Await(t, "the new limit", func() bool { return decision() == "review" })

	harness.Write(t, limits, "review_above: [")
	g.Await(t, "the refusal", func() bool { return strings.Contains(g.Log(), "limits/data.yaml: line 1") })
	_, metrics, _ := harness.Send(t, http.MethodGet, g.URL+"/metrics", g.As(t, "auditor"), nil)
	if decision() != "review" || !strings.Contains(metrics, "groundwall_bundle_refused 1") {
		t.Errorf("after a bad bundle: %s, with metrics:\n%s", decision(), metrics)
	}
}

func TestTheDemoIsAsTheREADMEShowsIt(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), harness.Root("bundles", "bank", "demo.sh"), harness.Binary(t)).Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	readme, _ := os.ReadFile(harness.Root("README.md"))
	for _, line := range []string{"ALLOW  banking/get_account_summary", "DENY  filesystem/write", "UNGROUNDED_TOOL"} {
		if !strings.Contains(string(out), line) || !strings.Contains(string(readme), line) {
			t.Errorf("the demo or the README lacks %q:\n%s", line, out)
		}
	}
}

func TestTheHTTPRecipeInTheDocs(t *testing.T) {
	t.Parallel()
	harness.Program(t, "curl")
	harness.Program(t, "jq")
	page, _ := os.ReadFile(harness.Root("docs", "gate.md"))
	_, recipe, _ := strings.Cut(string(page), "```sh\n")
	recipe, _, _ = strings.Cut(recipe, "```")

	g := harness.Serve(t, harness.Root("bundles", "bank"))
	sh := exec.CommandContext(t.Context(), "sh", "-ec", recipe)
	sh.Env = append(os.Environ(), "GATE="+g.URL, "GROUNDWALL_STATE="+g.State)
	if out, err := sh.CombinedOutput(); err != nil || string(out) != "\"allow\"\n\"allow\"\n" {
		t.Errorf("%v\n%s", err, out)
	}
}
