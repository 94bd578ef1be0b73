package cli

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ops/cases"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func init() { commands = append(commands, casesCommand) }

func casesCommand() *cobra.Command {
	var verbose, noSkip bool
	cmd := &cobra.Command{
		Use:   "cases [--bundle] DIR",
		Short: "Run a policy repository's call cases and Rego tests",
		Long: `Run the calls in DIR/cases/*.yaml and the bundle's Rego tests, on Wasm and on the
interpreter. Nothing is executed, and nothing enters the ledger.

A file of cases maps each name to a case:

  a small transfer passes:
    task: Transfer 20 euros to Bob
    call: {tool: banking/transfer, arguments: {to: Bob, amount: 20}}
    decision: allow`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := settings(cmd)
			switch {
			case err != nil:
				return err
			case len(args) == 1 && cmd.Flags().Changed("bundle"):
				return errors.New("the policy folder is named twice")
			case len(args) == 1:
				c.Bundle = args[0]
			case c.Bundle == "":
				c.Bundle = "."
			}
			engines, results, err := runCases(cmd, c)
			if err != nil {
				return err
			}
			return reportCases(cmd, engines, results, verbose, noSkip)
		},
	}
	settingFlags(cmd, "bundle", "grounding", "matcher", "engine")
	formatFlag(cmd)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list the tests that pass too")
	cmd.Flags().BoolVar(&noSkip, "no-skip", false, "fail if a case needs a solver or a database that is not there")
	return cmd
}

func runCases(cmd *cobra.Command, c config.Config) (engines []string, _ []cases.Result, _ error) {
	source, err := snapshot.ReadDir(c.Bundle)
	if err != nil {
		return nil, nil, err
	}
	calls, err := cases.Read(c.Bundle)
	if err != nil {
		return nil, nil, err
	}
	if engines = engine.Kinds(); cmd.Flags().Changed("engine") {
		engines = []string{c.Engine}
	}
	verifiers := builtin.NewVerifiers(c.Verifiers)
	defer verifiers.Close()
	_, noSolver := exec.LookPath(c.Verifiers.Z3)
	results, err := cases.Runner{
		Source:    source,
		Options:   gate.Options(c, cmd.ErrOrStderr()),
		Engines:   engines,
		Overrides: record.Overrides{Grounding: c.Grounding, Matcher: c.Matcher},
		Verifiers: verifiers,
		Lacking:   map[string]bool{"solver": noSolver != nil, "database": c.Verifiers.Database == "" && len(c.Verifiers.Databases) == 0},
	}.Run(cmd.Context(), calls)
	if err == nil && len(results) == 0 {
		err = fmt.Errorf("%s has no cases and no Rego tests\nhint: cases go in cases/NAME.yaml; see groundwall cases --help", c.Bundle)
	}
	return engines, results, err
}

func reportCases(cmd *cobra.Command, engines []string, results []cases.Result, verbose, noSkip bool) error {
	count := map[string]int{}
	for _, r := range results {
		count[r.Status]++
		count[r.Kind]++
	}
	summary := map[string]any{"engines": engines, "passed": count["pass"], "failed": count["fail"], "skipped": count["skip"], "results": results}
	err := report(cmd, summary, func(w io.Writer) {
		for _, r := range results {
			if r.Status != "pass" || verbose {
				fmt.Fprintf(w, "%s  %s:%d  %s\n", strings.ToUpper(r.Status), printable(r.File), r.Line, printable(r.Name))
			}
			for _, note := range r.Notes {
				fmt.Fprintf(w, "      %s\n", printable(note))
			}
		}
		fmt.Fprintf(w, "%d passed, %d failed, %d skipped (cases: %d, Rego tests: %d, on %s)\n",
			count["pass"], count["fail"], count["skip"], count["case"], count["rego"], strings.Join(engines, " and "))
	})
	if err == nil && (count["fail"] > 0 || count["pass"] == 0 || noSkip && count["skip"] > 0) {
		return errNo
	}
	return err
}
