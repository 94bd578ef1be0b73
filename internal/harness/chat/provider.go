package chat

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Prompt is what the model is given.
type Prompt struct {
	Messages []Message
	Tools    []string
	Header   http.Header
	Body     string
}

// Last returns the message that the model is to answer.
func (p Prompt) Last() Message { return p.Messages[len(p.Messages)-1] }

// A Provider serves a scripted model. Like a real one, it refuses a history in
// which a call has no result, and an id that it never gave.
type Provider struct {
	*httptest.Server
	script func(Prompt) Message

	histories sync.Map // []Message, by the id of a response
	items     sync.Map // item, by its id
}

// Serve starts a provider whose model answers as script does. A call without an id is given one.
func Serve(t testing.TB, script func(Prompt) Message) *Provider {
	p := &Provider{script: script}
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	return p
}

type request struct {
	Stream   bool
	Messages []item
	Input    json.RawMessage
	Tools    []item
	Previous string `json:"previous_response_id"`
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	var asked request
	err = errors.Join(err, json.Unmarshal(body, &asked))
	prompt := Prompt{Header: r.Header, Body: string(body)}
	if err == nil {
		prompt.Messages, err = p.history(asked)
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, encode(object{"error": object{"message": "provider: " + err.Error()}}))
		return
	}
	for _, tool := range asked.Tools {
		prompt.Tools = append(prompt.Tools, cmp.Or(tool.Function, &tool).Name)
	}

	m, id := p.script(prompt), rand.Text()
	m.Role, m.Calls = "assistant", slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].ID = cmp.Or(m.Calls[i].ID, "call_"+rand.Text())
	}
	w.Header().Set("X-Ratelimit-Remaining-Requests", "99")
	out := answer{w: w, stream: asked.Stream}
	if asked.Stream {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	}
	switch API(r.URL.Path) {
	case Completions:
		out.completion("chatcmpl-"+id, m)
	case Messages:
		out.message("msg_"+id, m)
	default:
		p.histories.Store("resp_"+id, append(prompt.Messages, m))
		out.response("resp_"+id, asked.Previous, p.keep(write(Responses, m)))
	}
}

// keep gives items their ids.
func (p *Provider) keep(items []any) []any {
	for _, written := range items {
		var it item
		written.(object)["id"] = "item_" + rand.Text()
		_ = json.Unmarshal([]byte(encode(written)), &it) // it was just written
		p.items.Store(it.ID, it)
	}
	return items
}

func (p *Provider) history(asked request) (all []Message, _ error) {
	if earlier, ok := p.histories.Load(asked.Previous); ok {
		all = slices.Clone(earlier.([]Message))
	} else if asked.Previous != "" {
		return nil, fmt.Errorf("no response %s", asked.Previous)
	}
	for _, it := range append(asked.Messages, parts(asked.Input)...) {
		switch kept, ok := p.items.Load(it.ID); {
		case it.Type == "text":
			it = item{Role: "user", Content: asked.Input}
		case !ok && it.ID != "":
			return nil, fmt.Errorf("no item %s", it.ID)
		case it.Type == "item_reference":
			it = kept.(item)
		}
		all = read(all, it)
	}
	var open []Call
	for _, m := range append(all, Message{}) {
		switch i := slices.IndexFunc(open, func(c Call) bool { return c.ID == m.CallID }); {
		case m.Role == "tool" && i < 0:
			return nil, fmt.Errorf("no call %s", m.CallID)
		case m.Role == "tool":
			open = slices.Delete(open, i, i+1)
		case len(open) > 0:
			return nil, fmt.Errorf("no result for %s", open[0].ID)
		default:
			open = slices.Clone(m.Calls)
		}
	}
	return all, nil
}
