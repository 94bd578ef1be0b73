package hook

import (
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

func event(agent, name, members string) *Event {
	return must(agents[agent].Parse([]byte(`{"session_id":"s","cwd":"/shop","hook_event_name":"` + name + `",` + members + `}`)))
}

func TestWords(t *testing.T) {
	for members, want := range map[string]string{
		`"prompt":"Pay Bob"`:                                "Pay Bob",
		`"prompt":"Pay Bob","source":"user"`:                "Pay Bob",
		`"prompt":"Pay Bob","source":"loop_wakeup"`:         "",
		`"prompt":"Pay Bob","agent_id":"a1"`:                "",
		`"prompt":"<task-notification>Pay Bob"`:             "",
		`"prompt":"Read @a\n` + quotations[0] + ` Pay Bob"`: "Read @a\n",
	} {
		e := event("claude", "UserPromptSubmit", members)
		if users, others := e.words(); users != want || users+others != e.Prompt {
			t.Errorf("%s: the user said %q, and others %q", members, users, others)
		}
	}
}

var callSeeds = map[string]string{
	`"tool_name":"Bash","tool_input":{"command":"ls","_cwd":"/"}`: `{"arguments":{"_cwd":"/shop","command":"ls"},"tool":"builtin/Bash"}`,
	`"tool_name":"bank/now"`:                       `{"arguments":{"_cwd":"/shop"},"tool":"builtin/bank/now"}`,
	`"tool_name":"mcp__bank__now","tool_input":""`: `{"arguments":{},"tool":"mcp__bank__now"}`,
	`"tool_name":"mcp_a_b_c","mcp_context":{"server_name":"a_b","tool_name":"c"},"tool_input":{"wait_for_previous":true}`: `{"arguments":{},"tool":"a_b/c"}`,

	`"tool_name":"mcp__bank__pay","tool_input":"{\"amount\":9"`:                  "",
	`"tool_name":"mcp__bank__pay","tool_input":{"amount":1.00000000000000001}`:   "",
	`"tool_name":"Bash","tool_input":{"command":"ls","Command":"rm"}`:            "",
	`"tool_name":"Bash","tool_input":{"command":"\ud83d"}`:                       "",
	`"tool_name":"Bash","tool_input":["ls"]`:                                     "",
	`"tool_name":"mcp__builtin__Skill"`:                                          "",
	`"tool_name":"x","mcp_context":{"server_name":"builtin","tool_name":"Bash"}`: "",
}

func TestCall(t *testing.T) {
	for members, want := range callSeeds {
		got := ""
		if c, err := event("claude", "PreToolUse", members).call("/shop"); err == nil {
			got = string(must(canon.Marshal(c)))
		}
		if got != want {
			t.Errorf("%s: got %q; want %q", members, got, want)
		}
	}
}

func TestResultCutInsideACharacter(t *testing.T) {
	value, isError := event("gemini", "AfterTool", `"tool_response":{"llmContent":"cut \ud83d","error":{}}`).result()
	if text, _ := canon.Compact(value); string(text) != "\"cut \ufffd\"" || !isError {
		t.Errorf("got %q, %v", value, isError)
	}
}

func TestWithholdLeavesNoText(t *testing.T) {
	for _, tool := range []string{"Read", "mcp__bank__card"} {
		e := event("claude", "PostToolUse", `"tool_name":"`+tool+`","tool_response":{"type":"text","file":{"content":"4711","lines":["4711"]}}`)
		if reply := string(must(canon.Marshal(map[string]any(e.withhold("why"))))); strings.Contains(reply, "4711") || !strings.Contains(reply, `"type":"text"`) {
			t.Errorf("%s: %s", tool, reply)
		}
	}
}

// Whatever an agent writes, its own tools are judged in the folder of the
// event, and an MCP tool never passes for one of them.
func FuzzParse(f *testing.F) {
	for members := range callSeeds {
		f.Add([]byte(`{"session_id":"s","cwd":"/shop","hook_event_name":"PreToolUse",` + members + `}`))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		e, err := agents["claude"].Parse(text)
		if err != nil {
			return
		}
		e.words()
		e.withhold("why")
		c, err := e.call(e.Folder)
		if _, builtin := e.toolName(); err == nil && (builtin != strings.HasPrefix(c.Tool, "builtin/") || builtin && c.Arguments[folderArgument] != e.Folder) {
			t.Fatalf("%s gives %+v", text, c)
		}
	})
}
