package plugin

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/plugins"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/envoy"
	"github.com/groundwall/groundwall/plugin/internal/entrance/envoy/compat"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// EnvoyName is opa-envoy-plugin's key under "plugins" in OPA's configuration,
// which [EnvoyFactory] answers to.
const EnvoyName = compat.Name

// startEnvoy opens the listeners that the settings under "envoy" name. models may be nil.
func (p *opaPlugin) startEnvoy(ctx context.Context, g *gate.Gate, models *gateway.Gateway) error {
	routes, err := envoy.NewRoutes(ctx, g, models, p.config, p.manager.Logger())
	if err != nil {
		return err
	}
	p.routes.Store(routes)

	// Whichever plugin OPA stops first, no listener outlives the gate.
	var stops []envoy.Stop
	p.stops = append(p.stops, func(ctx context.Context) error {
		var draining sync.WaitGroup
		for _, stop := range stops {
			draining.Go(func() { stop(ctx) })
		}
		if other, ok := p.manager.Plugin(EnvoyName).(*envoyPlugin); ok {
			other.drain(ctx)
		}
		draining.Wait()
		return nil
	})
	h := envoyHandler(p.manager)
	for _, l := range []struct {
		addr   string
		listen func(context.Context, envoy.Listener) (envoy.Stop, error)
	}{{p.config.Envoy.GRPCAddr, h.ListenGRPC}, {p.config.Envoy.HTTPAddr, h.ListenHTTP}} {
		if l.addr == "" {
			continue
		}
		stop, err := l.listen(ctx, envoy.Listener{Addr: config.Loopback(l.addr), TLS: p.config.TLS})
		if err != nil {
			return err
		}
		stops = append(stops, stop)
	}
	return nil
}

func envoyHandler(m *plugins.Manager) envoy.Handler {
	return envoy.Handler{Log: m.Logger(), Judges: func() (routes *envoy.Routes, policy *compat.Policy) {
		if p, ok := m.Plugin(Name).(*opaPlugin); ok {
			if routes = p.routes.Load(); routes == nil {
				return nil, nil // until the gate has started, the policy must not decide alone
			}
		}
		if p, ok := m.Plugin(EnvoyName).(*envoyPlugin); ok {
			policy = p.policy.Load()
		}
		return routes, policy
	}}
}

// EnvoyFactory makes a plugin that stands in for opa-envoy-plugin. On a route
// that names a pinned server, both its policy and the gate must allow.
type EnvoyFactory struct{}

// Validate reads the settings under plugins.envoy_ext_authz_grpc.
func (EnvoyFactory) Validate(_ *plugins.Manager, raw []byte) (any, error) {
	c, err := compat.ParseConfig(raw)
	if err != nil {
		return nil, fmt.Errorf("plugins.%s: %w", EnvoyName, err)
	}
	return c, nil
}

// New returns a plugin that is not started. Its settings are those that
// [EnvoyFactory.Validate] returned.
func (EnvoyFactory) New(m *plugins.Manager, settings any) plugins.Plugin {
	p := &envoyPlugin{manager: m, listener: listenerOf(settings.(*compat.Config))}
	p.setPolicy(settings.(*compat.Config))
	p.report(plugins.StateNotReady, "")
	return p
}

type envoyPlugin struct {
	manager  *plugins.Manager
	listener envoy.Listener
	policy   atomic.Pointer[compat.Policy]
	stop     atomic.Pointer[envoy.Stop] // nil unless it is listening
}

func listenerOf(c *compat.Config) envoy.Listener {
	return envoy.Listener{Addr: c.Addr, MaxReceive: c.MaxReceive, MaxSend: c.MaxSend, Reflection: c.Reflection}
}

func (p *envoyPlugin) setPolicy(c *compat.Config) {
	if former := p.policy.Swap(compat.New(p.manager, c)); former != nil {
		former.Close()
	}
}

func (p *envoyPlugin) Start(ctx context.Context) error {
	l := p.listener
	if gate, ok := p.manager.Plugin(Name).(*opaPlugin); ok {
		l.TLS = gate.config.TLS
	}
	stop, err := envoyHandler(p.manager).ListenGRPC(ctx, l)
	if err != nil {
		return err
	}
	p.stop.Store(&stop)
	p.report(plugins.StateOK, "")
	return nil
}

func (p *envoyPlugin) drain(ctx context.Context) {
	if stop := p.stop.Swap(nil); stop != nil {
		p.report(plugins.StateNotReady, "")
		(*stop)(ctx)
	}
}

func (p *envoyPlugin) Stop(ctx context.Context) {
	p.drain(ctx)
	p.policy.Load().Close()
}

// Reconfigure applies what concerns the policy. It leaves the listener as it
// is, and says so if that should have changed.
func (p *envoyPlugin) Reconfigure(_ context.Context, settings any) {
	c := settings.(*compat.Config)
	p.setPolicy(c)
	message := ""
	if listenerOf(c) != p.listener {
		message = "the changed settings of the listener wait for a restart"
		p.manager.Logger().Error("Under plugins.%s, %s.", EnvoyName, message)
	}
	p.report(plugins.StateOK, message)
}

func (p *envoyPlugin) report(state plugins.State, message string) {
	p.manager.UpdatePluginStatus(EnvoyName, &plugins.Status{State: state, Message: message})
}
