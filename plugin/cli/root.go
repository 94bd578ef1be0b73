// Package cli is the groundwall command: OPA's commands and ours.
//
// Our commands exit with 0 for yes, 1 for no, and 2 when they could not tell.
// Results go to standard output, and everything else to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	opa "github.com/open-policy-agent/opa/cmd"
	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// commands has a constructor from each file that holds a command.
var commands []func() *cobra.Command

// errNo ends a command that has already printed its answer, which was no.
var errNo = errors.New("the answer is no")

const ourGroup, opaGroup = "groundwall", "opa"

// Main runs the command that os.Args names, and returns its exit status.
func Main() int {
	plugin.Register()
	root := rootCommand()
	ctx := context.Background()
	chosen, _, _ := root.Find(os.Args[1:])
	ours := groupOf(chosen) != opaGroup
	if ours {
		root.SilenceErrors, root.SilenceUsage = true, true
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends the process at once
	}

	err := root.ExecuteContext(ctx)
	if exit, ok := errors.AsType[*opa.ExitError](err); ok {
		return exit.Exit
	}
	switch {
	case err == nil:
		return 0
	case !ours, errors.Is(err, errNo):
		return 1
	default:
		fmt.Fprintln(os.Stderr, "error:", canon.Inert(err.Error()))
		return 2
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "groundwall",
		Short: "Verify an AI agent's tool call before it runs",
	}
	root.AddGroup(
		&cobra.Group{ID: ourGroup, Title: "Groundwall's commands:"},
		&cobra.Group{ID: opaGroup, Title: "OPA's commands, with Groundwall's plugin and builtins:"},
	)
	for _, cmd := range opa.Command(root, "OPA").Commands() {
		cmd.GroupID = opaGroup
		if check := cmd.Flags().Lookup("skip-version-check"); check != nil { // nothing phones home
			check.DefValue = "true"
			_ = check.Value.Set("true")
		}
	}
	extendVersion(root)
	for _, construct := range commands {
		cmd := construct()
		cmd.GroupID = ourGroup
		demandSubcommand(cmd)
		root.AddCommand(cmd)
	}
	return root
}

func groupOf(cmd *cobra.Command) string {
	for cmd != nil && cmd.GroupID == "" {
		cmd = cmd.Parent()
	}
	if cmd == nil {
		return ""
	}
	return cmd.GroupID
}

// demandSubcommand makes "audit verfy" an error. Cobra would print the help
// and exit with 0, which a script takes for a yes.
func demandSubcommand(cmd *cobra.Command) {
	if cmd.Runnable() {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q\nhint: see %s --help", args[0], cmd.CommandPath())
		}
		cmd.SetOut(cmd.ErrOrStderr())
		return errors.Join(cmd.Help(), fmt.Errorf("%s needs a command", cmd.CommandPath()))
	}
}

// ownProgram returns the path under which others can run us. Unlike
// os.Executable it keeps a link, which outlives an upgrade.
func ownProgram() (string, error) {
	program, err := exec.LookPath(os.Args[0])
	if err != nil {
		return "", err
	}
	return filepath.Abs(program)
}
