package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/groundwall/groundwall/plugin/internal/policy/engine/guest"
)

// planTarget names a rego.TargetPlugin that only hands back the plan: that is
// how OPA lets other programs at its planner.
const planTarget = "groundwall-plan"

func init() { rego.RegisterPlugin(planTarget, planCatcher{}) }

type planCatcher struct{}

// planKey is the context key of the place for the plan.
type planKey struct{}

func (planCatcher) IsTarget(target string) bool { return target == planTarget }

func (c planCatcher) PrepareForEval(ctx context.Context, plan *ir.Policy, _ ...rego.PrepareOption) (rego.TargetPluginEval, error) {
	if place, ok := ctx.Value(planKey{}).(*ir.Policy); ok {
		*place = *plan
	}
	return c, nil
}

func (planCatcher) Eval(context.Context, *rego.EvalContext, ast.Value) (ast.Value, error) {
	return nil, errors.New("the target " + planTarget + " does not evaluate")
}

// plan returns OPA's plan for query. It rewrites the policy, which is of no
// use to the interpreter afterwards.
func (p *policy) plan(ctx context.Context, query string) (plan *ir.Policy, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = unplannable(fmt.Errorf("OPA's planner crashed: %v", r))
		}
	}()
	for _, module := range p.compiler.Modules {
		guest.Prepare(module)
	}
	plan = new(ir.Policy)
	_, err = p.ask(query, rego.Target(planTarget)).PrepareForEval(context.WithValue(ctx, planKey{}, plan))
	if _, inRego := errors.AsType[ast.Errors](err); err != nil && !inRego {
		err = unplannable(err)
	}
	return plan, err
}

func unplannable(err error) error {
	return fmt.Errorf("this policy cannot run on the wasm engine, only on the interpreter: %w", err)
}
