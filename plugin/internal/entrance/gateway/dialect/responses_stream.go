package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// textEvents begin the names of the events that continue an item which is no call.
var textEvents = []string{"output_text", "content_part", "refusal", "reasoning", "audio"}

// responsesStream is a response that comes in events.
type responsesStream struct {
	*Transcript
	tries        int
	usage        json.RawMessage
	events, sent int               // events and items, which clients count on
	said         []json.RawMessage // by every try

	now   responsesTry
	last  wire.Object // the event that ended the last try
	calls []Call
}

// responsesTry is what has come of one try.
type responsesTry struct {
	// places has the application's index for each of the provider's, or -1 for a call.
	places   map[int]int
	done     []wire.Object
	doneSize int
	ending   wire.Object
}

func (responses) stream(t *Transcript) Reply { return &responsesStream{Transcript: t} }

func (r *responsesStream) Take(name string, data []byte) error {
	if string(data) == chatDone { // some compatible servers send it
		return nil
	}
	event, err := wire.ParseObject(data)
	if err != nil {
		return err
	}
	if err := event.Unambiguous("type", "item", "response", "output_index"); err != nil {
		return err
	}
	kind := cmp.Or(kindOf(event), name)
	step, ours := strings.CutPrefix(kind, "response.")
	switch {
	case name != "" && name != kind:
		return fmt.Errorf("an event is named %.60q, but its data says %.60q", name, kind)
	case kind == "error" || kind == "" && event.Has("error"):
		r.Event("error", data)
		return ErrFailed
	case kind == "keepalive" || kind == "ping":
		r.WriteString(":\n\n")
	case !ours:
		return unknownShape("an event", kind)
	case step == "created", step == "in_progress", step == "queued", step == "failed":
		return r.takeState(step, event)
	case step == "completed", step == "incomplete":
		r.now.ending = event
	case step == "output_item.added", step == "output_item.done":
		return r.takeItem(step, event)
	case strings.HasPrefix(step, "function_call_arguments."), strings.HasPrefix(step, "custom_tool_call_input."):
		// The whole call comes again.
	case isHosted(step, nil), slices.ContainsFunc(textEvents, func(prefix string) bool { return strings.HasPrefix(step, prefix) }):
		return r.pass(event.Without("item", "response"))
	default:
		return unknownShape("an event", kind)
	}
	return nil
}

// takeState passes on an event that has the response before its end.
func (r *responsesStream) takeState(step string, event wire.Object) error {
	response := event.Object("response")
	if r.ID = cmp.Or(r.ID, response.Text("id")); r.tries == 0 || step == "failed" {
		r.send(event.With("response", r.named(response).With("output", array())))
	}
	if step == "failed" {
		return errors.Join(ErrFailed, response.Unambiguous("output"))
	}
	return response.Unambiguous("output")
}

func (r *responsesStream) takeItem(step string, event wire.Object) error {
	t, item := &r.now, event.Object("item")
	isCall, err := new(Try).sortItem(item)
	if err != nil {
		return err
	}
	if t.places == nil {
		t.places = map[int]int{}
	}
	index, _ := number(event, "output_index")
	if _, begun := t.places[index]; isCall {
		t.places[index] = -1
	} else if !begun || step == "output_item.added" {
		t.places[index] = r.sent
		r.sent++
	}
	if step == "output_item.done" {
		t.done, t.doneSize = append(t.done, item), t.doneSize+len(event.Get("item"))
	}
	switch {
	case len(t.places) > maxBlocks || len(t.done) > maxBlocks:
		return errManyBlocks
	case t.doneSize > 4*maxCallText:
		return fmt.Errorf("its items are over the limit of %d MiB", 4*maxCallText>>20)
	case isCall:
		return nil
	}
	return r.pass(event)
}

// pass sends an event about an item, unless that is a call.
func (r *responsesStream) pass(event wire.Object) error {
	index, placed := number(event, "output_index")
	switch place, begun := r.now.places[index]; {
	case !placed:
		r.send(event)
	case !begun:
		return fmt.Errorf("it continues item %d, which never began", index)
	case place >= 0:
		r.send(event.With("output_index", place))
	}
	return nil
}

func (r *responsesStream) send(event wire.Object) {
	r.Event(kindOf(event), event.With("sequence_number", r.events).Bytes())
	r.events++
}

func (r *responsesStream) End() (Try, error) {
	t := r.now
	if t.ending == nil {
		return Try{}, errUnfinished
	}
	response := t.ending.Object("response")
	items, err := objects(response, "output")
	if err != nil {
		return Try{}, err
	} else if len(items) == 0 { // some servers do not repeat them
		items = t.done
	}
	try, err := sortItems(response, items)
	r.tries++
	r.now, r.last, r.calls, r.said = responsesTry{}, t.ending, try.Calls, append(r.said, try.Said...)
	r.usage, r.ID = addUsage(r.usage, response.Get("usage")), cmp.Or(r.ID, try.ID)
	return try, err
}

func (r *responsesStream) Finish(text string, released []Call) {
	ending := r.ending(r.said, text, r.calls, released)
	for _, item := range ending {
		r.sendItem(object(item))
	}
	response := r.named(r.last.Object("response")).With("output", slices.Concat(r.said, ending)).With("usage", r.usage)
	r.send(r.last.With("response", response))
}

// sendItem writes the events of a call or of a message, at once.
func (r *responsesStream) sendItem(item wire.Object) {
	about := func(step string, members ...any) {
		r.send(append(build("type", "response."+step, "item_id", item.Text("id"), "output_index", r.sent), build(members...)...))
	}
	begin := func(emptied string, empty any) {
		r.send(build("type", "response.output_item.added", "output_index", r.sent, "item", item.With(emptied, empty).With("status", "in_progress")))
	}
	switch kindOf(item) {
	case "function_call":
		begin("arguments", "")
		about("function_call_arguments.delta", "delta", item.Text("arguments"))
		about("function_call_arguments.done", "name", item.Text("name"), "arguments", item.Text("arguments"))
	case "custom_tool_call":
		begin("input", "")
		about("custom_tool_call_input.delta", "delta", item.Text("input"))
		about("custom_tool_call_input.done", "input", item.Text("input"))
	default:
		text, _, _ := content(item, "content")
		begin("content", array())
		about("content_part.added", "content_index", 0, "part", outputText(""))
		about("output_text.delta", "content_index", 0, "delta", text, "logprobs", array())
		about("output_text.done", "content_index", 0, "text", text, "logprobs", array())
		about("content_part.done", "content_index", 0, "part", outputText(text))
	}
	r.send(build("type", "response.output_item.done", "output_index", r.sent, "item", item))
	r.sent++
}
