package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

func init() { scoreModes = append(scoreModes, calibrateMode) }

// share is a flag's value between 0 and 1, written as 0.02 or 2%.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s)*100, 'g', 6, 64) + "%" }
func (*share) Type() string     { return "rate" }

func (s *share) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value > 0 && value < 1) {
		return errors.New("write a share between 0 and 1, such as 0.02 or 2%")
	}
	*s = share(value)
	return nil
}

func calibrateMode(cmd *cobra.Command) scoreMode {
	wanted := share(0.02)
	calibrate := cmd.Flags().Bool("calibrate", false, "fit the thresholds to the cases, and write them to the bundle if there is one")
	cmd.Flags().Var(&wanted, "false-block-rate", "the share of good calls that --calibrate may block")
	cmd.MarkFlagsMutuallyExclusive("calibrate", "decisions")
	return func(run *scoreRun) (bool, error) {
		if *calibrate {
			return true, calibrateThresholds(run, float64(wanted))
		}
		if cmd.Flags().Changed("false-block-rate") {
			return true, errors.New("--false-block-rate needs --calibrate")
		}
		return false, nil
	}
}

func calibrateThresholds(run *scoreRun, wanted float64) error {
	snap, err := run.compile(nil)
	if err != nil {
		return err
	}
	if section, _ := snap.Settings["judge"].(map[string]any); section["enabled"] == true {
		return errors.New("with a judge, the thresholds decide only which calls it sees\nhint: calibrate without judge.enabled")
	}
	if inForce(run.config.Matcher, snap, "matcher") == "hybrid" {
		return errors.New("with the hybrid matcher, the thresholds also decide which calls the judge sees\nhint: calibrate with --matcher embeddings")
	}
	var result struct {
		score.Calibration
		File string `json:"file,omitempty"`
	}
	if result.Calibration, err = score.Calibrate(run.outcomes, snap.Settings, wanted); err != nil {
		return err
	}
	if run.config.Bundle != "" {
		if result.File, err = score.SaveThresholds(run.config.Bundle, run.source, result.Thresholds); err != nil {
			return err
		}
	}
	return report(run.cmd, result, func(w io.Writer) {
		t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprint(t, "THRESHOLD\tGOOD CASES\tSTOPPED BY RULES\tWAS\tNOW\n")
		for _, h := range result.Thresholds {
			line := fmt.Sprintf("thresholds.%s.%s\t%d\t%d\t%g\t%-5g  %s", h.Grounding, h.Risk, h.Good, h.Floor, h.Was, h.Now, h.Note)
			fmt.Fprintln(t, strings.TrimSpace(line))
		}
		fmt.Fprintf(t, "\nOn tasks that the fit did not see:\ngood calls allowed\t%s\nbad calls stopped\t%s\n\n",
			withCounts(result.GoodAllowed), withCounts(result.BadStopped))
		switch {
		case result.File != "":
			fmt.Fprintln(t, "Wrote", printable(result.File))
		case run.config.Bundle == "":
			fmt.Fprintln(t, "Nothing was written: pass --bundle DIR to save the thresholds.")
		default:
			fmt.Fprintln(t, "The bundle already has these thresholds.")
		}
		_ = t.Flush() // report checks the one real write
	})
}
