package engine

import (
	"maps"
	"testing"
)

const testedRules = `
limit := 10
over if input.amount > limit
late if time.now_ns() > 100
loud(s) := upper(s)
fake(_) := "x"
contracts := {"a": 1}

test_input if over with input.amount as 11
test_no_input if not input
test_rule if not over with input as {"amount": 11} with data.p.limit as 20
test_data if data.settings.a == 2 with data.settings.a as 2
test_builtin_by_value if not late with time.now_ns as 1
test_builtin_by_function if loud("a") == "x" with upper as fake
test_builtin_by_builtin if loud("A") == "a" with upper as lower
test_shortcut_mocked if count([]) == 7 with count as 7
test_function_mocked if loud("a") == "b" with loud as "b"
test_mock_ends if {
	not late with time.now_ns as 1
	late
}
test_cases[name] if {
	some name, n in {"one": 1, "two": 2}
	n < limit
}

test_undefined if over
test_false := false
test_failed_builtin if not to_number(concat("", ["x"]))
test_twice if true
test_twice if false
test_failed_case[name] if {
	some name, n in {"one": 1, "many": 20}
	n < limit
}
todo_test_later if false
`

func TestTest(t *testing.T) {
	want := map[string]string{
		"data.p.test_undefined":      "the test does not hold",
		"data.p.test_false":          "the test gives false",
		"data.p.test_failed_builtin": `p.rego:30: eval_builtin_error: to_number: strconv.ParseFloat: parsing "x": invalid syntax`,
		"data.p.test_twice":          "the test does not hold",
		"data.p.test_failed_case":    `the test does not hold for [["many"]]`,
	}
	onEachKind(t, func(t *testing.T, kind string) {
		results, err := Test(t.Context(), program(testedRules), Options{Kind: kind})
		if err != nil {
			t.Fatal(err)
		}
		failed := map[string]string{}
		for _, r := range results {
			if r.Err != nil {
				failed[r.Name] = r.Err.Error()
			}
		}
		if len(results) != 17 || !maps.Equal(failed, want) {
			t.Errorf("%d tests ran, and these failed: %q", len(results), failed)
		}
		if first := results[0]; first.File != "p.rego" || first.Line != 10 {
			t.Errorf("the first test is at %s:%d", first.File, first.Line)
		}
	})
}
