package compat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/plugins/logs"
	"github.com/open-policy-agent/opa/v1/server"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/prometheus/client_golang/prometheus"
)

// taskHeader carries a credential, which no log may hold.
const taskHeader = "groundwall-task"

// log writes a decision to OPA's decision log, if there is one. It edits input.
func (p *Policy) log(ctx context.Context, info *server.Info, input object, private bool) error {
	logger := logs.Lookup(p.manager)
	if logger == nil {
		return nil
	}
	if input != nil {
		redact(input, private)
		var logged any = input
		info.Input = &logged
	}
	names, err := bundle.ReadBundleNamesFromStore(ctx, p.manager.Store, info.Txn)
	if err != nil && !storage.IsNotFound(err) {
		return err
	}
	info.Bundles = map[string]server.BundleInfo{}
	for _, name := range names {
		revision, err := bundle.ReadBundleRevisionFromStore(ctx, p.manager.Store, info.Txn, name)
		if err != nil && !storage.IsNotFound(err) {
			return err
		}
		info.Bundles[name] = server.BundleInfo{Revision: revision}
	}
	return logger.Log(ctx, info)
}

// loggedError is an error that survives encoding as JSON.
type loggedError struct {
	Message string `json:"message"`
}

func (e loggedError) Error() string { return e.Message }

func redact(input object, private bool) {
	request := input
	for _, key := range []string{"attributes", "request", "http"} {
		request, _ = request[key].(object)
	}
	headers, _ := request["headers"].(object)
	delete(headers, taskHeader)
	if raw, ok := request["headerMap"].(object); ok {
		entries, _ := raw["headers"].([]any)
		raw["headers"] = slices.DeleteFunc(entries, func(v any) bool {
			entry, _ := v.(object)
			name, _ := entry["key"].(string)
			return strings.EqualFold(name, taskHeader)
		})
	}
	if private {
		delete(request, "body")
		delete(request, "rawBody")
		delete(input, "parsed_body")
	}
}

// meters are the metrics of enable-performance-metrics. Nil records nothing.
type meters struct {
	duration *prometheus.HistogramVec
	errors   *prometheus.CounterVec
}

func newMeters(registry prometheus.Registerer, c *Config) *meters {
	if !c.Metrics || registry == nil {
		return nil
	}
	return &meters{
		duration: register(registry, prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "grpc_request_duration_seconds", Help: "Time taken by the Envoy policy.", Buckets: c.Buckets,
		}, []string{"handler"})),
		errors: register(registry, prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "error_counter", Help: "Requests that the Envoy policy could not decide.",
		}, []string{"reason"})),
	}
}

// register returns the collector in force, which after a change of
// configuration is the earlier one.
func register[C prometheus.Collector](registry prometheus.Registerer, collector C) C {
	if exists, ok := errors.AsType[prometheus.AlreadyRegisteredError](registry.Register(collector)); ok {
		if earlier, ok := exists.ExistingCollector.(C); ok {
			return earlier
		}
	}
	return collector
}

func (m *meters) observe(start time.Time) {
	if m != nil {
		m.duration.WithLabelValues("check").Observe(time.Since(start).Seconds())
	}
}

func (m *meters) failed(reason string) {
	if m != nil {
		m.errors.WithLabelValues(reason).Inc()
	}
}

// reason labels the error of an evaluation. Without one, logging failed.
func reason(err error) string {
	if evaluation, ok := errors.AsType[*topdown.Error](err); ok {
		return evaluation.Code
	}
	if err == nil {
		return "unknown_log_error"
	}
	return "envoyauth_eval_error"
}
