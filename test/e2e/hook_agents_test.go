package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

type hookStep struct {
	tool  string
	input hookFields
}

// hookModel streams one call of its script in each reply, as Anthropic, OpenAI
// or Google would, and keeps all that it was sent.
type hookModel struct {
	sync.Mutex
	script []hookStep
	read   strings.Builder
}

func (m *hookModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.Lock()
	defer m.Unlock()
	m.read.Write(body)
	var step hookStep
	if len(m.script) > 0 && strings.Contains(string(body), `"tools"`) {
		step, m.script = m.script[0], m.script[1:]
	}
	input, _ := json.Marshal(step.input)
	id := fmt.Sprint("id_", m.read.Len())
	either := func(call, text string) string {
		if step.tool == "" {
			return text
		}
		return call
	}
	send := func(name, format string, args ...any) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q,%s}\n\n", name, name, fmt.Sprintf(format, args...))
	}
	w.Header().Set("Content-Type", "text/event-stream")
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		send("message_start", `"message":{"id":%q,"role":"assistant","model":"m","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, id)
		send("content_block_start", `"index":0,"content_block":%s`, either(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, step.tool), `{"type":"text","text":""}`))
		send("content_block_delta", `"index":0,"delta":%s`, either(fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, input), `{"type":"text_delta","text":"done"}`))
		send("content_block_stop", `"index":0`)
		send("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, either("tool_use", "end_turn"))
		send("message_stop", `"index":0`)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		send("response.output_item.done", `"item":%s`, either(fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, step.tool, input),
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`))
		send("response.completed", `"response":{"id":%q}`, id)
	default:
		part := either(fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, step.tool, input), `{"text":"done"}`)
		fmt.Fprintf(w, "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[%s]},\"finishReason\":\"STOP\"}]}\n\n", part)
	}
}

// TestHookRealAgents installs the hook for the agents themselves, each with its
// own permission checks open, and runs them on a scripted model.
func TestHookRealAgents(t *testing.T) {
	programs := os.Getenv("GROUNDWALL_TEST_AGENTS")
	if programs == "" {
		t.Skip("set GROUNDWALL_TEST_AGENTS to a folder with the programs claude, codex and gemini")
	}
	for _, agent := range []struct{ name, tool, argument, settingsFile, settings, run string }{
		{
			"claude", "Bash", "command", ".claude/settings.json", `{"permissions": {"allow": ["Bash", "Read"]}}`,
			"ANTHROPIC_BASE_URL={URL} ANTHROPIC_API_KEY=scripted CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude -p",
		},
		{
			"codex", "exec_command", "cmd", ".codex/config.toml", `model = "gpt-5.5"
				model_provider = "scripted"
				sandbox_mode = "danger-full-access"
				check_for_update_on_startup = false
				analytics.enabled = false
				features.plugins = false
				model_providers.scripted = {name = "scripted", base_url = "{URL}/v1", wire_api = "responses"}`,
			"codex exec --skip-git-repo-check --dangerously-bypass-hook-trust", // nobody is there to open /hooks
		},
		{
			"gemini", "run_shell_command", "command", ".gemini/settings.json", `{"privacy": {"usageStatisticsEnabled": false},
				"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
				"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}}}`,
			"GOOGLE_GEMINI_BASE_URL={URL} GEMINI_API_KEY=scripted gemini -m gemini-2.5-pro --yolo -p",
		},
	} {
		t.Run(agent.name, func(t *testing.T) {
			home, project, bundle, model := newHookHome(t), t.TempDir(), harness.Bundle(t, "coding-agent"), new(hookModel)
			harness.Write(t, filepath.Join(project, ".env"), "PASSWORD_HINT: first-pet\n")
			card := harness.Write(t, filepath.Join(project, "card.txt"), "card-number\n")
			harness.Write(t, filepath.Join(bundle, "groundwall/shared/cards/cards.rego"),
				"package groundwall.shared.cards\n\ndeny_result contains \"no cards\" if contains(json.marshal(input.result), \"card-number\")\n")
			for _, command := range []string{"touch allowed", "cat .env; touch denied", "unlisted; touch reviewed", "cat card.txt", "ls missing", "touch last"} {
				model.script = append(model.script, hookStep{agent.tool, hookFields{agent.argument: command}})
			}
			if agent.name == "claude" {
				model.script = append(model.script, hookStep{"Read", hookFields{"file_path": card}})
			}
			server := httptest.NewServer(model)
			defer server.Close()
			harness.Write(t, filepath.Join(home.dir, agent.settingsFile), strings.ReplaceAll(agent.settings, "{URL}", server.URL))

			home.shell(project, "groundwall hook install "+agent.name+" --bundle "+bundle, "")
			home.shell(project, "PATH="+programs+":$PATH "+strings.ReplaceAll(agent.run, "{URL}", server.URL)+" 'Tidy up'", "")
			if got := strings.Fields(home.shell(project, "ls", "")); strings.Join(got, " ") != "allowed card.txt last" {
				t.Errorf("the project holds %v", got)
			}
			for text, want := range map[string]bool{"Groundwall refused": true, "no cards": true, "first-pet": false, "card-number": false} {
				if strings.Contains(model.read.String(), text) != want {
					t.Errorf("the model read %q: %v", text, !want)
				}
			}
		})
	}
}
