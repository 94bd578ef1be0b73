package builtin

import (
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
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
		argument, err := canon.ParseDocument([]byte(odds))
		if err != nil {
			t.Fatal(err)
		}
		got, err := JSON("groundwall.logistic")(t.Context(), []any{argument})
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v; want %q", odds, got, err, want)
		}
	}
}
