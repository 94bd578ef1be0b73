package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

func init() { commands = append(commands, ledgerCommand) }

func ledgerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ledger", Short: "Back up, restore, move or archive the ledger, or print its checkpoint"}
	cmd.AddCommand(ledgerCheckpointCommand(), ledgerBackupCommand(), ledgerRestoreCommand(), ledgerMoveCommand(), ledgerRetainCommand())
	for _, sub := range cmd.Commands() {
		settingFlags(sub, "ledger", "archive")
		formatFlag(sub)
	}
	return cmd
}

// ledgerOptions says where the settings of a running command put the ledger.
func ledgerOptions(cmd *cobra.Command) (ledger.Options, error) {
	c, err := settings(cmd)
	o := ledger.OptionsOf(c)
	o.Warn = warner(cmd)
	return o, err
}

// withLedgerOptions makes a command's RunE from a function that needs only those.
func withLedgerOptions(run func(*cobra.Command, ledger.Options, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		o, err := ledgerOptions(cmd)
		if err != nil {
			return err
		}
		return run(cmd, o, args)
	}
}

func checkpointReport(c evidence.Checkpoint) map[string]any {
	return map[string]any{"origin": c.Origin, "size": c.Size, "root": c.Root, "checkpoint": string(c.Note)}
}

func ledgerCheckpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print the signed checkpoint, to keep somewhere else",
		Args:  cobra.NoArgs,
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, _ []string) error {
			r, err := ledger.OpenReader(cmd.Context(), o)
			if err != nil {
				return err
			}
			defer r.Close()
			return r.View(cmd.Context(), func(v *ledger.View) error {
				c, err := v.Checkpoint()
				if err != nil {
					return err
				}
				return report(cmd, checkpointReport(c), func(w io.Writer) { fmt.Fprintf(w, "%s", c.Note) })
			})
		}),
	}
}

func ledgerBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FOLDER",
		Short: "Copy the ledger into a new folder, while gates run",
		Long: `Copy the ledger into a new folder, while gates run. The copy has users' text,
and the private keys unless they are mounted: guard it like the state folder.
It has the archive files too, unless the setting "archive" gives them a folder.`,
		Args: cobra.ExactArgs(1),
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, args []string) error {
			c, err := ledger.Backup(cmd.Context(), o, args[0])
			if err != nil {
				return err
			}
			return report(cmd, checkpointReport(c), func(w io.Writer) {
				fmt.Fprintf(w, "copied %d entries of %s to %s\n", c.Size, c.Origin, args[0])
			})
		}),
	}
}

func ledgerRestoreCommand() *cobra.Command {
	var r ledger.Restoration
	var inPlace bool
	cmd := &cobra.Command{
		Use:   "restore (FOLDER | --in-place)",
		Short: "Go on from a backup, and void open tasks, approvals and certificates",
		Long: `Check a backup, copy it into an empty state folder or database, and record that.
What was spent after the backup is forgotten, so every task, approval and
certificate from before the restore is void.`,
		Args: cobra.MaximumNArgs(1),
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, args []string) error {
			if len(args) == 1 {
				r.Backup = args[0]
			}
			if inPlace == (r.Backup != "") {
				return errors.New("name a backup, or pass --in-place if the database was put back by other means")
			}
			receipt, err := ledger.Restore(cmd.Context(), o, r)
			if err != nil {
				return withDamageHint(err)
			}
			return report(cmd, map[string]any{"entry": receipt.Seq, "hash": receipt.Hash}, func(w io.Writer) {
				fmt.Fprintf(w, "entry %d records the restore: earlier tasks, approvals and certificates are void\n", receipt.Seq)
			})
		}),
	}
	cmd.Flags().BoolVar(&inPlace, "in-place", false, "only record that the database was put back by other means, or lost commits")
	cmd.Flags().StringVar(&r.Reason, "reason", "", "keep this `text` in the entry, for ever")
	cmd.Flags().BoolVar(&r.AcceptDamage, "accept-damage", false, "restore a backup that fails its check")
	return cmd
}

func ledgerMoveCommand() *cobra.Command {
	var acceptDamage bool
	cmd := &cobra.Command{
		Use:   "move [URL]",
		Short: "Seal the SQLite ledger, and continue it in PostgreSQL",
		Long: `Seal the SQLite ledger, and continue it in an empty PostgreSQL database: the one
at URL, or that the setting "ledger" names. Proofs, tasks and certificates stay
good. Gates that still use SQLite refuse every call from the seal on.`,
		Args: cobra.MaximumNArgs(1),
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, args []string) error {
			if len(args) == 1 {
				o.URL = args[0]
			}
			receipt, err := ledger.Move(cmd.Context(), o, acceptDamage)
			if err != nil {
				return withDamageHint(err)
			}
			cmd.PrintErrf("note: erasures no longer reach %s: delete it once the gates run on PostgreSQL\n", filepath.Join(o.State, "ledger.db"))
			return report(cmd, map[string]any{"entry": receipt.Seq, "hash": receipt.Hash}, func(w io.Writer) {
				fmt.Fprintf(w, "moved %d entries; start the gates with the setting \"ledger\" and the same keys\n", receipt.Seq)
			})
		}),
	}
	cmd.Flags().BoolVar(&acceptDamage, "accept-damage", false, "move a ledger that fails its check")
	return cmd
}

func ledgerRetainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retain",
		Short: "Erase, archive and delete what is older than the retention settings keep",
		Long: `Apply the settings retention.text, retention.entries and retention.archives once.
A running gate does so by itself. This is for where none runs, as with hooks
alone. It may be interrupted, and may run beside gates.`,
		Args: cobra.NoArgs,
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, _ []string) error {
			done, err := ledger.Retain(cmd.Context(), o)
			if err != nil {
				return err
			}
			return report(cmd, done, func(w io.Writer) {
				fmt.Fprintf(w, "entries: %d erased, %d archived, %d removed from the database, %d deleted with their files\n",
					done.Erased, done.Archived, done.Removed, done.Deleted)
			})
		}),
	}
}

func withDamageHint(err error) error {
	if errors.As(err, new(evidence.Damage)) {
		return fmt.Errorf("%w\nhint: groundwall audit verify lists the faults, and --accept-damage goes on with them", err)
	}
	return err
}
