package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/user"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func init() { commands = append(commands, approvalsCommand) }

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List and settle the calls that are held for a person",
		Long: `List and settle the calls that are held for a person.

These commands work on the state folder, or with --gate on a running gate. They
need the approver's credential: STATE/approver.token, or the file that
--token-file names, which may hold a token of your identity provider.`,
	}
	for _, sub := range []*cobra.Command{
		{Use: "list", Short: "List the held calls", Args: cobra.NoArgs, RunE: listHolds},
		{Use: "show HOLD", Short: "Show a held call with its task", Args: oneHold, RunE: showHold},
		{Use: "approve HOLD", Short: "Let a held call pass once", Args: oneHold, RunE: settleHold},
		{Use: "deny HOLD", Short: "Refuse a held call", Args: oneHold, RunE: settleHold},
	} {
		settingFlags(sub, "ledger")
		formatFlag(sub)
		sub.Flags().String("gate", "", "the `URL` of a running gate")
		sub.Flags().String("token-file", "", "the `file` with the approver's credential (default STATE/approver.token)")
		if sub.Name() == "approve" || sub.Name() == "deny" {
			sub.Flags().String("comment", "", "a note for the record")
			sub.Flags().String("as", "", "your `name` for the record, where the token does not say (default: your login)")
		}
		cmd.AddCommand(sub)
	}
	return cmd
}

func oneHold(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one HOLD\nhint: groundwall approvals list shows them")
	}
	return nil
}

func listHolds(cmd *cobra.Command, _ []string) error {
	var list struct {
		Holds []gate.Hold `json:"holds"`
	}
	if err := asApprover(cmd, func(ctx context.Context, a httpapi.Approver) (err error) {
		list.Holds, err = a.Holds(ctx)
		return err
	}); err != nil {
		return err
	}
	return report(cmd, list, func(w io.Writer) {
		if len(list.Holds) == 0 {
			fmt.Fprintln(w, "no call is held")
			return
		}
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "HOLD\tEXPIRES IN\tPRINCIPAL\tTOOL\tWHY")
		for _, h := range list.Holds {
			fmt.Fprintf(table, "%s\t%v\t%s\t%s\t%.80s\n", printable(h.ID), time.Until(h.Expires).Round(time.Second),
				printable(h.Principal), printable(h.Tool), printable(h.Reasons[0].Cause()))
		}
		_ = table.Flush()
	})
}

func showHold(cmd *cobra.Command, args []string) error {
	var h gate.Hold
	if err := asApprover(cmd, func(ctx context.Context, a httpapi.Approver) (err error) {
		h, err = a.Hold(ctx, args[0])
		return err
	}); err != nil {
		return err
	}
	return report(cmd, h, func(w io.Writer) {
		fmt.Fprintf(w, "hold %s, until %s\n\n%s said:\n", printable(h.ID), h.Expires.Format(time.RFC3339), printable(cmp.Or(h.Principal, "the user")))
		for _, turn := range h.Turns {
			fmt.Fprintf(w, "  > %s\n", printable(turn))
		}
		fmt.Fprintf(w, "\nthe agent calls %s with:\n", printable(h.Tool))
		var arguments strings.Builder
		_ = printJSON(&arguments, h.Arguments) // they came as JSON
		for line := range strings.Lines(arguments.String()) {
			fmt.Fprintf(w, "  %s\n", printable(strings.TrimSuffix(line, "\n")))
		}
		fmt.Fprintln(w, "\nit is held because:")
		for _, r := range h.Reasons {
			printReason(w, r, r.Cause())
		}
		if j := h.Judge; j != nil {
			fmt.Fprintf(w, "\nthe judge found it %s. It has read the agent's text, so do not trust its words:\n  > %s\n",
				map[bool]string{true: "warranted", false: "unwarranted"}[j.Warranted], printable(j.Reason))
		}
	})
}

func settleHold(cmd *cobra.Command, args []string) error {
	comment, _ := cmd.Flags().GetString("comment")
	name, _ := cmd.Flags().GetString("as")
	if login, err := user.Current(); name == "" && err == nil {
		name = login.Username
	}
	approved := cmd.Name() == "approve"
	if err := asApprover(cmd, func(ctx context.Context, a httpapi.Approver) error {
		return a.Settle(ctx, args[0], approved, httpapi.Note{Comment: comment, Name: name})
	}); err != nil {
		return err
	}
	return report(cmd, map[string]any{"hold": args[0], "approved": approved}, func(w io.Writer) {
		if approved {
			fmt.Fprintln(w, "approved: the same call now passes once")
		} else {
			fmt.Fprintln(w, "denied")
		}
	})
}
