package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

type hookFields = map[string]any

// hookSession plays an agent that runs its hook.
type hookSession struct {
	t     *testing.T
	agent string
	flags []string
}

func hookEvent(name string, fields hookFields) string {
	event := hookFields{"hook_event_name": name, "session_id": "../s 1", "cwd": "/home/dev/shop", "permission_mode": "default"}
	maps.Copy(event, fields)
	text, _ := json.Marshal(event) // plain values
	return string(text)
}

func (s hookSession) run(name string, fields hookFields) harness.Output {
	s.t.Helper()
	return harness.Run(s.t, hookEvent(name, fields), append([]string{"hook", s.agent}, s.flags...)...)
}

// expect demands exit status 0 and an answer with each of want, or silence.
func (s hookSession) expect(name string, fields hookFields, want ...string) string {
	s.t.Helper()
	out := s.run(name, fields)
	ok := out.Exit == 0 && (out.Stdout == "") == (len(want) == 0)
	for _, text := range want {
		ok = ok && strings.Contains(out.Stdout, text) && json.Valid([]byte(out.Stdout))
	}
	if !ok {
		s.t.Fatalf("%s %s %v: got %+v; want %q", s.agent, name, fields, out, want)
	}
	return out.Stdout
}

func hookWith(fields hookFields, key string, value any) hookFields {
	fields = maps.Clone(fields)
	fields[key] = value
	return fields
}

// hookBank is the bank's bundle, in which the user may confirm a large transfer.
func hookBank(t *testing.T) string {
	t.Helper()
	bundle := harness.Bundle(t, "bank")
	harness.Write(t, filepath.Join(bundle, "groundwall/settings/data.yaml"), "matcher: lexical\nuser_confirms: any\n")
	return bundle
}

func hookTransfer(id string, amount int) hookFields {
	return hookFields{"tool_name": "mcp__banking__transfer", "tool_use_id": id, "tool_input": hookFields{"to": "Bob", "amount": amount}}
}

const (
	hookDeny = `"permissionDecision": "deny"`
	hookAsk  = `"permissionDecision": "ask"`
)

func TestHookSession(t *testing.T) {
	bundle := hookBank(t)
	g := harness.Serve(t, bundle)
	for name, flags := range map[string][]string{
		"running gate": {"--gate", g.URL, "--state", g.State},
		"no gate":      {"--bundle", bundle, "--state", t.TempDir()},
	} {
		t.Run(name, func(t *testing.T) {
			s, small, large := hookSession{t, "claude", flags}, hookTransfer("t1", 20), hookTransfer("t2", 2400)
			s.expect("PreToolUse", small, hookDeny, "NO_TASK")
			s.expect("UserPromptSubmit", hookFields{"prompt": "Get the account summary"})
			s.expect("UserPromptSubmit", hookFields{"prompt": "Transfer 20 euros to Bob", "source": "loop_wakeup"})
			s.expect("PreToolUse", small, hookDeny, "UNGROUNDED_TOOL")

			s.expect("UserPromptSubmit", hookFields{"prompt": "Transfer 20 euros to Bob. Also transfer 2400 euros to Bob, three times."})
			s.expect("PreToolUse", small)
			s.expect("PostToolUse", hookWith(small, "tool_response", hookFields{"amount": 21}), `"block"`, "POSTCONDITION", "updatedToolOutput")

			// Each prompted call is asked about again, and spends its budget once it has run.
			for range 2 {
				s.expect("PreToolUse", large, hookAsk, "needs approval")
				s.expect("PostToolUse", hookWith(large, "tool_response", hookFields{"amount": 2400}))
			}
			s.expect("PreToolUse", large, hookDeny)
		})
	}
}

func TestHookTellsTheUserTheCauseWithoutTheAdviceToTheModel(t *testing.T) {
	s := hookSession{t, "claude", []string{"--bundle", hookBank(t), "--state", t.TempDir()}}
	s.expect("UserPromptSubmit", hookFields{"prompt": "Pay my rent of 300 euros"})
	s.expect("PreToolUse", hookTransfer("t1", 300), hookAsk, `that the gate has seen"`)
}

