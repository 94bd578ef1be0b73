package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func auditReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [--bundle NEW]",
		Short: "Decide past calls again, under their own policy or a proposed one",
		Long: `Decide past calls again from what was recorded, with no model or network.

Without --bundle, each decision must come out as it did. With it, the calls that
the proposed policy would decide differently are listed. The exit status is 1 if
any differs, and otherwise 2 if for some it could not tell.`,
		Args: cobra.NoArgs,
	}
	format, filter := formatFlag(cmd, "markdown"), filterFlags(cmd)
	// Only the flag counts: a bundle in the settings is the current one, not a proposal.
	dir := cmd.Flags().String("bundle", "", "the `folder` of a proposed policy")
	cmd.Flags().String("engine", "", settingUsage["engine"])
	return readsLog(cmd, func(cmd *cobra.Command, log audit.Log, _ []string) error {
		c, err := settings(cmd)
		if err != nil {
			return err
		}
		options := gate.Options(c, nil)
		var proposed *snapshot.Snapshot
		if *dir != "" {
			source, err := snapshot.ReadDir(*dir)
			if err != nil {
				return err
			}
			if proposed, _, err = source.Compile(cmd.Context(), options); err != nil {
				return err
			}
		}
		r, err := audit.Replay(cmd.Context(), log, *filter, options, proposed)
		if err != nil {
			return err
		}
		text := func(w io.Writer) { printReplay(w, r) }
		if *format == "markdown" {
			text = r.WriteMarkdown
		}
		switch err := report(cmd, r, text); {
		case err != nil:
			return err
		case r.Different > 0:
			return errNo
		case r.Untold > 0:
			return errors.New("some decisions could not be made again")
		}
		return nil
	})
}

func printReplay(w io.Writer, r *audit.Replayed) {
	for _, c := range r.Changes {
		now := "could not tell"
		if c.Now != nil {
			now = "now " + c.Now.String()
		}
		if c.Why != "" {
			now += ": " + c.Why
		}
		fmt.Fprintln(w, printable(fmt.Sprintf("entry %d  %s  %s  was %s, %s", c.Entry, c.Action, c.Tool, c.Then, now)))
	}
	fmt.Fprintln(w, r.Summary())
}
