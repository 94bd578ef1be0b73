package config

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// Console holds the settings of the web console.
type Console struct {
	// Addr gives a gate a listener for the console.
	Addr string `mapstructure:"addr"`
	// URL is the origin at which people reach the console, if that is not Addr.
	URL string `mapstructure:"url"`
	// ClientID and ClientSecret are the console's own at the identity provider.
	ClientID     string   `mapstructure:"client_id"`
	ClientSecret string   `mapstructure:"client_secret"`
	Scopes       []string `mapstructure:"scopes"`
	// SessionTTL is how long a sign-in lasts.
	SessionTTL time.Duration `mapstructure:"session_ttl"`
}

func (c Console) validate() error {
	if u := WebURL(c.URL); c.URL != "" && (u == nil || !strings.EqualFold(strings.TrimSuffix(c.URL, "/"), u.Scheme+"://"+u.Host)) {
		return fmt.Errorf("console.url is %q, but must be an origin such as https://groundwall.example.com, with no path", c.URL)
	}
	if c.ClientSecret != "" && c.ClientID == "" {
		return errors.New("console.client_secret needs console.client_id")
	}
	return positive("console.session_ttl", c.SessionTTL)
}

// ConsoleURL returns the console's origin, or "" if the settings do not tell it.
func (c Config) ConsoleURL() string {
	if u := WebURL(c.Console.URL); u != nil {
		return u.Scheme + "://" + u.Host
	}
	host, port, err := net.SplitHostPort(Loopback(c.Console.Addr))
	if err != nil || port == "0" || host == "unix" {
		return ""
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if c.TLS.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// HoldURL returns the console's page of a held call, or "".
func (c Config) HoldURL(hold string) string {
	if origin := c.ConsoleURL(); origin != "" {
		return origin + "/holds/" + hold
	}
	return ""
}
