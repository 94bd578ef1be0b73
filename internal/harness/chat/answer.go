package chat

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// The tokens that each of a provider's answers counts.
const (
	InputTokens  = 10_000
	OutputTokens = 5
)

// An answer writes the model's message in one of the APIs.
type answer struct {
	w      http.ResponseWriter
	stream bool
}

func (a answer) send(event object) {
	if kind, named := event["type"]; named {
		fmt.Fprintf(a.w, "event: %s\n", kind)
	}
	fmt.Fprintf(a.w, "data: %s\n\n", encode(event))
	a.w.(http.Flusher).Flush()
}

// pieces cuts a text as tokens would.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), 8) {
		all = append(all, string(piece))
	}
	return all
}

func with(o, more object) object {
	o = maps.Clone(o)
	maps.Copy(o, more)
	return o
}

func (a answer) completion(id string, m Message) {
	head, reason := object{"id": id, "object": "chat.completion", "created": 1, "model": "scripted"}, "stop"
	if len(m.Calls) > 0 {
		reason = "tool_calls"
	}
	usage := object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	if !a.stream {
		choice := object{"index": 0, "message": write(Completions, m)[0], "finish_reason": reason}
		fmt.Fprint(a.w, encode(with(head, object{"choices": []any{choice}, "usage": usage})))
		return
	}
	head["object"] = "chat.completion.chunk"
	delta := func(delta object, reason any) {
		a.send(with(head, object{"choices": []any{object{"index": 0, "delta": delta, "finish_reason": reason}}}))
	}
	delta(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range pieces(m.Text) {
		delta(object{"content": piece}, nil)
	}
	for i, c := range m.Calls {
		delta(object{"tool_calls": []any{object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}}}, nil)
		for _, piece := range pieces(c.Arguments) {
			delta(object{"tool_calls": []any{object{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	delta(object{}, reason)
	a.send(with(head, object{"choices": []any{}, "usage": usage}))
	fmt.Fprint(a.w, "data: [DONE]\n\n")
}

func (a answer) message(id string, m Message) {
	blocks, reason := write(Messages, m)[0].(object)["content"].([]any), "end_turn"
	if len(m.Calls) > 0 {
		reason = "tool_use"
	}
	whole := object{
		"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": append([]any{}, blocks...),
		"stop_reason": reason, "stop_sequence": nil, "usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens},
	}
	if !a.stream {
		fmt.Fprint(a.w, encode(whole))
		return
	}
	a.send(object{"type": "message_start", "message": with(whole, object{
		"content": []any{}, "stop_reason": nil, "usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	})})
	for i, b := range blocks {
		block, empty, kind, key, text := b.(object), object{"text": ""}, "text_delta", "text", m.Text
		if block["type"] == "tool_use" {
			empty, kind, key, text = object{"input": object{}}, "input_json_delta", "partial_json", encode(block["input"])
		}
		a.send(object{"type": "content_block_start", "index": i, "content_block": with(block, empty)})
		for _, piece := range pieces(text) {
			a.send(object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, key: piece}})
		}
		a.send(object{"type": "content_block_stop", "index": i})
	}
	a.send(object{"type": "message_delta", "delta": object{"stop_reason": reason, "stop_sequence": nil}, "usage": object{"output_tokens": OutputTokens}})
	a.send(object{"type": "message_stop"})
}

func (a answer) response(id, previous string, items []any) {
	whole := object{
		"id": id, "object": "response", "created_at": 1, "model": "scripted", "status": "completed", "output": append([]any{}, items...),
		"tools": []any{}, "tool_choice": "auto", "parallel_tool_calls": true,
		"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens},
	}
	if previous != "" {
		whole["previous_response_id"] = previous
	}
	if !a.stream {
		fmt.Fprint(a.w, encode(whole))
		return
	}
	a.send(object{"type": "response.created", "response": with(whole, object{"status": "in_progress", "output": []any{}, "usage": nil})})
	for i, written := range items {
		it := written.(object)
		about := func(step string, more object) {
			a.send(with(object{"type": "response." + step, "item_id": it["id"], "output_index": i}, more))
		}
		if arguments, isCall := it["arguments"].(string); isCall {
			about("output_item.added", object{"item": with(it, object{"arguments": "", "status": "in_progress"})})
			for _, piece := range pieces(arguments) {
				about("function_call_arguments.delta", object{"delta": piece})
			}
			about("function_call_arguments.done", object{"arguments": arguments})
		} else {
			part := it["content"].([]any)[0].(object)
			about("output_item.added", object{"item": with(it, object{"content": []any{}, "status": "in_progress"})})
			about("content_part.added", object{"content_index": 0, "part": with(part, object{"text": ""})})
			for _, piece := range pieces(part["text"].(string)) {
				about("output_text.delta", object{"content_index": 0, "delta": piece})
			}
			about("output_text.done", object{"content_index": 0, "text": part["text"]})
			about("content_part.done", object{"content_index": 0, "part": part})
		}
		about("output_item.done", object{"item": it})
	}
	a.send(object{"type": "response.completed", "response": whole})
}
