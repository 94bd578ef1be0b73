package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func init() { commands = append(commands, grantsCommand) }

func grantsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grants",
		Short: "Allow a coding agent a command or a folder, for one project",
		Long: `Allow a coding agent a command or a folder, for one project.

A COMMAND is a program, perhaps with its subcommand, in quotes: 'gh pr create'.
Grants are kept in the ledger, and count from the next call. These commands need
the approver's credential: STATE/approver.token, or the file that --token-file names.`,
	}
	const operands = " [COMMAND]... [--folder DIR]... [--read DIR]..."
	for _, sub := range []*cobra.Command{
		{Use: "add" + operands, Short: "Give grants", RunE: changeGrants},
		{Use: "revoke" + operands, Short: "Take grants back", RunE: changeGrants},
		{Use: "list", Short: "List the grants in force", Args: cobra.NoArgs, RunE: listGrants},
	} {
		settingFlags(sub, "ledger")
		formatFlag(sub)
		flags := sub.Flags()
		flags.String("token-file", "", "the `file` with the approver's credential (default STATE/approver.token)")
		if sub.Name() == "list" {
			flags.String("project", "", "only those of the project in this `folder`")
		} else {
			flags.String("project", "", "the `folder` in which the agent is started (default the working folder)")
			flags.StringArray(call.GrantFolder, nil, "a `folder` to read and write")
			flags.StringArray(call.GrantRead, nil, "a `folder` to read")
		}
		cmd.AddCommand(sub)
	}
	return cmd
}

// workingProject returns the working folder as agents name it, without symbolic links.
func workingProject() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}

// openGrants opens the ledger for the holder of the approver's credential. The caller closes it.
func openGrants(cmd *cobra.Command) (_ *gate.Gate, who string, _ error) {
	c, err := hookSettings(cmd) // it is run in projects, where the agent could leave settings
	if err != nil {
		return nil, "", err
	}
	credentials, err := auth.New(c)
	if err != nil {
		return nil, "", err
	}
	tokenFile, _ := cmd.Flags().GetString("token-file")
	token, err := auth.ReadToken(cmp.Or(tokenFile, auth.TokenPath(c.State, auth.Approver)))
	if err != nil {
		return nil, "", fmt.Errorf("%w\nhint: name the approver's credential with --token-file", err)
	}
	holder, err := credentials.Check(cmd.Context(), token, auth.Approver)
	if err != nil {
		return nil, "", err
	}
	if login, err := user.Current(); holder.Claims == nil && err == nil {
		holder.Name = fmt.Sprintf("%s (%s)", login.Username, holder.Name)
	}
	g, err := openLedgerGate(cmd, c)
	return g, holder.Name, err
}

func changeGrants(cmd *cobra.Command, args []string) (err error) {
	change := gate.GrantChange{Revoke: cmd.Name() == "revoke"}
	if change.Home, err = os.UserHomeDir(); err != nil {
		return err
	}
	if project, _ := cmd.Flags().GetString("project"); project == "" {
		change.Project, err = workingProject()
	} else {
		change.Project, err = filepath.Abs(project)
	}
	if err != nil {
		return err
	}
	for _, command := range args {
		change.Grants = append(change.Grants, call.Grant{Kind: call.GrantCommand, Value: strings.Join(strings.Fields(command), " ")})
	}
	for _, kind := range []string{call.GrantFolder, call.GrantRead} {
		folders, _ := cmd.Flags().GetStringArray(kind)
		for _, folder := range folders {
			if folder == "" || folder[0] == '~' {
				return fmt.Errorf("--%s %q names no folder\nhint: write out its path", kind, folder)
			}
			if folder, err = filepath.Abs(folder); err != nil {
				return err
			}
			change.Grants = append(change.Grants, call.Grant{Kind: kind, Value: folder})
		}
	}
	if len(change.Grants) == 0 {
		return errors.New("name a COMMAND, a --folder or a folder to --read")
	}
	g, who, err := openGrants(cmd)
	if err != nil {
		return err
	}
	defer g.Close()
	change.By = who
	if err := g.ChangeGrants(cmd.Context(), change); err != nil {
		return err
	}
	return report(cmd, map[string]any{"project": change.Project, "grants": change.Grants, "revoked": change.Revoke}, func(w io.Writer) {
		verb := "granted"
		if change.Revoke {
			verb = "revoked"
		}
		for _, grant := range change.Grants {
			fmt.Fprintf(w, "%s for %s: %s %s\n", verb, printable(change.Project), grant.Kind, printable(grant.Value))
		}
	})
}

func listGrants(cmd *cobra.Command, _ []string) (err error) {
	project, _ := cmd.Flags().GetString("project")
	if project != "" {
		if project, err = filepath.Abs(project); err != nil {
			return err
		}
	}
	g, _, err := openGrants(cmd)
	if err != nil {
		return err
	}
	defer g.Close()
	grants, err := g.Grants(cmd.Context(), project)
	if err != nil {
		return err
	}
	return report(cmd, map[string]any{"grants": grants}, func(w io.Writer) {
		if len(grants) == 0 {
			fmt.Fprintln(w, "there is no grant")
			return
		}
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "PROJECT\tSINCE\tKIND\tGRANT")
		for _, grant := range grants {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", printable(grant.Project), grant.Since.Format(time.DateOnly), printable(grant.Kind), printable(grant.Value))
		}
		_ = table.Flush()
	})
}