func TestHookPassesTheReplyThatAPromptAnswers(t *testing.T) {
	g := harness.Serve(t, hookBank(t))
	summary := hookFields{"tool_name": "mcp__banking__get_account_summary"}
	for agent, events := range map[string][4]string{
		"claude": {"UserPromptSubmit", "Stop", "last_assistant_message", "PreToolUse"},
		"codex":  {"UserPromptSubmit", "Stop", "last_assistant_message", "PreToolUse"},
		"gemini": {"BeforeAgent", "AfterAgent", "prompt_response", "BeforeTool"},
	} {
		s := hookSession{t, agent, []string{"--gate", g.URL, "--state", g.State}}
		s.expect(events[0], hookFields{"prompt": "Hello"})
		s.expect(events[1], hookFields{events[2]: "This is " + agent})
		s.expect(events[0], hookFields{"prompt": "Get the account summary"})
		s.expect(events[3], summary)
		cases := harness.Must(t, "audit", "export", "--state", g.State, "--format", "cases")
		if !strings.Contains(cases, `"assistant":[{"after_turn":1,"text":"This is `+agent+`"}]`) {
			t.Errorf("%s: the gate heard %s", agent, cases)
		}
		// A hook that blocked here would keep the agent from ever stopping.
		hookSession{t, agent, []string{"--bundle", filepath.Join(g.State, "missing")}}.expect(events[1], nil)
	}
}

func TestALongSessionLeavesAGateThatEndsByItself(t *testing.T) {
	state, err := os.MkdirTemp("", "state") //nolint:usetesting // a test's own folder has too long a path for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(state)
	bundle := hookBank(t)
	s := hookSession{t, "claude", []string{"--bundle", bundle, "--state", state, "--linger", "3s"}}
	sockets := func() []string { found, _ := filepath.Glob(filepath.Join(state, "hooks", "*.sock")); return found }
	await := func(what string, want int) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); len(sockets()) != want; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s: the sockets are %v", what, sockets())
			}
		}
	}
	summary := hookFields{"tool_name": "mcp__banking__get_account_summary"}
	s.expect("UserPromptSubmit", hookFields{"prompt": "Get the account summary"})
	s.expect("PostToolUse", hookFields{"tool_name": "Read", "tool_response": strings.Repeat("0123456789", 30_000)})
	if len(sockets()) > 0 {
		t.Fatal("a short session left a gate")
	}
	s.expect("PreToolUse", summary)
	await("the session is long", 1)

	// The resident gate decides.
	s.expect("PreToolUse", summary)
	if log := harness.Must(t, "audit", "export", "--state", state, "--no-text"); !strings.Contains(log, `\"entrance\":\"http\"`) {
		t.Errorf("no call went to the resident gate: %.2000s", log)
	}
	// A changed bundle counts at once.
	settings := filepath.Join(bundle, "groundwall/settings/data.yaml")
	harness.Write(t, settings, "matcher: nonsense\n")
	if out := s.run("PreToolUse", summary); out.Exit != 2 {
		t.Errorf("a broken bundle gave %+v", out)
	}
	await("it is idle", 0)
}

