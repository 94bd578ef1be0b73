package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/groundwall/groundwall/bundles"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/hook"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func hookInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install " + hookAgents + " [--bundle DIR | --gate URL]",
		Short: "Add the hook to an agent's settings",
		Long: `Add the hook to an agent's settings. Unless a bundle or a gate is named, it uses
the bundle that ships in the binary.

Run in a project, it also proposes the grants that the project's guides and work
trees call for. It gives none.`,
		Args: cobra.ExactArgs(1),
		RunE: installHook,
	}
	hookFlags(cmd)
	agentSettingsFlag(cmd)
	formatFlag(cmd)
	return cmd
}

func installHook(cmd *cobra.Command, args []string) error {
	agent, path, err := agentSettings(cmd, args[0])
	if err != nil {
		return err
	}
	if c, err := hookSettings(cmd); err == nil && c.Bundle == "" && !cmd.Flags().Changed("gate") {
		_ = cmd.Flags().Set("builtin", "true") // it is a valid value
	}
	// A hook that cannot start would block every prompt.
	h, closeGate, err := openHook(cmd, agent)
	if err != nil {
		return err
	}
	argv, err := hookArgv(cmd, agent)
	if err := errors.Join(err, closeGate()); err != nil {
		return err
	}
	if err := agent.Install(path, argv); err != nil {
		return err
	}
	if agent.Name == "codex" {
		fmt.Fprintln(cmd.ErrOrStderr(), "hint: Codex skips a new hook until you trust it; start codex and open /hooks")
	}
	if err := proposeGrants(cmd, h); err != nil {
		warner(cmd)(fmt.Errorf("no grants are proposed: %w", err))
	}
	return reportHook(cmd, path, "installed", "installed in")
}

// proposeGrants shows what the bundle would offer for the likely calls of the working folder's project.
func proposeGrants(cmd *cobra.Command, h *hook.Hook) error {
	c, err := hookSettings(cmd)
	if err != nil || c.Bundle == "" {
		return err
	}
	project, err := workingProject()
	calls := hook.LikelyCalls(project)
	if err != nil || len(calls) == 0 {
		return err
	}
	source, err := snapshot.ReadDir(c.Bundle)
	if err != nil {
		return err
	}
	snap, _, err := source.Compile(cmd.Context(), gate.Options(c, nil))
	if err != nil {
		return err
	}
	task := &record.TaskFacts{Attributes: map[string]any{"project": project}}
	maps.Copy(task.Attributes, h.Attributes)
	var grants []call.Grant
	for _, likely := range calls {
		question := record.Question{Ask: record.AskCall, Name: likely.Tool, Arguments: likely.Arguments, Task: task, History: record.HistoryUnseen}
		outcome, err := gate.Decide(cmd.Context(), snap, gate.Situation{Question: question})
		if err != nil {
			return err
		}
		grants = append(grants, slices.DeleteFunc(outcome.Grants, func(g call.Grant) bool { return slices.Contains(grants, g) })...)
	}
	if len(grants) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "hint: this project's guides and work trees call for what the guard asks about; to allow it, leave out what you do not trust, and run:\n  %s\n",
			printable(h.GrantCommand(project, grants)))
	}
	return nil
}

func hookBundleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bundle DIR",
		Short: "Write the built-in bundle for coding agents to a folder, for you to change",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if entries, _ := os.ReadDir(args[0]); len(entries) > 0 {
				return fmt.Errorf("%s is not empty\nhint: name a new folder", args[0])
			}
			if err := os.CopyFS(args[0], bundles.CodingAgent()); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "wrote", args[0])
			return err
		},
	}
}

func hookUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall " + hookAgents,
		Short: "Take the hook out of an agent's settings",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, path, err := agentSettings(cmd, args[0])
			if err != nil {
				return err
			}
			removed, err := hook.Uninstall(path)
			if err != nil {
				return err
			}
			if !removed {
				return reportHook(cmd, path, "absent", "not installed in")
			}
			return reportHook(cmd, path, "removed", "removed from")
		},
	}
	settingFlags(cmd)
	agentSettingsFlag(cmd)
	formatFlag(cmd)
	return cmd
}

// reportHook says what became of the hook in the settings file at path.
func reportHook(cmd *cobra.Command, path, status, words string) error {
	return report(cmd, map[string]string{"settings": path, "status": status}, func(w io.Writer) {
		fmt.Fprintln(w, words, path)
	})
}

func agentSettingsFlag(cmd *cobra.Command) {
	cmd.Flags().String("settings", "", "the agent's settings `file` (default the user's own)")
}

func agentSettings(cmd *cobra.Command, name string) (agent *hook.Agent, path string, err error) {
	if agent, err = hook.Find(name); err != nil {
		return nil, "", err
	}
	if path, _ = cmd.Flags().GetString("settings"); path == "" {
		path, err = agent.Settings()
	}
	return agent, path, err
}

// hookArgv returns the hook's command line. It must mean the same in every
// project and environment, so each place is spelled out in full.
func hookArgv(cmd *cobra.Command, agent *hook.Agent) ([]string, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	c, err := hookSettings(cmd)
	if err != nil {
		return nil, err
	}
	file, _ := cmd.Flags().GetString("config")
	if file == "" {
		file = os.Getenv("GROUNDWALL_CONFIG")
	}
	argv := []string{program, "hook", agent.Name}
	if builtin, _ := cmd.Flags().GetBool("builtin"); builtin { // its folder changes with an upgrade
		argv, c.Bundle = append(argv, "--builtin"), ""
	}
	for _, place := range [][2]string{{"bundle", c.Bundle}, {"state", c.State}, {"config", file}} {
		if flag, path := place[0], place[1]; path != "" {
			if path, err = filepath.Abs(path); err != nil {
				return nil, err
			}
			argv = append(argv, "--"+flag, path)
		}
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "gate", "principal", "shadow", "always-hold", "linger":
			argv = append(argv, "--"+f.Name+"="+f.Value.String())
		}
	})
	return argv, nil
}
