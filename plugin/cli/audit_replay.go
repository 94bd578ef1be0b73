package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/audit"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func auditReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [--bundle NEW [--cases FILE]]",
		Short: "Decide past calls again, under their own policy or a proposed one",
		Long: `Decide past calls again from what was recorded, with no model or network.

Without --bundle, each decision must come out as it did. With it, the calls that
the proposed policy would decide differently are listed, and grounding is worked
out again where the policy changes it. With --cases, the calls come from a file
that "audit export --format cases" wrote, and no ledger is needed.

The exit status is 1 if any differs, and otherwise 2 if for some it could not tell.`,
		Args: cobra.NoArgs,
	}
	formatFlag(cmd, "markdown")
	filter := filterFlags(cmd)
	// Only the flag counts: a bundle in the settings is the current one, not a proposal.
	dir := cmd.Flags().String("bundle", "", "the `folder` of a proposed policy")
	cases := cmd.Flags().String("cases", "", "replay the exported cases in this `file`, and no ledger")
	cmd.Flags().String("engine", "", settingUsage["engine"])
	fromLog := readsLog(cmd, func(cmd *cobra.Command, log audit.Log, _ []string) error {
		return replay(cmd, *dir, func(c config.Config, proposed *gate.Draft) (*audit.Replayed, error) {
			return audit.Replay(cmd.Context(), log, *filter, gate.Options(c, nil), proposed)
		})
	}).RunE
	cmd.MarkFlagsMutuallyExclusive("cases", "from")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("cases"):
			return fromLog(cmd, args)
		case *dir == "" || *filter != audit.Filter{}:
			return errors.New("--cases needs --bundle, and takes no filters")
		}
		file, err := os.Open(*cases)
		if err != nil {
			return err
		}
		defer file.Close()
		return replay(cmd, *dir, func(c config.Config, proposed *gate.Draft) (*audit.Replayed, error) {
			if inForce(c.Grounding, proposed.Snapshot, "grounding") != "off" {
				proposed.Prepare(cmd.Context(), c.Matcher)
			}
			overrides := record.Overrides{Grounding: c.Grounding, Matcher: c.Matcher}
			return audit.ReplayCases(cmd.Context(), *cases, file, score.Bench{Snapshot: proposed.Snapshot, Overrides: overrides, Verifiers: proposed.Verifiers})
		})
	}
	return cmd
}

// replay compiles the policy in dir, if one is named, and reports what run makes of it.
func replay(cmd *cobra.Command, dir string, run func(config.Config, *gate.Draft) (*audit.Replayed, error)) error {
	c, err := settings(cmd)
	if err != nil {
		return err
	}
	var proposed *gate.Draft
	if dir != "" {
		source, err := snapshot.ReadDir(dir)
		if err != nil {
			return err
		}
		drafter := gate.NewDrafter(c)
		defer drafter.Close()
		if proposed, err = drafter.Draft(cmd.Context(), source); err != nil {
			return err
		}
	}
	r, err := run(c, proposed)
	if err != nil {
		return err
	}
	text := func(w io.Writer) { printReplay(w, r) }
	if cmd.Flags().Lookup("format").Value.String() == "markdown" {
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
		where := fmt.Sprint("entry ", c.Entry)
		if c.Line > 0 {
			where = fmt.Sprint("line ", c.Line)
		}
		fmt.Fprintln(w, printable(fmt.Sprintf("%s  %s  %s  was %s, %s", where, c.Action, c.Tool, c.Then, now)))
	}
	fmt.Fprintln(w, r.Summary())
}
