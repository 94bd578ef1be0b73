package plugin

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/opa/v1/plugins"
)

const healthInterval = 2 * time.Second

// status is what the plugin has to tell OPA's status and health endpoints.
type status struct {
	refused atomic.Pointer[error] // why the latest bundle is not in force
	restart atomic.Bool           // settings wait for one

	mu       sync.Mutex
	reported plugins.Status
}

// activated reports how an activation went.
func (p *opaPlugin) activated(ctx context.Context, err error) {
	p.metrics.Activated(err)
	if err != nil {
		p.status.refused.Store(&err)
		p.manager.Logger().Error("Groundwall refused the bundle, and the last good one, if any, stays in force: %v", err)
	} else {
		p.status.refused.Store(nil)
		p.manager.Logger().Info("Groundwall activated the bundle.")
	}
	p.reportHealth(ctx)
	p.background.Go(func() {
		if err := p.gate.Load().Prepare(ctx); err != nil && ctx.Err() == nil {
			p.warn(err)
		}
	})
}

func (p *opaPlugin) watchHealth(ctx context.Context) {
	tick := time.NewTicker(healthInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			p.reportHealth(ctx)
		}
	}
}

// reportHealth tells OPA whether the gate can decide. Like OPA's own bundle
// plugin, it stays OK while a good policy is in force, and names a refused
// bundle in its message.
func (p *opaPlugin) reportHealth(ctx context.Context) {
	g := p.gate.Load()
	if g == nil {
		return
	}
	p.status.mu.Lock()
	defer p.status.mu.Unlock()
	now := plugins.Status{State: plugins.StateOK}
	if p.status.restart.Load() {
		now.Message = "changed settings wait for a restart"
	}
	if err := g.Health(ctx); err != nil {
		now = plugins.Status{State: plugins.StateNotReady, Message: err.Error()}
	}
	if err := p.status.refused.Load(); err != nil {
		now.Message = "the latest bundle is refused: " + (*err).Error()
	}
	if now != p.status.reported && ctx.Err() == nil {
		p.status.reported = now
		p.manager.UpdatePluginStatus(Name, &now)
	}
}
