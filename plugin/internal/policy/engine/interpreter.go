package engine

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

// An interpreter is a query prepared for OPA's own evaluator.
type interpreter struct {
	query rego.PreparedEvalQuery
}

func (p *policy) interpreter(ctx context.Context, query string) (*interpreter, error) {
	prepared, err := p.ask(query, rego.StrictBuiltinErrors(true)).PrepareForEval(ctx)
	if err != nil {
		return nil, err
	}
	return &interpreter{query: prepared}, nil
}

// eval leaves input undefined when it is nil.
func (in *interpreter) eval(ctx context.Context, input []byte) ([]byte, error) {
	// The rule index would pass over `deny if startswith(input.path, "/etc")`
	// when the path is not a string, and so hide the failure.
	options := []rego.EvalOption{rego.EvalRuleIndexing(false)}
	if input != nil {
		var document any
		if err := util.UnmarshalJSON(input, &document); err != nil {
			return nil, fmt.Errorf("policy input: %w", err)
		}
		value, err := ast.InterfaceToValue(document)
		if err != nil {
			return nil, fmt.Errorf("policy input: %w", err)
		}
		options = append(options, rego.EvalParsedInput(value))
	}
	results, err := in.query.Eval(ctx, options...)
	switch {
	case err != nil:
		return nil, builtin.Cause(ctx, err)
	case len(results) == 0:
		return nil, ErrUndefined
	}
	return json.Marshal(results[0].Bindings["result"])
}
