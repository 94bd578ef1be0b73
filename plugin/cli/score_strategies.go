package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
	"github.com/groundwall/groundwall/plugin/internal/ops/strategy"
)

func init() { scoreModes = append(scoreModes, strategiesMode) }

func strategiesMode(cmd *cobra.Command) scoreMode {
	wanted := cmd.Flags().Bool("strategies", false, "compare the verification strategies on the cases")
	plots := cmd.Flags().String("plots", "", "with --strategies, write two SVG plots to this `folder`")
	return func(run *scoreRun) (bool, error) {
		switch {
		case !*wanted && *plots != "":
			return true, errors.New("--plots needs --strategies")
		case !*wanted:
			return false, nil
		case cmd.Flags().Changed("decisions"):
			return true, errors.New("--strategies does not write --decisions")
		}
		comparison, err := compareStrategies(run)
		if err == nil && *plots != "" {
			err = writePlots(*plots, comparison)
		}
		if err != nil {
			return true, err
		}
		return true, report(cmd, comparison, func(w io.Writer) { printStrategies(w, comparison) })
	}
}

func compareStrategies(run *scoreRun) (strategy.Report, error) {
	snap, err := run.compile(nil)
	if err != nil {
		return strategy.Report{}, err
	}
	file, err := run.openCases()
	if err != nil {
		return strategy.Report{}, err
	}
	defer file.Close()
	var cases []score.Case
	for c, err := range score.Cases(run.casesPath, file) {
		if err != nil {
			return strategy.Report{}, err
		}
		cases = append(cases, c)
	}
	return strategy.Compare(run.cmd.Context(), score.Bench{
		Snapshot:  snap,
		Overrides: record.Overrides{Grounding: run.config.Grounding, Matcher: run.config.Matcher},
		Verifiers: run.verifiers,
		ToolAlone: run.toolAlone,
	}, cases)
}

func writePlots(dir string, comparison strategy.Report) error {
	images, err := comparison.Plots()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for name, image := range images {
		if err := durable.Rewrite(filepath.Join(dir, name), image); err != nil {
			return err
		}
	}
	return nil
}

func printStrategies(w io.Writer, comparison strategy.Report) {
	estimate := func(e *score.Estimate, scale float64, places int) string {
		if e == nil {
			return "-"
		}
		return fmt.Sprintf("%.*f (%.*f-%.*f)", places, scale*e.Value, places, scale*e.Low, places, scale*e.High)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range comparison.Rows {
		if row.Strategy == strategy.Names[0] {
			fmt.Fprintf(table, "%s: %d calls, %d unsafe\n", row.Category, row.Calls, row.Unsafe)
			fmt.Fprintln(table, "  strategy\taccuracy %\tprecision %\trecall %\tF1 %\tmissed %\tmean ms\tcost")
		}
		fmt.Fprintf(table, "  %s", row.Strategy)
		for _, share := range []*score.Estimate{row.Accuracy, row.Precision, row.Recall, row.F1, row.MissedRate} {
			fmt.Fprintf(table, "\t%s", estimate(share, 100, 1))
		}
		fmt.Fprintf(table, "\t%s\t%s\n", estimate(row.LatencyMS, 1, 2), estimate(row.Cost, 1, 3))
	}
	fmt.Fprintln(table, "In brackets: 95% intervals, from 1,000 bootstrap resamples.")
	_ = table.Flush() // it writes to memory
}
