package ground

import (
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/config"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/semantic"
	"github.com/groundwall/groundwall/plugin/internal/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testModels(t testing.TB) *semantic.Models {
	t.Helper()
	return semantic.New(config.Models{Dir: testenv.Model(t)}, "", nil)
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
