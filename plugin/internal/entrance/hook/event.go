package hook

import (
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

// MaxEventBytes is the size of the largest event.
const MaxEventBytes = 64 << 20

// builtinServer is the server under which the agents' own tools are pinned.
const builtinServer = "builtin"

// folderArgument carries the working folder of a built-in tool's call. It
// moves from call to call, and contracts need it to place a relative path.
const folderArgument = "_cwd"

// standIn is the tool under which a bundle judges a built-in tool that it does not pin.
const standIn = builtinServer + "/unpinned"

// An Event is what an agent writes to its hook.
type Event struct {
	Name           string `json:"hook_event_name"`
	Session        string `json:"session_id"`
	Folder         string `json:"cwd"`
	PermissionMode string `json:"permission_mode"`
	Subagent       string `json:"agent_id"`

	Prompt string `json:"prompt"`
	Source string `json:"source"`
	// The assistant's reply has one name in Claude Code and Codex, and another in Gemini CLI.
	LastMessage    string `json:"last_assistant_message"`
	PromptResponse string `json:"prompt_response"`

	Tool   string         `json:"tool_name"`
	Input  jsontext.Value `json:"tool_input"`
	CallID string         `json:"tool_use_id"`
	MCP    struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	Response jsontext.Value `json:"tool_response"`
	Error    jsontext.Value `json:"error"`

	agent *Agent
	kind  kind
}

// Parse reads one of the agent's events.
func (a *Agent) Parse(text []byte) (*Event, error) {
	if len(text) == 0 {
		return nil, errors.New("there is no event on standard input")
	}
	e := &Event{agent: a}
	// Agents cut long output anywhere, even inside a character. A call is read
	// strictly later.
	if err := json.Unmarshal(text, e, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("the event cannot be read: %w", err)
	}
	switch e.kind = a.events[e.Name]; {
	case e.kind == 0:
		return nil, fmt.Errorf("%.40q is not an event of %s that this hook serves", e.Name, a.Name)
	case e.Session == "":
		return nil, errors.New("the event has no session_id")
	case !filepath.IsAbs(e.Folder) && e.Blocks():
		return nil, errors.New("the event's cwd is not an absolute path")
	}
	return e, nil
}

// Blocks reports whether a failure to serve the event must block it. To block
// the end of a reply would only make the agent go on, and a start cannot be blocked.
func (e *Event) Blocks() bool { return e.kind.blocks() }

func (k kind) blocks() bool { return k != answered && k != started }

// Both follow the user's words in a prompt, and hold what files or tools said.
var quotations = []string{"--- Content from referenced files ---", "<task-notification>"}

// words splits a prompt into what the user wrote and what others did. Agents
// also prompt themselves: to brief a subagent, or when a timer fires.
func (e *Event) words() (users, others string) {
	if e.Subagent != "" || e.Source != "" && e.Source != "user" && e.Source != "sdk" {
		return "", e.Prompt
	}
	end := len(e.Prompt)
	for _, marker := range quotations {
		if i := strings.Index(e.Prompt[:end], marker); i >= 0 {
			end = i
		}
	}
	return e.Prompt[:end], e.Prompt[end:]
}

// toolName returns a name that the registry knows. It knows MCP tools as
// Claude Code and Codex respell them, too.
func (e *Event) toolName() (name string, builtin bool) {
	switch {
	case e.MCP.Server != "":
		return e.MCP.Server + "/" + e.MCP.Tool, false
	case strings.HasPrefix(e.Tool, "mcp__"):
		return e.Tool, false
	}
	return builtinServer + "/" + e.Tool, true
}

// An unreadableCall keeps the text, so that a running gate can record its own refusal.
type unreadableCall struct {
	error
	text []byte
}

// call returns the event's call, as made in folder.
func (e *Event) call(folder string) (call.Call, error) {
	name, builtin := e.toolName()
	text, err := jsontext.AppendQuote([]byte(`{"name":`), name)
	if err != nil {
		return call.Call{}, err
	}
	if len(e.Input) > 0 {
		text = append(append(text, `,"arguments":`...), e.Input...)
	}
	text = append(text, '}')
	c, err := call.Parse(text)
	if err != nil {
		return call.Call{}, &unreadableCall{err, text}
	}
	if builtin {
		c.Arguments[folderArgument] = folder
		return c, nil
	}
	if strings.HasPrefix(name, builtinServer+"/") || strings.HasPrefix(name, "mcp__"+builtinServer+"__") {
		return call.Call{}, fmt.Errorf("an MCP server cannot be named %s, which stands for the agent's own tools", builtinServer)
	}
	if e.MCP.Server != "" {
		delete(c.Arguments, "wait_for_previous") // Gemini CLI adds this to every tool, for its own scheduler
	}
	return c, nil
}

// result returns what the model is about to read, and whether the tool failed.
func (e *Event) result() (value any, isError bool) {
	text := e.Response
	if e.kind == failed {
		text = e.Error
	}
	var fields map[string]jsontext.Value
	_ = json.Unmarshal(text, &fields, jsontext.AllowInvalidUTF8(true)) // it need not be an object
	if content, ok := fields["llmContent"]; ok {
		return jsonv1.RawMessage(content), fields["error"] != nil && fields["error"].Kind() != 'n'
	}
	return jsonv1.RawMessage(text), e.kind == failed || fields["isError"].Kind() == 't'
}
