package registry

import (
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

func TestSchemasAsPublished(t *testing.T) {
	const filter = `{"$recursiveAnchor":true,"type":"object","required":["all"],"properties":{"all":{"items":{"anyOf":[{"type":"integer"},{"$recursiveRef":"#"}]}}}}`
	for _, c := range []struct{ schema, fits, misfits string }{
		{`{"minimum":0,"exclusiveMinimum":true,"maximum":9,"exclusiveMaximum":false}`, `1 9`, `0 10`},
		{`{"items":[{"type":"string"},{"type":"integer"}],"additionalItems":false}`, `["a",1] ["a"]`, `[1,1] ["a",1,2]`},
		{`{"items":[{"maximum":5},{"$ref":"#/properties/x/items/0"}]}`, `[5,5]`, `[5,6]`},
		{`{"type":"object","required":null,"description":null,"properties":{"a":{"type":"string","title":null,"enum":null}}}`, `{} {"a":""}`, `{"a":1}`},
		{`{"properties":{"a":{"required":true},"b":{"required":false}}}`, `{"a":1}`, `{"b":1}`},
		{`{"properties":{"description":{"const":null},"nullable":{"type":"string"}},"required":["description","description"]}`, `{"description":null}`, `{} {"description":1}`},
		{filter, `{"all":[1,{"all":[2]}]}`, `{"all":[{"all":["a"]}]} {"all":[{}]}`},
		{`{"pattern":"\\A(?P<a>[a-z]+)\\Z"}`, `"abc"`, `"abc\n" "abcZ" "1"`},
		{`{"pattern":"^(?!x)(?P<a>[a-z])(?P=a)\\Z"}`, `"aa"`, `"xx" "ab" "aa\n" "aaZ"`},
		{`{"pattern":"^\\\\Z$"}`, `"\\Z"`, `""`},
		{`{"type":"string","maxLength":1,"nullable":true}`, `null "a"`, `"ab" 1`},
		{`{"type":"string","enum":["a"],"nullable":true}`, `null "a"`, `"b"`},
		{`{"$ref":"#/$defs/small","nullable":true}`, `null 1`, `6 "a"`},
		{`{"oneOf":[{"maximum":1},{"type":"string","maxLength":1}],"nullable":true}`, `null 1`, `2`},
		{`{"type":"string","nullable":false}`, `"a"`, `null`},
		{`{"type":"integer","maximum":1790000000000000007}`, `1790000000000000007`, `1790000000000000008`},
	} {
		definition, err := canon.ParseDocument([]byte(`{"name":"t","inputSchema":{"$defs":{"small":{"type":"integer","maximum":5}},"properties":{"x":` + c.schema + `}}}`))
		if err != nil {
			t.Fatal(err)
		}
		tool, err := NewTool("s", definition.(map[string]any), Review{})
		if err == nil {
			err = tool.Unusable()
		}
		if err != nil {
			t.Errorf("%s: %v", c.schema, err)
			continue
		}
		for values, fit := range map[string]bool{c.fits: true, c.misfits: false} {
			for text := range strings.FieldsSeq(values) {
				value, err := canon.Parse([]byte(text))
				if err != nil {
					t.Fatal(err)
				}
				if problems, _ := tool.CheckArguments(t.Context(), map[string]any{"x": value}); (problems == nil) != fit {
					t.Errorf("%s on %s: got %q", c.schema, text, problems)
				}
			}
		}
	}
}
