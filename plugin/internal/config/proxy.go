package config

// Proxy holds the settings of the MCP proxy.
type Proxy struct{}

func defaultProxy() Proxy { return Proxy{} }

func (Proxy) validate() error { return nil }
