package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
)

func init() { commands = append(commands, auditCommand) }

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "audit", Short: "Check, read and export the evidence in a ledger"}
	cmd.AddCommand(
		auditVerifyCommand(), auditReplayCommand(), auditLogCommand(), auditShowCommand(),
		auditDiffCommand(), auditReportCommand(), auditExportCommand(), auditEraseCommand(),
	)
	return cmd
}

// readsLog makes cmd run on a ledger, or on the files that --from names.
func readsLog(cmd *cobra.Command, run func(*cobra.Command, audit.Log, []string) error) *cobra.Command {
	settingFlags(cmd, "ledger", "archive")
	from := cmd.Flags().String("from", "", "read this export, proof or archive `file`, or a folder of archives, and no ledger")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := ledgerOptions(cmd)
		if err != nil {
			return err
		}
		return audit.Read(cmd.Context(), o, *from, func(log audit.Log) error {
			if x := log.Extent(); x.From > 0 && x.To == 0 && cmd.Name() != "verify" { // which says so itself
				cmd.PrintErrf("note: the archives of the entries before %d are not at hand\n", x.From)
			}
			return run(cmd, log, args)
		})
	}
	return cmd
}

// filterFlags gives cmd the flags that select events.
func filterFlags(cmd *cobra.Command) *audit.Filter {
	f, flags := new(audit.Filter), cmd.Flags()
	flags.StringVar(&f.Task, "task", "", "only this task's `id`")
	flags.StringVar(&f.Principal, "principal", "", "only the tasks of this `name`")
	flags.StringVar(&f.Tool, "tool", "", "only this tool's id or name, or a `pattern` such as 'github/*'")
	flags.Func("decision", "only these `decisions`: deny,review is all that was stopped", func(list string) error {
		f.Decision = strings.ReplaceAll(list, " ", "")
		for one := range strings.SplitSeq(f.Decision, ",") {
			if err := (choice{new(string), []string{"allow", "deny", "review"}}).Set(one); err != nil {
				return err
			}
		}
		return nil
	})
	flags.Func("code", "only verdicts with this `code`", func(code string) error { f.Code = strings.ToUpper(code); return nil })
	flags.Func("since", "only from this `time` on: a date, RFC 3339, or an age such as 12h or 30d", moment(&f.Since))
	flags.Func("until", "only before this `time`", moment(&f.Until))
	return f
}

// moment returns the parser of a flag that is a time or an age.
func moment(t *time.Time) func(string) error {
	return func(text string) (err error) {
		for _, layout := range []string{time.RFC3339, time.DateOnly} {
			if *t, err = time.Parse(layout, text); err == nil {
				return nil
			}
		}
		age, err := config.ParseDuration(text)
		if err != nil || age < 0 {
			return errors.New("write a date such as 2026-01-31, a time in RFC 3339, or an age such as 12h or 30d")
		}
		*t = time.Now().Add(-age)
		return nil
	}
}