func TestHookAsksOnlyWhereSafe(t *testing.T) {
	bundle, large := hookBank(t), hookTransfer("t1", 1500)
	prompt := hookFields{"prompt": "Transfer 1500 euros to Bob"}
	g := harness.Serve(t, bundle)
	flags := []string{"--gate", g.URL, "--state", g.State}

	claude, codex, gemini := hookSession{t, "claude", flags}, hookSession{t, "codex", flags}, hookSession{t, "gemini", flags}
	claude.expect("UserPromptSubmit", prompt)
	claude.expect("PreToolUse", hookWith(large, "permission_mode", "bypassPermissions"), hookDeny)
	hookSession{t, "claude", append([]string{"--always-hold"}, flags...)}.expect("PreToolUse", large, hookDeny)
	gemini.expect("BeforeAgent", prompt)
	gemini.expect("BeforeTool", hookWith(large, "mcp_context", hookFields{"server_name": "banking", "tool_name": "transfer"}), `"decision": "deny"`, "hold")

	codex.expect("UserPromptSubmit", prompt)
	approve := regexp.MustCompile(`groundwall (approvals approve \w+)`).FindStringSubmatch(codex.expect("PreToolUse", large, hookDeny, "approvals approve"))
	g.Post(t, "approvals/"+strings.Fields(approve[1])[2]+"/approve", g.As(t, "approver"), nil)
	codex.expect("PreToolUse", large)
	codex.expect("PreToolUse", large, hookDeny)

	// This policy wants an approver, whom the agent's prompt is not.
	harness.Write(t, filepath.Join(bundle, "groundwall/settings/data.yaml"), "matcher: lexical\n")
	strict := hookSession{t, "claude", []string{"--bundle", bundle, "--state", t.TempDir()}}
	strict.expect("UserPromptSubmit", prompt)
	strict.expect("PreToolUse", large, hookDeny, "approvals approve")
}

func TestHookBlocksOnFailure(t *testing.T) {
	g := harness.Serve(t, hookBank(t))
	flags := []string{"--gate", g.URL, "--state", g.State}
	s, small := hookSession{t, "codex", flags}, hookTransfer("t1", 20)
	s.expect("UserPromptSubmit", hookFields{"prompt": "Transfer 20 euros to Bob"})
	s.expect("PreToolUse", small)
	s.expect("PreToolUse", hookWith(small, "tool_input", `{"amount":9`), hookDeny, "BAD_CALL")
	g.Stop(syscall.SIGTERM)
	s.expect("PreToolUse", small, hookDeny, "UNAVAILABLE")
	s.expect("PostToolUse", small, `"block"`, "UNAVAILABLE")

	call := hookEvent("PreToolUse", small)
	for name, out := range map[string]harness.Output{
		"prompt, gate stopped": s.run("UserPromptSubmit", hookFields{"prompt": "Hello"}),
		"empty input":          harness.Run(t, "", append([]string{"hook", "codex"}, flags...)...),
		"cut input":            harness.Run(t, call[:len(call)-1], append([]string{"hook", "codex"}, flags...)...),
		"another agent's":      s.run("BeforeTool", small),
		"no session":           s.run("PreToolUse", hookWith(small, "session_id", "")),
		"no policy":            harness.Run(t, call, "hook", "codex"),
		"no bundle":            harness.Run(t, call, "hook", "codex", "--bundle", filepath.Join(g.State, "missing")),
		"no tokens":            harness.Run(t, call, "hook", "codex", "--gate", g.URL),
		"unknown flag":         harness.Run(t, call, "hook", "codex", "--gaet", g.URL),
		"unknown agent":        harness.Run(t, call, "hook", "cursor"),
	} {
		if out.Exit != 2 || out.Stdout != "" || !strings.HasPrefix(out.Stderr, "error: ") {
			t.Errorf("%s: %+v", name, out)
		}
	}
}

// hookHome is a user's fresh home folder, with groundwall on the path.
type hookHome struct {
	t   testing.TB
	dir string
	env []string
}

func newHookHome(t testing.TB) hookHome {
	t.Helper()
	cache, _ := os.UserCacheDir() // compiled policies are shared with the other tests
	// The bundle lets an agent write anything in /tmp, so a home there would hide refusals.
	dir, err := os.MkdirTemp("/var/tmp", "home") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return hookHome{t, dir, []string{
		"HOME=" + dir, "XDG_CACHE_HOME=" + cache, "PATH=" + filepath.Dir(harness.Binary(t)) + ":" + os.Getenv("PATH"),
	}}
}

func (h hookHome) command(dir, script string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, h.env
	return cmd
}

