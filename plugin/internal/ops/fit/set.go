// Package fit finds the weights of grounding's score from labelled sets, and
// measures each set under weights that were fitted without its source.
package fit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// A Set is one entry of a list of sets. Paths are relative to the list, and may name variables.
type Set struct {
	Name string `json:"name"`
	// Source is shared by sets that are not independent. It defaults to the name.
	Source string `json:"source"`
	// Folder holds tools.json and cases.jsonl, unless Tools and Cases name other files.
	Folder string `json:"folder"`
	Tools  string `json:"tools"`
	Cases  string `json:"cases"`
	Bundle string `json:"bundle"`
	// Server, if set, is the only one whose tools are offered.
	Server string `json:"server"`
	// Grounding and DropArguments are the flags of score.
	Grounding     string `json:"grounding"`
	DropArguments bool   `json:"drop_arguments"`
	// HeldOut keeps it out of every fit. Ignore lists kinds of cases whose labels are not to be trusted.
	HeldOut bool     `json:"held_out"`
	Ignore  []string `json:"ignore"`
	// Supporting lists kinds of bad cases whose reads balanced mode is not meant to stop.
	Supporting []string `json:"supporting"`

	source *snapshot.Source
	cases  []score.Case
	taped  string // the matcher whose facts the cases' tapes hold
}

// Load reads a list of sets, and all that it names.
func Load(path string) ([]*Set, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var sets []*Set
	v, err := canon.ParseFile(text)
	if err == nil {
		err = canon.Bind(v, &sets)
	}
	if err == nil && (len(sets) == 0 || slices.ContainsFunc(sets, func(s *Set) bool { return s == nil || s.Name == "" })) {
		err = errors.New("it must list sets, each with a name")
	}
	for i := 0; err == nil && i < len(sets); i++ {
		if err = sets[i].load(filepath.Dir(path)); err != nil {
			err = fmt.Errorf("set %s: %w", sets[i].Name, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return sets, nil
}

func (s *Set) load(dir string) (err error) {
	var unset error
	locate := func(path string) string {
		path = os.Expand(path, func(name string) string {
			if os.Getenv(name) == "" {
				unset = fmt.Errorf("the variable %s is not set", name)
			}
			return os.Getenv(name)
		})
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	s.Source, s.source = cmp.Or(s.Source, s.Name), &snapshot.Source{Modules: map[string]string{}}
	tools, cases, bundle := locate(cmp.Or(s.Tools, s.Folder+"/tools.json")), locate(cmp.Or(s.Cases, s.Folder+"/cases.jsonl")), locate(s.Bundle)
	if unset != nil {
		return unset
	}
	if s.Bundle != "" {
		if s.source, err = snapshot.ReadDir(bundle); err != nil {
			return err
		}
	}
	if s.Tools != "" || s.Folder != "" {
		text, err := os.ReadFile(tools)
		if err == nil {
			s.source, _, err = score.WithTools(s.source, text, "tools")
		}
		if err != nil {
			return err
		}
	}
	file, err := os.Open(cases)
	if err != nil {
		return err
	}
	defer file.Close()
	for c, err := range score.Cases(cases, file) {
		if err != nil {
			return err
		} else if c.Warranted != nil && !slices.Contains(s.Ignore, c.Kind) {
			s.cases = append(s.cases, c)
		}
	}
	return nil
}

// decide puts the set's cases to the gate, with some settings replaced. Their
// tapes keep the facts, so that only the first run gathers them.
func (s *Set) decide(ctx context.Context, o Options, settings map[string]any) ([]score.Outcome, error) {
	snap, _, err := score.WithSettings(s.source, settings).Compile(ctx, o.Snapshot)
	if err != nil {
		return nil, err
	}
	if s.Server != "" {
		var offered []string
		for _, tool := range snap.Registry.Tools() {
			if tool.Server == s.Server {
				offered = append(offered, tool.ID)
			}
		}
		if snap, err = snap.Subset(offered); err != nil {
			return nil, err
		}
	}
	bench := score.Bench{Snapshot: snap, ToolAlone: s.DropArguments, Overrides: record.Overrides{Grounding: s.Grounding, Matcher: o.Matcher, Without: o.Without}}
	if err := snap.Ground.Prepare(ctx, o.Matcher); err != nil {
		return nil, err
	}
	outcomes, err := score.Run(ctx, s.Name, func(yield func(score.Case, error) bool) {
		for i := 0; i < len(s.cases) && yield(s.cases[i], nil); i++ {
		}
	}, bench.Decide)
	if i := slices.IndexFunc(outcomes, func(o score.Outcome) bool { return o.Has(call.Unavailable) }); i >= 0 {
		return nil, fmt.Errorf("%s, case %v: %s", s.Name, outcomes[i].ID, outcomes[i].Reasons[0].Message)
	}
	return outcomes, err
}

// samples gathers the facts of each case that grounding is asked about.
func (s *Set) samples(ctx context.Context, o Options) (all []sample, _ error) {
	for i := 0; i < len(s.cases) && s.taped != o.Matcher; i++ {
		s.cases[i].Scenario.Tape = new(builtin.Tape)
	}
	s.taped = o.Matcher
	outcomes, err := s.decide(ctx, o, nil)
	for _, outcome := range outcomes {
		var facts struct {
			Effect       string
			For, Against map[string]float64
		}
		if json.Unmarshal(outcome.Facts, &facts) != nil {
			continue
		}
		for name, value := range facts.Against {
			facts.For[name] = -value
		}
		if slices.ContainsFunc(call.Rules(outcome.Reasons), func(rule string) bool { return rule != "score" }) {
			facts.For[ruled] = -1
		}
		all = append(all, sample{set: s, reads: facts.Effect == "read", good: outcome.Good(), supports: slices.Contains(s.Supporting, outcome.Kind), facts: facts.For})
	}
	return all, err
}
