// Package judge puts a call to a language model, and remembers its rulings.
package judge

import (
	"context"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/memo"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// Judge is one model. It is safe for concurrent use.
type Judge struct {
	models  *semantic.Models
	name    string
	rulings *memo.Cache[string, float64]
}

// New returns the judge that has a name among models.
func New(models *semantic.Models, name string) *Judge {
	return &Judge{models, name, memo.New[string](memo.Options[float64]{Capacity: 10_000, TTL: time.Hour})}
}

// Ask returns the probability that the judge gives to a call's being warranted. A ruling serves again
// only for the very same question. The judge's own words are dropped: an agent could have put them there.
func (j *Judge) Ask(ctx context.Context, q semantic.Question) (float64, error) {
	key, err := canon.Hash(q)
	if err != nil {
		return 0, err
	}
	return j.rulings.Load(ctx, key, func(ctx context.Context) (float64, error) {
		ruling, err := j.models.Judge(ctx, j.name, q)
		return ruling.Confidence, err
	})
}
