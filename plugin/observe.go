package plugin

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/open-policy-agent/opa/v1/plugins/logs"
	"github.com/open-policy-agent/opa/v1/server"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// decided gives a verdict to the metrics and to OPA's decision log.
func (p *opaPlugin) decided(ctx context.Context, e gate.Event) {
	p.metrics.decided(e)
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

type metrics struct {
	decisions, evaluations, reasons, activations *prometheus.CounterVec
	duration                                     *prometheus.HistogramVec
	refused                                      prometheus.Gauge
}

func newMetrics() *metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: Name, Name: name, Help: help}, labels)
	}
	return &metrics{
		decisions:   counter("decisions_total", "Verdicts. In shadow mode, shadow is what the decision would have been.", "step", "decision", "shadow"),
		evaluations: counter("evaluations_total", "Verdicts for which the policy was asked, by the engine that had the last word.", "engine"),
		reasons:     counter("reasons_total", "Verdicts that gave a code.", "code"),
		activations: counter("activations_total", "Bundles that were activated or refused.", "result"),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: Name, Name: "decision_duration_seconds", Help: "The time from a call to its durable verdict.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 17),
		}, []string{"step"}),
		refused: prometheus.NewGauge(prometheus.GaugeOpts{
			Namespace: Name, Name: "bundle_refused", Help: "1 while the latest bundle is refused, and an older one is in force.",
		}),
	}
}

func (m *metrics) all() []prometheus.Collector {
	return []prometheus.Collector{m.decisions, m.evaluations, m.reasons, m.activations, m.duration, m.refused}
}

// register adds the metrics to OPA's, if it has any, and returns how to take them out.
func (m *metrics) register(opa prometheus.Registerer) func(context.Context) error {
	var added []prometheus.Collector
	for _, c := range m.all() {
		if opa != nil && opa.Register(c) == nil {
			added = append(added, c)
		}
	}
	return func(context.Context) error {
		for _, c := range added {
			opa.Unregister(c)
		}
		return nil
	}
}

// handler serves the metrics on a listener that is not OPA's.
func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(append(m.all(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func (m *metrics) decided(e gate.Event) {
	m.decisions.WithLabelValues(e.Step, string(e.Verdict.Decision), string(e.Verdict.Shadow)).Inc()
	m.duration.WithLabelValues(e.Step).Observe(e.Duration.Seconds())
	if e.Engine != "" {
		m.evaluations.WithLabelValues(e.Engine).Inc()
	}
	for _, code := range e.Verdict.Codes() {
		m.reasons.WithLabelValues(string(code)).Inc()
	}
}

func (m *metrics) activated(err error) {
	result, refused := "activated", 0.0
	if err != nil {
		result, refused = "refused", 1
	}
	m.activations.WithLabelValues(result).Inc()
	m.refused.Set(refused)
}
