package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Envoy holds the settings of the Envoy entrances.
type Envoy struct {
	// GRPCAddr serves ext_authz and ext_proc, and HTTPAddr ext_authz over HTTP.
	// Each is HOST:PORT or unix://PATH.
	GRPCAddr string `mapstructure:"grpc_addr"`
	HTTPAddr string `mapstructure:"http_addr"`
	// Server is the pinned server of the routes that name none.
	Server string `mapstructure:"server"`
	// Poll is the greatest age of the live definitions on which a call is judged.
	Poll    time.Duration `mapstructure:"poll"`
	Servers []EnvoyServer `mapstructure:"servers"`
}

// EnvoyServer says more of one pinned server than its route does.
type EnvoyServer struct {
	Name string `mapstructure:"name"`
	// URL is where its definitions are polled: its MCP endpoint, or its OpenAPI document.
	URL string `mapstructure:"url"`
	// Headers go with each poll, as "Name: value". ${NAME} is read from the environment.
	Headers []string `mapstructure:"headers"`
	// Prefix is the start of the path that a REST route takes off.
	Prefix string `mapstructure:"prefix"`
}

func defaultEnvoy() Envoy { return Envoy{Poll: 30 * time.Second} }

func (e Envoy) validate() error {
	errs := []error{positive("envoy.poll", e.Poll)}
	seen := map[string]bool{}
	for _, s := range e.Servers {
		if s.Name == "" || seen[s.Name] {
			errs = append(errs, fmt.Errorf("envoy.servers has the name %q, but each needs a name of its own", s.Name))
		}
		if s.Prefix != "" && !strings.HasPrefix(s.Prefix, "/") {
			errs = append(errs, fmt.Errorf("envoy.servers: the prefix of %s must start with a slash", s.Name))
		}
		seen[s.Name] = true
	}
	return errors.Join(errs...)
}
