// Package config holds the settings of a process: where things are, and whom
// it serves. What changes a verdict belongs in the bundle instead, where a
// snapshot records it; the few overrides here are recorded with each decision.
//
// Keys are not case-sensitive and dots divide them, so a setting that is keyed
// by users' own names is a list, never a map.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Config is every setting.
type Config struct {
	// Bundle is a policy folder. Without one, the plugin follows OPA's bundles.
	Bundle string `mapstructure:"bundle"`
	// BundleName is the name under which the ledger keeps the bundle's
	// snapshots. Gates that share a ledger and a name share a policy.
	BundleName string `mapstructure:"bundle_name"`
	// MaxSnapshotAge, if set, is how long a snapshot stays good without a successor.
	MaxSnapshotAge time.Duration `mapstructure:"max_snapshot_age"`

	State string `mapstructure:"state"`
	Cache string `mapstructure:"cache"`
	// Ledger is a PostgreSQL URL. Without one, the ledger is SQLite in State.
	Ledger string `mapstructure:"ledger"`
	// Keys is a folder of signing keys that are mounted from outside.
	Keys string `mapstructure:"keys"`
	// Checkpoints is a folder or URL to which signed checkpoints are published.
	Checkpoints string `mapstructure:"checkpoints"`
	// Archive is the folder of archive files, if it is not in State.
	Archive   string    `mapstructure:"archive"`
	Retention Retention `mapstructure:"retention"`

	// Addr gives the HTTP routes a listener of their own.
	Addr string `mapstructure:"addr"`
	TLS  TLS    `mapstructure:"tls"`
	// MaxInFlight is how many requests are served at once; more are shed.
	MaxInFlight int      `mapstructure:"max_in_flight"`
	Identity    Identity `mapstructure:"identity"`

	// TaskMemoryBytes is how much memory the open tasks and their analyses may hold.
	TaskMemoryBytes int `mapstructure:"task_memory_bytes"`

	Engine string `mapstructure:"engine"`
	// DecisionTimeout bounds one decision, with the models and solvers that it calls.
	DecisionTimeout time.Duration `mapstructure:"decision_timeout"`

	// Overrides of the bundle's settings.
	Grounding string `mapstructure:"grounding"`
	Matcher   string `mapstructure:"matcher"`
	Shadow    bool   `mapstructure:"shadow"`

	TaskTTL        time.Duration `mapstructure:"task_ttl"`
	CertificateTTL time.Duration `mapstructure:"certificate_ttl"`
	ApprovalTTL    time.Duration `mapstructure:"approval_ttl"`
	// ApprovalWait is how long the proxy and the gateway let a held call wait for its answer.
	ApprovalWait time.Duration `mapstructure:"approval_wait"`
	Webhook      Webhook       `mapstructure:"webhook"`
	// LogText puts arguments and messages in OPA's decision logs.
	LogText bool `mapstructure:"log_text"`

	Models    Models    `mapstructure:"models"`
	Verifiers Verifiers `mapstructure:"verifiers"`
	Proxy     Proxy     `mapstructure:"proxy"`
	Envoy     Envoy     `mapstructure:"envoy"`
	Gateway   Gateway   `mapstructure:"gateway"`
	Console   Console   `mapstructure:"console"`
}

// Identity names the provider whose tokens stand in for the token files.
type Identity struct {
	Issuer   string `mapstructure:"issuer"`
	Audience string `mapstructure:"audience"`
	// JWKS is the URL or file of the provider's public keys.
	JWKS string `mapstructure:"jwks"`
	// NameClaim is the claim that names a person, as tasks name their principal.
	NameClaim string `mapstructure:"name_claim"`
	// RolesClaim is the claim that lists roles, with dots for nesting.
	RolesClaim string `mapstructure:"roles_claim"`
	// RolePrefix comes before our role names in that claim.
	RolePrefix string `mapstructure:"role_prefix"`
}

// Webhook says where new held calls are announced.
type Webhook struct {
	URL string `mapstructure:"url"`
	// Secret keys the HMAC that signs each announcement.
	Secret string `mapstructure:"secret"`
}

// Default returns the settings that apply where nothing is said.
func Default() Config {
	c := Config{
		TaskMemoryBytes: 256 << 20,
		MaxInFlight:     1024,
		DecisionTimeout: 30 * time.Second,
		TaskTTL:         8 * time.Hour,
		CertificateTTL:  2 * time.Minute,
		ApprovalTTL:     time.Hour,
		Identity:        Identity{NameClaim: "sub", RolesClaim: "roles", RolePrefix: "groundwall:"},
		Models:          defaultModels(),
		Verifiers:       defaultVerifiers(),
		Proxy:           defaultProxy(),
		Envoy:           defaultEnvoy(),
		Gateway:         defaultGateway(),
		Console:         Console{SessionTTL: 8 * time.Hour},
	}
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		c.State = filepath.Join(dir, "groundwall")
	} else if home, err := os.UserHomeDir(); err == nil {
		c.State = filepath.Join(home, ".local", "state", "groundwall")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		c.Cache = filepath.Join(dir, "groundwall")
	}
	return c
}

func (c Config) validate() error {
	return errors.Join(
		oneOf("engine", c.Engine, "wasm", "interpreter"),
		oneOf("grounding", c.Grounding, "balanced", "strict", "off"),
		oneOf("matcher", c.Matcher, "lexical", "embeddings", "llm_verifier", "hybrid"),
		positive("max_in_flight", c.MaxInFlight),
		positive("task_memory_bytes", c.TaskMemoryBytes),
		positive("decision_timeout", c.DecisionTimeout),
		positive("task_ttl", c.TaskTTL),
		positive("certificate_ttl", c.CertificateTTL),
		positive("approval_ttl", c.ApprovalTTL),
		c.validateWait(),
		c.validateRetention(),
		c.TLS.validate(),
		c.Identity.validate(),
		c.Models.validate(),
		c.Verifiers.validate(),
		c.Proxy.validate(),
		c.Envoy.validate(),
		c.Gateway.validate(),
		c.Console.validate(),
	)
}

func (c Config) validateWait() error {
	if c.ApprovalWait < 0 || c.ApprovalWait > 0 && c.ApprovalWait > c.ApprovalTTL {
		return fmt.Errorf("approval_wait is %v, but must be from 0 to approval_ttl, which is %v", c.ApprovalWait, c.ApprovalTTL)
	}
	return nil
}

func (i Identity) validate() error {
	if given := []string{i.Issuer, i.Audience, i.JWKS}; slices.Contains(given, "") && strings.Join(given, "") != "" {
		return errors.New("identity needs all of issuer, audience and jwks")
	}
	return nil
}

// oneOf accepts an unset value, or one of choices.
func oneOf(key, value string, choices ...string) error {
	if value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("%s is %q, but must be one of: %s", key, value, strings.Join(choices, ", "))
	}
	return nil
}

func positive[T int | int64 | time.Duration](key string, value T) error {
	if value <= 0 {
		return fmt.Errorf("%s is %v, but must be above zero", key, value)
	}
	return nil
}
