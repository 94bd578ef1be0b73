package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ops/doctor"
)

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [--bundle DIR]",
		Short: "Say what is missing, and how to mend it",
		Long: `Check the settings, state folder, ledger, keys and bundle, and try the models,
solver and databases that the bundle needs. It makes no ledger, and downloads
nothing. The exit status is 1 if a gate would refuse calls for lack of something.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := settings(cmd)
			findings := doctor.Examine(cmd.Context(), c, err, os.Environ())
			well := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Failure })
			err = report(cmd, map[string]any{"ok": well, "findings": findings}, func(w io.Writer) { printDiagnosis(w, findings) })
			if err == nil && !well {
				return errNo
			}
			return err
		},
	}
	settingFlags(cmd, "bundle", "ledger", "archive", "engine", "grounding", "matcher")
	formatFlag(cmd)
	return cmd
}

func printDiagnosis(w io.Writer, findings []doctor.Finding) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range findings {
		label := string(f.Status) + "\t" + printable(f.Check)
		for line := range strings.Lines(f.Detail) {
			fmt.Fprintf(table, "%s\t%s\n", label, printable(strings.TrimSpace(line)))
			label = "\t"
		}
		if f.Mend != "" {
			fmt.Fprintf(table, "\t\thint: %s\n", printable(f.Mend))
		}
	}
	_ = table.Flush() // into memory
}
