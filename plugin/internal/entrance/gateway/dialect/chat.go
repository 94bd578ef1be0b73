package dialect

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// chat is OpenAI's Chat Completions.
type chat struct{ openAI }

// openAI is what its two APIs share.
type openAI struct{}

func (openAI) Error(status int, message string) []byte {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return build("error", build("message", message, "type", kind, "param", nil, "code", ourMark)).Bytes()
}

func (chat) Tools(tools json.RawMessage, keep func(Tool) bool) (kept []json.RawMessage, _ error) {
	items, err := list(tools)
	for _, item := range items {
		tool := object(item)
		definition := tool.Object("function")
		if definition == nil {
			definition = tool.Object("custom")
		}
		// Any other is a compatible server's own. A call of it would be refused, as of a tool that is not offered.
		if definition == nil || keep(Tool{Name: definition.Text("name"), Definition: item}) {
			kept = append(kept, item)
		}
	}
	return kept, err
}

var errLegacyFunctions = unchecked("the old form of function calling", `use "tools"`)

func (chat) read(r *Request, _ Recall) error {
	tools, _ := list(r.body.Get("tools"))
	switch choices, _ := number(r.body, "n"); {
	case r.body.Has("functions"):
		return errLegacyFunctions
	case choices > 1 && len(tools) > 0:
		return unchecked("a request for several choices", `leave out "n"`)
	case !r.body.Has("messages"):
		return errors.New(`the request has no "messages"`)
	}
	r.Unseen = r.body.Has("web_search_options") || r.body.Has("data_sources")
	return r.eachItem("messages", func(i int, item wire.Object) (err error) {
		m := Message{item: i}
		if m.Text, m.Opaque, err = content(item, "content"); err != nil {
			return err
		}
		switch role := unquote(item.Get("role")); role {
		case "system", "developer":
			r.instruct(m.Text)
			return nil
		case "user":
			m.Role = User
		case "tool":
			m.Role, m.CallID = Result, unquote(item.Get("tool_call_id"))
		case "assistant":
			var calls []json.RawMessage
			if calls, err = list(item.Get("tool_calls")); err != nil {
				return fmt.Errorf("tool_calls: %w", err)
			}
			m.Role = Assistant
			for _, c := range calls {
				m.Calls = append(m.Calls, Call{ID: unquote(object(c).Get("id")), Raw: c})
			}
		case "function":
			return errLegacyFunctions
		default:
			return unknownRole(role)
		}
		r.Messages = append(r.Messages, m)
		return nil
	})
}

func (chat) withhold(item wire.Object, _ int, text string) wire.Object {
	return only(item, "role", "tool_call_id", "name").With("content", text)
}

func (chat) tell(said []json.RawMessage, refused []Refusal) []json.RawMessage {
	message := build("role", "assistant", "content", nil)
	if len(said) > 0 {
		message = object(said[0])
	}
	var calls, results []json.RawMessage
	for _, r := range refused {
		calls = append(calls, r.wellFormed())
		results = append(results, build("role", "tool", "tool_call_id", r.Call.ID, "content", r.Why).Bytes())
	}
	return append(array(message.With("tool_calls", calls)), results...)
}
