// Package ground finds the evidence that links a call to the user's words.
package ground

import (
	"context"

	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/semantic"
)

// Turn is one thing that the user said.
type Turn struct{ Text string }

// Result is something that the agent read, after the turn with index AfterTurn.
type Result struct {
	Tool      string
	Arguments map[string]any
	Value     any
	Failed    bool
	AfterTurn int
}

// Story is a task so far.
type Story struct {
	Turns      []Turn
	Attributes map[string]any
	Results    []Result
}

// Index is the tools of a snapshot, ready to be matched.
type Index struct{ tools *registry.Registry }

// NewIndex returns the index of reg.
func NewIndex(reg *registry.Registry, _, _ map[string]any, _ *semantic.Models) (*Index, error) {
	return &Index{reg}, nil
}

// Subset returns the index of some of the tools.
func (*Index) Subset(reg *registry.Registry) *Index { return &Index{reg} }

// Reader keeps the analysis of one task.
type Reader struct{}

// NewReader returns a reader for one task.
func (*Index) NewReader() *Reader { return &Reader{} }

// Read analyses what is new in a story.
func (*Reader) Read(context.Context, Story, string) error { return nil }
