// Package plugin verifies an AI agent's tool calls before they run.
//
// To add the plugin and its builtins to an OPA of your own, call [Register]
// before OPA's command runs. To use the gate from Go, with or without OPA,
// start at [Open] and [Wrap].
package plugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/logging"
	"github.com/open-policy-agent/opa/v1/plugins"
	"github.com/open-policy-agent/opa/v1/runtime"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/console"
	"github.com/groundwall/groundwall/plugin/internal/entrance/envoy"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/entrance/metrics"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// Name is the plugin's key under "plugins" in OPA's configuration.
const Name = "groundwall"

// Register makes the plugin known to OPA's runtime. The builtins are known as
// soon as this package is imported.
func Register() {
	runtime.RegisterPlugin(Name, Factory{})
	runtime.RegisterPlugin(EnvoyName, EnvoyFactory{})
}

// Factory makes the plugin, for programs that assemble OPA themselves.
type Factory struct{}

// Validate reads the settings under plugins.groundwall, over those of the
// file groundwall.yaml and under those of the environment.
func (Factory) Validate(_ *plugins.Manager, raw []byte) (any, error) {
	var values map[string]any
	if err := util.Unmarshal(raw, &values); err != nil {
		return nil, fmt.Errorf("plugins.%s: %w", Name, err)
	}
	return config.Load(config.Sources{Values: values})
}

// New returns a plugin that is not started. Its settings are those that
// [Factory.Validate] returned.
func (Factory) New(m *plugins.Manager, settings any) plugins.Plugin {
	p := &opaPlugin{manager: m, config: settings.(config.Config), metrics: metrics.New()}
	m.UpdatePluginStatus(Name, &plugins.Status{State: plugins.StateNotReady})
	m.ExtraMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if g := p.gate.Load(); g != nil {
				r = r.WithContext(g.Lend(r.Context()))
			}
			next.ServeHTTP(w, r)
		})
	})
	if p.config.Addr == "" {
		for _, route := range httpapi.Routes {
			m.ExtraRoute(route.Pattern, "v1/groundwall", entrance.Draining(func(w http.ResponseWriter, r *http.Request) {
				if api := p.api.Load(); api != nil {
					api.Serve(route, w, r)
				} else {
					httpapi.Refuse(w, errors.New("the gate has not started"))
				}
			}))
		}
	}
	return p
}

type opaPlugin struct {
	manager *plugins.Manager
	config  config.Config
	metrics *metrics.Set

	gate   atomic.Pointer[gate.Gate]
	api    atomic.Pointer[httpapi.API]
	routes atomic.Pointer[envoy.Routes]

	// stops undo what Start did, last first.
	stops      []func(context.Context) error
	background sync.WaitGroup
	status     status
}

func (p *opaPlugin) Start(ctx context.Context) error {
	err := p.start(ctx)
	if err != nil {
		p.Stop(ctx)
	}
	return err
}

func (p *opaPlugin) start(ctx context.Context) error {
	g, err := gate.Open(ctx, p.config, gate.Hooks{Decided: p.decided, Warn: p.warn})
	if err != nil {
		return err
	}
	p.gate.Store(g)
	p.metrics.Watch(g)
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.stops = append(p.stops, p.metrics.Register(p.manager.PrometheusRegister()), func(context.Context) error {
		cancel()
		p.background.Wait()
		return g.Close()
	})

	api, err := httpapi.New(g)
	if err != nil {
		return err
	}
	p.api.Store(api)
	if err := p.followPolicy(running, g); err != nil {
		return err
	}
	p.reportHealth(running)
	p.background.Go(func() { p.watchHealth(running) })
	var models *gateway.Gateway
	if p.config.Gateway.Upstream != "" {
		if models, err = gateway.New(g, slog.New(logging.NewSlogHandler(p.manager.Logger()))); err != nil {
			return err
		}
	}
	if err := p.startEnvoy(running, g, models); err != nil {
		return err
	}

	if p.config.Console.Addr != "" {
		server, err := console.Listen(ctx, g, p.warn)
		if err != nil {
			return err
		}
		p.stops = append(p.stops, server.Stop)
		p.manager.Logger().Info("%s", server.Greeting())
	}

	if p.config.Addr == "" {
		p.manager.Logger().Warn("Groundwall's routes share OPA's listener. Keep agents away from OPA's own API, or set plugins.groundwall.addr.")
		return nil
	}
	mux := api.Mux()
	mux.Handle("GET /metrics", api.Guard(auth.Auditor, p.metrics.Handler()))
	if models != nil {
		mux.Handle("/", models)
	}
	server, err := entrance.Listener{Addr: p.config.Addr, TLS: p.config.TLS, Failed: p.warn}.Serve(ctx, p.traced(mux))
	if err != nil {
		return err
	}
	p.stops = append(p.stops, server.Stop)
	p.manager.Logger().Info("Groundwall is listening on %s", server.URL)
	return nil
}

func (p *opaPlugin) Stop(ctx context.Context) {
	for ; len(p.stops) > 0; p.stops = p.stops[:len(p.stops)-1] {
		if err := p.stops[len(p.stops)-1](ctx); err != nil {
			p.warn(err)
		}
	}
	p.manager.UpdatePluginStatus(Name, &plugins.Status{State: plugins.StateNotReady})
}

// Reconfigure applies nothing, and says so: the settings name the ledger, keys
// and listeners of a gate that has calls under way. Policy changes by bundle.
func (p *opaPlugin) Reconfigure(ctx context.Context, settings any) {
	changed := !reflect.DeepEqual(settings, any(p.config))
	if changed {
		p.manager.Logger().Error("The settings under plugins.groundwall have changed, and apply only after a restart.")
	}
	p.status.restart.Store(changed)
	p.reportHealth(ctx)
}

func (p *opaPlugin) warn(err error) { p.manager.Logger().Warn("Groundwall: %v", err) }
