package prove

import (
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestTablesWithRulesAreRead100Times(t *testing.T) {
	harness.Limits(t, []harness.Limit{{What: "reads", Most: 100, Past: "100 times", Try: func(n int) error {
		_, err := translate(problem(strings.Repeat("SELECT * FROM accounts WHERE tenant = 7;", n)))
		return err
	}}})
}

func TestAProofHas50000Terms(t *testing.T) {
	inserting := func(rows int) (*translation, error) {
		return translate(problem("INSERT INTO accounts (id, tenant, balance) VALUES " + strings.Repeat("(1,7,0),", rows-1) + "(1,7,0)"))
	}
	one, _ := inserting(1)
	two, _ := inserting(2)
	most := 1 + (50_000-len(one.lines))/(len(two.lines)-len(one.lines))
	harness.Limits(t, []harness.Limit{{What: "rows", Most: most, Past: "50000 terms", Try: func(n int) error {
		_, err := inserting(n)
		return err
	}}})
}
