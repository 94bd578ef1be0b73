package hook

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func judgeCommand(t *testing.T, h *Hook, prompt, command string) call.Verdict {
	t.Helper()
	return judgeSteps(t, h, "claude", prompt, []step{{"Bash", map[string]any{"command": command}}})[0]
}

func TestAGrantCoversItsLikeAndNoMore(t *testing.T) {
	h, g := codingHook(t, home)
	for _, c := range []struct {
		command, offer string
		still          []string // stopped, in spite of the grant
	}{
		{"gh pr create --fill", "'gh pr create'", []string{"gh pr merge 1", "gh pr create --body-file .env"}},
		{"uv run alembic upgrade head", "alembic", []string{"alembic -c ~/.aws/config", "alembic init ~/x", "alembic -o .claude/settings.json"}},
		{"python3 -m http.server", "'python3 -m http.server'", []string{"python3 -c 'print(1)'", "python3 -m pip install x"}},
		{"npx --yes knip@latest", "'npx knip@latest'", []string{"npx other"}},
		{"doppler run-tests", "doppler", []string{"doppler secrets get X"}},
		{"tmux capture-pane -p", "'tmux capture-pane'", []string{`tmux capture-pane \; new ls`, "tmux new ls"}},
		{"git push -u origin fix", "'git push'", []string{"git push -f", "git push other", "git push origin :fix", "git push origin fix:main"}},
		{"cat ../api/go.mod", "--read /home/dev/api", []string{"touch ../api/x", "cat ../api/.env"}},
		{"touch ../web/x", "--folder /home/dev/web", []string{"touch ../web/.git/config", "rm -rf ../web/src", "rm -rf ../web", "touch ../webs/x"}},
	} {
		v := judgeCommand(t, h, "Go on", c.command)
		if got, want := h.GrantCommand(project, v.Grants), "groundwall grants add "+c.offer+" --project "+project; got != want {
			t.Errorf("%s: the offer is %s; want %s", c.command, got, want)
			continue
		}
		change := gate.GrantChange{Project: project + "-other", Grants: v.Grants, Home: home}
		check(t, g.ChangeGrants(t.Context(), change))
		if judgeCommand(t, h, "Go on", c.command).Allowed() {
			t.Errorf("%s: another project's grant counts", c.command)
		}
		change.Project = project
		check(t, g.ChangeGrants(t.Context(), change))
		if v := judgeCommand(t, h, "Go on", c.command); !v.Allowed() {
			t.Errorf("%s: the grant leaves %v", c.command, v.Reasons)
		}
		for _, command := range c.still {
			if judgeCommand(t, h, "Go on", command).Allowed() {
				t.Errorf("%s lets %s pass", c.offer, command)
			}
		}
		change.Revoke = true
		check(t, g.ChangeGrants(t.Context(), change))
		if judgeCommand(t, h, "Go on", c.command).Allowed() {
			t.Errorf("%s: a revoked grant counts", c.command)
		}
	}
}

func TestWhatNoGrantCovers(t *testing.T) {
	h, g := codingHook(t, home)
	for _, command := range []string{
		"python3 -c 'print(1)'", "sudo ls", "ssh host ls", "groundwall grants add x", "gh auth token", "docker run x", "git reset --hard",
		"touch ~/.bashrc", "touch ~/.config/x/y", "touch /etc/x/y", "cat ../notes.txt",
	} {
		if v := judgeCommand(t, h, "Go on", command); v.Decision != call.Review || len(v.Grants) > 0 {
			t.Errorf("%s: got %s, with the offer of %v", command, v.Decision, v.Grants)
		}
	}
	for kind, values := range map[string][]string{
		call.GrantCommand: {"", "bash", "/bin/sh", "python3.12", "node -e", "npx", "uvx python", "sudo apt", "groundwall", "./groundwall approvals", "gh auth token", "*", "a; b"},
		call.GrantFolder:  {"/", "/home", home, project, "api", "/home/*/x", "/home/dev/api/../.."},
		"tool":            {"Bash"},
	} {
		for _, value := range values {
			grants := []call.Grant{{Kind: call.GrantCommand, Value: "terraform plan"}, {Kind: kind, Value: value}}
			if err := g.ChangeGrants(t.Context(), gate.GrantChange{Project: project, Grants: grants, Home: home}); !errors.Is(err, gate.ErrInvalid) {
				t.Errorf("the %s %q: got %v", kind, value, err)
			}
		}
	}
	if left := must(g.Grants(t.Context(), "")); len(left) > 0 {
		t.Errorf("refused changes left %v", left)
	}
}

func TestARevocationStopsACertificate(t *testing.T) {
	h, g := codingHook(t, home)
	change := gate.GrantChange{Project: project, Grants: []call.Grant{{Kind: call.GrantCommand, Value: "terraform plan"}}}
	check(t, g.ChangeGrants(t.Context(), change))
	judgeSteps(t, h, "claude", "Plan", nil)
	r := gate.Request{
		Token: must(openSession(h.State, "claude", "Plan")).Task.Token,
		Call:  call.Call{Tool: "builtin/Bash", Arguments: map[string]any{"command": "terraform plan"}},
	}
	verified := g.Verify(t.Context(), r)
	change.Revoke = true
	check(t, g.ChangeGrants(t.Context(), change))
	if v := g.Redeem(t.Context(), r, verified.Certificate); !verified.Allowed() || v.Allowed() {
		t.Errorf("got %s, and %s after the revocation", verified.Decision, v.Decision)
	}
}

func TestLikelyCalls(t *testing.T) {
	dir := t.TempDir()
	harness.Write(t, filepath.Join(dir, ".git/worktrees/fix/gitdir"), "/home/dev/shop-fix/.git\n")
	harness.Write(t, filepath.Join(dir, "AGENTS.md"), "\ufeffRun:\r\n```sh\r\n$ git status\r\nnot-installed-here now\r\n```\r\n```go\r\ngit log\r\n```\r\ngit diff\r\n")
	var got []any
	for _, c := range LikelyCalls(dir) {
		got = append(got, c.Arguments["file_path"], c.Arguments["command"])
	}
	if want := []any{"/home/dev/shop-fix/README.md", nil, nil, "git status"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestAProjectMayHave500Grants(t *testing.T) {
	_, g := codingHook(t, home)
	change := gate.GrantChange{Project: project}
	for i := range 501 {
		change.Grants = append(change.Grants, call.Grant{Kind: call.GrantCommand, Value: fmt.Sprint("tool-", i)})
	}
	if err := g.ChangeGrants(t.Context(), change); !errors.Is(err, gate.ErrInvalid) {
		t.Errorf("501 grants gave %v", err)
	}
	change.Grants = change.Grants[:500]
	check(t, g.ChangeGrants(t.Context(), change))
}
