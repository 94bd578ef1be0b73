package pin

import (
	"os"
	"slices"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

func mustRead(t *testing.T, text string) *toollist.List {
	t.Helper()
	l, err := toollist.Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestCatalogueOfRealServers(t *testing.T) {
	text, err := os.ReadFile(harness.Data(t, "eval/catalogue/tools.json"))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Compare(t.TempDir(), mustRead(t, string(text)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	unusable := slices.DeleteFunc(plan.Tools, func(c Change) bool { return c.Unusable == "" })
	// Two schemas break the meta-schema, and two refer to parts that they lack.
	if plan.Listed != 3353 || len(plan.Servers) != 297 || len(unusable) != 4 || len(plan.Notes) != 0 {
		t.Errorf("%d tools of %d servers; unusable: %v; notes: %q", plan.Listed, len(plan.Servers), unusable, plan.Notes)
	}
}

// FuzzRead holds that whatever is read can be pinned, and then shows no drift.
func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"tools":[{"name":"send","inputSchema":{"type":"object"}}]}`))
	f.Add([]byte(`[{"type":"function","function":{"name":"send","parameters":{"type":"object"}}}]`))
	f.Add([]byte(`{"functionDeclarations":[{"name":"send","parameters":{"type":"ARRAY","items":{"type":"STRING"},"minItems":"1"}}]}`))
	f.Add([]byte(`{"openapi":"3.0.0","paths":{"/a/{b}":{"post":{"requestBody":{"content":{"*/*":{"schema":{"$ref":"#/paths"}}}}}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		l, err := toollist.Read(text)
		if err != nil {
			return
		}
		dir := t.TempDir()
		plan, err := Compare(dir, l, Options{Server: "mail"})
		if err != nil || plan.Listed == 0 {
			return
		}
		if err := plan.Write(); err != nil {
			t.Fatal(err)
		}
		if plan, err = Compare(dir, l, Options{Server: "mail"}); err != nil || plan.Drift {
			t.Fatalf("just after pinning: %+v, %v", plan, err)
		}
	})
}
