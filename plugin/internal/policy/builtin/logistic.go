package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/ground"
)

var scoreBuiltins = []entry{{
	name: "groundwall.logistic",
	description: "Returns the probability, to four places, that all of some independent events occur. " +
		"Each is given by its log odds, as a sum of products.",
	signature: types.NewFunction(
		types.Args(types.Named("log_odds", types.NewArray(nil, types.NewArray(nil, types.NewArray(nil, types.N))))),
		types.Named("probability", types.N)),
	answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
		events, ok := args[0].([]any)
		all := 1.0
		for _, event := range events {
			all = math.Round(1e4*all*ground.Logistic(sumOfProducts(event))) / 1e4
		}
		if !ok || len(events) == 0 || math.IsNaN(all) {
			return nil, errors.New("it takes one or more log odds, each an array of arrays of numbers")
		}
		return all, nil
	},
}}

// sumOfProducts returns NaN unless v is an array of arrays of numbers.
func sumOfProducts(v any) (sum float64) {
	terms, ok := v.([]any)
	for _, term := range terms {
		factors, listed := term.([]any)
		product := 1.0
		for _, factor := range factors {
			number, _ := factor.(json.Number)
			x, err := number.Float64()
			product, ok = product*x, ok && err == nil
		}
		sum, ok = sum+product, ok && listed
	}
	if !ok {
		return math.NaN()
	}
	return sum
}
