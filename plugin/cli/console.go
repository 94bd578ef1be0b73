package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/console"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func init() { commands = append(commands, consoleCommand) }

const defaultConsoleAddr = "127.0.0.1:8484"

func consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console --bundle DIR [--addr HOST:PORT]",
		Short: "Answer held calls, search the log and tune the policy, in a browser",
		Long: `Answer held calls, search the log and tune the policy, in a browser.

It works on the ledger of the gates that have the same state folder or --ledger,
and never changes the policy in force. The address defaults to ` + defaultConsoleAddr + `.
Without an identity provider it prints a link that signs in once.`,
		Example: `  groundwall console --bundle policy
  groundwall serve --bundle policy --console-addr :8484 &
  groundwall console --link --addr :8484`,
		Args: cobra.NoArgs,
		RunE: runConsole,
	}
	settingFlags(cmd, "bundle", "bundle-name", "addr", "ledger", "engine", "tls-cert", "tls-key")
	cmd.Flags().Bool("link", false, "only print a new sign-in link, for a console that is running")
	return cmd
}

func runConsole(cmd *cobra.Command, _ []string) (err error) {
	onlyLink, _ := cmd.Flags().GetBool("link")
	load := bundleSettings
	if onlyLink {
		load = settings
	}
	c, err := load(cmd)
	if err != nil {
		return err
	}
	addr, _ := cmd.Flags().GetString("addr") // the setting addr is the gate's
	c.Console.Addr = cmp.Or(addr, c.Console.Addr, defaultConsoleAddr)
	if onlyLink {
		return printLink(cmd, c, c.ConsoleURL())
	}

	if _, err := os.Stat(c.Bundle); err != nil {
		return fmt.Errorf("--bundle: %w", err)
	}
	g, err := openLedgerGate(cmd, c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	name, err := filepath.Abs(c.Bundle)
	if err == nil {
		err = g.Resume(cmd.Context(), name)
	}
	if err != nil && !errors.Is(err, gate.ErrNoPolicy) {
		return err
	}
	server, err := console.Listen(cmd.Context(), g, warner(cmd))
	if err != nil {
		return err
	}
	defer stopConsole(cmd, server)
	if c.Identity.Issuer != "" {
		fmt.Fprintln(cmd.OutOrStdout(), server.Origin)
	} else if err := printLink(cmd, c, server.Origin); err != nil {
		return err
	}
	<-cmd.Context().Done()
	return nil
}

func printLink(cmd *cobra.Command, c config.Config, origin string) error {
	name := os.Getenv("USER")
	if login, err := user.Current(); name == "" && err == nil { // as in a container, and on Windows
		name = login.Username
	}
	link, err := console.NewLink(c, origin, name)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "This link signs in once, within %.0f minutes:\n", console.LinkTTL.Minutes())
	_, err = fmt.Fprintln(cmd.OutOrStdout(), link)
	return err
}

// consoleBeside serves the console of a proxy's gate, if the settings ask for it.
// A client may run the proxy once for each window, and only one gets the port.
func consoleBeside(cmd *cobra.Command, g *gate.Gate) (stop func()) {
	if g.Config().Console.Addr == "" {
		return func() {}
	}
	server, err := console.Listen(cmd.Context(), g, warner(cmd))
	if err != nil {
		warner(cmd)(err)
		return func() {}
	}
	fmt.Fprintln(cmd.ErrOrStderr(), server.Greeting())
	return func() { stopConsole(cmd, server) }
}

func stopConsole(cmd *cobra.Command, server *console.Server) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), shutdownGrace)
	defer cancel()
	if err := server.Stop(ctx); err != nil {
		warner(cmd)(err)
	}
}
