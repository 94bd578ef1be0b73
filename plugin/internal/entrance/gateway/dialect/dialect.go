// Package dialect reads and writes the model APIs that the gateway serves:
// OpenAI's Chat Completions and Responses, and Anthropic's Messages.
//
// It knows nothing of the gate. A [Request] gives the conversation in one form,
// and a [Reply] passes on all that a model writes but its calls, which wait for
// [Reply.Finish]. What is not changed keeps its bytes.
package dialect

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// An API is one of the dialects.
type API interface {
	// Error returns the body of an error, in the provider's shape.
	Error(status int, message string) []byte
	// Tools returns a request's list of tools with only the functions that keep accepts.
	// Tools that run at the provider stay. A kind of tool whose calls cannot be checked is an error.
	Tools(list json.RawMessage, keep func(Tool) bool) ([]json.RawMessage, error)

	read(r *Request, recall Recall) error
	// withhold returns an item of a request with text in place of a result.
	withhold(item wire.Object, part int, text string) wire.Object
	// tell returns the items in which the model made calls, and learns why they did not run.
	tell(said []json.RawMessage, refused []Refusal) []json.RawMessage

	whole(t *Transcript) Reply
	stream(t *Transcript) Reply
	// blank returns what a provider would send for a reply that has nothing in it.
	blank(model string, stream bool) []string
}

// The APIs.
var (
	Chat      API = chat{}
	Responses API = responses{}
	Anthropic API = anthropic{}
)

// A Tool is a function that a request offers to the model.
type Tool struct {
	// Name has the tool's namespace, if there is one, before a slash.
	Name       string
	Definition json.RawMessage
	// BuiltIn says that the provider describes the tool to the model, and the request only names it.
	BuiltIn bool
}

// A Call is a tool call that the application would run.
type Call struct {
	ID string `json:"id"`
	// Raw is the call as a reply that is not streamed has it.
	Raw json.RawMessage `json:"raw"`
	// Cut says that the model was stopped while it wrote the call.
	Cut bool `json:"cut,omitempty"`
}

// Read returns the tool and the arguments. Members that a provider adds to a
// call are no part of it.
func (c Call) Read() (call.Call, error) {
	written, err := wire.ParseObject(c.Raw)
	if err != nil {
		return call.Call{}, err
	}
	plain := only(written, "type", "name", "namespace", "toolset_name", "arguments", "input")
	ambiguity := written.Unambiguous("name", "arguments", "input", "function", "custom")
	name := written.Text("name")
	for _, envelope := range []string{"function", "custom"} {
		if inner := written.Object(envelope); inner != nil {
			plain, name = plain.With(envelope, only(inner, "name", "arguments", "input")), inner.Text("name")
			ambiguity = errors.Join(ambiguity, inner.Unambiguous("name", "arguments", "input"))
		}
	}
	made, err := call.Parse(plain.Bytes())
	if c.Cut {
		err = errors.New("the call was cut off before its end, as by the limit on tokens")
	}
	if err = errors.Join(err, ambiguity); err != nil {
		return call.Call{Tool: fmt.Sprintf("%.128s", name)}, err
	}
	return made, nil
}

// A Refusal is a call that did not run, with what the model is told.
type Refusal struct {
	Call Call   `json:"call"`
	Why  string `json:"why"`
}

// wellFormed returns the call as a provider takes it back. One whose arguments
// cannot be read loses them, since providers refuse a history that has such a call.
func (r Refusal) wellFormed() json.RawMessage {
	if _, err := r.Call.Read(); err == nil {
		return r.Call.Raw
	}
	written := object(r.Call.Raw)
	switch {
	case written.Has("function"):
		return written.With("function", written.Object("function").With("arguments", "{}")).Bytes()
	case written.Text("type") == "function_call":
		return written.With("arguments", "{}").Without("status").Bytes()
	case written.Text("type") == "tool_use":
		return written.With("input", wire.Object{}).Bytes()
	}
	return r.Call.Raw
}

// unchecked is the error for a mode in which a call could pass unseen.
func unchecked(what, remedy string) error {
	return fmt.Errorf("%s could bring a tool call that Groundwall does not check: %s", what, remedy)
}
