package dialect

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// responsesWhole is a response that is not streamed.
type responsesWhole struct {
	*Transcript
	tries int
	usage json.RawMessage

	data     []byte
	response wire.Object
	try      Try
}

func (responses) whole(t *Transcript) Reply { return &responsesWhole{Transcript: t} }

func (r *responsesWhole) Take(_ string, data []byte) (err error) {
	if r.response, err = wire.ParseObject(data); err != nil {
		return err
	}
	if r.response.Has("error") {
		r.Write(r.response.With("output", array()).Bytes())
		return ErrFailed
	} else if !r.response.Has("output") {
		return errors.New("it has no output")
	}
	items, err := objects(r.response, "output")
	if err != nil {
		return err
	}
	r.data = data
	r.try, err = sortItems(r.response, items)
	return err
}

// sortItems divides the output of a response into calls and the rest.
func sortItems(response wire.Object, items []wire.Object) (Try, error) {
	t := Try{ID: response.Text("id")}
	for i, item := range items {
		switch isCall, err := t.sortItem(item); {
		case err != nil:
			return t, err
		case !isCall:
			t.Said = append(t.Said, item.Bytes())
			continue
		}
		status := item.Text("status")
		t.Calls = append(t.Calls, Call{ID: item.Text("call_id"), Raw: item.Bytes(), Cut: status == "incomplete" || status == "in_progress"})
		if i == len(items)-1 {
			markCut(t.Calls, response.Text("status"))
		}
	}
	if len(t.Calls) > MaxCalls {
		return t, errManyCalls
	}
	return t, nil
}

// sortItem reports whether an item is a call that the application would run.
func (t *Try) sortItem(item wire.Object) (isCall bool, _ error) {
	switch kind := kindOf(item); {
	case isCallItem(kind):
		isCall = true
	case kind == "message", kind == "reasoning":
	case isHosted(kind, item), kind == "compaction":
		t.Hosted = true
	default:
		return false, unknownShape("an item", kind)
	}
	return isCall, item.Unambiguous("type")
}

func (r *responsesWhole) End() (Try, error) {
	r.tries++
	r.usage, r.ID = addUsage(r.usage, r.response.Get("usage")), r.try.ID
	return r.try, nil
}

func (r *responsesWhole) Finish(text string, released []Call) {
	output := slices.Concat(r.try.Said, r.ending(r.try.Said, text, r.try.Calls, released))
	if untouched(r.tries, text, r.try.Calls, released) && r.response.Text("previous_response_id") == r.previous {
		r.Write(r.data)
		return
	}
	r.Write(r.named(r.response).With("output", output).With("usage", r.usage).Bytes())
}

// named returns a response with the ids that the application knows.
func (t *Transcript) named(response wire.Object) wire.Object {
	if response = response.With("id", t.ID); response.Has("previous_response_id") && t.previous != "" {
		return response.With("previous_response_id", t.previous)
	}
	return response
}

// ending notes the items that the model said, and returns those that follow
// them: the gateway's text and the released calls.
func (t *Transcript) ending(said []json.RawMessage, text string, made, released []Call) (items []json.RawMessage) {
	for _, item := range said {
		if item := object(item); kindOf(item) == "message" {
			words, _, _ := content(item, "content")
			t.Text.paragraph(words)
		}
	}
	own := func(prefix string, item wire.Object) {
		id := newID(prefix)
		if items = append(items, item.With("id", id).Bytes()); t.Own == nil {
			t.Own = map[string]json.RawMessage{}
		}
		t.Own[id] = items[len(items)-1]
	}
	if text != "" {
		own("msg_", build("type", "message", "role", "assistant", "status", "completed", "content", array(outputText(t.Text.paragraph(text)))))
	}
	for _, c := range released {
		if len(made) > 0 {
			items = append(items, c.Raw)
		} else {
			own("fc_", object(c.Raw)) // it was held in an earlier reply
		}
	}
	for _, item := range slices.Concat(said, items) {
		if id := object(item).Text("id"); id != "" {
			t.Items = append(t.Items, id)
		}
	}
	return items
}

func outputText(text string) wire.Object {
	return build("type", "output_text", "text", text, "annotations", array())
}

func (responses) blank(model string, stream bool) []string {
	usage := build("input_tokens", 0, "input_tokens_details", build("cached_tokens", 0),
		"output_tokens", 0, "output_tokens_details", build("reasoning_tokens", 0), "total_tokens", 0)
	response := build("id", newID("resp_"), "object", "response", "created_at", time.Now().Unix(), "model", model, "status", "completed",
		"output", array(), "tools", array(), "tool_choice", "auto", "parallel_tool_calls", true, "error", nil, "incomplete_details", nil, "usage", usage)
	if !stream {
		return []string{string(response.Bytes())}
	}
	return []string{
		string(build("type", "response.created", "response", response.With("status", "in_progress").With("usage", nil)).Bytes()),
		string(build("type", "response.completed", "response", response).Bytes()),
	}
}
