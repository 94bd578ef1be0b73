package builtin

import (
	"context"
	"errors"
	"maps"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

var anyObject = types.NewObject(nil, types.NewDynamicProperty(types.S, types.A))

var identityBuiltins = []entry{
	{
		name:        "groundwall.behavior_hash",
		description: "Returns the hash of what a tool does: its effects, laws and schemas, without prose.",
		signature:   types.NewFunction(types.Args(types.Named("tool", anyObject)), types.Named("hash", types.S)),
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			tool, err := readTool(args[0])
			if err != nil {
				return nil, err
			}
			return tool.BehaviorHash, nil
		},
	},
	{
		name:        "groundwall.manifest_hash",
		description: "Returns the hash of all that a server publishes about a tool.",
		signature:   types.NewFunction(types.Args(types.Named("tool", anyObject)), types.Named("hash", types.S)),
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			tool, err := readTool(args[0])
			if err != nil {
				return nil, err
			}
			return tool.ManifestHash, nil
		},
	},
}

// readTool reads a tool that Rego passes: an MCP definition, to which it may
// add "server" and "review".
func readTool(v any) (*registry.Tool, error) {
	given, ok := v.(map[string]any)
	if !ok {
		return nil, errors.New("a tool is an object with a name, as MCP defines it")
	}
	var review registry.Review
	if err := canon.Bind(given["review"], &review); err != nil {
		return nil, err
	}
	server, _ := given["server"].(string)
	definition := maps.Clone(given)
	delete(definition, "server")
	delete(definition, "review")
	return registry.NewTool(server, definition, review)
}
