package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway"
	"github.com/groundwall/groundwall/plugin/internal/ops/pin"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

func init() { commands = append(commands, gatewayCommand) }

func gatewayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gateway --bundle DIR --upstream URL [--addr HOST:PORT]",
		Short: "Stand between an application and its model, and check each tool call",
		Long: `Stand between an application and its model, and check each tool call.

Give the application the gateway's address as its base URL. It serves OpenAI's
Chat Completions and Responses, and Anthropic's Messages. The application's own
key goes on to the provider. The address defaults to ` + defaultAddr + `, and
also has the routes of "groundwall serve".`,
		Example: `  groundwall gateway --bundle policy --upstream https://api.openai.com --shadow
  OPENAI_BASE_URL=http://` + defaultAddr + `/v1 python agent.py
  groundwall gateway pin --bundle policy`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := bundleSettings(cmd)
			if err != nil {
				return err
			}
			if c.Gateway.Upstream == "" {
				return errors.New("no provider is named\nhint: pass its origin, such as --upstream https://api.openai.com")
			}
			if c.Shadow { // which needs no pins
				if err := os.MkdirAll(c.Bundle, 0o750); err != nil {
					return err
				}
			}
			return runPlugin(cmd, c)
		},
	}
	settingFlags(cmd, "bundle", "bundle-name", "addr", "ledger", "engine", "grounding", "matcher", "shadow", "tls-cert", "tls-key", "envoy-grpc-addr",
		"console-addr", "approval-wait")
	flags := cmd.Flags()
	flags.String("upstream", "", "the provider's origin, as a `URL`; paths go on unchanged")
	flags.String("server", "", "the `name` under which the application's tools are pinned, if others have the same names")
	flags.String("principal-header", "", "the `header` that says whom a request acts for")
	flags.StringSlice("attribute-headers", nil, "the headers that give a task's attributes, as `attribute=Header`")
	inSection(flags, "gateway", "upstream", "server", "principal-header", "attribute-headers")
	cmd.AddCommand(gatewayPinCommand())
	return cmd
}

// inSection lets flags set the keys of a section without spelling its name.
func inSection(flags *pflag.FlagSet, section string, names ...string) {
	short := map[string]string{}
	for _, name := range names {
		short[section+"-"+name] = name
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(short[name], name))
	})
}

func gatewayPinCommand() *cobra.Command {
	var (
		since time.Duration
		check bool
	)
	cmd := &cobra.Command{
		Use:   "pin --bundle DIR",
		Short: "Pin the tools that the gateway was offered and did not know, for review",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := planSeen(cmd, since)
			if err == nil && !check {
				known := len(plan.Notes)
				err = plan.Write()
				printNotes(cmd, plan.Notes[known:])
			}
			if err != nil {
				return err
			}
			if err = report(cmd, plan, func(w io.Writer) { printPlan(w, plan, check) }); err == nil && check && plan.Drift {
				return errNo
			}
			return err
		},
	}
	settingFlags(cmd, "bundle", "ledger")
	formatFlag(cmd)
	flags := cmd.Flags()
	flags.String("server", "", "the `name` to pin new tools under (default app)")
	flags.DurationVar(&since, "since", 30*24*time.Hour, "take only definitions that were first seen within this time")
	flags.BoolVar(&check, "check", false, "write nothing; show what differs from the pins, and exit with 1 if anything does")
	inSection(flags, "gateway", "server")
	return cmd
}

func planSeen(cmd *cobra.Command, since time.Duration) (_ *pin.Plan, err error) {
	c, err := bundleSettings(cmd)
	if err != nil {
		return nil, err
	}
	g, err := openLedgerGate(cmd, c)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	text, count, err := gateway.Seen(cmd.Context(), g, since, cmp.Or(c.Gateway.Server, "app"))
	if err != nil {
		return nil, err
	} else if count == 0 {
		return nil, errors.New("the gateway has seen no tool that was not pinned\nhint: run the application through it first, and pass the same --state or --ledger here")
	}
	list, err := toollist.Read(text)
	if err != nil {
		return nil, fmt.Errorf("the tools that the gateway saw: %w", err)
	}
	list.Partial = true // the other pins stay
	plan, err := pin.Compare(c.Bundle, list, pin.Options{})
	if err != nil {
		return nil, err
	}
	for _, note := range list.Notes {
		cmd.PrintErrln("warning:", printable(note))
	}
	plan.Notes = append([]string{}, list.Notes...)
	return plan, nil
}
