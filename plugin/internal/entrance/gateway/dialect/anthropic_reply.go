package dialect

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// anthropicWhole is a message that is not streamed.
type anthropicWhole struct {
	*Transcript
	tries int
	usage json.RawMessage

	data []byte
	body wire.Object
	try  Try
}

func (anthropic) whole(t *Transcript) Reply { return &anthropicWhole{Transcript: t} }

func (a *anthropicWhole) Take(_ string, data []byte) (err error) {
	if a.body, err = wire.ParseObject(data); err != nil {
		return err
	}
	if !a.body.Has("content") && a.body.Has("error") {
		a.Write(data)
		return ErrFailed
	} else if !a.body.Has("content") {
		return errors.New("it has no content")
	}
	a.data, a.try = data, Try{}
	return a.try.takeBlocks(a.body)
}

// takeBlocks sorts the content of a message into calls and the rest.
func (t *Try) takeBlocks(message wire.Object) error {
	blocks, err := objects(message, "content")
	for _, block := range blocks {
		switch isCall, err := t.sortBlock(block); {
		case err != nil:
			return err
		case isCall:
			t.Calls = append(t.Calls, Call{ID: block.Text("id"), Raw: block.Bytes()})
		default:
			t.Said = append(t.Said, block.Bytes())
		}
	}
	if len(t.Calls) > MaxCalls {
		return errManyCalls
	}
	return err
}

// sortBlock reports whether a block is a call that the application would run.
func (t *Try) sortBlock(block wire.Object) (isCall bool, _ error) {
	switch kind := kindOf(block); {
	case kind == "tool_use":
		isCall = true
	case kind == "text", kind == "thinking", kind == "redacted_thinking":
	case kind == "server_tool_use", kind == "mcp_tool_use", kind == "container_upload", kind == "compaction", strings.HasSuffix(kind, "_tool_result"):
		t.Hosted = true
	default:
		return false, unknownShape("a block", kind)
	}
	return isCall, block.Unambiguous("type")
}

func (a *anthropicWhole) End() (Try, error) {
	a.tries++
	a.usage = addUsage(a.usage, a.body.Get("usage"))
	if blocks, _ := objects(a.body, "content"); len(blocks) > 0 && kindOf(blocks[len(blocks)-1]) == "tool_use" {
		markCut(a.try.Calls, a.body.Text("stop_reason"))
	}
	return a.try, nil
}

func (a *anthropicWhole) Finish(text string, released []Call) {
	said, _, _ := content(a.body, "content")
	if a.Text.Add(said); untouched(a.tries, text, a.try.Calls, released) {
		a.Write(a.data)
		return
	}
	blocks := append([]json.RawMessage{}, a.try.Said...)
	if text != "" {
		blocks = append(blocks, build("type", "text", "text", a.Text.paragraph(text)).Bytes())
	}
	a.Write(a.body.With("content", append(blocks, rawCalls(released)...)).With("usage", a.usage).
		With("stop_reason", anthropicEndings.of(a.body.Text("stop_reason"), a.try.Calls, released)).Bytes())
}

func (anthropic) blank(model string, stream bool) []string {
	usage := build("input_tokens", 0, "output_tokens", 0)
	message := build("id", newID("msg_"), "type", "message", "role", "assistant", "model", model, "content", array(),
		"stop_reason", nil, "stop_sequence", nil, "usage", usage)
	if !stream {
		return []string{string(message.Bytes())}
	}
	return []string{string(build("type", "message_start", "message", message).Bytes()), `{"type":"message_stop"}`}
}
