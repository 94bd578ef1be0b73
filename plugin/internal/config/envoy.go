package config

// Envoy holds the settings of the Envoy entrances.
type Envoy struct{}

func defaultEnvoy() Envoy { return Envoy{} }

func (Envoy) validate() error { return nil }
