package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func init() { commands = append(commands, compileCommand) }

func compileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compile --bundle DIR [-o policy.wasm]",
		Short: "Check a bundle as activation would",
		Long: `Check and compile a bundle as activation would, without touching a ledger.

The exit status is 1 if the bundle would be refused. With -o, the gate and the
bundle's Rego are also written as a Wasm module with OPA's standard ABI.`,
		Args: cobra.NoArgs,
		RunE: compile,
	}
	settingFlags(cmd, "bundle", "engine")
	formatFlag(cmd)
	cmd.Flags().StringP("output", "o", "", "write the Wasm module to this `file`")
	return cmd
}

func compile(cmd *cobra.Command, _ []string) error {
	c, err := bundleSettings(cmd)
	if err != nil {
		return err
	}
	if _, err := os.ReadDir(c.Bundle); err != nil {
		return err
	}
	var snap *snapshot.Snapshot
	source, err := snapshot.ReadDir(c.Bundle)
	if err == nil {
		snap, _, err = source.Compile(cmd.Context(), gate.Options(c, nil))
	}
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), err)
		return errors.Join(errNo, report(cmd, map[string]any{"ok": false, "error": err.Error()}, func(io.Writer) {}))
	}

	unusable := []string{}
	for _, tool := range snap.Registry.Tools() {
		if err := tool.Unusable(); err != nil {
			unusable = append(unusable, tool.ID)
			warner(cmd)(fmt.Errorf("%s is unusable: %s", printable(tool.ID), printable(err.Error())))
		}
	}
	warnings := append(append([]string{}, snap.Warnings()...), snap.Registry.Gaps()...)
	for _, warning := range warnings {
		warner(cmd)(errors.New(printable(warning)))
	}
	if output, _ := cmd.Flags().GetString("output"); output != "" {
		module, err := snap.Engine.Wasm(cmd.Context())
		if err != nil {
			return err
		}
		if err := os.WriteFile(output, module, 0o644); err != nil { //nolint:gosec // a build product, for others to read
			return err
		}
	}
	tools := len(snap.Registry.Tools())
	return report(cmd, map[string]any{
		"ok": true, "snapshot": snap.Hash, "registry": snap.Registry.Version,
		"engine": snap.Engine.Kind(), "tools": tools, "unusable": unusable, "warnings": warnings,
	}, func(w io.Writer) {
		fmt.Fprintf(w, "ok: %d tools, compiled for %s\nsnapshot %s\nregistry %s\n", tools, snap.Engine.Kind(), snap.Hash, snap.Registry.Version)
	})
}