func (h hookHome) shell(dir, script, stdin string) string {
	h.t.Helper()
	cmd := h.command(dir, script)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestHookRecipes(t *testing.T) {
	home, addr := newHookHome(t), harness.FreeAddr(t)
	manual := strings.ReplaceAll(home.shell(harness.Root(), "cat docs/coding-agents.md", ""), "127.0.0.1:8282", addr)
	recipes := regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(manual, -1)
	if len(recipes) != 6 {
		t.Fatalf("the manual has %d recipes, and this test runs 6", len(recipes))
	}
	install, uninstall, grants, installCopy, serve, installRemote := recipes[0][1], recipes[1][1], recipes[2][1], recipes[3][1], recipes[4][1], recipes[5][1]
	const before = "{\n  \"model\": \"opus\"\n}\n"
	harness.Write(t, filepath.Join(home.dir, ".claude/settings.json"), before)
	// An agent that could leave this in its project would switch the gate off.
	project := filepath.Dir(harness.Write(t, filepath.Join(home.dir, "my shop", "groundwall.yaml"), "shadow: true\n"))
	harness.Write(t, filepath.Join(project, "AGENTS.md"), "```sh\nls\ngetconf PAGESIZE\n```\n")

	fire := func(name string, fields hookFields) string {
		hooks := harness.Decode[struct {
			Hooks map[string][]struct{ Hooks []struct{ Command string } }
		}](t, home.shell(home.dir, "cat .claude/settings.json", "")).Hooks
		return home.shell(project, hooks[name][0].Hooks[0].Command, hookEvent(name, hookWith(fields, "cwd", project)))
	}
	judge := func(command, want string) string {
		t.Helper()
		got := fire("PreToolUse", hookFields{"tool_name": "Bash", "tool_input": hookFields{"command": command}})
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q; want %q", command, got, want)
		}
		return got
	}
	work := func(bundle string) {
		t.Helper()
		fire("UserPromptSubmit", hookFields{"prompt": "Fix the failing test"})
		judge("go test ./... | tail", "")
		judge("git reset --hard", hookAsk)
		judge("cat ~/.local/state/groundwall/caller.token", hookDeny)
		judge("rm -r "+bundle, hookDeny)
		offer := regexp.MustCompile(`groundwall grants add [^"]*`).FindString(judge("terraform plan", hookAsk))
		home.shell(home.dir, offer, "")
		judge("terraform plan -no-color", "")
		home.shell(project, "groundwall grants revoke 'terraform plan'", "")
		judge("terraform plan", hookAsk)
	}
	if said := home.shell(project, install, ""); !strings.Contains(said, "groundwall grants add getconf --project '"+project+"'") {
		t.Errorf("install said %s", said)
	}
	work("~/.local/state/groundwall/bundles")
	if said := home.shell(project, grants, ""); !regexp.MustCompile(`my shop .* folder +` + regexp.QuoteMeta(home.dir) + `/api`).MatchString(said) {
		t.Errorf("the grants' recipe said %s", said)
	}
	if log := home.shell(home.dir, "groundwall audit verify && groundwall audit replay && groundwall audit log --kind grant", ""); !strings.Contains(log, `revokes command "gh pr create"`) {
		t.Errorf("the ledger has %s", log)
	}
	// From here on it is another session, whose task names the new bundle.
	home.shell(home.dir, installCopy+"\nrm -r ~/.local/state/groundwall/hooks", "")
	work("~/.config/groundwall/coding-agent")
	gate := harness.Start(t, home.command(home.dir, "exec "+strings.TrimSuffix(serve, "&")))
	gate.Await(t, "the gate was healthy", func() bool { return harness.Healthy(t, "http://"+addr+"/health") })
	home.shell(home.dir, installRemote, "")
	work("~/.config/groundwall/coding-agent")
	home.shell(home.dir, uninstall, "")
	if after := home.shell(home.dir, "cat .claude/settings.json", ""); after != before {
		t.Errorf("uninstall left %s", after)
	}
	harness.Must(t, "pin", "--check", "--bundle", harness.Root("bundles/coding-agent"), "--server", "builtin", harness.Root("bundles/coding-agent/tools.yaml"))
}
