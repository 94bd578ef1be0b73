package registry

import (
	"strings"
	"testing"
)

// Each level of this schema doubles the work of validating the level below.
const filter = `
name: search
inputSchema:
  anyOf:
    - properties: {op: {const: and}, of: {items: {$ref: "#"}}}
    - properties: {op: {const: or}, of: {items: {$ref: "#"}}}
`

func TestNestingCannotMultiplyTheWorkWithoutBound(t *testing.T) {
	tool := newTool(t, filter, Review{})
	nested := func(depth int) map[string]any {
		return yamlObject(t, strings.Repeat("{op: or, of: [", depth)+strings.Repeat("]}", depth))
	}
	if problems := tool.CheckArguments(nested(10)); problems != nil {
		t.Errorf("10 levels: %v", problems)
	}
	if problems := tool.CheckArguments(nested(30)); len(problems) != 1 || !strings.Contains(problems[0], "over the limit") {
		t.Errorf("30 levels: %v", problems)
	}
}
