package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/open-policy-agent/opa/v1/logging"
	"github.com/open-policy-agent/opa/v1/plugins"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

func init() { commands = append(commands, serveCommand) }

const (
	defaultAddr   = "127.0.0.1:8282"
	shutdownGrace = 30 * time.Second
	shadowWarning = "shadow mode: every call is recorded and let through"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve --bundle DIR [--addr HOST:PORT]",
		Short: "Run the gate on a policy folder",
		Long: `Run the gate on a policy folder, and follow the folder's changes.

This is the plugin that "groundwall run --server" starts, with only its own
listener: OPA's API is not served. The address defaults to ` + defaultAddr + `.
The caller's credential is written to STATE/caller.token.`,
		Args: cobra.NoArgs,
		RunE: serve,
	}
	settingFlags(cmd, "bundle", "bundle-name", "addr", "ledger", "engine", "grounding", "matcher", "shadow", "tls-cert", "tls-key",
		"envoy-grpc-addr", "envoy-http-addr", "console-addr")
	return cmd
}

func serve(cmd *cobra.Command, _ []string) error {
	c, err := bundleSettings(cmd)
	if err != nil {
		return err
	}
	return runPlugin(cmd, c)
}

// runPlugin serves until the command is told to stop.
func runPlugin(cmd *cobra.Command, c config.Config) error {
	c.Addr = cmp.Or(c.Addr, defaultAddr)
	logger := logging.New()
	logger.SetOutput(cmd.ErrOrStderr())
	manager, err := plugins.New(nil, "", inmem.New(), plugins.Logger(logger))
	if err != nil {
		return err
	}
	manager.Register(plugin.Name, plugin.Factory{}.New(manager, c))
	if c.Shadow {
		logger.Warn(shadowWarning)
	}
	if err := manager.Start(cmd.Context()); err != nil {
		return err
	}

	<-cmd.Context().Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), shutdownGrace)
	defer cancel()
	manager.Stop(ctx)
	return nil
}
