package config

import (
	"errors"
	"fmt"
	"net/url"
	"time"
)

// Proxy holds the settings of the MCP proxy.
type Proxy struct {
	// Headers go to a server at a URL, as "Name: value" with ${VARIABLE} expanded.
	Headers []string `mapstructure:"headers"`
	// Poll is the greatest age of the live definitions on which a call is
	// judged. At zero the server's tools are listed before every call.
	Poll time.Duration `mapstructure:"poll"`
	// Elicit trusts the client to show a held call to its user, who may then approve it.
	Elicit bool `mapstructure:"elicit"`
	// Origins are the web origins, beside loopback ones, that may use the listener.
	Origins []string `mapstructure:"origins"`

	// CacheTTL is how long results of deterministic, read-only tools are kept.
	// At zero none are.
	CacheTTL   time.Duration `mapstructure:"cache_ttl"`
	CacheBytes int           `mapstructure:"cache_bytes"`

	MaxMessageBytes int `mapstructure:"max_message_bytes"`
	// MaxSessions is how many legacy sessions, each a process, a command may have behind the listener.
	MaxSessions int `mapstructure:"max_sessions"`
	// CallTimeout is how long a server may leave a request without a response or
	// progress. At zero there is no limit.
	CallTimeout time.Duration `mapstructure:"call_timeout"`
	// StartTimeout is how long a client of several servers waits for one to start, or to give a list.
	StartTimeout time.Duration `mapstructure:"start_timeout"`
	// MetricsAddr serves /metrics for a proxy on stdio.
	MetricsAddr string `mapstructure:"metrics_addr"`
	// ShutdownGrace is how long running calls get to finish.
	ShutdownGrace time.Duration `mapstructure:"shutdown_grace"`
}

func defaultProxy() Proxy {
	return Proxy{
		Poll:            10 * time.Second,
		CacheBytes:      64 << 20,
		MaxMessageBytes: 32 << 20,
		MaxSessions:     64,
		CallTimeout:     5 * time.Minute,
		StartTimeout:    15 * time.Second,
		ShutdownGrace:   25 * time.Second,
	}
}

func (p Proxy) validate() error {
	errs := []error{
		positive("proxy.cache_bytes", p.CacheBytes),
		positive("proxy.max_message_bytes", p.MaxMessageBytes),
		positive("proxy.max_sessions", p.MaxSessions),
		positive("proxy.start_timeout", p.StartTimeout),
		positive("proxy.shutdown_grace", p.ShutdownGrace),
	}
	if p.Poll < 0 || p.CacheTTL < 0 || p.CallTimeout < 0 {
		errs = append(errs, errors.New("proxy.poll, proxy.cache_ttl and proxy.call_timeout cannot be negative"))
	}
	for _, origin := range p.Origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || origin != u.Scheme+"://"+u.Host {
			errs = append(errs, fmt.Errorf("proxy.origins has %q, but an origin looks like https://app.example.com, with no path", origin))
		}
	}
	return errors.Join(errs...)
}
