package metrics

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/groundwall/groundwall/plugin/internal/gate"
)

const holdsTimeout = 5 * time.Second

var (
	pendingHolds = prometheus.NewDesc(namespace+"_holds_pending", "Calls that wait for a person, on all gates of the ledger.", nil, nil)
	oldestHold   = prometheus.NewDesc(namespace+"_oldest_hold_age_seconds", "How long the oldest of them has waited, or 0.", nil, nil)
)

// holds reads the ledger at each scrape, since any process may settle a hold and time alone ends one.
type holds struct{ gate atomic.Pointer[gate.Gate] }

// Watch makes the metrics count the held calls of g.
func (m *Set) Watch(g *gate.Gate) { m.holds.gate.Store(g) }

func (h *holds) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- pendingHolds
	descriptions <- oldestHold
}

// Collect gives nothing while the ledger is away: an error would take the other metrics with it.
func (h *holds) Collect(samples chan<- prometheus.Metric) {
	g := h.gate.Load()
	if g == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), holdsTimeout)
	defer cancel()
	pending, oldest, err := g.CountHolds(ctx)
	if err != nil {
		return
	}
	var age time.Duration
	if pending > 0 {
		age = time.Since(oldest)
	}
	samples <- prometheus.MustNewConstMetric(pendingHolds, prometheus.GaugeValue, float64(pending))
	samples <- prometheus.MustNewConstMetric(oldestHold, prometheus.GaugeValue, age.Seconds())
}
