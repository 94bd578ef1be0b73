package ground

import (
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testModels(t testing.TB) *semantic.Models {
	t.Helper()
	return semantic.New(config.Models{Dir: harness.Model(t)}, "", nil)
}

// registryOf pins definitions that each name their server.
func registryOf(t testing.TB, definitions []any) *registry.Registry {
	t.Helper()
	var tools []*registry.Tool
	for _, v := range definitions {
		definition := as[map[string]any](v)
		tool, err := registry.NewTool(as[string](definition["server"]), definition, registry.Review{})
		must(t, err)
		tools = append(tools, tool)
	}
	return registry.New(tools)
}

// definition is a tool without annotations whose arguments are all required.
// "name=a|b" is an enum.
func definition(id, description string, arguments ...string) map[string]any {
	properties, required := map[string]any{}, []any{}
	for _, argument := range arguments {
		name, choices, closed := strings.Cut(argument, "=")
		schema := map[string]any{}
		for choice := range strings.SplitSeq(choices, "|") {
			if closed {
				schema["enum"] = append(as[[]any](schema["enum"]), choice)
			}
		}
		properties[name], required = schema, append(required, name)
	}
	server, name, _ := strings.Cut(id, "/")
	return map[string]any{
		"server": server, "name": name, "description": description,
		"inputSchema": map[string]any{"type": "object", "properties": properties, "required": required},
	}
}

func index(t testing.TB, models *semantic.Models, definitions ...any) *Index {
	t.Helper()
	ix, err := Default(models)
	must(t, err)
	return ix.Subset(registryOf(t, definitions))
}

// callOf is a call for the lexical matcher.
func callOf(t testing.TB, ix *Index, name, arguments string, turns ...string) Call {
	t.Helper()
	tool, err := ix.registry.Lookup(name)
	must(t, err)
	parsed, err := canon.Parse([]byte(arguments))
	must(t, err)
	c := Call{Tool: tool, Arguments: as[map[string]any](parsed), Matcher: Lexical}
	for _, text := range turns {
		c.Story.Turns = append(c.Story.Turns, Turn{Text: text})
	}
	return c
}
