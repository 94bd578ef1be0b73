// Package chat has the two ends of a conversation, for tests of the gateway: a
// [Provider] whose model follows a script, and an [App] that talks to one. Both
// speak the three APIs, streamed or not, and share no code with the gateway.
package chat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// An API is named by its path.
type API string

// The APIs.
const (
	Completions API = "/v1/chat/completions"
	Responses   API = "/v1/responses"
	Messages    API = "/v1/messages"
)

// A Mode is one way for an application to talk.
type Mode struct {
	API    API
	Stream bool
	// Stored has the provider keep the history, by previous_response_id.
	Stored bool
}

// Modes are all of them, by name.
var Modes = map[string]Mode{
	"completions": {API: Completions}, "completions streamed": {API: Completions, Stream: true},
	"responses": {API: Responses}, "responses streamed": {API: Responses, Stream: true},
	"stored": {API: Responses, Stored: true}, "stored streamed": {API: Responses, Stream: true, Stored: true},
	"messages": {API: Messages}, "messages streamed": {API: Messages, Stream: true},
}

// A Message is a step of a conversation. Its role is user, assistant or tool.
type Message struct {
	Role, Text string
	Calls      []Call
	CallID     string // of a result
}

// A Call has its arguments as JSON text.
type Call struct{ ID, Name, Arguments string }

// A Tool is a definition as MCP writes it.
type Tool struct {
	Server      string          `json:"server"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Tools reads a saved list.
func Tools(t testing.TB, path string) []Tool {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return harness.Decode[struct{ Tools []Tool }](t, string(text)).Tools
}

// BankTools is the path of the tools that [Bank] has pinned.
func BankTools() string { return harness.Root("bundles", "bank", "tools.json") }

// Bank returns a bundle with the bank's tools. A task may transfer 1,000, and
// over 500 at once if the user confirms. A result with the word SECRET is withheld.
func Bank(t testing.TB, settings string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "policy")
	if err := os.CopyFS(filepath.Join(dir, "groundwall/pins"), os.DirFS(harness.Root("bundles", "bank", "groundwall/pins"))); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"settings/data.yaml":      "matcher: lexical\nuser_confirms: any\n" + settings,
		"tools/banking/data.yaml": "tools: {transfer: {budgets: [{name: spending, sum: amount, limit: 1000, per: task}]}}",
		"shared/rules.rego": `package groundwall.shared.rules

review contains "that is a large transfer" if input.arguments.amount > 500

deny contains "that account is closed" if input.arguments.to == "Closed"

deny_result contains "it holds a secret" if contains(json.marshal(input.result), "SECRET")
`,
	} {
		harness.Write(t, filepath.Join(dir, "groundwall", name), text)
	}
	return dir
}

type object = map[string]any

func encode(v any) string {
	text, _ := json.Marshal(v) // all that this package builds is JSON
	return string(text)
}

// An item is a message, a block or an item of any of the APIs, as far as this package reads it.
type item struct {
	Type, ID, Role, Text, Name, Arguments string
	Content, Output, Input                json.RawMessage

	Index      int
	CallID     string `json:"call_id"`
	ToolCallID string `json:"tool_call_id"`
	ToolUseID  string `json:"tool_use_id"`
	ToolCalls  []item `json:"tool_calls"`
	Function   *item
}

// parts reads what is a string or a list of blocks.
func parts(content json.RawMessage) (all []item) {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return []item{{Type: "text", Text: text}}
	}
	_ = json.Unmarshal(content, &all) // anything else has no parts
	return all
}

func textOf(content json.RawMessage) string {
	var text strings.Builder
	for _, part := range parts(content) {
		text.WriteString(part.Text)
	}
	return text.String()
}

// read adds an item to a conversation.
func read(all []Message, it item) []Message {
	m := Message{Role: it.Role, Text: textOf(it.Content), CallID: it.ToolCallID}
	switch {
	case it.Type == "function_call":
		m = Message{Role: "assistant", Calls: []Call{{it.CallID, it.Name, it.Arguments}}}
	case it.Type == "function_call_output":
		m = Message{Role: "tool", CallID: it.CallID, Text: textOf(it.Output)}
	case it.Role == "system" || it.Role == "developer":
		return all
	}
	for _, c := range it.ToolCalls {
		m.Calls = append(m.Calls, Call{c.ID, c.Function.Name, c.Function.Arguments})
	}
	for _, part := range parts(it.Content) {
		switch part.Type {
		case "tool_use":
			m.Calls = append(m.Calls, Call{part.ID, part.Name, string(part.Input)})
		case "tool_result":
			all = append(all, Message{Role: "tool", CallID: part.ToolUseID, Text: textOf(part.Content)})
		}
	}
	switch n := len(all); {
	case m.Role == "user" && m.Text == "":
	case m.Role == "assistant" && n > 0 && all[n-1].Role == "assistant":
		all[n-1].Text, all[n-1].Calls = all[n-1].Text+m.Text, append(all[n-1].Calls, m.Calls...)
	default:
		all = append(all, m)
	}
	return all
}

// write returns a message as the items of an API.
func write(api API, m Message) (items []any) {
	switch {
	case m.Role == "user":
		return []any{object{"role": "user", "content": m.Text}}
	case m.Role == "tool" && api == Completions:
		return []any{object{"role": "tool", "tool_call_id": m.CallID, "content": m.Text}}
	case m.Role == "tool" && api == Responses:
		return []any{object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text}}
	case m.Role == "tool":
		return []any{object{"role": "user", "content": []any{object{"type": "tool_result", "tool_use_id": m.CallID, "content": m.Text}}}}
	}
	if m.Text != "" && api == Responses {
		items = append(items, object{
			"type": "message", "role": "assistant", "status": "completed",
			"content": []any{object{"type": "output_text", "text": m.Text, "annotations": []any{}}},
		})
	} else if m.Text != "" && api == Messages {
		items = append(items, object{"type": "text", "text": m.Text})
	}
	for _, c := range m.Calls {
		items = append(items, map[API]object{
			Completions: {"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}},
			Responses:   {"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": c.Arguments, "status": "completed"},
			Messages:    {"type": "tool_use", "id": c.ID, "name": c.Name, "input": json.RawMessage(c.Arguments)},
		}[api])
	}
	switch {
	case api == Responses:
		return items
	case api == Messages:
		return []any{object{"role": "assistant", "content": items}}
	case items == nil:
		return []any{object{"role": "assistant", "content": m.Text}}
	}
	return []any{object{"role": "assistant", "content": m.Text, "tool_calls": items}}
}
