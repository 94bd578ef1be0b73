package plugin

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/open-policy-agent/opa/v1/plugins/logs"
	"github.com/open-policy-agent/opa/v1/server"

	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// decided gives a verdict to the metrics, and to OPA's tracer and decision log.
func (p *opaPlugin) decided(ctx context.Context, e gate.Event) {
	p.metrics.Decided(e)
	p.span(ctx, e)
	log := logs.Lookup(p.manager)
	if log == nil {
		return
	}
	// Messages quote arguments and an unknown name is the agent's own text, so
	// by default neither is logged. A certificate never is: it could be spent.
	input := map[string]any{"tool": e.Tool, "task": e.Task}
	result := map[string]any{
		"decision": e.Verdict.Decision,
		"codes":    e.Verdict.Codes(),
		"evidence": map[string]any{"mode": e.Verdict.Evidence.Mode, "confidence": e.Verdict.Evidence.Confidence},
		"action":   e.Verdict.Action,
		"entry":    e.Entry,
		"snapshot": e.Policy.Hash,
	}
	if e.Verdict.Shadow != "" {
		result["shadow"] = e.Verdict.Shadow
	}
	if e.Engine != "" {
		result["engine"] = e.Engine
	}
	if p.config.LogText {
		input["name"], input["arguments"], result["reasons"] = e.Verdict.Tool, e.Arguments, e.Verdict.Reasons
	}
	if err := log.Log(ctx, &server.Info{
		DecisionID: rand.Text(),
		Path:       Name + "/" + e.Step,
		Timestamp:  time.Now().UTC(),
		Bundles:    map[string]server.BundleInfo{e.Policy.Bundle: {Revision: e.Policy.Revision}},
		Input:      new(any(input)),
		Results:    new(any(result)),
	}); err != nil {
		p.warn(err)
	}
}
