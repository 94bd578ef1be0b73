package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
)

func init() { commands = append(commands, keysCommand) }

func keysCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Print the public keys, as a JWKS",
		Long: `Print the public keys, as a JWKS: those in force, and the retired ones that
old evidence needs. Revoked keys are left out.`,
		Args: cobra.NoArgs,
		RunE: withLedgerOptions(printKeys),
	}
	settingFlags(cmd, "ledger")
	formatFlag(cmd)
	cmd.AddCommand(rotateCommand())
	return cmd
}

func printKeys(cmd *cobra.Command, o ledger.Options, _ []string) error {
	ctx := cmd.Context()
	r, err := ledger.OpenReader(ctx, o)
	if errors.Is(err, ledger.ErrNoLedger) {
		var l *ledger.Ledger
		if l, err = ledger.Open(ctx, o); err == nil {
			defer l.Close()
			r = l.Reader
		}
	} else if err == nil {
		defer r.Close()
	}
	if err != nil {
		return err
	}
	keys, err := r.Keys(ctx)
	if err != nil {
		return err
	}
	return printJSON(cmd.OutOrStdout(), keys)
}

func rotateCommand() *cobra.Command {
	var r ledger.Rotation
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Enrol new keys, and retire the ones in force",
		Long: `Enrol new keys, and retire the ones in force. Running gates follow within a
second. What the old keys signed stays good, unless --revoke is given.`,
		Example: `  groundwall keys rotate
  groundwall keys rotate --purpose task --revoke
  groundwall keys rotate --purpose certificate --key /run/keys/certificate-2.pem`,
		Args: cobra.NoArgs,
		RunE: withLedgerOptions(func(cmd *cobra.Command, o ledger.Options, _ []string) error {
			keys, err := ledger.Rotate(cmd.Context(), o, r)
			if err != nil {
				return err
			}
			if o.URL != "" && r.File == "" {
				cmd.PrintErrln("note: a replica that does not share this keys folder refuses calls until it has the new files")
			}
			return report(cmd, keys, func(w io.Writer) {
				for _, k := range keys {
					fmt.Fprintf(w, "entry %d enrols the %s key %s\n", k.Seq, k.Purpose, k.ID)
				}
			})
		}),
	}
	settingFlags(cmd, "ledger")
	formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&r.Purposes, "purpose", nil, "rotate only the key for this `purpose`: task, certificate or checkpoint")
	flags.StringVar(&r.File, "key", "", "enrol the Ed25519 private key in this PEM `file`, instead of making one")
	flags.BoolVar(&r.Revoke, "revoke", false, "stop accepting what the earlier keys signed")
	flags.BoolVar(&r.Lost, "lost", false, "replace a checkpoint key that is lost; auditors must be given the new one")
	return cmd
}
