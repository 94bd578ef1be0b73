package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/entrance/hook"
)

func init() { commands = append(commands, hookCommand) }

var hookAgents = "(" + strings.Join(hook.Agents(), " | ") + ")"

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook " + hookAgents + " (--builtin | --bundle DIR | --gate URL)",
		Short: "Serve a coding agent's hooks",
		Long: `Serve one hook event of Claude Code, Codex or Gemini CLI, from standard input.

A prompt opens or extends the session's task, a tool call is judged, and a
result or a reply is recorded. An allowed call prints nothing. A failure exits
with 2, which blocks, except at the end of a reply. "hook install" puts this
command in the agent's settings.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if resident, _ := cmd.Flags().GetBool("resident"); resident {
				return serveResident(cmd)
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), hook.Deadline)
			defer cancel()
			cmd.SetContext(ctx)
			done := make(chan error, 1)
			go func() { done <- serveHook(cmd, args[0]) }() // so that nothing can outlast the deadline
			select {
			case err := <-done:
				return err
			case <-ctx.Done():
				return fmt.Errorf("groundwall reached no verdict: %w", ctx.Err())
			}
		},
	}
	hookFlags(cmd)
	cmd.Flags().Bool("resident", false, "be the gate that stays for long sessions")
	cmd.Flags().Lookup("resident").Hidden = true
	cmd.AddCommand(hookInstallCommand(), hookUninstallCommand(), hookBundleCommand())
	return cmd
}

func hookFlags(cmd *cobra.Command) {
	settingFlags(cmd, "bundle", "shadow")
	cmd.Flags().Lookup("config").Usage = "read settings from this `file`"
	cmd.Flags().Bool("builtin", false, "use the bundle for coding agents that ships in the binary")
	cmd.Flags().String("gate", "", "ask the gate that runs at this `URL`, with the tokens in --state")
	cmd.Flags().String("principal", "", "the user's `name` in tasks (default the OS user)")
	cmd.Flags().Bool("always-hold", false, "never turn a review into the agent's own prompt")
	cmd.Flags().Duration("linger", 10*time.Minute, "without --gate, how long a gate stays in the background after a long session's last event; 0 leaves none")
}

func serveHook(cmd *cobra.Command, name string) error {
	agent, err := hook.Find(name)
	if err != nil {
		return err
	}
	text, err := canon.ReadAll(cmd.InOrStdin(), hook.MaxEventBytes)
	if err != nil {
		return err
	}
	event, err := agent.Parse(text)
	if err != nil {
		return err
	}
	if err = serveEvent(cmd, agent, event); err != nil && !event.Blocks() {
		warner(cmd)(err)
		return nil
	}
	return err
}

func serveEvent(cmd *cobra.Command, agent *hook.Agent, event *hook.Event) error {
	h, closeGate, err := openHook(cmd, agent)
	if err != nil {
		return err
	}
	reply, err := h.Serve(cmd.Context(), event)
	if err := errors.Join(err, closeGate()); err != nil || reply == nil {
		return err
	}
	return printJSON(cmd.OutOrStdout(), reply)
}

// hookSettings ignores a groundwall.yaml in the working folder, where the agent writes.
func hookSettings(cmd *cobra.Command) (config.Config, error) {
	file, _ := cmd.Flags().GetString("config")
	c, err := config.Load(config.Sources{Flags: cmd.Flags(), File: file, SkipLocalFile: true})
	switch builtin, _ := cmd.Flags().GetBool("builtin"); {
	case err != nil || !builtin:
	case cmd.Flags().Changed("bundle") || cmd.Flags().Changed("gate"):
		err = errors.New("--builtin goes with neither --bundle nor --gate")
	default:
		c.Bundle, err = hook.BuiltinBundle(c.State)
	}
	return c, err
}

// ledgerFlags returns the flags with which another command finds the hook's ledger.
func ledgerFlags(cmd *cobra.Command, c config.Config) (flags []string) {
	if file, _ := cmd.Flags().GetString("config"); file != "" {
		flags = append(flags, "--config", file)
	}
	if c.State != config.Default().State {
		flags = append(flags, "--state", c.State)
	}
	return flags
}

func openHook(cmd *cobra.Command, agent *hook.Agent) (_ *hook.Hook, closeGate func() error, _ error) {
	c, err := hookSettings(cmd)
	if err != nil {
		return nil, nil, err
	}
	h := &hook.Hook{State: c.State, LedgerFlags: ledgerFlags(cmd, c)}
	h.AlwaysHold, _ = cmd.Flags().GetBool("always-hold")
	if h.Principal, _ = cmd.Flags().GetString("principal"); h.Principal == "" {
		if u, err := user.Current(); err == nil {
			h.Principal = u.Username
		}
	}
	if h.Attributes, err = hookAttributes(cmd, agent, c); err != nil {
		return nil, nil, err
	}

	switch address, _ := cmd.Flags().GetString("gate"); {
	case address != "" && cmd.Flags().Changed("shadow"):
		return nil, nil, errors.New("--shadow does not reach a running gate\nhint: pass it to groundwall serve")
	case address != "":
		h.Gate, err = hook.NewRemote(address, c.State)
		return h, func() error { return nil }, err
	case c.Bundle == "":
		return nil, nil, errors.New("the hook has no policy\nhint: pass --builtin, --bundle DIR or --gate URL")
	}
	h.Gate, closeGate, err = ownGate(cmd, c)
	return h, closeGate, err
}

// hookAttributes tells contracts where the user lives, which of our files the
// agent must not read, and which it must not change.
func hookAttributes(cmd *cobra.Command, agent *hook.Agent, c config.Config) (map[string]any, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, _ := cmd.Flags().GetString("config")
	settings, err := agent.Settings()
	if err != nil {
		return nil, err
	}
	attributes := map[string]any{"home": home}
	// Contracts let the agent write there, so it must not hold the home folder.
	if temp := filepath.Clean(os.Getenv("TMPDIR")); filepath.IsAbs(temp) && !strings.HasPrefix(home+"/", strings.TrimSuffix(temp, "/")+"/") {
		attributes["temp"] = temp
	}
	for name, paths := range map[string][]string{
		"gate_secrets": {c.State, c.Keys, cmp.Or(file, os.Getenv("GROUNDWALL_CONFIG"))},
		"gate_files":   {program, c.Bundle, c.Cache, settings},
	} {
		var list []any
		for _, path := range paths {
			if path == "" {
				continue
			}
			if path, err = filepath.Abs(path); err != nil {
				return nil, err
			}
			list = append(list, path)
		}
		attributes[name] = list
	}
	return attributes, nil
}
