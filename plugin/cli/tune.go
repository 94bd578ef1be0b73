package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/gate/tune"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

func init() { commands = append(commands, tuneCommand) }

func tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "See what was stopped, label it, and get a patch for the false stops",
		Long: `List what the gate stopped, or in shadow mode would have, by rule and tool, and
say which tools are ready to enforce.

  groundwall tune                                   the groups, and the tools
  groundwall tune show --rule score --tool TOOL     the calls of a group
  groundwall tune label good ID...                  or a group, by --rule and --tool
  groundwall tune propose --bundle DIR -o tune.patch`,
		Args: cobra.NoArgs,
	}
	cmd.AddCommand(tuneShowCommand(), tuneLabelCommand(), tuneProposeCommand())
	return tunes(cmd, func(t *tune.Tuner, scope tune.Scope, _ []string) error {
		survey, err := t.Survey(cmd.Context(), scope)
		if err != nil {
			return err
		}
		return report(cmd, survey, func(w io.Writer) { printSurvey(w, survey) })
	})
}

// tunes makes cmd run on the calls of a ledger that its flags select.
func tunes(cmd *cobra.Command, run func(*tune.Tuner, tune.Scope, []string) error) *cobra.Command {
	var scope tune.Scope
	settingFlags(cmd, "ledger")
	formatFlag(cmd)
	cmd.Flags().StringVar(&scope.Rule, "rule", "", "only the stops by the rule with this `id`")
	cmd.Flags().StringVar(&scope.Tool, "tool", "", "only the tool with this `id`")
	cmd.Flags().Func("since", "only from this `time` on: a date, RFC 3339, or an age such as 12h or 30d", moment(&scope.Since))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := settings(cmd)
		if err != nil {
			return err
		}
		// A gate would make a new ledger in a misspelt folder.
		existing, err := ledger.OpenReader(cmd.Context(), ledger.OptionsOf(c))
		if err != nil {
			return err
		}
		defer existing.Close()
		g, err := openLedgerGate(cmd, c)
		if err != nil {
			return err
		}
		return errors.Join(run(tune.New(g), scope, args), g.Close())
	}
	return cmd
}

func tuneShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "List stopped calls with the user's words, the latest first", Args: cobra.NoArgs}
	limit := cmd.Flags().Uint16("limit", 20, "list at most this `many`")
	return tunes(cmd, func(t *tune.Tuner, scope tune.Scope, _ []string) error {
		stops, err := t.Stops(cmd.Context(), scope, int(*limit))
		if err != nil {
			return err
		}
		return report(cmd, stops, func(w io.Writer) { printStops(w, stops) })
	})
}

func tuneLabelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "label good|bad [ID...]",
		Short: "Say that calls should have run (good), or should be stopped (bad)",
		Long: `Label the calls with these ids, or the stopped calls that --rule and --tool select.
A group's label leaves the calls that were labelled, approved or refused one by one.`,
		Args: cobra.MinimumNArgs(1),
	}
	return tunes(cmd, func(t *tune.Tuner, scope tune.Scope, args []string) (err error) {
		label, ids, by := tune.Label(args[0]), args[1:], ""
		if account, err := user.Current(); err == nil {
			by = account.Username
		}
		n := len(ids)
		switch group := scope.Rule != "" || scope.Tool != ""; {
		case group == (n > 0):
			return errors.New("name calls by their ids, or a group by --rule and --tool, and not both")
		case group:
			if n, err = t.LabelGroup(cmd.Context(), by, label, scope); err == nil && n == 0 {
				err = errors.New("no stopped call of that group is left to label\nhint: groundwall tune lists the groups")
			}
		default:
			err = t.LabelCalls(cmd.Context(), by, label, ids...)
		}
		if err != nil {
			return err
		}
		return report(cmd, map[string]any{"label": label, "calls": n}, func(w io.Writer) { fmt.Fprintf(w, "Calls labelled %s: %d\n", label, n) })
	})
}

func tuneProposeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "propose --bundle DIR [-o FILE]",
		Short: "Find the smallest changes that let the good calls through",
		Long: `Try aliases, thresholds, kinds and exceptions for single tools on the recorded
calls, and write the best as a patch with its cases. The bundle is not changed.
The exit status is 1 if there is nothing to propose.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().String("bundle", "", settingUsage["bundle"])
	output := cmd.Flags().StringP("output", "o", "", "write the patch to this `file`")
	return tunes(cmd, func(t *tune.Tuner, scope tune.Scope, _ []string) error {
		c, err := bundleSettings(cmd)
		if err != nil {
			return err
		}
		plan, err := t.Propose(cmd.Context(), c.Bundle, scope)
		if err != nil {
			return err
		}
		if plan.Patch != "" && *output != "" {
			if err := writeOutput(cmd, *output, func(w io.Writer) error { _, err := io.WriteString(w, plan.Patch); return err }); err != nil {
				return err
			}
		}
		if *output == "-" {
			cmd.SetOut(cmd.ErrOrStderr())
		}
		if err = report(cmd, plan, func(w io.Writer) { printProposals(w, plan, c.Bundle, *output) }); plan.Patch == "" {
			return cmp.Or(err, errNo)
		}
		return err
	})
}
