package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func init() { commands = append(commands, rollbackCommand) }

func rollbackCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "rollback --bundle DIR --reason TEXT",
		Short: "Put an older bundle in force, on the record",
		Long: `Put a bundle in force whose metadata.sequence the ledger has already passed.

Running gates follow at their next call. The sequences up to the highest so far
stay refused, so the next bundle that is published needs a higher one. For
gates that pull from a bundle server, pass the bundle's name in OPA's
configuration as --bundle-name.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := bundleSettings(cmd)
			if err != nil {
				return err
			}
			source, err := snapshot.ReadDir(c.Bundle)
			if err != nil {
				return err
			}
			g, err := openLedgerGate(cmd, c)
			if err != nil {
				return err
			}
			defer g.Close()
			// Under a new name it would succeed, and no running gate would follow.
			name := cmp.Or(c.BundleName, source.Name)
			if head, err := g.Ledger().Head(cmd.Context(), record.SnapshotStream(name)); err != nil {
				return err
			} else if head == ledger.None {
				return fmt.Errorf("the ledger has no bundle named %s\nhint: pass --bundle-name; groundwall audit log --kind snapshot shows the names", name)
			}
			if err := g.Rollback(cmd.Context(), source, reason); err != nil {
				return err
			}
			return report(cmd, map[string]any{"bundle": name, "sequence": source.Sequence}, func(w io.Writer) {
				fmt.Fprintf(w, "sequence %d is in force\n", source.Sequence)
			})
		},
	}
	settingFlags(cmd, "bundle", "bundle-name", "ledger")
	formatFlag(cmd)
	cmd.Flags().StringVar(&reason, "reason", "", "why, in `words` that stay in the ledger for good")
	return cmd
}
