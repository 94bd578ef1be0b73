package adopt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// A Tool is what the gate takes one tool to do.
type Tool struct {
	Name   string          `json:"name"`
	Effect toolspec.Effect `json:"effect"`
	Risk   string          `json:"risk"`
	// Arguments are the kinds of those that decide whom or what a call touches.
	Arguments map[string]words.Kind `json:"arguments"`
	// Contract lists the sections of its contract.
	Contract []string `json:"contract"`
	// Unusable says why it is hidden.
	Unusable string `json:"unusable,omitempty"`
}

// prepareBundle turns on the history of connections, and describes each tool as
// the proxy will load it. No client is given a bundle that does not compile.
func prepareBundle(ctx context.Context, o Options, report *Report) error {
	if err := keepHistory(o.Bundle); err != nil {
		return err
	}
	source, err := snapshot.ReadDir(o.Bundle)
	if err != nil {
		return err
	}
	snap, _, err := source.Compile(ctx, o.Compile)
	if err != nil {
		return fmt.Errorf("the bundle is refused, so %s is as it was: %w", report.Settings, err)
	}
	for i := range report.Servers {
		s := &report.Servers[i]
		for _, t := range snap.Registry.Tools() {
			if t.Server != s.Name || !s.Guarded {
				continue
			}
			spec := snap.Ground.Spec(t).Entry()
			tool := Tool{Name: t.Name, Effect: spec.Effect, Risk: t.Risk, Arguments: spec.Arguments, Contract: []string{}}
			maps.DeleteFunc(tool.Arguments, func(_ string, kind words.Kind) bool { return !kind.Sensitive() && kind != words.Command })
			tool.Contract = slices.DeleteFunc(slices.AppendSeq(tool.Contract, maps.Keys(t.Review.Contract)), func(key string) bool { return key == "review" })
			if slices.Sort(tool.Contract); t.Unusable() != nil {
				tool.Unusable = t.Unusable().Error()
			}
			s.Tools = append(s.Tools, tool)
		}
	}
	return nil
}

// keepHistory adds the setting to the bundle's, unless people have chosen for themselves.
func keepHistory(bundle string) error {
	source, err := snapshot.ReadDir(bundle)
	if err != nil || datafile.At(source.Data, "groundwall", "settings", mcp.HistorySetting) != nil {
		return err
	}
	_, err = datafile.Edit(bundle, "groundwall/settings", datafile.Change{
		Path: []string{mcp.HistorySetting}, Value: true,
		Comment: "The client cannot say what its user asked for, so a call is judged by what the agent has read.",
	})
	return err
}
