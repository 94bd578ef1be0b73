// Package wire reads and writes the Model Context Protocol as it travels:
// JSON-RPC messages, lines on stdio, and HTTP bodies in JSON or server-sent
// events.
//
// A gate must never understand a message differently from the program behind
// it, so [Parse] refuses whatever can be read in two ways. It must also pass on
// what it does not judge, so a [Message] keeps its bytes, and an edit touches
// only the member that it names.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Error codes of JSON-RPC and MCP.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeHeaderMismatch = -32020
)

// Keys in _meta that the protocol defines.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaServer       = "io.modelcontextprotocol/serverInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
	MetaRelatedTask  = "io.modelcontextprotocol/related-task"
)

// maxID bounds a request id, which is remembered until its response comes.
const maxID = 1024

// A Message is one JSON-RPC request, notification or response.
type Message struct {
	Raw    []byte
	ID     json.RawMessage // as written; nil in a notification, and in an error about no request
	Method string          // "" in a response
	Params Object
	Result Object // nil unless this is a successful response
	Error  Object // nil unless this is an error response
	Ours   bool   // made by [Failure]: it says nothing of what the server did

	top Object
}

// A Fault says why bytes are not an acceptable message.
type Fault struct {
	Code   int
	Cause  error
	ID     json.RawMessage // nil if it could not be made out
	Method string          // "" if there is none, or it could not be made out
}

func (f *Fault) Error() string { return f.Cause.Error() }
func (f *Fault) Unwrap() error { return f.Cause }

// Parse reads one message. Its error is always a [*Fault].
func Parse(b []byte) (*Message, error) {
	top, err := ParseObject(b)
	switch {
	case err == nil:
	case !json.Valid(b):
		return nil, faultIn(b, CodeParse, fmt.Errorf("not JSON: %w", err))
	case bytes.TrimSpace(b)[0] == '[':
		return nil, &Fault{Code: CodeInvalidRequest, Cause: errors.New("batches are not accepted: send each message alone")}
	default:
		return nil, faultIn(b, CodeInvalidRequest, err)
	}
	m := assemble(b, top)
	if err := m.check(); err != nil {
		return nil, faultIn(b, CodeInvalidRequest, err)
	}
	return m, nil
}

func assemble(raw []byte, top Object) *Message {
	m := &Message{
		Raw: raw, Method: top.Text("method"), top: top,
		Params: top.Object("params"), Result: top.Object("result"), Error: top.Object("error"),
	}
	if top.Has("id") {
		m.ID = top.Get("id")
	}
	return m
}

func (m *Message) check() error {
	if err := m.top.Unambiguous("jsonrpc", "id", "method", "params", "result", "error"); err != nil {
		return err
	}
	kinds := 0
	for _, name := range []string{"method", "result", "error"} {
		if m.top.Has(name) {
			kinds++
		}
	}
	switch {
	case m.top.Text("jsonrpc") != "2.0":
		return errors.New(`"jsonrpc" must be "2.0"`)
	case kinds != 1 || m.Method == "" && m.Result == nil && m.Error == nil:
		return errors.New("a message needs exactly one of a method name, a result object and an error object")
	case m.ID != nil && !validID(m.ID):
		return fmt.Errorf(`"id" must be a string or an integer, of at most %d bytes`, maxID)
	case m.ID == nil && m.Result != nil:
		return errors.New(`a result needs an "id"`)
	case m.top.Has("params") && m.Params == nil:
		return errors.New(`"params" must be an object`)
	}
	return nil
}

func validID(id json.RawMessage) bool {
	if len(id) == 0 || len(id) > maxID {
		return false
	}
	return id[0] == '"' || len(bytes.TrimLeft(id, "-0123456789")) == 0
}

// faultIn makes out what it can of a refused message, so that the refusal
// reaches whoever waits for that id. It reads the outline, where a NaN in a
// result is not in the way, and only as far as that is JSON.
func faultIn(b []byte, code int, cause error) *Fault {
	var o outliner
	dec := jsontext.NewDecoder(bytes.NewBuffer(o.append(nil, b, len(b))), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var top Object
	for open, err := dec.ReadToken(); err == nil && open.Kind() == '{' && dec.PeekKind() == '"'; {
		key, _ := dec.ReadToken() // if that fails, so does the value
		m := member{name: key.String()}
		var value jsontext.Value
		value, err = dec.ReadValue()
		m.value = bytes.Clone(value)
		top = append(top, m)
	}
	slices.Reverse(top) // of a key that is there twice, the last counts

	f := &Fault{Code: code, Cause: cause, Method: top.Text("method")}
	// A line of a server's log may have an id too.
	isMessage := slices.ContainsFunc(top, func(m member) bool {
		return m.name == "jsonrpc" || m.name == "method" || m.name == "result" || m.name == "error"
	})
	if isMessage && validID(top.Get("id")) {
		f.ID = top.Get("id")
	}
	return f
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m is a result or an error.
func (m *Message) IsResponse() bool { return m.Method == "" }

// Meta returns params._meta.
func (m *Message) Meta() Object { return m.Params.Object("_meta") }

// Stateless reports whether m is a request in revision 2026-07-28 or later,
// where each request names its own version.
func (m *Message) Stateless() bool { return m.Meta().Text(MetaVersion) >= "2026-07-28" }

// With returns m with one top-level member set, as by [Object.With].
func (m *Message) With(name string, value any) *Message {
	edited := build(m.top.With(name, value))
	edited.Ours = m.Ours
	return edited
}

// Key returns an id in a form to compare: 1 and "1" differ, and two spellings
// of one string do not.
func Key(id json.RawMessage) string {
	var s string
	if bytes.HasPrefix(id, []byte(`"`)) && json.Unmarshal(id, &s) == nil {
		return `"` + s
	}
	return string(id)
}

// Request returns a request, or a notification if id is nil.
func Request(id json.RawMessage, method string, params Object) *Message {
	top := envelope()
	if id != nil {
		top = top.With("id", id)
	}
	return build(top.With("method", method).With("params", params))
}

// Success returns the response that gives id a result.
func Success(id json.RawMessage, result Object) *Message {
	return build(envelope().With("id", id).With("result", result))
}

// Failure returns the response that gives id an error of our own. The id may be nil.
func Failure(id json.RawMessage, code int, text string) *Message {
	detail := Object{}.With("code", code).With("message", "groundwall: "+text)
	m := build(envelope().With("id", id).With("error", detail))
	m.Ours = true
	return m
}

func envelope() Object { return Object{}.With("jsonrpc", "2.0") }

func build(top Object) *Message { return assemble(top.Bytes(), top) }
