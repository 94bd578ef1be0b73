package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ops/adopt"
	"github.com/groundwall/groundwall/plugin/internal/ops/pin"
)

func init() { commands = append(commands, adoptCommand) }

func adoptCommand() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:   "adopt --bundle DIR CLIENT_CONFIG [--undo]",
		Short: "Put all of a client's MCP servers behind one guard",
		Long: `Put all of a client's MCP servers behind one guard.

CLIENT_CONFIG is the settings file of Claude Desktop, Claude Code, Cursor or
VS Code. Each server in it is started and pinned into DIR, which is made if it
is missing. The file then runs one proxy in their place, in shadow mode.
A server that does not start is reported, and left as it was.

Run it again to take in a new server, or a new version of one. The exit status
is 1 if no server could be guarded.`,
		Example: `  groundwall adopt --bundle ~/policy ~/.cursor/mcp.json
  groundwall adopt --undo ~/.cursor/mcp.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if undo {
				return undoAdoption(cmd, args[0])
			}
			options, err := adoptOptions(cmd)
			if err != nil {
				return err
			}
			done, err := adopt.Run(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			for _, s := range done.Servers {
				for _, note := range cmp.Or(s.Plan, &pin.Plan{}).Notes {
					cmd.PrintErrf("warning: %s: %s\n", printable(s.Label), printable(note))
				}
			}
			if err := report(cmd, done, func(w io.Writer) { printAdoption(w, done, options) }); err != nil || done.Entry != "" {
				return err
			}
			return errNo
		},
	}
	settingFlags(cmd, "bundle")
	formatFlag(cmd)
	cmd.Flags().BoolVar(&undo, "undo", false, "put the servers back in the file")
	return cmd
}

// adoptOptions spells out each place in full, since the client starts the proxy anywhere.
func adoptOptions(cmd *cobra.Command) (o adopt.Options, _ error) {
	c, err := bundleSettingsOf(cmd, config.Sources{SkipLocalFile: true}) // as the proxy will
	if err != nil {
		return o, err
	}
	file, _ := cmd.Flags().GetString("config")
	o = adopt.Options{
		Bundle: c.Bundle, State: c.State, Config: cmp.Or(file, os.Getenv("GROUNDWALL_CONFIG")), Compile: gate.Options(c, nil),
		Visit: func(server, page string) { visitor(cmd, server)(page) },
	}
	for _, place := range []*string{&o.Bundle, &o.State, &o.Config} {
		if *place == "" {
			continue
		} else if *place, err = filepath.Abs(*place); err != nil {
			return o, err
		}
	}
	o.Program, err = ownProgram()
	return o, err
}

func undoAdoption(cmd *cobra.Command, path string) error {
	status, err := adopt.Undo(path)
	if err != nil {
		return err
	}
	return report(cmd, map[string]string{"settings": path, "status": status}, func(w io.Writer) {
		fmt.Fprintln(w, path, map[string]string{
			adopt.Restored: "is as it was before",
			adopt.Merged:   "has its servers back, and keeps what has changed in it since",
			adopt.Absent:   "has no guard to take out",
		}[status])
	})
}

func printAdoption(w io.Writer, done *adopt.Report, o adopt.Options) {
	guarded := 0
	for _, s := range done.Servers {
		if printServer(w, s); s.Guarded {
			guarded++
		}
	}
	if done.Entry == "" {
		fmt.Fprintf(w, "no server could be guarded, so %s is as it was\n", done.Settings)
		return
	}
	fmt.Fprintf(w, "%s now runs %d of its %d servers through %q. Restart the client.\n", done.Settings, guarded, len(done.Servers), done.Entry)
	if done.Shadow {
		fmt.Fprintln(w, `Calls are recorded, and none is stopped. To enforce, remove "--shadow" from that file.`)
	}
	fmt.Fprintf(w, "\n  the servers' own entries  %s\n  the file as it was        %s\n  the policy                %s\n", done.Moved, done.Backup, o.Bundle)
}

func printServer(w io.Writer, s adopt.Outcome) {
	defer fmt.Fprintln(w)
	switch label := printable(s.Label); {
	case s.Problem != "" && s.Guarded:
		fmt.Fprintf(w, "%s keeps its former pins: %s\n", label, printable(s.Problem))
		return
	case s.Problem != "":
		fmt.Fprintf(w, "%s is left as it was: %s\n", label, printable(s.Problem))
		return
	}
	if printPlan(w, s.Plan, false); s.Review != "" {
		fmt.Fprintf(w, "wrote the review of the %s server", s.Review)
		if len(s.Folders) > 0 {
			fmt.Fprintf(w, ", which keeps it within %s", printable(strings.Join(s.Folders, ", ")))
		}
		fmt.Fprintln(w)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  TOOL\tEFFECT\tRISK\tCONTRACT\tARGUMENTS")
	for _, t := range s.Tools {
		var arguments []string
		for _, name := range slices.Sorted(maps.Keys(t.Arguments)) {
			arguments = append(arguments, fmt.Sprintf("%s (%s)", printable(name), t.Arguments[name]))
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\n", printable(t.Name), t.Effect, t.Risk, cmp.Or(strings.Join(t.Contract, ","), "-"), cmp.Or(strings.Join(arguments, ", "), "-"))
	}
	_ = table.Flush() // into memory
}
