package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/effect/query"
	"github.com/groundwall/groundwall/plugin/internal/effect/sensitive"
	"github.com/groundwall/groundwall/plugin/internal/effect/shell"
	"github.com/groundwall/groundwall/plugin/internal/effect/web"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

var effectBuiltins = slices.Concat(parserBuiltins, pathBuiltins, verifierBuiltins)

// The parsers take any value, and answer with "unknown" for one of the wrong
// type: it comes from the agent, and a refusal should say what was wrong.
var parserBuiltins = []entry{
	{
		name:        "groundwall.shell",
		description: "Returns what a Bash command, or a list of a program and its arguments, can do.",
		signature:   types.NewFunction(types.Args(types.Named("command", types.A), types.Named("options", anyObject)), types.Named("facts", anyObject)),
		answer:      analyzeShell,
	},
	{
		name:        "groundwall.sql",
		description: "Returns what PostgreSQL statements can do.",
		signature:   types.NewFunction(types.Args(types.Named("sql", types.A)), types.Named("facts", anyObject)),
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			text, _ := args[0].(string)
			return query.Analyze(text), nil
		},
	},
	{
		name:        "groundwall.sqlite",
		description: "Returns what SQLite statements can do.",
		signature:   types.NewFunction(types.Args(types.Named("sql", types.A)), types.Named("facts", anyObject)),
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			text, _ := args[0].(string)
			return query.AnalyzeSQLite(text), nil
		},
	},
	{
		name:        "groundwall.url",
		description: "Returns where a URL leads, and whether it is on the lists allow and block.",
		signature:   types.NewFunction(types.Args(types.Named("url", types.A), types.Named("lists", anyObject)), types.Named("facts", anyObject)),
		answer:      analyzeURL,
	},
	{
		name:        "groundwall.sensitive",
		description: "Returns the kinds of personal data and secrets in a value.",
		signature:   types.NewFunction(types.Args(types.Named("value", types.A)), types.Named("kinds", types.NewArray(nil, types.S))),
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			return sensitive.Kinds(args[0]), nil
		},
	},
	{
		name:        "groundwall.schema_errors",
		description: "Returns the ways in which a value does not fit a JSON Schema, which may refer to nothing outside itself.",
		signature:   types.NewFunction(types.Args(types.Named("value", types.A), types.Named("schema", anyObject)), types.Named("errors", types.NewArray(nil, types.S))),
		answer: func(ctx context.Context, _ *Scene, args []any) (any, error) {
			holder, err := registry.NewTool("", map[string]any{"name": "value", "outputSchema": args[1]}, registry.Review{})
			if err != nil {
				return nil, err
			}
			misfits, err := holder.CheckOutput(ctx, args[0])
			return append([]string{}, misfits...), err
		},
	},
}

func analyzeShell(ctx context.Context, _ *Scene, args []any) (any, error) {
	var given struct {
		shell.Options
		Edition int `json:"edition"`
	}
	if err := canon.Bind(args[1], &given); err != nil {
		return nil, err
	}
	analyze := func(former bool) shell.Facts {
		given.Former = former
		if command, ok := args[0].(string); ok {
			return shell.Analyze(command, given.Options)
		}
		argv, _ := stringList(args[0])
		return shell.AnalyzeArgv(argv, given.Options)
	}
	if given.Edition >= 2 {
		return analyze(false), nil
	}
	_, tape := from(ctx)
	first := analyze(true)
	mended, differs := first.Mended(analyze(false))
	return tape.correct("groundwall.shell", args, first, mended, differs)
}

// stringList returns v if it is a list of strings.
func stringList(v any) ([]string, bool) {
	items, ok := v.([]any)
	list := make([]string, len(items))
	for i, item := range items {
		if list[i], ok = item.(string); !ok {
			return nil, false
		}
	}
	return list, ok
}

func analyzeURL(_ context.Context, _ *Scene, args []any) (any, error) {
	var lists struct {
		Allow []string `json:"allow"`
		Block []string `json:"block"`
	}
	if err := canon.Bind(args[1], &lists); err != nil {
		return nil, err
	}
	facts := struct {
		web.URL
		Allowed bool     `json:"allowed"`
		Blocked bool     `json:"blocked"`
		Unknown []string `json:"unknown"`
	}{Unknown: []string{}}
	text, _ := args[0].(string)
	var problem error
	if facts.URL, problem = web.Parse(text); problem != nil {
		facts.Unknown = append(facts.Unknown, fmt.Sprintf("the URL is not clear: %v", problem))
		return facts, nil
	}
	listed := func(list []string, test func(web.Entry, web.URL) bool) bool {
		return slices.ContainsFunc(list, func(text string) bool {
			entry, err := web.ParseEntry(text)
			problem = errors.Join(problem, err)
			return err == nil && test(entry, facts.URL)
		})
	}
	facts.Allowed, facts.Blocked = listed(lists.Allow, web.Entry.Allows), listed(lists.Block, web.Entry.Blocks)
	return facts, problem
}
