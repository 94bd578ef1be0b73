package ground

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Match says how well one text asks for one tool, without task or arguments.
type Match struct {
	Tool       string          `json:"tool"`
	Confidence float64         `json:"confidence"`
	Mode       string          `json:"mode"`
	Effect     toolspec.Effect `json:"effect"`
	Asked      intent.Asked    `json:"asked"`
}

// Check matches a text with a tool: the name of a pinned one, or a definition
// in MCP's shape, which may have "server", "aliases" and "tags" too.
func (ix *Index) Check(ctx context.Context, text string, tool any, matcher string) (Match, error) {
	offer, err := ix.offer(ctx, []any{tool})
	if err != nil {
		return Match{}, err
	}
	r := offer.NewReader()
	c := Call{Story: Story{Turns: []Turn{{Text: text}}}, Tool: offer.registry.Tools()[0], Matcher: cmp.Or(matcher, ix.settings.Matcher)}
	q, err := r.inquire(ctx, c)
	if err != nil {
		return Match{}, err
	}
	m := q.candidate().match()
	if c.Matcher == Verifier || c.Matcher == Hybrid && math.Abs(m.Confidence-0.5) <= ix.settings.Borderline {
		m.Mode = "judge"
		m.Confidence, err = r.Judge(ctx, c)
	}
	return m, err
}

// Discover returns those of tools that a text reaches, the best first. It asks no judge.
func (ix *Index) Discover(ctx context.Context, text string, tools []any, matcher string) ([]Match, error) {
	offer, err := ix.offer(ctx, tools)
	if err != nil {
		return nil, err
	}
	candidates, err := offer.NewReader().Candidates(ctx, Story{Turns: []Turn{{Text: text}}}, matcher)
	matches := []Match{}
	for _, c := range candidates {
		if m := c.match(); m.Confidence >= ix.settings.Thresholds.Suggest {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return matches, err
}

// match discounts a write that the text does not ask for, so that a policy
// which reads only the confidence is not misled by a shared noun.
func (c Candidate) match() Match {
	m := Match{c.Tool, c.Fit, c.Mode, c.Effect, c.Asked}
	if c.Asked == intent.Negated || c.Asked == intent.Withdrawn ||
		c.Effect == toolspec.Writes && !slices.Contains([]intent.Asked{intent.Directly, intent.AsWork, intent.Implied}, c.Asked) {
		m.Confidence = math.Round(c.Fit*1e3) / 1e4
	}
	if m.Tool[0] == '/' {
		m.Tool = m.Tool[1:] // it was given without a server
	}
	return m
}

// offer returns the index of just these tools.
func (ix *Index) offer(ctx context.Context, tools []any) (*Index, error) {
	key, err := canon.Hash([]any{ix.registry.Version, tools})
	if err != nil {
		return nil, err
	}
	return ix.offers.Load(ctx, key, func(context.Context) (*Index, error) {
		byID := map[string]*registry.Tool{}
		var all []*registry.Tool
		for i, given := range tools {
			tool, err := ix.resolve(given)
			if err != nil {
				return nil, fmt.Errorf("tool %d: %w", i+1, err)
			}
			if byID[tool.ID] == nil {
				byID[tool.ID], all = tool, append(all, tool)
			}
		}
		return (&Index{shared: ix.shared, tools: &sync.Map{}}).Subset(registry.New(all)), nil
	})
}

func (ix *Index) resolve(given any) (*registry.Tool, error) {
	definition, ok := given.(map[string]any)
	if !ok {
		return ix.registry.Lookup(as[string](given))
	}
	if pinned, err := ix.registry.Lookup(as[string](definition["id"])); err == nil { // a contract's input.tool
		return pinned, nil
	}
	var review registry.Review
	if err := canon.Bind(map[string]any{"aliases": definition["aliases"], "tags": definition["tags"]}, &review); err != nil {
		return nil, err
	}
	return registry.NewTool(as[string](definition["server"]), definition, review)
}
