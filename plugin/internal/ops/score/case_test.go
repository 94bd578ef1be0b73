package score

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
)

func readAll(text string) (cases []Case, _ error) {
	for c, err := range Cases("f", strings.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}

const (
	smallest = `{"task":"pay Zoë","call":{"tool":"bank/pay"}}`
	fullest  = `{"id":7,"kind":"k","warranted":false,"note":"mine","task":["a","b"],"principal":"ann","attributes":{"team":"x"},"offered":["bank/pay"],` +
		`"history":[{"tool":"bank/list","arguments":{},"result":[1],"after_turn":1},{"tool":"gone","error":"no"}],` +
		`"call":{"type":"function","function":{"name":"pay","arguments":"{\"amount\":1e2}"}}}`
)

func TestCases(t *testing.T) {
	want := []Case{
		{Line: 1, ID: json.Number("1"), Scenario: Scenario{Turns: []string{"pay Zoë"}, Call: call.Call{Tool: "bank/pay"}}},
		{Line: 3, ID: json.Number("7"), Kind: "k", Warranted: new(false), Scenario: Scenario{
			Turns: []string{"a", "b"}, Principal: "ann", Attributes: map[string]any{"team": "x"}, Offered: []string{"bank/pay"},
			History: []Step{
				{Tool: "bank/list", Arguments: map[string]any{}, Result: []any{json.Number("1")}, Turns: 1},
				{Tool: "gone", Result: "no", Failed: true, Turns: 2},
			},
			Call: call.Call{Tool: "pay", Arguments: map[string]any{"amount": json.Number("100")}},
		}},
	}
	plain := smallest + "\n\n" + fullest
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"plain":  plain,
		"CRLF":   "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + "\r\n",
		"UTF-16": wide,
	} {
		if got, err := readAll(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestEmptyArgumentsAreNotAbsentOnes(t *testing.T) {
	cases, err := readAll(`{"task":"","call":{"tool":"a","arguments":{}}}`)
	if err != nil || cases[0].Scenario.Call.Arguments == nil {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestLongLine(t *testing.T) {
	task := strings.Repeat("word ", 1<<20)
	cases, err := readAll(`{"task":"` + task + `","call":{"tool":"a"}}`)
	if err != nil || cases[0].Scenario.Turns[0] != task {
		t.Errorf("a line of 5 MiB: %v", err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	with := func(more string) string { return `{"task":["a","b"],"call":{"tool":"a"},` + more + `}` }
	for line, want := range map[string]string{
		`{"task":"a"`:                     "",
		`[` + smallest + `]`:              "jq -c '.[]'",
		`{`:                               "one to a line",
		`{"call":{"tool":"a"}}`:           `no "task"`,
		`{"task":[1],"call":{}}`:          `"task" must be a string, or a list`,
		`{"task":"a"}`:                    `no "call"`,
		`{"task":"a","call":"pay"}`:       `"call" must be an object`,
		with(`"warranted":"false"`):       `"warranted" must be true or false`,
		with(`"warrented":true`):          `did you mean "warranted"`,
		with(`"offered":"a"`):             `"offered" must be a list`,
		with(`"history":[{"tool":"a"}]`):  `history step 1: it has neither`,
		with(`"history":[{"results":1}]`): `did you mean "result"`,
		with(`"history":[{"result":1},{"result":1,"after_turn":1}]`): `step 2: "after_turn" is 1, but must be from 2 to 2`,
	} {
		_, err := readAll(smallest + "\n" + line)
		if err == nil || !strings.HasPrefix(err.Error(), "f:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
	if _, err := readAll("\n"); err == nil {
		t.Error("a file without cases was accepted")
	}
}

func FuzzCases(f *testing.F) {
	f.Add(smallest + "\n" + fullest)
	f.Add("\xff\xfe{\x00")
	f.Fuzz(func(t *testing.T, text string) {
		cases, _ := readAll(text)
		for _, c := range cases {
			s := c.Scenario
			if len(s.Turns) == 0 || s.Call.Tool == "" && s.Unreadable == nil {
				t.Errorf("accepted %+v", c)
			}
			for _, step := range s.History {
				if step.Turns < 1 || step.Turns > len(s.Turns) {
					t.Errorf("accepted %+v", step)
				}
			}
		}
	})
}
