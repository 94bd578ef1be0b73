package builtin

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestLogistic(t *testing.T) {
	for odds, want := range map[string]string{
		`[[]]`:                         "0.5",
		`[[[-1], [4, 1, 0.5]]]`:        "0.7311",
		`[[[1], [4, -1, 0.5]]]`:        "0.2689",
		`[[[1]], [[0]], [[1000]]]`:     "0.3656",
		`[[[-1e300, 1e300]], [[1e3]]]`: "0",
		`[]`:                           "",
		`1`:                            "",
		`[1]`:                          "",
		`[[1]]`:                        "",
		`[[[1, "2"]]]`:                 "",
		`[[[1e300, 1e300, 0]]]`:        "",
	} {
		got, err := JSON("groundwall.logistic")(t.Context(), []*ast.Term{ast.MustParseTerm(odds)})
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v; want %q", odds, got, err, want)
		}
	}
}
