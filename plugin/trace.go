package plugin

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/metadata"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// span gives a verdict to the tracer of OPA's distributed_tracing, if that is
// set. It has no arguments, no messages, and no name that is only the agent's.
func (p *opaPlugin) span(ctx context.Context, e gate.Event) {
	provider := p.manager.TracerProvider()
	if provider == nil {
		return
	}
	if parent := metadata.ValueFromIncomingContext(ctx, "traceparent"); len(parent) > 0 { // from Envoy, over gRPC
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent[0]})
	}
	v, end := e.Verdict, time.Now()
	_, span := provider.Tracer(Name).Start(ctx, Name+"."+e.Step, trace.WithTimestamp(end.Add(-e.Duration)), trace.WithAttributes(
		attribute.String("groundwall.tool", e.Tool),
		attribute.String("groundwall.task", e.Task),
		attribute.String("groundwall.decision", string(cmp.Or(v.Shadow, v.Decision))),
		attribute.Bool("groundwall.shadow", v.Shadow != ""),
		attribute.StringSlice("groundwall.rules", call.Rules(v.Reasons)),
		attribute.Int64("groundwall.entry", e.Entry),
		attribute.String("groundwall.snapshot", e.Policy.Hash),
	))
	if v.Has(call.Unavailable) { // a denial is the gate at work, and no error
		span.SetStatus(codes.Error, string(call.Unavailable))
	}
	span.End(trace.WithTimestamp(end))
}

// traced makes the spans of a listener that is not OPA's join their caller's trace.
func (p *opaPlugin) traced(next http.Handler) http.Handler {
	if p.manager.TracerProvider() == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))))
	})
}
