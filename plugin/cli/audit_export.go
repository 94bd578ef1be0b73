package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
)

func auditExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [--format FORMAT] [-o FILE]",
		Short: "Write the log as JSON Lines, CSV, OSCAL, cases, or the proof of one action",
		Long: `Write the log in another form.

  jsonl   the whole log, which every audit command reads with --from
  proof   the entries of one --action, with their paths to a checkpoint
  csv     a row for each entry that the filters select
  cases   the calls that the filters select, with their labels, for score and audit replay
  oscal   the result of audit verify, as OSCAL assessment results`,
		Args: cobra.NoArgs,
	}
	format, filter, a := "jsonl", filterFlags(cmd), auditorFlags(cmd)
	cmd.Flags().Var(choice{&format, []string{"jsonl", "json", "proof", "csv", "cases", "oscal"}}, "format", "what to write")
	output := cmd.Flags().StringP("output", "o", "", "write to this `file`")
	action := cmd.Flags().String("action", "", "the `id` of the action to prove")
	noText := cmd.Flags().Bool("no-text", false, "leave out users' words, arguments and results")
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, _ []string) error {
		switch {
		case *filter != audit.Filter{} && format != "csv" && format != "cases":
			return fmt.Errorf("filters do not apply to %s\nhint: audit log --format json prints selected entries", format)
		case (*action != "") != (format == "proof"):
			return errors.New("--action and --format proof go together")
		case *noText && format == "cases":
			return errors.New("cases are made of text")
		}
		return writeOutput(cmd, *output, func(w io.Writer) error {
			switch format {
			case "proof":
				return audit.WriteProof(w, log, *action, !*noText)
			case "csv":
				return audit.WriteCSV(w, log, *filter, !*noText)
			case "cases":
				return audit.WriteCases(w, log, *filter)
			case "oscal":
				r, err := a.verify(cmd, log)
				if err != nil {
					return err
				}
				return audit.WriteOSCAL(w, r, time.Now())
			default:
				return audit.WriteExport(w, log, !*noText)
			}
		})
	})
}

func auditReportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "report [-o FILE]", Short: "Write one HTML page with charts and a timeline for each task", Args: cobra.NoArgs}
	filter, a := filterFlags(cmd), auditorFlags(cmd)
	output := cmd.Flags().StringP("output", "o", "", "write to this `file`")
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, _ []string) error {
		r, err := a.verify(cmd, log)
		if err != nil {
			return err
		}
		return writeOutput(cmd, *output, func(w io.Writer) error { return audit.WritePage(w, log, *filter, r, time.Now()) })
	})
}
