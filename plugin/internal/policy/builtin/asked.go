package builtin

import (
	"context"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/intent"
)

// It stands apart from the grounding builtins, which wait until every result has been read.
var askedBuiltins = []entry{{
	name:        "groundwall.asked_for",
	description: "Returns how the user's words bear on a deed of a command: directly, negated or unclear.",
	signature:   types.NewFunction(types.Args(types.Named("deed", anyObject)), types.Named("asked", types.S)),
	purity:      recorded,
	answer: func(_ context.Context, scene *Scene, args []any) (any, error) {
		var deed intent.Exact
		if err := canon.Bind(args[0], &deed); err != nil || scene.Index == nil {
			return intent.Unclear, err
		}
		return scene.Index.Demands(scene.Story.Turns, deed), nil
	},
}}
