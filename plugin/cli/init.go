package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
reach it.

With --judge the settings for a judge are added, also to a repository that
exists. The model "same" is the one that a request through the gateway asks for.`,
		Args: cobra.ExactArgs(1),
		RunE: initialize,
	}
	settingFlags(cmd)
	formatFlag(cmd)
	cmd.Flags().Bool("eject", false, "take the gate's Rego into the repository")
	cmd.Flags().String("judge", "", "have this `model` judge the calls that are not plainly grounded")
	return cmd
}

func initialize(cmd *cobra.Command, args []string) (err error) {
	dir := args[0]
	eject, _ := cmd.Flags().GetBool("eject")
	judge, _ := cmd.Flags().GetString("judge")
	if judge = strings.TrimSpace(judge); judge == "" && cmd.Flags().Changed("judge") {
		return errors.New(`--judge needs a model's name, or "same"`)
	}
	var files []string
	_, missing := os.Stat(filepath.Join(dir, "groundwall"))
	if missing != nil || !eject && judge == "" {
		if files, err = starter.Write(dir); err != nil {
			return err
		}
	}
	if judge != "" {
		settings, err := starter.AddJudge(dir, judge)
		if err != nil {
			return err
		}
		if !slices.Contains(files, settings) {
			files = append(files, settings)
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
		if len(files) == 1 {
			fmt.Fprintf(w, "wrote %s in %s\n", files[0], dir)
		} else {
			fmt.Fprintf(w, "wrote %d files in %s\n", len(files), dir)
		}
		if missing != nil {
			fmt.Fprintf(w, "next: groundwall pin --bundle %s --server NAME (FILE | URL | -- COMMAND)\n", dir)
		}
	})
}
