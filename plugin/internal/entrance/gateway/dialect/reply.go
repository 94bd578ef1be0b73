package dialect

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

const (
	// MaxCalls is how many calls one reply may have.
	MaxCalls = 128
	// maxCallText bounds the calls of a reply while they stream in.
	maxCallText = 4 * canon.MaxCallBytes
	// maxSaid is how much of a streamed reply is kept for a second try.
	maxSaid = 1 << 20
	// MaxTail is how much of the end of the assistant's text is kept for the user's answer.
	MaxTail = 32 << 10
)

// ErrFailed means that the provider reported an error inside its reply, which is passed on.
var ErrFailed = errors.New("the provider's reply failed")

var (
	errUnfinished = errors.New("it ended before the model had finished")
	errManyCalls  = fmt.Errorf("its calls are over the limit of %d, or of %d MiB together", MaxCalls, maxCallText>>20)
)

func unknownShape(what, kind string) error {
	return fmt.Errorf("it has %s of an unknown kind, %.60q, which could be a tool call", what, kind)
}

// A Reply makes one reply for the application from one or more tries of the model.
type Reply interface {
	// Take reads a whole body, or the data of an event and its name.
	Take(event string, data []byte) error
	// End returns the try that was read. Take may then read another.
	End() (Try, error)
	// Finish ends the reply with the gateway's own text, and the calls that may run.
	Finish(text string, released []Call)
}

// A Try is one answer of the model.
type Try struct {
	Calls []Call
	// Said is all else that it wrote, for [Request.Tell].
	Said []json.RawMessage
	// Hosted says that a tool ran at the provider, so the model has read what we have not.
	Hosted bool
	// ID is the name under which the provider keeps it, if it does.
	ID string
}

// Words returns the text that the user is shown of a try, and whether that is all of it.
func (t Try) Words() (text string, whole bool) {
	size := 0
	for _, said := range t.Said {
		part := object(said)
		words, _, _ := content(part, "content")
		text, size = text+words+part.Text("text"), size+len(said)
	}
	return text, size < maxSaid
}

// NewReply returns a reply to r, which is written to t.
func (r *Request) NewReply(t *Transcript, stream bool) Reply {
	if t.previous = r.Previous; stream {
		return r.api.stream(t)
	}
	return r.api.whole(t)
}

// OwnReply is [Request.NewReply] for a reply that no model is asked for. It only needs to be finished.
func (r *Request) OwnReply(t *Transcript) (Reply, error) {
	reply := r.NewReply(t, r.Stream)
	for _, data := range r.api.blank(r.Model, r.Stream) {
		if err := reply.Take("", []byte(data)); err != nil {
			return nil, err
		}
	}
	_, err := reply.End()
	return reply, err
}

// A Transcript holds what is ready to be sent to the application, and enough
// of what was sent to know the reply when it comes back.
type Transcript struct {
	bytes.Buffer
	Text Text
	// ID and Items name the reply and its parts, where a request can refer to them.
	ID    string
	Items []string
	// Own are those of the items that the provider does not have.
	Own map[string]json.RawMessage

	previous string
}

// Event writes a server-sent event. In JSON a line break is only white space.
func (t *Transcript) Event(name string, data []byte) {
	if name != "" {
		t.WriteString("event: " + name + "\n")
	}
	if bytes.ContainsAny(data, "\r\n") {
		data = []byte(strings.NewReplacer("\r", " ", "\n", " ").Replace(string(data)))
	}
	t.WriteString("data: ")
	t.Write(data)
	t.WriteString("\n\n")
}

// ErrorEvent ends a stream with the body of an error.
func (t *Transcript) ErrorEvent(api API, body []byte) {
	switch failure := object(body); api {
	case Chat:
		t.Event("", body)
	case Responses: // the API has the members at the top, and clients raise on "error"
		inner := failure.Object("error")
		t.Event("error", failure.With("type", "error").With("code", inner.Get("code")).With("message", inner.Get("message")).
			With("param", nil).With("sequence_number", 0).Bytes())
	default:
		t.Event("error", body)
	}
}

// Text takes the assistant's words in pieces, in constant room.
type Text struct {
	digest hash.Hash
	tail   []byte
}

// Add takes the next piece.
func (t *Text) Add(piece string) {
	if t.digest == nil {
		t.digest = sha256.New()
	}
	t.digest.Write(withoutSpace(piece))
	if t.tail = append(t.tail, piece...); len(t.tail) > 2*MaxTail {
		t.tail = append(t.tail[:0], t.tail[len(t.tail)-MaxTail:]...)
	}
}

// Sum returns the [Digest] of the text.
func (t *Text) Sum() [sha256.Size]byte {
	t.Add("")
	return [sha256.Size]byte(t.digest.Sum(nil))
}

// String returns the [Tail] of the text.
func (t *Text) String() string { return Tail(string(t.tail)) }

// paragraph returns the gateway's own text as it follows what is there, and adds it.
func (t *Text) paragraph(text string) string {
	if len(t.tail) > 0 {
		text = "\n\n" + text
	}
	t.Add(text)
	return text
}

// Digest identifies a text, however a client has trimmed it or joined its parts.
func Digest(text string) [sha256.Size]byte { return sha256.Sum256(withoutSpace(text)) }

// Tail returns the last [MaxTail] bytes of text.
func Tail(text string) string { return strings.ToValidUTF8(text[max(0, len(text)-MaxTail):], "") }

func withoutSpace(text string) []byte {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if text[i] > ' ' {
			kept = append(kept, text[i])
		}
	}
	return kept
}

// pieces joins the streamed members of an object, each a string.
type pieces struct {
	names []string
	texts map[string][]byte
}

func (p *pieces) add(name, text string) {
	if p.texts == nil {
		p.texts = map[string][]byte{}
	}
	if _, seen := p.texts[name]; !seen {
		p.names = append(p.names, name)
	}
	p.texts[name] = append(p.texts[name], text...)
}

// onto returns o with the joined members.
func (p *pieces) onto(o wire.Object) wire.Object {
	for _, name := range p.names {
		o = o.With(name, unquote(o.Get(name))+string(p.texts[name]))
	}
	return o
}

// identified returns the call that o is. It gives o an id if the provider has not.
func identified(o wire.Object, idKey string) Call {
	if unquote(o.Get(idKey)) == "" {
		o = o.With(idKey, newID("call_"))
	}
	return Call{ID: unquote(o.Get(idKey)), Raw: o.Bytes()}
}

// untouched reports whether a reply ends as the model's only try did.
func untouched(tries int, text string, made, released []Call) bool {
	return tries == 1 && text == "" && len(made) == len(released)
}

func rawCalls(calls []Call) []json.RawMessage {
	raw := make([]json.RawMessage, len(calls))
	for i, c := range calls {
		raw[i] = c.Raw
	}
	return raw
}

// endings are an API's words for why a reply ends, with calls and without.
type endings struct{ calls, none string }

var chatEndings, anthropicEndings = endings{"tool_calls", "stop"}, endings{"tool_use", "end_turn"}

// of says why a reply ends that has released some of the calls that were made.
func (e endings) of(given string, made, released []Call) string {
	switch {
	case len(made) == len(released) && given != "":
		return given
	case len(released) > 0:
		return e.calls
	}
	return e.none
}

// markCut marks the last call of a reply that was stopped for a reason which is not the model's own.
func markCut(calls []Call, reason string) {
	switch reason {
	case "length", "content_filter", "max_tokens", "model_context_window_exceeded", "refusal", "incomplete", "error":
		if len(calls) > 0 {
			calls[len(calls)-1].Cut = true
		}
	}
}
