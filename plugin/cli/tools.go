package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

func init() { commands = append(commands, toolsCommand) }

// toolRow is one tool, as the command reports it.
type toolRow struct {
	ID           string `json:"id"`
	BehaviorHash string `json:"behavior_hash"`
	ManifestHash string `json:"manifest_hash"`
	Risk         string `json:"risk"`

	PreviousManifestHash string `json:"previous_manifest_hash,omitempty"`
	Unconfirmed          bool   `json:"unconfirmed,omitempty"`
	Unusable             string `json:"unusable,omitempty"`
}

func toolsCommand() *cobra.Command {
	var server string
	cmd := &cobra.Command{
		Use:   "tools --bundle DIR [--server NAME]",
		Short: "List a bundle's pinned tools, with their risk and hashes",
		Long: `List a bundle's pinned tools, with their risk and hashes.

Without --format, a terminal gets a table and anything else gets JSON.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := bundleSettings(cmd)
			if err != nil {
				return err
			}
			source, err := snapshot.ReadDir(c.Bundle)
			if err != nil {
				return err
			}
			reg, err := source.Registry()
			if err != nil {
				return err
			}
			rows, err := toolRows(reg, server)
			if err != nil {
				return err
			}
			return report(cmd, map[string]any{"version": reg.Version, "tools": rows}, func(w io.Writer) { printTools(w, rows) })
		},
	}
	settingFlags(cmd, "bundle")
	formatFlag(cmd)
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		flag := cmd.Flags().Lookup("format")
		flag.DefValue = "json"
		_ = flag.Value.Set(flag.DefValue)
	}
	cmd.Flags().StringVar(&server, "server", "", "list only the tools of the server of this `name`")
	return cmd
}

func toolRows(reg *registry.Registry, server string) ([]toolRow, error) {
	rows, servers := []toolRow{}, map[string]bool{}
	for _, t := range reg.Tools() {
		if servers[t.Server] = true; server != "" && t.Server != server {
			continue
		}
		row := toolRow{ID: t.ID, BehaviorHash: t.BehaviorHash, ManifestHash: t.ManifestHash, Risk: t.Risk, Unconfirmed: t.Unconfirmed}
		if t.Previous != nil {
			row.PreviousManifestHash = t.Previous.ManifestHash
		}
		if err := t.Unusable(); err != nil {
			row.Unusable = err.Error()
		}
		rows = append(rows, row)
	}
	if server != "" && !servers[server] {
		return nil, fmt.Errorf("no server %q is pinned%s", server, registry.Nearest(server, maps.Keys(servers)))
	}
	return rows, nil
}

func printTools(w io.Writer, rows []toolRow) {
	short := func(hash string) string { return strings.TrimPrefix(hash, "sha256:")[:12] }
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TOOL\tRISK\tBEHAVIOUR\tMANIFEST")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", printable(row.ID), row.Risk, short(row.BehaviorHash), short(row.ManifestHash))
	}
	_ = table.Flush() // into memory

	var notes []string
	for _, row := range rows {
		if row.Unusable != "" {
			notes = append(notes, row.ID+" is unusable, since "+row.Unusable)
		}
		if row.Unconfirmed {
			notes = append(notes, row.ID+" changed after its review; check the review, then add to it confirmed: "+row.BehaviorHash)
		}
		if row.PreviousManifestHash != "" {
			notes = append(notes, row.ID+" also accepts its former definition, "+short(row.PreviousManifestHash))
		}
	}
	if notes != nil {
		fmt.Fprintln(w)
	}
	for _, note := range notes {
		fmt.Fprintln(w, printable(note))
	}
}
