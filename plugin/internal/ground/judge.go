package ground

import (
	"context"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// Judge returns the probability that the judge gives to a call's being
// warranted. The judge reads the arguments, so a ruling serves again only for
// the very same ones. It reads no result, and its own words are dropped: an
// agent could have put them there.
func (r *Reader) Judge(ctx context.Context, c Call) (float64, error) {
	s, err := r.scene(c)
	if err != nil {
		return 0, err
	}
	arguments, err := canon.Hash(c.Arguments)
	if err != nil {
		return 0, err
	}
	q := question{topic: "judge", task: s.request.digest, tool: c.Tool.ReviewHash, more: arguments}
	return cached(ctx, s.shared, q, func(ctx context.Context) (float64, error) {
		q := semantic.Question{Tool: c.Tool.ID, Description: c.Tool.Description, Arguments: c.Arguments}
		for _, t := range c.Story.Turns {
			q.Turns = append(q.Turns, t.Text)
		}
		ruling, err := s.models.Judge(ctx, s.names.Judge, q)
		return ruling.Confidence, err
	})
}
