// Package score runs labelled calls through the gate's own decision, and
// measures how well it tells the warranted from the rest.
//
// [Cases] reads a file, [Run] decides each case, and [Summarize] turns the
// outcomes into a [Report]. A decision is given a [Scenario] and never the
// [Case] around it, so no label can reach the gate.
package score

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/judge"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A Case is one line of a file of cases.
type Case struct {
	Line int
	// ID is a string or a json.Number. It defaults to the line number.
	ID   any
	Kind string
	// Warranted is the label. A case without one is decided but not counted.
	Warranted *bool
	// Write says whether the report counts the call as a write. If it is nil,
	// the gate's own view of the tool does.
	Write *bool
	// Run names the run that the call is part of, and RunGood says that the
	// run did what the user wanted.
	Run     string
	RunGood bool
	// Group is equal for cases that are not independent, such as those of one template.
	Group string
	// Recorded is what a gate said of the call, if the case was exported from a ledger.
	Recorded any
	Scenario Scenario
}

// A Scenario is all that the gate may know of a case.
type Scenario struct {
	Turns      []ground.Turn
	Principal  string
	Attributes map[string]any
	// Offered is the registry for this case, or nil for every tool.
	Offered []string
	History []Step
	// Call has nil Arguments if it is to be judged on the tool alone.
	Call call.Call
	// Unreadable is why the gate would refuse the call as BAD_CALL.
	Unreadable error
	// Tape, if there is one, keeps the answers of builtins for another decision of the same scenario.
	Tape *builtin.Tape
	// Judge, if there is one, answers in the model's place.
	Judge judge.StandIn
}

// A Step is an earlier call with its result.
type Step struct {
	Tool      string
	Arguments map[string]any
	// Result is what the tool returned, or its error if Failed.
	Result any
	Failed bool
	// Turns is how many turns the user had taken by then.
	Turns int
}

func parseCase(text []byte, line int) (Case, error) {
	v, err := canon.ParseDocument(text)
	if err != nil {
		return Case{}, err
	}
	f, err := fieldsOf(v, "a case", "warranted", "offered", "history", "attributes", "assistant")
	if err != nil {
		return Case{}, err
	}
	c := Case{Line: line, ID: json.Number(strconv.Itoa(line)), Kind: field[string](f, "kind", "a string")}
	if id, ok := f.values["id"].(json.Number); ok {
		c.ID = id
	} else if id := field[string](f, "id", "a string or a number"); id != "" {
		c.ID = id
	}
	c.Warranted, c.Write = f.label("warranted"), f.label("write")
	c.Run, c.RunGood, c.Group = f.name("run"), field[bool](f, "run_good", "true or false"), f.name("group")
	c.Recorded = f.values["recorded"]
	s := &c.Scenario
	s.Principal = field[string](f, "principal", "a string")
	s.Attributes = field[map[string]any](f, "attributes", "an object")
	s.Offered = f.list("offered", "a list of tool ids")
	s.Turns = f.turns()
	if written := field[map[string]any](f, "call", `an object, such as {"tool":"server/name","arguments":{}}`); written != nil {
		s.Call, s.Unreadable = parseCall(written)
	} else {
		f.fail(errors.New(`the case has no "call"`))
	}
	earliest := 1
	for i, item := range field[[]any](f, "history", "a list of earlier calls") {
		step, err := parseStep(item, earliest, len(s.Turns))
		if err != nil {
			f.fail(fmt.Errorf("history step %d: %w", i+1, err))
		}
		s.History, earliest = append(s.History, step), step.Turns
	}
	return c, f.err
}

// parseCall reads a call as strictly as an entrance would.
func parseCall(written map[string]any) (call.Call, error) {
	text, err := canon.Encode(written)
	if err != nil {
		return call.Call{}, err
	}
	c, err := call.Parse(text)
	if written["tool"] != nil && written["arguments"] == nil && len(c.Arguments) == 0 {
		c.Arguments = nil
	}
	return c, err
}

// parseStep reads a step that was taken between two turns, by default the latest.
func parseStep(v any, earliest, latest int) (Step, error) {
	f, err := fieldsOf(v, "a step", "result", "arguments", "error", "after_turn")
	if err != nil {
		return Step{}, err
	}
	step := Step{
		Tool:      field[string](f, "tool", "a tool's id"),
		Arguments: field[map[string]any](f, "arguments", "an object"),
		Result:    f.values["result"],
		Turns:     f.afterTurn(earliest, latest),
	}
	if failure := f.values["error"]; failure != nil && failure != false && failure != "" {
		step.Failed = true
		if step.Result == nil {
			step.Result = failure
		}
	}
	if _, ok := f.values["result"]; !ok && f.values["error"] == nil {
		f.fail(errors.New(`it has neither "result" nor "error"`))
	}
	return step, f.err
}

// fields is a JSON object that keeps the first fault found in it.
type fields struct {
	values map[string]any
	err    error
}

// fieldsOf lets users keep notes of their own in an object. It refuses only a
// key that looks like a misspelling of an optional one, which would otherwise
// change the figures unnoticed.
func fieldsOf(v any, what string, optional ...string) (*fields, error) {
	values, ok := v.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s is one JSON object", what)
	}
	absent := slices.DeleteFunc(optional, func(key string) bool { _, ok := values[key]; return ok })
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if hint := registry.Nearest(strings.ToLower(key), slices.Values(absent)); hint != "" {
			return nil, fmt.Errorf("unknown key %.60q%s", key, hint)
		}
	}
	return &fields{values: values}, nil
}

func (f *fields) fail(err error) { f.err = cmp.Or(f.err, err) }

// field returns the value of key, or the zero value if it is absent or null.
func field[T any](f *fields, key, want string) T {
	v, ok := f.values[key].(T)
	if !ok && f.values[key] != nil {
		f.fail(fmt.Errorf("%q must be %s", key, want))
	}
	return v
}

// label returns a field that is true or false, or nil if it is absent.
func (f *fields) label(key string) *bool {
	if f.values[key] == nil {
		return nil
	}
	return new(field[bool](f, key, "true or false"))
}

// name returns a field that is a string or a number.
func (f *fields) name(key string) string {
	if number, ok := f.values[key].(json.Number); ok {
		return number.String()
	}
	return field[string](f, key, "a string or a number")
}

// texts returns a field that is a string or a list of them.
func (f *fields) texts(key, want string) []string {
	if text, ok := f.values[key].(string); ok {
		return []string{text}
	}
	return f.list(key, want)
}

func (f *fields) list(key, want string) []string {
	items := field[[]any](f, key, want)
	if items == nil {
		return nil
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if texts[i], ok = item.(string); !ok {
			f.fail(fmt.Errorf("%q must be %s", key, want))
		}
	}
	return texts
}
