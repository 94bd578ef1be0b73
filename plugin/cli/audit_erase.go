package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
)

func auditEraseCommand() *cobra.Command {
	var e ledger.Erasure
	var principal string
	cmd := &cobra.Command{
		Use:   "erase (--task ID | --principal NAME | --older-than AGE)",
		Short: "Erase users' text for good, and keep every proof",
		Long: `Erase the words, arguments and results of the entries that meet all the given
conditions. It cannot be undone. Every proof still holds, but the decisions can
no longer be replayed, and a task that loses text ends.`,
		Args: cobra.NoArgs,
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, _ []string) error {
			if e.Tasks == nil && principal == "" && e.Before.IsZero() {
				return errors.New("say what to erase: --task, --principal or --older-than")
			}
			if principal == "" && cmd.Flags().Changed("principal") { // an unset variable must not mean everyone
				return errors.New("--principal is empty")
			}
			// Reading first also refuses to make a ledger where there is none.
			err := audit.Read(cmd.Context(), o, "", func(log audit.Log) (err error) {
				if principal != "" {
					e.Tasks, err = audit.TasksOf(log, principal)
				}
				return err
			})
			if err != nil {
				return err
			}
			l, err := ledger.Open(cmd.Context(), o)
			if err != nil {
				return err
			}
			erased, err := l.Erase(cmd.Context(), e)
			if err := errors.Join(err, l.Close()); err != nil {
				return err
			}
			if erased.Copy != "" {
				warner(cmd)(fmt.Errorf("%s, from before the move to PostgreSQL, may still hold the text", erased.Copy))
			}
			return report(cmd, erased, func(w io.Writer) {
				verb := "erased"
				if e.DryRun {
					verb = "would erase"
				}
				fmt.Fprintf(w, "%s %d bytes from %d entries\n", verb, erased.Bytes, erased.Entries)
			})
		}),
	}
	settingFlags(cmd, "ledger")
	formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&e.Tasks, "task", nil, "a task's `id`; may be repeated")
	flags.StringVar(&principal, "principal", "", "every task of this `name`")
	flags.Func("older-than", "entries older than this `age`, such as 90d, or before this date", moment(&e.Before))
	flags.StringVar(&e.Reason, "reason", "", "why, in `words` that stay in the ledger for good")
	flags.BoolVar(&e.DryRun, "dry-run", false, "only count")
	cmd.MarkFlagsMutuallyExclusive("task", "principal")
	return cmd
}
