package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/groundwall/groundwall/plugin/internal/entrance/hook"
)

func hookInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install " + hookAgents + " (--bundle DIR | --gate URL)",
		Short: "Add the hook to an agent's settings",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			agent, path, err := agentSettings(cmd, args[0])
			if err != nil {
				return err
			}
			// A hook that cannot start would block every prompt.
			_, closeGate, err := openHook(cmd)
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
			return reportHook(cmd, path, "installed", "installed in")
		},
	}
	hookFlags(cmd)
	agentSettingsFlag(cmd)
	formatFlag(cmd)
	return cmd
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
	// Unlike os.Executable this keeps a link, which outlives an upgrade.
	program, err := exec.LookPath(os.Args[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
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
