package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// maxBlocks is how many blocks, or items, one streamed try may have.
const maxBlocks = 10_000

var errManyBlocks = fmt.Errorf("it is over the limit of %d parts", maxBlocks)

// anthropicStream is a message that comes in events.
type anthropicStream struct {
	*Transcript
	tries int
	usage json.RawMessage
	sent  int // blocks, which clients count on

	now, last anthropicTry
}

// anthropicTry is what has come of one try.
type anthropicTry struct {
	Try
	blocks         []*block
	byIndex        map[int]*block
	saidSize, held int
	usage          wire.Object
	closing, stop  wire.Object // the events message_delta and message_stop
	started        bool
}

// A block is a part of a message.
type block struct {
	start           wire.Object
	text            pieces
	input           []byte
	index           int // as the application has it
	isCall, stopped bool
}

func (anthropic) stream(t *Transcript) Reply { return &anthropicStream{Transcript: t} }

func (a *anthropicStream) Take(name string, data []byte) error {
	event, err := wire.ParseObject(data)
	if err != nil {
		return err
	}
	kind := cmp.Or(kindOf(event), name)
	switch {
	case name != "" && name != kind:
		return fmt.Errorf("an event is named %.60q, but its data says %.60q", name, kind)
	case kind == "ping":
		a.Event(kind, data)
	case kind == "error":
		a.Event(kind, data)
		return ErrFailed
	case kind == "message_start" && !a.now.started:
		return a.start(event)
	case !a.now.started:
		return unknownShape("a first event", kind)
	case kind == "content_block_start", kind == "content_block_delta", kind == "content_block_stop":
		return errors.Join(event.Unambiguous("type", "index", "content_block"), a.takeBlock(kind, event, data))
	case kind == "message_delta":
		a.now.closing, a.now.usage = event, overlay(a.now.usage, event.Object("usage"))
	case kind == "message_stop":
		a.now.stop = event
	default:
		return unknownShape("an event", kind)
	}
	return nil
}

// start opens the message, which may already have content.
func (a *anthropicStream) start(event wire.Object) error {
	message := event.Object("message")
	a.now.started, a.now.usage, a.now.byIndex = true, message.Object("usage"), map[int]*block{}
	if err := errors.Join(event.Unambiguous("message"), a.now.takeBlocks(message)); err != nil {
		return err
	}
	if a.tries == 0 {
		a.send(event.With("message", message.With("content", array())))
	}
	for _, said := range a.now.Said {
		a.Text.Add(object(said).Text("text"))
		a.sendBlock(object(said), nil)
	}
	return nil
}

func (a *anthropicStream) takeBlock(kind string, event wire.Object, data []byte) (err error) {
	t := &a.now
	index, _ := number(event, "index")
	b := t.byIndex[index]
	switch {
	case kind == "content_block_start":
		b = &block{start: event.Object("content_block"), index: a.sent}
		if b.isCall, err = t.sortBlock(b.start); err != nil {
			return err
		}
		if t.blocks, t.byIndex[index] = append(t.blocks, b), b; len(t.blocks) > maxBlocks {
			return errManyBlocks
		}
		if t.held += len(data); !b.isCall {
			a.Text.Add(unquote(b.start.Get("text")))
			a.sent++
		}
	case b == nil:
		return fmt.Errorf("it continues block %d, which never began", index)
	case kind == "content_block_stop":
		b.stopped = true
	case b.isCall:
		piece := unquote(event.Object("delta").Get("partial_json"))
		b.input, t.held = append(b.input, piece...), t.held+len(piece)
	default:
		delta := event.Object("delta")
		a.Text.Add(unquote(delta.Get("text")))
		t.keep(b, delta)
	}
	switch {
	case t.held > maxCallText:
		return errManyCalls
	case b.isCall:
	case b.index == index:
		a.Event(kind, data)
	default:
		a.Event(kind, event.With("index", b.index).Bytes())
	}
	return nil
}

// keep joins a block for a second try. Text may be cut short, but thinking is signed.
func (t *anthropicTry) keep(b *block, delta wire.Object) {
	for _, name := range []string{"text", "thinking", "signature", "content", "partial_json"} {
		piece := unquote(delta.Get(name))
		if piece == "" || t.saidSize > maxSaid {
			continue
		}
		if t.saidSize += len(piece); name == "partial_json" {
			b.input = append(b.input, piece...)
		} else {
			b.text.add(name, piece)
		}
	}
}

func (a *anthropicStream) End() (Try, error) {
	if a.now.closing == nil && a.now.stop == nil {
		return Try{}, errUnfinished
	}
	a.tries++
	a.last, a.now = a.now, anthropicTry{}
	t := &a.last
	a.usage = addUsage(a.usage, t.usage.Bytes())
	for i, b := range t.blocks {
		whole := b.text.onto(b.start)
		if len(b.input) > 0 && json.Valid(b.input) {
			whole = whole.With("input", json.RawMessage(b.input))
		} else if len(b.input) > 0 {
			whole = whole.With("input", string(b.input)) // which is refused, as no object
		}
		switch kind := kindOf(whole); {
		case b.isCall:
			if t.Calls = append(t.Calls, Call{ID: whole.Text("id"), Raw: whole.Bytes(), Cut: !b.stopped}); i == len(t.blocks)-1 {
				markCut(t.Calls, t.closing.Object("delta").Text("stop_reason"))
			}
		case kind == "text" && whole.Text("text") == "", kind == "thinking" && t.saidSize > maxSaid:
		default:
			t.Said = append(t.Said, whole.Bytes())
		}
	}
	if len(t.Calls) > MaxCalls {
		return Try{}, errManyCalls
	}
	return t.Try, nil
}

func (a *anthropicStream) Finish(text string, released []Call) {
	if text != "" {
		a.sendBlock(build("type", "text", "text", ""), build("type", "text_delta", "text", a.Text.paragraph(text)))
	}
	for _, made := range released {
		written := object(made.Raw)
		input := string(only(written, "input").Get("input"))
		a.sendBlock(written.With("input", wire.Object{}), build("type", "input_json_delta", "partial_json", cmp.Or(input, "{}")))
	}

	closing := a.last.closing
	if closing == nil {
		closing = build("type", "message_delta", "delta", build("stop_sequence", nil), "usage", a.usage)
	} else if a.tries > 1 {
		closing = closing.With("usage", a.usage)
	}
	delta := closing.Object("delta").Without("content")
	a.send(closing.With("delta", delta.With("stop_reason", anthropicEndings.of(delta.Text("stop_reason"), a.last.Calls, released))))
	a.send(overlay(build("type", "message_stop"), a.last.stop))
}

// sendBlock writes a block at once. Its delta may be nil.
func (a *anthropicStream) sendBlock(start, delta wire.Object) {
	a.send(build("type", "content_block_start", "index", a.sent, "content_block", start))
	if delta != nil {
		a.send(build("type", "content_block_delta", "index", a.sent, "delta", delta))
	}
	a.send(build("type", "content_block_stop", "index", a.sent))
	a.sent++
}

func (a *anthropicStream) send(event wire.Object) { a.Event(kindOf(event), event.Bytes()) }
