// Package metrics counts what a gate does, for Prometheus.
package metrics

import (
	"cmp"
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

const namespace = "groundwall"

// Set is the metrics of one gate.
type Set struct {
	decisions, evaluations, reasons, activations, tokens *prometheus.CounterVec
	duration                                             *prometheus.HistogramVec
	refused                                              prometheus.Gauge

	calls, stops *prometheus.CounterVec
	tools, rules *quota
	holds        holds
}

// New returns a set in which nothing is counted yet.
func New() *Set {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	m := &Set{
		calls: counter("calls_total", "Calls, by what the policy decided, and whether that was enforced.", "server", "tool", "decision", "mode"),
		stops: counter("stops_total", "Calls and results that a rule stopped, or in shadow mode would have.", "server", "tool", "rule", "mode"),
		tools: newQuota(maxTools),
		rules: newQuota(maxRules),

		decisions:   counter("decisions_total", "Verdicts. In shadow mode, shadow is what the decision would have been.", "step", "decision", "shadow"),
		evaluations: counter("evaluations_total", "Verdicts for which the policy was asked, by the engine that had the last word.", "engine"),
		reasons:     counter("reasons_total", "Verdicts that gave a code.", "code"),
		activations: counter("activations_total", "Bundles that were activated or refused.", "result"),
		tokens:      counter("judge_tokens_total", "Tokens that the judge read and wrote, as its server counts them.", "kind"),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "decision_duration_seconds", Help: "The time from a call to its durable verdict.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 17),
		}, []string{"step"}),
		refused: prometheus.NewGauge(prometheus.GaugeOpts{
			Namespace: namespace, Name: "bundle_refused", Help: "1 while the latest bundle is refused, and an older one is in force.",
		}),
	}
	for _, alarming := range []call.Code{call.Unavailable, call.ToolDrift} {
		m.reasons.WithLabelValues(string(alarming)) // Prometheus sees no increase in a series that starts at 1
	}
	return m
}

func (m *Set) all() []prometheus.Collector {
	return []prometheus.Collector{m.decisions, m.evaluations, m.reasons, m.activations, m.tokens, m.duration, m.refused, m.calls, m.stops, &m.holds}
}

// Register adds the metrics to OPA's, if it has any, and returns how to take them out.
func (m *Set) Register(opa prometheus.Registerer) func(context.Context) error {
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

// Handler serves the metrics on a listener that is not OPA's.
func (m *Set) Handler() http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(append(m.all(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))...)
	return promhttp.HandlerFor(own, promhttp.HandlerOpts{})
}

// Decided counts a verdict.
func (m *Set) Decided(e gate.Event) {
	m.decisions.WithLabelValues(e.Step, string(e.Verdict.Decision), string(e.Verdict.Shadow)).Inc()
	m.duration.WithLabelValues(e.Step).Observe(e.Duration.Seconds())
	if t := e.JudgeTokens; t.Input+t.Output > 0 {
		m.tokens.WithLabelValues("input").Add(float64(t.Input))
		m.tokens.WithLabelValues("output").Add(float64(t.Output))
	}
	if e.Engine != "" {
		m.evaluations.WithLabelValues(e.Engine).Inc()
	}
	for _, code := range e.Verdict.Codes() {
		m.reasons.WithLabelValues(string(code)).Inc()
	}
	m.countByTool(e)
}

func (m *Set) countByTool(e gate.Event) {
	id := cmp.Or(e.Tool, unpinned+"/"+unpinned)
	if !m.tools.admits(id, "") {
		id = other + "/" + other
	}
	server, tool := registry.Split(id)
	mode := "enforce"
	if e.Verdict.Shadow != "" {
		mode = "shadow"
	}
	if e.Step == "verify" || e.Step == "admit" {
		m.calls.WithLabelValues(server, tool, string(cmp.Or(e.Verdict.Shadow, e.Verdict.Decision)), mode).Inc()
	}
	for _, rule := range call.Rules(e.Verdict.Reasons) {
		if rule = ruleLabel(rule); !m.rules.admits(id, rule) {
			rule = other
		}
		m.stops.WithLabelValues(server, tool, rule, mode).Inc()
	}
}

// Activated counts a bundle, which was refused unless err is nil.
func (m *Set) Activated(err error) {
	result, refused := "activated", 0.0
	if err != nil {
		result, refused = "refused", 1
	}
	m.activations.WithLabelValues(result).Inc()
	m.refused.Set(refused)
}
