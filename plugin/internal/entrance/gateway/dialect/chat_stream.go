package dialect

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const chatDone = "[DONE]"

// chatStream is a completion that comes in chunks.
type chatStream struct {
	*Transcript
	tries int
	usage json.RawMessage
	// head is what every chunk of ours begins with.
	head   wire.Object
	opened bool // a chunk has named the role, which clients would join with a second

	now, last chatTry
	calls     []Call // of the last try
}

// chatTry is what has come of one try.
type chatTry struct {
	said              pieces
	saidSize, held    int
	calls             []*chatCall
	finish, usageOnly wire.Object // chunks that wait for the end
	reason            string
	usage             json.RawMessage
	done              bool
}

func (chat) stream(t *Transcript) Reply { return &chatStream{Transcript: t} }

func (c *chatStream) Take(_ string, data []byte) error {
	if string(data) == chatDone {
		c.now.done = true
		return nil
	}
	chunk, err := wire.ParseObject(data)
	if err != nil {
		return err
	}
	if chunk.Has("error") {
		c.Event("", chunk.Without("choices").Bytes())
		return ErrFailed
	}
	choices, err := objects(chunk, "choices")
	if err != nil {
		return err
	}
	calls, err := chatCalls(choices, "delta", "message")
	if chunk.Has("usage") {
		c.now.usage = chunk.Get("usage")
	}
	switch {
	case err != nil:
		return err
	case len(choices) == 0 && chunk.Has("usage"):
		c.now.usageOnly = chunk
	case chunk.Get("choices") == nil:
		return unknownShape("an event", cmp.Or(kindOf(chunk), chunk.Text("object")))
	case len(choices) == 1 && cmp.Or(string(choices[0].Get("index")), "0") == "0":
		return c.takeChoice(data, chunk, choices[0], calls)
	case c.tries == 0: // a filter's report, or another choice's text
		c.Event("", data)
	}
	return nil
}

func (c *chatStream) takeChoice(data []byte, chunk, choice wire.Object, calls []wire.Object) error {
	if c.head == nil {
		c.head = only(chunk, "id", "object", "created", "model", "system_fingerprint", "service_tier")
	}
	delta := choice.Object("delta")
	c.now.keep(delta)
	text, _, _ := content(delta, "content")
	c.Text.Add(text)
	reason := unquote(choice.Get("finish_reason"))
	if reason == "" && len(calls) == 0 && c.tries == 0 {
		c.opened = c.opened || delta.Has("role")
		c.Event("", data)
		return nil
	}

	for _, piece := range calls {
		if err := c.now.join(piece); err != nil {
			return err
		}
	}
	if len(calls) > 0 {
		choice = choice.Without("logprobs") // they spell the call
	}
	if delta = delta.Without("tool_calls"); c.opened {
		delta = delta.Without("role")
	}
	if slices.ContainsFunc(delta.Names(), func(name string) bool { return delta.Has(name) && string(delta.Get(name)) != `""` }) {
		c.opened = c.opened || delta.Has("role")
		c.send(chunk.Without("usage"), choice.With("delta", delta).With("finish_reason", nil))
		choice, delta = choice.Without("logprobs"), nil
	}
	if reason != "" {
		c.now.reason, c.now.finish = reason, chunk.With("choices", array(choice.With("delta", delta)))
	}
	return nil
}

// send writes a chunk with one choice, under the id of the first try.
func (c *chatStream) send(chunk, choice wire.Object) {
	c.Event("", c.renamed(chunk).With("choices", array(choice)).Bytes())
}

func (c *chatStream) renamed(chunk wire.Object) wire.Object {
	if c.head.Has("id") {
		return chunk.With("id", c.head.Get("id"))
	}
	return chunk
}

// keep joins the text and the reasoning of a try.
func (t *chatTry) keep(delta wire.Object) {
	for _, name := range []string{"content", "reasoning_content", "reasoning"} {
		if text := unquote(delta.Get(name)); text != "" && t.saidSize < maxSaid {
			t.saidSize += len(text)
			t.said.add(name, text)
		}
	}
}

func (c *chatStream) End() (Try, error) {
	if c.now.reason == "" && !c.now.done {
		return Try{}, errUnfinished
	}
	c.tries++
	c.last, c.now, c.calls = c.now, chatTry{}, nil
	c.usage = addUsage(c.usage, c.last.usage)
	for _, made := range c.last.calls {
		c.calls = append(c.calls, made.whole())
	}
	markCut(c.calls, c.last.reason)
	return Try{Calls: c.calls, Said: array(c.last.said.onto(build("role", "assistant", "content", nil)))}, nil
}

func (c *chatStream) Finish(text string, released []Call) {
	add := func(delta wire.Object) {
		if !c.opened {
			delta, c.opened = delta.With("role", "assistant"), true
		}
		c.send(c.head, build("index", 0, "delta", delta, "finish_reason", nil))
	}
	if text != "" {
		add(build("content", c.Text.paragraph(text)))
	}
	for i, made := range released {
		add(build("tool_calls", array(object(made.Raw).With("index", i))))
	}

	finish, usageOnly := c.last.finish, c.last.usageOnly
	if finish == nil && (text != "" || len(released) > 0) {
		finish = c.head.With("choices", array(build("index", 0, "delta", wire.Object{})))
	}
	if finish != nil {
		if c.usage != nil && (finish.Has("usage") || usageOnly == nil) {
			finish = finish.With("usage", c.usage)
		}
		choices, _ := objects(finish, "choices")
		c.send(finish, choices[0].With("finish_reason", chatEndings.of(c.last.reason, c.calls, released)))
	}
	if usageOnly != nil {
		c.Event("", c.renamed(usageOnly).With("usage", c.usage).Bytes())
	}
	c.Event("", []byte(chatDone))
}
