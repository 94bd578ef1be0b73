package builtin

import (
	"context"

	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Scene is what the builtins of one decision may look at. Outside the gate, as
// in "groundwall eval", it is empty.
type Scene struct {
	Registry  *registry.Registry
	Tool      *registry.Tool
	Arguments map[string]any
	// Earlier returns the calls that the task has made, oldest first. It is nil
	// if there is no task.
	Earlier func(context.Context) ([]EarlierCall, error)

	Grounding
	Verifiers *Verifiers
}

type decisionKey struct{}

type decision struct {
	scene *Scene
	tape  *Tape
}

// With returns a context in which builtins look at scene, and their answers go
// through tape, which may be nil.
func With(ctx context.Context, scene *Scene, tape *Tape) context.Context {
	return context.WithValue(ctx, decisionKey{}, decision{scene, tape})
}

func from(ctx context.Context) (*Scene, *Tape) {
	if d, ok := ctx.Value(decisionKey{}).(decision); ok {
		return d.scene, d.tape
	}
	return &Scene{}, nil
}
