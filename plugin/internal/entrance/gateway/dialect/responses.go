package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// responses is OpenAI's Responses.
type responses struct{ openAI }

// hostedTools begin the types of the tools that run at the provider.
var hostedTools = []string{"web_search", "file_search", "x_search", "code_interpreter", "image_generation", "mcp", "tool_search"}

func isHosted(kind string, o wire.Object) bool {
	return o.Text("execution") != "client" && slices.ContainsFunc(hostedTools, func(hosted string) bool { return strings.HasPrefix(kind, hosted) })
}

func isCallItem(kind string) bool { return kind == "function_call" || kind == "custom_tool_call" }

func (api responses) Tools(tools json.RawMessage, keep func(Tool) bool) (kept []json.RawMessage, _ error) {
	items, err := list(tools)
	for _, item := range items {
		switch tool := object(item); kindOf(tool) {
		case "function", "custom":
			if keep(Tool{Name: tool.Text("name"), Definition: item}) {
				kept = append(kept, item)
			}
		case "namespace":
			if inner, _ := objects(tool, "tools"); slices.ContainsFunc(inner, isNamespace) {
				return nil, unchecked("a namespace inside another", "list its tools in the outer one")
			}
			members, err := api.Tools(tool.Get("tools"), func(t Tool) bool {
				t.Name = tool.Text("name") + "/" + t.Name
				return keep(t)
			})
			if err != nil {
				return nil, err
			} else if len(members) > 0 {
				kept = append(kept, tool.With("tools", members).Bytes())
			}
		default:
			if !isHosted(kindOf(tool), tool) {
				return nil, unchecked(fmt.Sprintf("a tool of the type %.60q", kindOf(tool)), "offer it as a function")
			}
			kept = append(kept, item)
		}
	}
	return kept, err
}

func isNamespace(tool wire.Object) bool { return kindOf(tool) == "namespace" }

func (responses) read(r *Request, recall Recall) error {
	switch {
	case r.body.Has("background") && string(r.body.Get("background")) != "false":
		return unchecked("a background response", `leave out "background"`)
	case r.body.Has("conversation"):
		return unchecked("a conversation that the provider keeps", `use "previous_response_id"`)
	}
	r.Previous, r.Stored, r.Unseen = r.body.Text("previous_response_id"), string(r.body.Get("store")) != "false", r.body.Has("prompt")
	r.instruct(unquote(r.body.Get("instructions")))
	if text := r.body.Get("input"); len(text) > 0 && text[0] == '"' {
		r.body = r.body.With("input", array(build("role", "user", "content", text)))
	}
	return r.eachItem("input", func(i int, item wire.Object) (err error) {
		if isOurs(unquote(item.Get("id"))) {
			if item, err = r.spellOut(i, item, recall); err != nil {
				return err
			}
		}
		return r.readItem(i, item)
	})
}

// spellOut makes an item that the gateway wrote fit for the provider, which does not know its id.
func (r *Request) spellOut(i int, item wire.Object, recall Recall) (wire.Object, error) {
	if isReference(item) {
		whole, err := recall(item.Text("id"))
		if whole == nil {
			return nil, cmp.Or(err, fmt.Errorf("the item %.80q is no longer kept: send it whole", item.Text("id")))
		}
		item = object(whole)
	}
	// The provider takes reasoning back only with the item that it led to, which was refused.
	for before := i - 1; before >= 0 && strings.HasPrefix(object(r.items[before]).Text("id"), "rs_"); before-- {
		r.items[before] = nil
	}
	item = item.Without("id")
	r.text, r.items[i] = nil, item.Bytes()
	return item, nil
}

func isReference(item wire.Object) bool {
	return kindOf(item) == "item_reference" || !item.Has("type") && !item.Has("role") && item.Has("id")
}

func (r *Request) readItem(i int, item wire.Object) (err error) {
	m := Message{Role: Assistant, item: i}
	switch kind := cmp.Or(kindOf(item), "message"); {
	case isReference(item):
		m.References = []string{item.Text("id")}
	case kind == "reasoning":
	case isCallItem(kind):
		m.Calls = []Call{{ID: unquote(item.Get("call_id")), Raw: r.items[i]}}
	case isCallItem(strings.TrimSuffix(kind, "_output")):
		m.Role, m.CallID = Result, unquote(item.Get("call_id"))
		m.Text, m.Opaque, err = content(item, "output")
	case kind != "message":
		r.Unseen = true
	default:
		m.Text, m.Opaque, err = content(item, "content")
		switch role := unquote(item.Get("role")); role {
		case "system", "developer":
			r.instruct(m.Text)
			return err
		case "user":
			m.Role = User
		case "assistant":
		default:
			return unknownRole(role)
		}
	}

	// The items of one reply are one message.
	if n := len(r.Messages); m.Role == Assistant && n > 0 && r.Messages[n-1].Role == Assistant && len(r.Messages[n-1].Text) < maxSaid {
		last := &r.Messages[n-1]
		if last.Calls, last.References = append(last.Calls, m.Calls...), append(last.References, m.References...); m.Text != "" {
			if r.joined.Len() == 0 {
				r.joined.WriteString(last.Text)
			}
			r.joined.WriteString("\n\n" + m.Text)
			last.Text = strings.TrimPrefix(r.joined.String(), "\n\n")
		}
	} else {
		r.joined.Reset()
		r.Messages = append(r.Messages, m)
	}
	return err
}

func (responses) withhold(item wire.Object, _ int, text string) wire.Object {
	return only(item, "type", "call_id").With("output", text)
}

func (responses) tell(said []json.RawMessage, refused []Refusal) []json.RawMessage {
	items := slices.Clone(said)
	for _, r := range refused {
		if made := object(r.wellFormed()); said == nil { // with its id, the provider would ask for its reasoning
			items = append(items, made.Without("id").Bytes())
		} else {
			items = append(items, made.Bytes())
		}
	}
	return append(items, outputsOf(refused)...)
}

func outputsOf(refused []Refusal) (items []json.RawMessage) {
	for _, r := range refused {
		items = append(items, build("type", kindOf(object(r.Call.Raw))+"_output", "call_id", r.Call.ID, "output", r.Why).Bytes())
	}
	return items
}
