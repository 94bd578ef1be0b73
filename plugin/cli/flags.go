package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

// settingUsage describes the flags that several commands share. Each sets the
// setting of the same name.
var settingUsage = map[string]string{
	"bundle":      "the policy `folder`",
	"bundle-name": "the bundle's `name` in the ledger (default: the folder's absolute path)",
	"addr":        "listen on `HOST:PORT`",
	"ledger":      "keep the ledger in PostgreSQL, at this `URL`",
	"archive":     "the `folder` of archive files (default STATE/archive)",
	"engine":      "evaluate policy on this `engine`: wasm or interpreter",
	"grounding":   "override the bundle's grounding `mode`: balanced, strict or off",
	"matcher":     "override the bundle's `matcher`: embeddings, lexical, llm_verifier or hybrid",
	"tls-cert":    "serve TLS with the certificate in this PEM `file`",
	"tls-key":     "the PEM `file` of that certificate's key",

	"console-addr":    "serve the web console on `HOST:PORT`",
	"approval-wait":   "let a held call wait this `long` for an approver, such as 5m",
	"envoy-grpc-addr": "serve Envoy's ext_authz and ext_proc over gRPC on `HOST:PORT`",
	"envoy-http-addr": "serve Envoy's ext_authz over HTTP on `HOST:PORT`",
}

// settingFlags gives cmd the flags --state and --config, and those named.
func settingFlags(cmd *cobra.Command, names ...string) {
	flags := cmd.Flags()
	flags.String("state", "", "the `folder` of keys and ledger (default ~/.local/state/groundwall)")
	flags.String("config", "", "read settings from this `file` (default groundwall.yaml, if there is one)")
	for _, name := range names {
		if name == "shadow" {
			flags.Bool(name, false, "record what would have happened, and let every call through")
		} else {
			flags.String(name, "", settingUsage[name])
		}
	}
}

// settings returns the settings of a running command.
func settings(cmd *cobra.Command) (config.Config, error) { return settingsOf(cmd, config.Sources{}) }

func settingsOf(cmd *cobra.Command, from config.Sources) (config.Config, error) {
	from.Flags = cmd.Flags()
	from.File, _ = cmd.Flags().GetString("config")
	return config.Load(from)
}

// bundleSettings is [settings] for a command that needs a policy folder.
func bundleSettings(cmd *cobra.Command) (config.Config, error) {
	return bundleSettingsOf(cmd, config.Sources{})
}

func bundleSettingsOf(cmd *cobra.Command, from config.Sources) (config.Config, error) {
	c, err := settingsOf(cmd, from)
	if err == nil && c.Bundle == "" {
		err = errors.New("no policy folder is named\nhint: pass --bundle DIR; groundwall init DIR makes one")
	}
	return c, err
}

// choice is the value of a flag that takes one of a few words.
type choice struct {
	value   *string
	options []string
}

func (c choice) Type() string { return strings.Join(c.options, "|") }

func (c choice) String() string {
	if c.value == nil {
		return ""
	}
	return *c.value
}

func (c choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.options, ", "))
	}
	*c.value = value
	return nil
}
