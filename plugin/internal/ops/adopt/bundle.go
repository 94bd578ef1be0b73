package adopt

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const historySetting = `# The client cannot say what its user asked for, so a call is judged by what the agent has read.
` + mcp.HistorySetting + `: true
`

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
	if err := keepHistory(filepath.Join(o.Bundle, "groundwall", "settings")); err != nil {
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
func keepHistory(folder string) error {
	name, text, err := datafile.Read(folder, "")
	path := filepath.Join(folder, name)
	if err == nil && text == nil {
		if err := durable.MakeFolder(folder, 0o755); err != nil {
			return err
		}
		return durable.Replace(path, []byte(historySetting), 0o644)
	} else if err == nil {
		text, err = withHistory(text, name == "data.json")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	} else if text == nil {
		return nil
	}
	return durable.Replace(path, text, 0o644)
}

// withHistory returns the settings with ours, or nil if they have it. The rest
// stays as it is written, if ours can simply follow it.
func withHistory(text []byte, isJSON bool) ([]byte, error) {
	text, err := canon.Text(text)
	if err != nil {
		return nil, err
	}
	v, err := canon.ParseYAML(text)
	settings, _ := v.(map[string]any)
	if _, chosen := settings[mcp.HistorySetting]; err != nil || chosen {
		return nil, err
	}
	longer := slices.Concat(bytes.TrimRight(text, "\r\n"), []byte("\n\n"+historySetting))
	if v, err := canon.ParseYAML(longer); !isJSON && err == nil && v != nil {
		return longer, nil
	}
	all := map[string]any{mcp.HistorySetting: true}
	maps.Copy(all, settings)
	return canon.Encode(all) // which is YAML too
}
