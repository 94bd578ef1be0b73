package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// anthropic is Anthropic's Messages.
type anthropic struct{}

var anthropicErrors = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnsupportedMediaType:  "invalid_request_error",
	http.StatusForbidden:             "permission_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
}

func (anthropic) Error(status int, message string) []byte {
	return build("type", "error", "error", build("type", cmp.Or(anthropicErrors[status], "api_error"), "message", message)).Bytes()
}

func (anthropic) Tools(tools json.RawMessage, keep func(Tool) bool) (kept []json.RawMessage, _ error) {
	items, err := list(tools)
	for _, item := range items {
		tool := object(item)
		builtIn := tool.Has("type") && kindOf(tool) != "custom" && !tool.Has("description") && !tool.Has("input_schema")
		// Whether such a tool runs at the provider shows only in the reply.
		if builtIn && !tool.Has("name") || keep(Tool{Name: tool.Text("name"), Definition: item, BuiltIn: builtIn}) || builtIn {
			kept = append(kept, item)
		}
	}
	return kept, err
}

func (anthropic) read(r *Request, _ Recall) error {
	if !r.body.Has("messages") {
		return errors.New(`the request has no "messages"`)
	}
	system, _, err := content(r.body, "system")
	if r.instruct(system); err != nil {
		return err
	}
	return r.eachItem("messages", func(i int, item wire.Object) (err error) {
		var blocks []wire.Object
		if text := item.Get("content"); len(text) > 0 && text[0] == '"' {
			blocks = []wire.Object{build("type", json.RawMessage(`"text"`), "text", text)}
		} else if blocks, err = objects(item, "content"); err != nil {
			return err
		}
		switch role := unquote(item.Get("role")); role {
		case "system":
			text, _ := textOf(blocks)
			r.instruct(text)
		case "user":
			return r.readUserBlocks(i, blocks)
		case "assistant":
			m := Message{Role: Assistant}
			m.Text, _ = textOf(blocks)
			for _, block := range blocks {
				if kindOf(block) == "tool_use" {
					m.Calls = append(m.Calls, Call{ID: unquote(block.Get("id")), Raw: block.Bytes()})
				}
			}
			r.Messages = append(r.Messages, m)
		default:
			return unknownRole(role)
		}
		return nil
	})
}

// readUserBlocks tells the results in a user's message from the user's words.
func (r *Request) readUserBlocks(item int, blocks []wire.Object) (err error) {
	var own []wire.Object
	for part, block := range blocks {
		if kindOf(block) != "tool_result" {
			own = append(own, block)
			continue
		}
		m := Message{Role: Result, CallID: unquote(block.Get("tool_use_id")), Failed: block.True("is_error"), item: item, part: part}
		if m.Text, m.Opaque, err = content(block, "content"); err != nil {
			return err
		}
		r.Messages = append(r.Messages, m)
	}
	if len(own) > 0 {
		m := Message{Role: User}
		m.Text, m.Opaque = textOf(own)
		r.Messages = append(r.Messages, m)
	}
	return nil
}

func (anthropic) withhold(item wire.Object, part int, text string) wire.Object {
	blocks, _ := list(item.Get("content"))
	blocks[part] = only(object(blocks[part]), "type", "tool_use_id", "cache_control").With("content", text).With("is_error", true).Bytes()
	return item.With("content", blocks)
}

func (anthropic) tell(said []json.RawMessage, refused []Refusal) []json.RawMessage {
	blocks, results := slices.Clone(said), []json.RawMessage{}
	for _, r := range refused {
		blocks = append(blocks, r.wellFormed())
		results = append(results, build("type", "tool_result", "tool_use_id", r.Call.ID, "content", r.Why, "is_error", true).Bytes())
	}
	return array(build("role", "assistant", "content", blocks), build("role", "user", "content", results))
}
