package dialect

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// MaxMessages is how many messages, or items, a request may have.
const MaxMessages = 50_000

// Role says who wrote a message.
type Role byte

// The roles. The operator's words are no message: see [Request.Instructions].
const (
	User Role = iota + 1
	Assistant
	Result
)

// A Message is a step of a conversation, however a dialect packs it.
type Message struct {
	Role Role
	Text string
	// Opaque says that the model reads more than Text.
	Opaque bool

	// Calls are the assistant's. References name items of its that only the provider has.
	Calls      []Call
	References []string

	// CallID names the call that a result answers.
	CallID string
	Failed bool

	item, part int // where a result lies
}

// Recall returns an item that the gateway wrote in an earlier reply, or nil.
type Recall func(id string) (json.RawMessage, error)

// A Request asks a model for a reply.
type Request struct {
	Model        string
	Stream       bool
	Instructions string
	Messages     []Message
	// Previous is the reply that the conversation goes on from, if the provider keeps the history.
	Previous string
	// Stored says that a later request may go on from this one's reply in that way.
	Stored bool
	// Unseen says that the model gets text that the request does not hold.
	Unseen bool

	api     API
	text    []byte // as it came; nil once it is changed
	body    wire.Object
	listKey string
	items   []json.RawMessage
	// joined and instructed hold the last message and the instructions while they grow, so that neither is copied for each item.
	joined, instructed strings.Builder
}

// Read reads the body of a request.
func Read(api API, text []byte, recall Recall) (*Request, error) {
	body, err := wire.ParseObject(text)
	if err != nil {
		return nil, fmt.Errorf("the body is not one JSON object: %w", err)
	}
	if err := body.Unambiguous("messages", "input", "tools", "functions", "n", "previous_response_id", "conversation", "background"); err != nil {
		return nil, err
	}
	r := &Request{Model: body.Text("model"), Stream: body.True("stream"), api: api, text: text, body: body}
	return r, api.read(r, recall)
}

// eachItem calls read for each item of the request's list of messages.
func (r *Request) eachItem(key string, read func(i int, item wire.Object) error) (err error) {
	r.listKey = key
	if r.items, err = list(r.body.Get(key)); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if len(r.items) > MaxMessages {
		return fmt.Errorf("%s is over the limit of %d items", key, MaxMessages)
	}
	for i, text := range r.items {
		item, err := wire.ParseObject(text)
		if err == nil {
			err = errors.Join(item.Unambiguous("role", "content", "type", "output"), read(i, item))
		}
		if err != nil {
			return fmt.Errorf("%s[%d]: %w", key, i, err)
		}
	}
	return nil
}

func (r *Request) instruct(text string) {
	if r.Instructions != "" && text != "" {
		r.instructed.WriteString("\n\n")
	}
	r.instructed.WriteString(text)
	r.Instructions = r.instructed.String()
}

func unknownRole(role string) error { return fmt.Errorf("the role %.40q is unknown", role) }

// Get returns a member of the body, or nil.
func (r *Request) Get(name string) json.RawMessage { return r.body.Get(name) }

// Offer replaces the request's tools.
func (r *Request) Offer(tools []json.RawMessage) {
	if r.text, r.body = nil, r.body.With("tools", tools); len(tools) == 0 {
		r.body = r.body.Without("tools", "tool_choice", "parallel_tool_calls")
	}
}

// Withhold puts text in the place of a result. It must come before [Request.Resume].
func (r *Request) Withhold(result Message, text string) {
	r.text, r.items[result.item] = nil, r.api.withhold(object(r.items[result.item]), result.part, text).Bytes()
}

// Tell ends the conversation with what the model said, the calls that it made,
// and why they did not run.
func (r *Request) Tell(said []json.RawMessage, refused []Refusal) {
	r.text, r.items = nil, append(r.items, r.api.tell(said, refused)...)
}

// Resume has the provider go on from a reply of its own, in which these calls did not run.
func (r *Request) Resume(previous string, refused []Refusal) {
	if previous != r.Previous || len(refused) > 0 {
		r.text, r.body = nil, r.body.With("previous_response_id", previous)
		r.items = slices.Concat(outputsOf(refused), r.items)
	}
}

// Bytes returns the body for the provider.
func (r *Request) Bytes() []byte {
	if r.text != nil {
		return r.text
	}
	return r.body.With(r.listKey, slices.DeleteFunc(slices.Clone(r.items), func(item json.RawMessage) bool { return item == nil })).Bytes()
}
