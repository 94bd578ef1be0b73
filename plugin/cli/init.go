package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ops/starter"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Start a policy repository",
		Long: `Start a policy repository, with an example tool, its contract, cases and a CI
workflow. No file is overwritten.

With --eject the gate's own Rego is copied too, also into a repository that
exists. That copy then decides, and later versions of the gate's Rego do not
reach it.`,
		Args: cobra.ExactArgs(1),
		RunE: initialize,
	}
	settingFlags(cmd)
	formatFlag(cmd)
	cmd.Flags().Bool("eject", false, "take the gate's Rego into the repository")
	return cmd
}

func initialize(cmd *cobra.Command, args []string) (err error) {
	dir := args[0]
	eject, _ := cmd.Flags().GetBool("eject")
	var files []string
	if _, missing := os.Stat(filepath.Join(dir, "groundwall")); missing != nil || !eject {
		if files, err = starter.Write(dir); err != nil {
			return err
		}
	}
	if eject {
		ejected, err := starter.Eject(dir)
		if err != nil {
			return err
		}
		files = append(files, ejected...)
	}
	return report(cmd, map[string]any{"files": files}, func(w io.Writer) {
		fmt.Fprintf(w, "wrote %d files in %s\nnext: groundwall pin --bundle %s --server NAME (FILE | URL | -- COMMAND)\n", len(files), dir, dir)
	})
}
