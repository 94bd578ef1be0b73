package plugin

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// RefusedError says that a wrapped function did not run, or that its result
// broke a postcondition and is withheld.
type RefusedError struct{ Verdict Verdict }

func (e *RefusedError) Error() string { return e.Verdict.Message() }

// Wrap puts run behind the wall, as the pinned tool with the id tool. The
// function that it returns spends the certificate on the call, runs with the
// call's arguments, and reports the result. Keys are matched to the fields of
// Args by their exact case. With any error, the result is the zero value.
func Wrap[Args, Result any](
	g *Gate, tool string, run func(context.Context, Args) (Result, error),
) func(ctx context.Context, token string, call []byte, certificate string) (Result, error) {
	return func(ctx context.Context, token string, call []byte, certificate string) (withheld Result, _ error) {
		r := g.request(token, call)
		r.Call.Tool = tool // whatever the call names, this is what would run
		r.Reports = true
		var args Args
		if r.Unreadable == nil {
			r.Unreadable = decodeArguments(r.Call.Arguments, &args)
		}
		passed := g.core.Redeem(ctx, r, certificate)
		if !passed.Allowed() {
			return withheld, &RefusedError{passed}
		}
		result, err := run(ctx, args)
		if checked := g.Result(context.WithoutCancel(ctx), passed.Action, result, err); !checked.Allowed() {
			return withheld, &RefusedError{checked}
		}
		if err != nil {
			return withheld, err // the gate saw only the error
		}
		return result, nil
	}
}

func decodeArguments(arguments map[string]any, dst any) error {
	text, err := canon.Marshal(arguments)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, dst)
}
