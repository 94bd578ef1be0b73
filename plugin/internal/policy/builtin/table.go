package builtin

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

var table = slices.Concat(identityBuiltins, historyBuiltins, recalling(groundingBuiltins), scoreBuiltins, askedBuiltins, effectBuiltins)

// An entry is one builtin.
type entry struct {
	name, description string
	signature         *types.Function
	purity            purity
	// answer takes JSON values, and returns anything that encoding/json can
	// write. An error stops the whole decision. The scene is never nil.
	answer func(ctx context.Context, scene *Scene, args []any) (any, error)
}

// purity says what a builtin's answer depends on.
type purity int

const (
	// pure answers follow from the arguments and the pinned tool, so a replay
	// works them out again.
	pure purity = iota
	// recorded answers also depend on the task or a model.
	recorded
	// volatile answers are recorded too, and may change by themselves, so the
	// wall asks again.
	volatile
)

func init() {
	for _, e := range table {
		rego.RegisterBuiltinDyn(&rego.Function{
			Name:             e.name,
			Description:      e.description,
			Decl:             e.signature,
			Nondeterministic: e.purity != pure,
		}, func(bctx rego.BuiltinContext, operands []*ast.Term) (*ast.Term, error) {
			answer, err := e.call(bctx.Context, operands[:e.signature.Arity()])
			if err != nil {
				// Without a halt, OPA would make the rule undefined and go on.
				return nil, rego.NewHaltError(err)
			}
			return answer, nil
		})
	}
}

// JSON returns one of our builtins, or nil, for a caller that has no use for
// OPA's terms. It takes JSON values, and answers in text.
func JSON(name string) func(context.Context, []any) ([]byte, error) {
	for i := range table {
		if table[i].name == name {
			return table[i].run
		}
	}
	return nil
}

func (e *entry) call(ctx context.Context, operands []*ast.Term) (*ast.Term, error) {
	args := make([]any, len(operands))
	for i, operand := range operands {
		var err error
		if args[i], err = ast.JSON(operand.Value); err != nil {
			return nil, err
		}
	}
	answer, err := e.run(ctx, args)
	if err != nil {
		return nil, err
	}
	var v any
	if err := canon.Unmarshal(answer, &v); err != nil {
		return nil, err
	}
	value, err := ast.InterfaceToValue(v)
	return ast.NewTerm(value), err
}
