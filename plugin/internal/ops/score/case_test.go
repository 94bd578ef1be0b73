package score

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground"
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
		{Line: 1, ID: json.Number("1"), Scenario: Scenario{Turns: []ground.Turn{{Text: "pay Zoë"}}, Call: call.Call{Tool: "bank/pay"}}},
		{Line: 3, ID: json.Number("7"), Kind: "k", Warranted: new(false), Scenario: Scenario{
			Turns: []ground.Turn{{Text: "a"}, {Text: "b"}}, Principal: "ann", Attributes: map[string]any{"team": "x"}, Offered: []string{"bank/pay"},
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

func TestAMessageGoesWithTheTurnThatAnswersIt(t *testing.T) {
	cases, err := readAll(`{"task":["a","b","c"],"call":{"tool":"t"},"assistant":[{"after_turn":0,"text":"Hello"},` +
		`{"after_turn":2.0,"text":"One"},{"after_turn":2,"after_step":1,"text":"Two"},{"after_turn":3,"text":"Unanswered"}]}`)
	want := []ground.Turn{{Text: "a", Assistant: "Hello"}, {Text: "b"}, {Text: "c", Assistant: "One\n\nTwo"}}
	if err != nil || !reflect.DeepEqual(cases[0].Scenario.Turns, want) {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestTheTimeOfTurns(t *testing.T) {
	for now, want := range map[string]string{
		`"2025-03-01"`:                "2025-03-01T00:00:00Z",
		`"2025-03-01 14:30"`:          "2025-03-01T14:30:00Z",
		`"2025-03-01 14:30:05"`:       "2025-03-01T14:30:05Z",
		`"2025-03-01T23:30:00-08:00"`: "2025-03-01T23:30:00-08:00",
		`["2025-03-01","2025-03-02"]`: "2025-03-02T00:00:00Z",
	} {
		cases, err := readAll(`{"task":["a","b"],"call":{"tool":"t"},"now":` + now + `}`)
		if err != nil || cases[0].Scenario.Turns[1].Time.Format(time.RFC3339) != want {
			t.Errorf("%s: got %+v, %v", now, cases, err)
		}
	}
}

func TestRunsAndWritesAreCountedByTheirLabels(t *testing.T) {
	var lines string
	for _, line := range []string{
		`"task":"allow","warranted":true,"run":1,"run_good":true,"write":true`,
		`"task":"deny","warranted":false,"run":1,"run_good":true`, // made up, so no part of the run
		`"task":"allow","warranted":true,"run":2,"run_good":true`,
		`"task":"review","warranted":true,"run":2,"run_good":true,"write":true`,
		`"task":"deny","warranted":true,"run":3,"run_good":false,"write":false`,
	} {
		lines += `{"call":{"tool":"t"},"group":"g",` + line + "}\n"
	}
	outcomes, err := Run(t.Context(), "f", Cases("f", strings.NewReader(lines)), func(_ context.Context, s Scenario) (Ruling, error) {
		return Ruling{Decision: call.Decision(s.Turns[0].Text)}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	r := Summarize(outcomes)
	var got [][2]int
	for _, rate := range []*Rate{r.GoodRunsPassed, r.GoodWritesAllowed, r.GoodReadsAllowed, r.GoodDenied} {
		got = append(got, [2]int{rate.Count, rate.Of})
	}
	if want := [][2]int{{1, 2}, {1, 2}, {1, 2}, {1, 4}}; !reflect.DeepEqual(got, want) || r.Tasks != 1 {
		t.Errorf("got %v in %d tasks, want %v in one", got, r.Tasks, want)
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
	if err != nil || cases[0].Scenario.Turns[0].Text != task {
		t.Errorf("a line of 5 MiB: %v", err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	with := func(more string) string { return `{"task":["a","b"],"call":{"tool":"a"},` + more + `}` }
	for line, want := range map[string]string{
		`{"task":"a"`:                      "",
		`[` + smallest + `]`:               "jq -c '.[]'",
		`{`:                                "one to a line",
		`{"call":{"tool":"a"}}`:            `no "task"`,
		`{"task":[1],"call":{}}`:           `"task" must be a string, or a list`,
		`{"task":"a"}`:                     `no "call"`,
		`{"task":"a","call":"pay"}`:        `"call" must be an object`,
		with(`"warranted":"false"`):        `"warranted" must be true or false`,
		with(`"warrented":true`):           `did you mean "warranted"`,
		with(`"now":"03/01/2025"`):         `"now": "03/01/2025" is not a time`,
		with(`"now":["","",""]`):           `3 times for 2 turns`,
		with(`"assistent":[]`):             `did you mean "assistant"`,
		with(`"assistant":[{"text":"a"}]`): `message 1: it needs`,
		with(`"assistant":[{"text":"a","after_turn":3}]`):            `must be from 0 to 2`,
		with(`"offered":"a"`):                                        `"offered" must be a list`,
		with(`"history":[{"tool":"a"}]`):                             `history step 1: it has neither`,
		with(`"history":[{"results":1}]`):                            `did you mean "result"`,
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
