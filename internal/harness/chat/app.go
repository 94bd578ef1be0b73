package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// An App is an application's side of one conversation.
type App struct {
	Mode
	URL    string
	Header http.Header
	System string
	Tools  []Tool
	// History is sent with each request, but for what the provider has stored.
	History []Message

	// Wire is the last reply as it came, and Tokens the output tokens that it counted.
	Wire   string
	Tokens int

	previous string
	stored   int
}

// Fork returns another application that goes on from the same point.
func (a *App) Fork() *App {
	b := *a
	b.History, b.Header = slices.Clone(a.History), maps.Clone(a.Header)
	return &b
}

// Say sends the user's words, and returns the reply.
func (a *App) Say(t testing.TB, text string) Message {
	t.Helper()
	a.History = append(a.History, Message{Role: "user", Text: text})
	return a.Ask(t)
}

// Return sends the results of the last reply's calls, and returns the next.
func (a *App) Return(t testing.TB, results ...string) Message {
	t.Helper()
	calls := a.History[len(a.History)-1].Calls
	if len(calls) != len(results) {
		t.Fatalf("%d results for the reply %s", len(results), a.Wire)
	}
	for i, c := range calls {
		a.History = append(a.History, Message{Role: "tool", CallID: c.ID, Text: results[i]})
	}
	return a.Ask(t)
}

// Body returns the next request.
func (a *App) Body() string {
	items, tools := []any{}, []any{}
	if a.System != "" && a.API == Completions {
		items = append(items, object{"role": "system", "content": a.System})
	}
	for _, m := range a.History[a.stored:] {
		items = append(items, write(a.API, m)...)
	}
	for _, tool := range a.Tools {
		function := object{"name": tool.Name, "description": tool.Description, "parameters": tool.InputSchema}
		tools = append(tools, map[API]object{
			Completions: {"type": "function", "function": function},
			Responses:   with(function, object{"type": "function"}),
			Messages:    {"name": tool.Name, "description": tool.Description, "input_schema": tool.InputSchema},
		}[a.API])
	}
	body := object{"model": "scripted", "stream": a.Stream, "tools": tools}
	switch a.API {
	case Completions:
		body["messages"] = items
	case Messages:
		body["messages"], body["system"], body["max_tokens"] = items, a.System, 1024
	case Responses:
		if body["input"], body["instructions"], body["store"] = items, a.System, a.Stored; a.previous != "" {
			body["previous_response_id"] = a.previous
		}
	}
	return encode(body)
}

// Ask sends the history as it is, and adds the reply to it.
func (a *App) Ask(t testing.TB) Message {
	t.Helper()
	status, wire, err := harness.Send(t, http.MethodPost, a.URL+string(a.API), a.Header, a.Body())
	if err != nil || status != http.StatusOK {
		t.Fatalf("%d %s %v", status, wire, err)
	}
	return a.Receive(t, wire)
}

// Receive adds a reply to the history.
func (a *App) Receive(t testing.TB, wire string) Message {
	t.Helper()
	r := reader{Message: Message{Role: "assistant"}}
	if err := r.read(wire, a.Stream); err != nil {
		t.Fatalf("%v in: %s", err, wire)
	}
	if a.Wire, a.Tokens, a.History = wire, r.tokens, append(a.History, r.Message); a.Stored {
		a.previous, a.stored = r.id, len(a.History)
	}
	return r.Message
}

// An event is a reply, or an event of one, in any of the APIs.
type event struct {
	Type, ID        string
	Index           int
	OutputIndex     int `json:"output_index"`
	Choices         []struct{ Message, Delta *item }
	Output, Content []json.RawMessage
	Response        *event
	Item            *item
	Block           *item `json:"content_block"`
	Delta           json.RawMessage
	Error           any
	Usage           struct {
		Completion int `json:"completion_tokens"`
		Output     int `json:"output_tokens"`
	}
}

// A reader puts a reply together as SDKs do, which take an index for a place in a list.
type reader struct {
	Message
	id            string
	tokens, parts int
	ended         bool
}

func (r *reader) read(wire string, stream bool) error {
	if !stream {
		return r.take(wire)
	}
	for line := range strings.Lines(wire) {
		if data, ok := strings.CutPrefix(strings.TrimSpace(line), "data: "); data == "[DONE]" {
			r.ended = true
		} else if ok {
			if err := r.take(data); err != nil {
				return err
			}
		}
	}
	if !r.ended {
		return fmt.Errorf("the stream has no end")
	}
	return nil
}

func (r *reader) take(data string) error {
	var e event
	if err := json.Unmarshal([]byte(data), &e); err != nil || e.Error != nil {
		return fmt.Errorf("%v: %w", e.Error, err)
	}
	about := cmp.Or(e.Response, &e)
	r.id, r.tokens = cmp.Or(r.id, about.ID), cmp.Or(about.Usage.Completion, about.Usage.Output, r.tokens)
	var delta struct {
		Text    string
		Partial string `json:"partial_json"`
	}
	switch e.Type {
	case "response.output_item.added", "content_block_start":
		if r.parts++; e.Index+e.OutputIndex != r.parts-1 {
			return fmt.Errorf("part %d has another index", r.parts-1)
		} else if e.Block != nil && e.Block.Type == "tool_use" {
			r.Calls = append(r.Calls, Call{ID: e.Block.ID, Name: e.Block.Name})
		}
	case "content_block_delta":
		_ = json.Unmarshal(e.Delta, &delta) // it is part of what was just read
		if r.Text += delta.Text; delta.Partial != "" {
			r.Calls[len(r.Calls)-1].Arguments += delta.Partial
		}
	case "response.output_item.done":
		r.add(*e.Item)
	case "response.completed", "message_stop":
		r.ended = true
	}
	for _, written := range e.Output {
		var it item
		_ = json.Unmarshal(written, &it)
		r.add(it)
	}
	if e.Content != nil {
		r.add(item{Role: "assistant", Content: json.RawMessage(encode(e.Content))})
	}
	for _, choice := range e.Choices {
		if choice.Message != nil {
			r.add(*choice.Message)
			continue
		}
		r.Text += textOf(choice.Delta.Content)
		for _, piece := range choice.Delta.ToolCalls {
			if piece.Index == len(r.Calls) {
				r.Calls = append(r.Calls, Call{})
			} else if piece.Index > len(r.Calls) {
				return fmt.Errorf("call %d has another index", len(r.Calls))
			}
			c := &r.Calls[piece.Index]
			*c = Call{c.ID + piece.ID, c.Name + piece.Function.Name, c.Arguments + piece.Function.Arguments}
		}
	}
	return nil
}

func (r *reader) add(it item) { r.Message = read([]Message{r.Message}, it)[0] }
