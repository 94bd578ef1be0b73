package semantic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// maxAnswerTokens leaves room for models that think before they answer.
const maxAnswerTokens = 2048

// SameModel, as the judge's name, is the model that a request through the gateway asks for.
const SameModel = "same"

// A Prompt is one question to the judge's model.
type Prompt struct {
	System, User string
	// Schema is the JSON Schema of the answer.
	Schema json.RawMessage
}

// A Provider is the model API that a request through the gateway goes to. It
// serves as the judge's endpoint, unless the process names one.
type Provider struct {
	// URL is the base of its routes.
	URL       string
	Anthropic bool
	// Header has the request's credential.
	Header http.Header
	Model  string
}

type providerKey struct{}

// WithProvider returns a context in which the judge may be asked at p.
func WithProvider(ctx context.Context, p Provider) context.Context {
	return context.WithValue(ctx, providerKey{}, p)
}

// ProviderOf returns the provider of [WithProvider], or the zero one.
func ProviderOf(ctx context.Context) Provider {
	p, _ := ctx.Value(providerKey{}).(Provider)
	return p
}

// chat is where the judge is asked.
type chat struct {
	*endpoint
	anthropic bool
	meter     meter
	// fixedTemperature has the models that have refused a temperature, as reasoning ones do.
	fixedTemperature sync.Map
}

// An answer is a reply of either API.
type answer struct {
	text string
	// cutBy is why it ended, if that was not the model's own choice.
	cutBy  string
	tokens Tokens
}

// Chat returns the judge's answer to a prompt. A judge that is not configured,
// is down, is slow, has not read all of it or does not finish is an error.
func (m *Models) Chat(ctx context.Context, model string, p Prompt) (string, error) {
	if m == nil {
		return "", errNoModels
	}
	if model == "" {
		return "", errors.New("the bundle's settings name no model in models.judge")
	}
	c, e, anthropic, lent := m.chat, m.chat.endpoint, m.chat.anthropic, ProviderOf(ctx)
	if e.url == "" && lent.URL != "" {
		e, anthropic = &endpoint{name: e.name, url: lent.URL, header: lent.Header, timeout: e.timeout, client: e.client}, lent.Anthropic
	}
	if model == SameModel {
		if model = lent.Model; model == "" {
			return "", errors.New(`the model "same" is that of a request through the gateway, and this call came in another way`)
		}
	}
	if err := cmp.Or(e.configured(), c.meter.check()); err != nil {
		return "", err
	}

	ctx, cancel := e.deadline(ctx)
	defer cancel()
	ask := c.complete
	if anthropic {
		ask = message
	}
	a, err := ask(ctx, e, model, p)
	c.meter.add(a.tokens)
	switch least := leastTokens(p.System) + leastTokens(p.User); {
	case err != nil:
		return "", err
	case a.cutBy != "":
		return "", fmt.Errorf("the answer ended early (%s)", oneLine(a.cutBy))
	case a.tokens.Input > 0 && a.tokens.Input < least:
		return "", fmt.Errorf("the model read %d tokens of a question that has over %d: give it a longer context", a.tokens.Input, least)
	}
	return a.text, nil
}

// complete speaks OpenAI's Chat Completions.
func (c *chat) complete(ctx context.Context, e *endpoint, model string, p Prompt) (answer, error) {
	request := map[string]any{
		"model":                 model,
		"messages":              []map[string]string{{"role": "system", "content": p.System}, {"role": "user", "content": p.User}},
		"response_format":       map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "ruling", "strict": true, "schema": p.Schema}},
		"max_completion_tokens": maxAnswerTokens,
	}
	if _, fixed := c.fixedTemperature.Load(model); !fixed {
		request["temperature"] = 0
	}
	var reply struct {
		Choices []struct {
			Message      struct{ Content string }
			FinishReason string `json:"finish_reason"`
		}
		Usage struct {
			Input  int64 `json:"prompt_tokens"`
			Output int64 `json:"completion_tokens"`
		}
	}
	err := e.post(ctx, "chat/completions", request, &reply)
	if r, ok := errors.AsType[*refusal](err); ok && r.status == http.StatusBadRequest && strings.Contains(r.message, "temperature") {
		c.fixedTemperature.Store(model, true)
		delete(request, "temperature")
		err = e.post(ctx, "chat/completions", request, &reply)
	}
	a := answer{tokens: Tokens(reply.Usage)}
	if err != nil || len(reply.Choices) != 1 {
		return a, cmp.Or(err, fmt.Errorf("the answer has %d choices, not one", len(reply.Choices)))
	}
	if a.text = reply.Choices[0].Message.Content; reply.Choices[0].FinishReason != "stop" {
		a.cutBy = reply.Choices[0].FinishReason
	}
	return a, nil
}

// message speaks Anthropic's Messages.
func message(ctx context.Context, e *endpoint, model string, p Prompt) (answer, error) {
	var reply struct {
		Content    []struct{ Type, Text string }
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Input   int64 `json:"input_tokens"`
			Cached  int64 `json:"cache_read_input_tokens"`
			Caching int64 `json:"cache_creation_input_tokens"`
			Output  int64 `json:"output_tokens"`
		}
	}
	err := e.post(ctx, "messages", map[string]any{
		"model": model, "max_tokens": maxAnswerTokens,
		"system": p.System, "messages": []map[string]string{{"role": "user", "content": p.User}},
		"output_config": map[string]any{"format": map[string]any{"type": "json_schema", "schema": p.Schema}},
	}, &reply)
	a := answer{tokens: Tokens{Input: reply.Usage.Input + reply.Usage.Cached + reply.Usage.Caching, Output: reply.Usage.Output}}
	for _, block := range reply.Content {
		if block.Type == "text" {
			a.text += block.Text
		}
	}
	if reply.StopReason != "end_turn" {
		a.cutBy = reply.StopReason
	}
	return a, err
}
