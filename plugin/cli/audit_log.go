package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
)

func auditLogCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "log", Short: "List entries, oldest first; as JSON, one on each line", Args: cobra.NoArgs}
	format, filter := formatFlag(cmd), filterFlags(cmd)
	cmd.Flags().Var(choice{&filter.Kind, []string{
		record.KindTask, record.KindAuthority, record.KindApproval, record.KindAction, record.KindResult,
		record.KindSnapshot, record.KindRevocation, record.KindKey, record.KindErasure, record.KindRestore, record.KindArchive, record.KindGrant,
		record.KindLabel,
	}}, "kind", "only this kind of entry")
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, _ []string) error {
		return writeOutput(cmd, "", func(w io.Writer) error {
			lines := canon.InertEncoder(w)
			return audit.Events(log, *filter, func(e *audit.Event) error {
				if *format == "json" {
					return lines.Encode(e)
				}
				id := e.Action
				if e.Kind == record.KindTask || e.Kind == record.KindRevocation {
					id = e.Task
				}
				_, err := fmt.Fprintln(w, eventLine(e, id, fmt.Sprintf("%.160s", e.Text())))
				return err
			})
		})
	})
}

func eventLine(e *audit.Event, rest ...string) string {
	decision := string(e.Decision)
	if e.Shadow {
		decision = strings.TrimSpace(decision + " (shadow)")
	}
	line := fmt.Sprintf("%6d  %s  %-10s", e.Entry, e.Time.UTC().Format(time.RFC3339), e.Kind)
	for _, part := range append([]string{decision, e.Tool}, rest...) {
		if part != "" {
			line += "  " + part
		}
	}
	return printable(strings.TrimRight(line, " "))
}

func auditShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ACTION", Short: "Tell one action's whole story", Args: cobra.ExactArgs(1)}
	formatFlag(cmd)
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, args []string) error {
		story, err := audit.Story(log, args[0])
		if err != nil {
			return err
		}
		return report(cmd, map[string]any{"action": args[0], "events": story}, func(w io.Writer) { printStory(w, story) })
	})
}

func printStory(w io.Writer, story []*audit.Event) {
	field := func(name string, v any) {
		text, ok := v.(string)
		if encoded, _ := canon.Encode(v); !ok {
			text = string(encoded)
		}
		if text != "" {
			fmt.Fprintf(w, "        %-10s %s\n", name, printable(fmt.Sprintf("%.2000s", text)))
		}
	}
	running := false
	for _, e := range story {
		fmt.Fprintln(w, eventLine(e))
		switch {
		case e.Kind == record.KindSnapshot:
			field("hash", e.Snapshot)
		case e.Kind == record.KindAction || e.Kind == record.KindResult:
			if running = e.Kind == record.KindAction; e.Result != nil {
				field("returned", e.Result)
			}
		case e.Erased:
		case e.Kind == record.KindTask:
			field("task", e.Task)
			field("principal", e.Principal)
		case e.Kind == record.KindAuthority:
			field("arguments", e.Arguments)
			if e.Evidence.Mode != "" {
				field("evidence", fmt.Sprintf("%s, confidence %.2f", e.Evidence.Mode, e.Evidence.Confidence))
			}
		}
		field("says", e.Text())
	}
	if running {
		fmt.Fprintln(w, "no result was reported, so its outcome is unknown")
	}
}

func auditDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff TASK [OTHER_TASK]",
		Short: "Name the first layer in which two tasks' runs part",
		Long: `Print the execution hash of a task's run, layer by layer. Given two tasks, name
the first layer in which their runs part; the exit status is then 1.`,
		Args: cobra.RangeArgs(1, 2),
	}
	formatFlag(cmd)
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, tasks []string) (err error) {
		runs := make([]*audit.Execution, len(tasks))
		for i, task := range tasks {
			if runs[i], err = audit.Hash(log, task); err != nil {
				return err
			}
		}
		parting := audit.Diff(runs[0], runs[len(runs)-1])
		err = report(cmd, map[string]any{"runs": runs, "parting": parting}, func(w io.Writer) {
			for i, layer := range runs[0].Layers {
				fmt.Fprintf(w, "%-10s %.23s", layer.Name, layer.Hash)
				if other := runs[len(runs)-1].Layers[i]; other.Hash != layer.Hash {
					fmt.Fprintf(w, "  ≠  %.23s", other.Hash)
				}
				fmt.Fprintln(w)
			}
			if parting == nil {
				fmt.Fprintln(w, "execution ", runs[0].Hash)
			} else {
				fmt.Fprintf(w, "the runs part in %s, at step %d (entries %d and %d)\n", parting.Layer, parting.Step, parting.Entries[0], parting.Entries[1])
			}
		})
		if err == nil && parting != nil {
			return errNo
		}
		return err
	})
}
