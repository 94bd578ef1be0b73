package builtin

import (
	"context"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground"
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
	// Recall, if it is set, gives Grounding its story and reader when a builtin first needs them.
	Recall    func(context.Context) (ground.Story, *ground.Reader, error)
	Verifiers *Verifiers
}

// recalling makes builtins wait for [Scene.Recall].
func recalling(builtins []entry) []entry {
	builtins = slices.Clone(builtins)
	for i, e := range builtins {
		builtins[i].answer = func(ctx context.Context, scene *Scene, args []any) (_ any, err error) {
			if scene.Recall != nil {
				if scene.Story, scene.Reader, err = scene.Recall(ctx); err != nil {
					return nil, err
				}
				scene.Recall = nil
			}
			return e.answer(ctx, scene, args)
		}
	}
	return builtins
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
