package dialect

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// chatWhole is a completion that is not streamed.
type chatWhole struct {
	*Transcript
	tries int
	usage json.RawMessage

	data          []byte
	body, message wire.Object
	choices       []wire.Object
	calls         []Call
}

func (chat) whole(t *Transcript) Reply { return &chatWhole{Transcript: t} }

func (c *chatWhole) Take(_ string, data []byte) (err error) {
	if c.body, err = wire.ParseObject(data); err != nil {
		return err
	}
	if c.choices, err = objects(c.body, "choices"); err != nil {
		return err
	}
	if len(c.choices) == 0 && c.body.Has("error") {
		c.Write(data)
		return ErrFailed
	} else if len(c.choices) == 0 || !c.choices[0].Has("message") {
		return errors.New("it has no message")
	}
	written, err := chatCalls(c.choices, "message", "delta")
	c.data, c.message, c.calls = data, c.choices[0].Object("message"), nil
	for _, made := range written {
		if unquote(made.Get("id")) == "" {
			c.data = nil
		}
		c.calls = append(c.calls, identified(made, "id"))
	}
	return err
}

// chatCalls returns the calls, or their pieces, under a key of the only choice.
// Calls in any other place where a client would find them are an error.
func chatCalls(choices []wire.Object, key, otherKey string) (calls []wire.Object, _ error) {
	for _, choice := range choices {
		index, _ := number(choice, "index")
		for _, name := range []string{key, otherKey} {
			holder := choice.Object(name)
			found, err := objects(holder, "tool_calls")
			switch err = errors.Join(err, choice.Unambiguous(name), holder.Unambiguous("function_call")); {
			case err != nil:
				return nil, err
			case holder.Has("function_call"):
				return nil, errors.New("it has a call in the old form, function_call")
			case len(found) > 0 && (name != key || len(choices) > 1 || index != 0):
				return nil, errors.New("it has calls outside the message of its one choice")
			case len(found) > MaxCalls:
				return nil, errManyCalls
			}
			calls = append(calls, found...)
		}
	}
	return calls, nil
}

func (c *chatWhole) End() (Try, error) {
	c.tries++
	c.usage = addUsage(c.usage, c.body.Get("usage"))
	markCut(c.calls, c.choices[0].Text("finish_reason"))
	return Try{Calls: c.calls, Said: array(c.message.Without("tool_calls", "annotations"))}, nil
}

func (c *chatWhole) Finish(text string, released []Call) {
	said, _, _ := content(c.message, "content")
	if c.Text.Add(said); c.data != nil && untouched(c.tries, text, c.calls, released) {
		c.Write(c.data)
		return
	}
	message := c.message.Without("tool_calls")
	if text != "" {
		message = message.With("content", said+c.Text.paragraph(text))
	}
	if len(released) > 0 {
		message = message.With("tool_calls", rawCalls(released))
	}
	c.choices[0] = c.choices[0].With("message", message).With("logprobs", nil).
		With("finish_reason", chatEndings.of(c.choices[0].Text("finish_reason"), c.calls, released))
	body := c.body.With("choices", array(c.choices...))
	if c.usage != nil {
		body = body.With("usage", c.usage)
	}
	c.Write(body.Bytes())
}

func (chat) blank(model string, stream bool) []string {
	head := build("id", newID("chatcmpl-"), "object", "chat.completion", "created", time.Now().Unix(), "model", model)
	opening := build("role", "assistant", "content", nil)
	if stream {
		chunk := head.With("object", "chat.completion.chunk").With("choices", array(build("index", 0, "delta", opening, "finish_reason", nil)))
		return []string{string(chunk.Bytes()), chatDone}
	}
	return []string{string(head.With("choices", array(build("index", 0, "message", opening))).
		With("usage", build("prompt_tokens", 0, "completion_tokens", 0, "total_tokens", 0)).Bytes())}
}
