package gate

import (
	"strings"
	"testing"
)

func TestAMisspeltFieldOfTheInputIsRefused(t *testing.T) {
	f := newFixture(t, interpreted)
	activate := func(condition string) error {
		return f.Activate(t.Context(), f.edit("groundwall/shared/rule.rego", "", "package groundwall.shared\ndeny contains 1 if "+condition).source())
	}
	for condition, want := range map[string]string{
		`input.tool.rsk == "high"`:          `rule.rego:2: there is no input.tool.rsk (did you mean "risk"?)`,
		`input.task.principle == "eve"`:     `rule.rego:2: there is no input.task.principle (did you mean "principal"?)`,
		`input.task.department == "retail"`: `rule.rego:2: there is no input.task.department`,
	} {
		if err := activate(condition); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", condition, err, want)
		}
	}
	f.must(activate(`input.task.attributes.department == input.result.department`))
}
