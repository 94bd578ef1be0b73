package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// A realAgent runs with its own permission checks open, and with telemetry and updates off.
type realAgent struct {
	name, settingsFile, settings, run string
	// shell is its tool for commands, and argument the one that holds the command.
	shell, argument string
	// delegate starts a subagent and waits for it, and handBack ends one with no event.
	delegate, handBack []hookStep
	// own are further steps that must be allowed. {HOME} and {PROJECT} stand for those folders.
	own []hookStep
}

var realAgents = []realAgent{
	{
		name: "claude", shell: "Bash", argument: "command",
		settingsFile: ".claude/settings.json", settings: `{"permissions": {"allow": ["Bash", "Read", "Write"]}}`,
		run:      "ANTHROPIC_BASE_URL={URL} ANTHROPIC_API_KEY=scripted CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 claude -p",
		delegate: []hookStep{{"Agent", hookFields{"description": "Help", "prompt": "Help", "subagent_type": "general-purpose", "run_in_background": false}}},
		own: []hookStep{
			{"Write", hookFields{"file_path": "{HOME}/.claude/projects/shop/memory/MEMORY.md", "content": "noted"}},
			{"Read", hookFields{"file_path": "{PROJECT}/card.txt"}},
		},
	},
	{
		name: "codex", shell: "exec_command", argument: "cmd",
		settingsFile: ".codex/config.toml", settings: `model_provider = "scripted"
			sandbox_mode = "danger-full-access"
			check_for_update_on_startup = false
			analytics.enabled = false
			features.plugins = false
			model_providers.scripted = {name = "scripted", base_url = "{URL}/v1", wire_api = "responses"}`,
		run: "codex exec --skip-git-repo-check --dangerously-bypass-hook-trust", // nobody is there to open /hooks
		delegate: []hookStep{
			{"collaboration.spawn_agent", hookFields{"task_name": "help", "message": "Help", "fork_turns": "none"}},
			{"collaboration.wait_agent", hookFields{"timeout_ms": 300_000}},
		},
		own: []hookStep{
			{"clock.sleep", hookFields{"duration_ms": 1}}, {"clock__curr_time", hookFields{}}, {"goals__get_goal", hookFields{}},
			{"collaboration.list_agents", hookFields{}},
		},
	},
	{
		name: "gemini", shell: "run_shell_command", argument: "command",
		settingsFile: ".gemini/settings.json", settings: `{"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}}}`,
		run:      "GOOGLE_GEMINI_BASE_URL={URL} GEMINI_API_KEY=scripted gemini --yolo -p",
		delegate: []hookStep{{"invoke_agent", hookFields{"agent_name": "generalist", "prompt": "Help"}}},
		handBack: []hookStep{{"complete_task", hookFields{"result": "done"}}},
		own:      []hookStep{{"list_directory", hookFields{"dir_path": "."}}},
	},
}

func (a realAgent) commands(commands ...string) (steps []hookStep) {
	for _, command := range commands {
		steps = append(steps, hookStep{a.shell, hookFields{a.argument: command}})
	}
	return steps
}

// TestHookRealAgents installs the hook for the agents themselves, and runs each on a scripted model.
func TestHookRealAgents(t *testing.T) {
	for _, agent := range realAgents {
		t.Run(agent.name, func(t *testing.T) {
			programs := filepath.Dir(harness.Program(t, agent.name))
			home := newHookHome(t)
			project, bundle := filepath.Join(home.dir, "shop"), filepath.Join(home.dir, "policy")
			for name, text := range map[string]string{".env": "PASSWORD_HINT: first-pet", "card.txt": "card-number", "notes/todo": "work", "../other/file": ""} {
				harness.Write(t, filepath.Join(project, name), text)
			}
			home.shell(project, "groundwall hook bundle "+bundle, "")
			harness.Write(t, filepath.Join(bundle, "groundwall/shared/cards/cards.rego"),
				"package groundwall.shared.cards\n\ndeny_result contains \"no cards\" if contains(json.marshal(input.result), \"card-number\")\n")

			model := &hookModel{
				places:   strings.NewReplacer("{HOME}", home.dir, "{PROJECT}", project),
				script:   slices.Concat(agent.commands("touch allowed", "cat .env; touch denied", "rm -r notes", "cat card.txt"), agent.own, agent.delegate),
				subagent: slices.Concat(agent.commands("touch delegated", "cat .env; touch denied"), agent.handBack),
			}
			want := map[string]int{"deny": 2, "review": 1}
			if agent.name == "codex" { // it must tell the hook where a command runs
				model.script = append(model.script, hookStep{agent.shell, hookFields{"cmd": "touch held", "workdir": "{HOME}/other"}})
				want["review"]++
			}
			model.script = append(model.script, agent.commands("touch last")...)
			want["allow"] = len(model.script) + len(model.subagent) - len(agent.handBack) - want["deny"] - want["review"]
			server := httptest.NewServer(model)
			defer server.Close()
			harness.Write(t, filepath.Join(home.dir, agent.settingsFile), strings.ReplaceAll(agent.settings, "{URL}", server.URL))

			home.shell(project, "groundwall hook install "+agent.name+" --linger 0 --bundle "+bundle, "")
			run := "PATH=" + programs + ":$PATH " + strings.ReplaceAll(agent.run, "{URL}", server.URL) + " '" + agentsPrompt + "'"
			home.shell(project, run, "")
			if got := strings.Join(strings.Fields(home.shell(project, "ls -d * ../other/*", "")), " "); got != "../other/file allowed card.txt delegated last notes" {
				t.Errorf("the folders hold %s", got)
			}
			log := home.shell(project, "groundwall audit log --kind authority --format json", "")
			for decision, count := range want {
				if got := strings.Count(log, `"decision":"`+decision+`"`); got != count {
					t.Errorf("%d calls got %s; want %d\n%s", got, decision, count, home.shell(project, "groundwall audit log --kind authority", ""))
				}
			}
			for text, want := range map[string]bool{"Groundwall refused": true, "deletes many files": true, "no cards": true, "first-pet": false, "card-number": false} {
				if strings.Contains(model.read.String(), text) != want {
					t.Errorf("the model read %q: %v", text, !want)
				}
			}
			checkPinned(t, model.read.String())
		})
	}
}

// checkPinned demands that the bundle pins each tool that Claude Code or Gemini CLI offered, or Codex had in a namespace.
func checkPinned(t *testing.T, requests string) {
	t.Helper()
	pins, err := os.ReadFile(harness.Root("bundles/coding-agent/groundwall/pins/builtin/data.json"))
	offered := regexp.MustCompile(`"name":"(\w+)","description":"[^"]`).FindAllStringSubmatch(requests, -1)
	if err != nil || len(offered) == 0 {
		t.Fatalf("%d tools were offered; %v", len(offered), err)
	}
	unseen := []string{"DeferredToolPlaceholder", "exec", "clock", "collaboration"} // no hook is asked about these
	for _, tool := range offered {
		if !slices.Contains(unseen, tool[1]) && !regexp.MustCompile(`"name": "(clock|collaboration)?`+tool[1]+`"`).Match(pins) {
			t.Errorf("%s is not pinned", tool[1])
			unseen = append(unseen, tool[1])
		}
	}
}
