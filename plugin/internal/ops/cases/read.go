// Package cases runs a policy repository's own tests: the calls in cases/*.yaml,
// each with the decision that it must get, and the Rego tests.
package cases

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// A Case is a call, and what the gate must make of it.
type Case struct {
	Name, File string
	Line       int

	scenario  score.Scenario
	hasTask   bool
	hasResult bool
	fields
}

// fields are the keys of a case that its scenario does not cover.
type fields struct {
	Decision  call.Decision `json:"decision"`
	Codes     []call.Code   `json:"codes"`
	Message   string        `json:"message"`
	Grounding string        `json:"grounding"`
	Result    any           `json:"result"`
	Failed    bool          `json:"failed"`
	Needs     string        `json:"needs"`
}

var (
	scenarioKeys = []string{"call", "task", "assistant", "now", "principal", "attributes", "history", "offered"}
	ownKeys      = []string{"decision", "codes", "message", "grounding", "result", "failed", "needs"}
)

// Read returns the cases below dir/cases, in the order in which they are written.
func Read(dir string) ([]Case, error) {
	var (
		all      []Case
		problems []error
	)
	folder := filepath.Join(dir, "cases")
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") ||
			!slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
			return err
		}
		cases, err := readFile(path)
		all, problems = append(all, cases...), append(problems, err)
		return nil
	})
	return all, errors.Join(append(problems, err)...)
}

func readFile(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := canon.ReadAll(file, canon.MaxDocumentBytes)
	if err == nil {
		text, err = canon.Text(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parse(path, text)
}

func parse(path string, text []byte) ([]Case, error) {
	document, err := canon.ParseFile(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	named, ok := document.(map[string]any)
	if !ok && document != nil {
		return nil, fmt.Errorf("%s:1: a file of cases maps each case's name to the case", path)
	}
	var (
		cases    []Case
		problems []error
	)
	lines := keyLines(text)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		c := Case{Name: name, File: path, Line: lines[name]}
		if key, err := c.read(named[name]); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", path, canon.Line(text, []string{name, key}), err))
		}
		cases = append(cases, c)
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return cmp.Compare(a.Line, b.Line) })
	return cases, errors.Join(problems...)
}

// keyLines finds the line of every top-level key in one pass.
func keyLines(text []byte) map[string]int {
	lines := map[string]int{}
	var document yaml.Node
	if yaml.Unmarshal(text, &document) == nil && len(document.Content) == 1 {
		for pair := range slices.Chunk(document.Content[0].Content, 2) {
			lines[pair[0].Value] = pair[0].Line
		}
	}
	return lines
}

// read fills in a case, or returns its fault and the key at fault.
func (c *Case) read(value any) (key string, _ error) {
	written, ok := value.(map[string]any)
	if !ok {
		return "", errors.New("a case is a mapping, with at least call and decision")
	}
	scenario := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		switch {
		case slices.Contains(scenarioKeys, key):
			scenario[key] = written[key]
		case !slices.Contains(ownKeys, key):
			return key, fmt.Errorf("unknown key %q%s", key, registry.Nearest(key, slices.Values(slices.Concat(scenarioKeys, ownKeys))))
		default:
			if err := canon.Bind(map[string]any{key: written[key]}, &c.fields); err != nil {
				return key, err
			}
		}
	}
	_, c.hasResult = written["result"]
	switch {
	case !slices.Contains([]call.Decision{call.Allow, call.Deny, call.Review}, c.Decision):
		return "decision", errors.New("decision must be allow, deny or review")
	case !slices.Contains([]string{"", "balanced", "strict", "off"}, c.Grounding):
		return "grounding", errors.New("grounding must be balanced, strict or off")
	case !slices.Contains([]string{"", "solver", "database"}, c.Needs):
		return "needs", errors.New("needs must be solver or database")
	}

	c.hasTask = scenario["task"] != nil || scenario["principal"] != nil || scenario["attributes"] != nil || scenario["history"] != nil
	if scenario["task"] == nil {
		scenario["task"] = ""
	}
	line, err := canon.Encode(scenario)
	if err != nil {
		return "", err
	}
	for read, err := range score.Cases("", bytes.NewReader(line)) {
		if err != nil {
			return "", cmp.Or(errors.Unwrap(err), err)
		}
		c.scenario = read.Scenario
	}
	if c.scenario.Call.Arguments == nil { // as in a live call, and unlike a scored one
		c.scenario.Call.Arguments = map[string]any{}
	}
	return "", nil
}
