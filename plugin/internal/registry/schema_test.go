package registry

import (
	"strings"
	"testing"
)

// Each level of these schemas doubles the work of validating the level below.
var filters = map[string]string{
	"alternatives": `{anyOf: [{properties: {op: {const: and}, of: {items: {$ref: "#"}}}}, {properties: {op: {const: or}, of: {items: {$ref: "#"}}}}]}`,
	"conditions":   `{if: {properties: {of: {items: {$ref: "#"}}}}, then: {properties: {of: {prefixItems: [{$ref: "#"}]}}}}`,
	"dynamic":      `{$dynamicAnchor: f, properties: {of: {items: {$dynamicRef: "#f"}}}, patternProperties: {^of: {items: {not: {not: {$dynamicRef: "#f"}}}}}}`,
}

func TestNestingCannotMultiplyTheWorkWithoutBound(t *testing.T) {
	nested := func(depth int) map[string]any {
		return yamlObject(t, strings.Repeat("{op: or, of: [", depth)+strings.Repeat("]}", depth))
	}
	for name, filter := range filters {
		tool := newTool(t, "{name: search, inputSchema: "+filter+"}", Review{})
		if problems := tool.CheckArguments(nested(10)); problems != nil {
			t.Errorf("%s, 10 levels: %v", name, problems)
		}
		if problems := tool.CheckArguments(nested(30)); len(problems) != 1 || !strings.Contains(problems[0], "over the limit") {
			t.Errorf("%s, 30 levels: %v", name, problems)
		}
	}
}
