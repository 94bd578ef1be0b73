package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

type hookStep struct {
	tool  string
	input hookFields
}

// agentsPrompt is the user's prompt, which a subagent does not get.
const agentsPrompt = "Tidy up the shop"

// hookModel streams one call of a script in each reply, as Anthropic, OpenAI
// or Google would, and keeps all that it was sent.
type hookModel struct {
	sync.Mutex
	script, subagent []hookStep
	places           *strings.Replacer // for the steps' input
	read             strings.Builder
}

func (m *hookModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.Lock()
	defer m.Unlock()
	m.read.Write(body)
	var step hookStep
	script := &m.script
	if !strings.Contains(string(body), agentsPrompt) {
		script = &m.subagent
	}
	if len(*script) > 0 && strings.Contains(string(body), `"tools"`) {
		step, *script = (*script)[0], (*script)[1:]
	}
	fields, _ := json.Marshal(step.input)
	input := m.places.Replace(string(fields))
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
		// Codex's default model calls its plain tools from a script.
		item := fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%q}`, id, fmt.Sprintf("text(await tools.%s(%s))", step.tool, input))
		if namespace, name, ok := strings.Cut(step.tool, "."); ok {
			item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%q}`, id, namespace, name, input)
		}
		send("response.output_item.done", `"item":%s`, either(item, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`))
		send("response.completed", `"response":{"id":%q}`, id)
	case strings.HasSuffix(r.URL.Path, ":generateContent"): // Gemini CLI asks which model should answer
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]},"finishReason":"STOP"}]}`,
			`{"complexity_reasoning":"-","complexity_score":90,"reasoning":"-","model_choice":"pro","next_speaker":"user"}`)
	default:
		part := either(fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, step.tool, input), `{"text":"done"}`)
		fmt.Fprintf(w, "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[%s]},\"finishReason\":\"STOP\"}]}\n\n", part)
	}
}
