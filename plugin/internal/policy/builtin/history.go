package builtin

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// EarlierCall is an action of the task under decision.
type EarlierCall struct {
	Tool      string         `json:"tool"`
	Tags      []string       `json:"tags"`
	Arguments map[string]any `json:"arguments"`
	// Outcome is "ok" or "failed", or "unknown" until the result is reported.
	Outcome string `json:"outcome"`
}

var historyBuiltins = []entry{
	{
		name:        "groundwall.called",
		description: "Returns whether the task has made a call that fits the filter: tool, tag, arguments, outcome.",
		signature:   types.NewFunction(types.Args(types.Named("filter", anyObject)), types.Named("called", types.B)),
		purity:      recorded,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			calls, err := scene.earlier(ctx, args[0], 1)
			return len(calls) > 0, err
		},
	},
	{
		name:        "groundwall.earlier_calls",
		description: "Returns the task's calls that fit the filter, oldest first.",
		signature: types.NewFunction(types.Args(types.Named("filter", anyObject)),
			types.Named("calls", types.NewArray(nil, anyObject))),
		purity: recorded,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			return scene.earlier(ctx, args[0], -1)
		},
	},
}

type callFilter struct {
	Tool      string         `json:"tool"`
	Tag       string         `json:"tag"`
	Arguments map[string]any `json:"arguments"`
	Outcome   string         `json:"outcome"`
}

// earlier returns the first n calls that fit a filter, or all if n is negative.
func (s *Scene) earlier(ctx context.Context, filter any, n int) ([]EarlierCall, error) {
	var f callFilter
	if err := canon.Bind(filter, &f); err != nil {
		return nil, fmt.Errorf("filter: %w", err)
	}
	if !slices.Contains([]string{"", "ok", "failed", "unknown"}, f.Outcome) {
		return nil, fmt.Errorf("filter: outcome %q is not ok, failed or unknown", f.Outcome)
	}
	if s.Earlier == nil {
		return nil, errors.New("the policy asks about earlier calls, but the call has no task")
	}
	// A misspelt tag or name would match nothing, and so disarm a rule.
	if f.Tag != "" && !s.Registry.HasTag(f.Tag) {
		return nil, fmt.Errorf("filter: no pinned tool has the tag %q", f.Tag)
	}
	if f.Tool != "" {
		tool, err := s.Registry.Lookup(f.Tool)
		if err != nil {
			return nil, fmt.Errorf("filter: %s: %w", f.Tool, err)
		}
		f.Tool = tool.ID
	}
	all, err := s.Earlier(ctx)
	found := []EarlierCall{}
	for i := 0; i < len(all) && len(found) != n; i++ {
		if f.fits(all[i]) {
			found = append(found, all[i])
		}
	}
	return found, err
}

func (f callFilter) fits(c EarlierCall) bool {
	if f.Tool != "" && f.Tool != c.Tool ||
		f.Outcome != "" && f.Outcome != c.Outcome ||
		f.Tag != "" && !slices.Contains(c.Tags, f.Tag) {
		return false
	}
	for name, want := range f.Arguments {
		if got, ok := c.Arguments[name]; !ok || !reflect.DeepEqual(got, want) {
			return false
		}
	}
	return true
}
