// Package judge puts a call to a language model, and remembers its rulings.
//
// The model reads the conversation, the calls, and where each value came from.
// It never reads a result, so an order that is planted in one cannot reach it
// but through what the agent itself writes. Rego decides what a ruling is worth.
package judge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// Judge is one model. It is safe for concurrent use.
type Judge struct {
	models  *semantic.Models
	name    string
	rulings *memo.Cache[string, Ruling]
}

// New returns the judge that has a name among models.
func New(models *semantic.Models, name string) *Judge {
	return &Judge{models, name, memo.New[string](memo.Options[Ruling]{Capacity: 10_000, TTL: time.Hour})}
}

// A StandIn answers in the model's place, as from a file of rulings.
type StandIn func(semantic.Prompt) (answer string, _ error)

type standInKey struct{}

// WithStandIn returns a context in which no model is asked.
func WithStandIn(ctx context.Context, s StandIn) context.Context {
	return context.WithValue(ctx, standInKey{}, s)
}

// Ask returns the ruling on a call. One serves again only for the very same question.
func (j *Judge) Ask(ctx context.Context, q Question) (Ruling, error) {
	ruling, err := j.ask(ctx, q)
	if errors.Is(err, errTooLong) || errors.Is(err, semantic.ErrCapped) {
		return Ruling{Unasked: err.Error()}, nil
	} else if err != nil {
		return Ruling{}, fmt.Errorf("judge %s: %w", j.name, err)
	}
	return ruling, nil
}

func (j *Judge) ask(ctx context.Context, q Question) (Ruling, error) {
	prompt, err := q.prompt()
	if err != nil {
		return Ruling{}, err
	}
	if standIn, _ := ctx.Value(standInKey{}).(StandIn); standIn != nil {
		return parseRuling(standIn(prompt))
	}
	// Nobody gets a ruling, or an error, that came under another's credential.
	key := canon.Sum(fmt.Appendf(nil, "%+v %s", semantic.ProviderOf(ctx), prompt.User))
	return j.rulings.Load(ctx, key, func(ctx context.Context) (Ruling, error) {
		return parseRuling(j.models.Chat(ctx, j.name, prompt))
	})
}
