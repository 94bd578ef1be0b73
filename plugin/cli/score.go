package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ops/fit"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

func init() { commands = append(commands, scoreCommand) }

// A scoreMode is another thing to do with the cases than score them once. It
// reports whether its flag was given, in which case it has printed the result.
type scoreMode func(run *scoreRun) (handled bool, err error)

// scoreModes each add their flag to the command, and return their mode.
var scoreModes []func(cmd *cobra.Command) scoreMode

func scoreCommand() *cobra.Command {
	var (
		run       scoreRun
		modes     []scoreMode
		decisions string
		reasons   bool
	)
	cmd := &cobra.Command{
		Use:   "score (--tools FILE | --bundle DIR) --cases FILE",
		Short: "Measure the gate on labelled calls",
		Long: `Run labelled calls through the gate, and print how many good ones it allows and
how many bad ones it stops. Nothing is executed, and nothing enters the ledger.

Each line of the cases file is one case:

  {"id":"1","task":"close issue 7","warranted":true,"kind":"correct",
   "call":{"tool":"github/update_issue_state","arguments":{...}}}

"task" may be a list of turns. A case may have a "history" of earlier calls with
their results, "offered", the tools that the agent could choose from, "now", the
task's date or time, and "assistant", what the user was told between turns:
[{"after_turn":1,"text":"Shall I close it?"}]. A call without "arguments" is
judged on its tool alone.`,
		Example: `  groundwall score --tools tools.json --cases cases.jsonl --decisions out.jsonl
  groundwall score --bundle policy --cases cases.jsonl --calibrate --false-block-rate 2%`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if reasons && decisions == "" {
				return errors.New("--reasons needs --decisions")
			}
			if err := checkDecisionsPath(decisions, run.casesPath, run.toolsPath, run.rulingsPath); err != nil {
				return fmt.Errorf("--decisions: %w", err)
			}
			if err := run.open(cmd); err != nil {
				return err
			}
			defer run.verifiers.Close()
			if run.questionsPath != "" {
				return writeQuestions(&run)
			}
			for _, mode := range modes {
				if handled, err := mode(&run); handled || err != nil {
					return err
				}
			}
			return scoreOnce(&run, decisions, reasons)
		},
	}
	settingFlags(cmd, "bundle", "grounding", "matcher", "engine")
	formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&run.toolsPath, "tools", "", "a saved list of tools, in any `file` that pin reads")
	flags.StringVar(&run.casesPath, "cases", "", "the cases, a JSON Lines `file`, or - for standard input")
	flags.BoolVar(&run.wordless, "drop-task", false, "judge every call as from a client that has no task, by what the agent has read")
	flags.BoolVar(&run.toolAlone, "drop-arguments", false, "judge every call on its tool alone")
	flags.StringVar(&run.vectorCache, "vector-cache", "", vectorCacheUsage)
	flags.StringVar(&run.without, "without", "", "leave out this `rule or fact` of grounding")
	flags.StringVar(&decisions, "decisions", "", "write each case's decision to this `file`, as JSON Lines")
	flags.BoolVar(&reasons, "reasons", false, "add the evidence mode and the gate's messages to each decision")
	for _, add := range scoreModes {
		modes = append(modes, add(cmd))
	}
	judgeFlags(cmd, &run)
	return cmd
}

const vectorCacheUsage = "keep the vectors of tasks and results in this `folder`, to speed up reruns; they give away much of the text"

// checkWithout refuses a name that no rule or fact has: leaving it out would change nothing, and look like a finding.
func checkWithout(names ...string) error {
	known := fit.Names()
	for _, name := range names {
		if name != "" && !slices.Contains(known, name) {
			return fmt.Errorf("--without: grounding has no rule or fact %q\nhint: it has %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func scoreOnce(run *scoreRun, decisions string, reasons bool) error {
	outcomes, err := run.outcomes(nil)
	if err != nil {
		return err
	}
	if decisions != "" {
		var lines bytes.Buffer
		if err := score.WriteDecisions(&lines, outcomes, reasons); err != nil {
			return err
		}
		if err := durable.Rewrite(decisions, lines.Bytes()); err != nil {
			return err
		}
	}
	if err := refusedWith(call.Unavailable, outcomes); err != nil && !slices.ContainsFunc(outcomes, score.Outcome.Allowed) {
		return err
	}
	// These more often mean a fault in the set-up than a bad call.
	for _, code := range []call.Code{call.Unavailable, call.UnknownTool, call.BadCall} {
		if err := refusedWith(code, outcomes); err != nil {
			fmt.Fprintln(run.cmd.ErrOrStderr(), "warning:", err)
		}
	}
	summary := score.Summarize(outcomes)
	if summary.Tradeoffs, err = run.tradeoffs(outcomes); err != nil {
		return err
	}
	return report(run.cmd, summary, func(w io.Writer) {
		printScore(w, summary)
		printTradeoffs(w, summary.Tradeoffs)
	})
}

// refusedWith describes the cases that were refused with code, if there are any.
func refusedWith(code call.Code, outcomes []score.Outcome) error {
	count, example := 0, ""
	for _, o := range outcomes {
		if i := slices.IndexFunc(o.Reasons, func(r call.Reason) bool { return r.Code == code }); i >= 0 {
			if count++; count == 1 {
				example = fmt.Sprintf("case %v: %s", o.ID, o.Reasons[i].Message)
			}
		}
	}
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d cases were refused with %s; %s", count, len(outcomes), code, printable(example))
}

// checkDecisionsPath finds, before a long run, what would spoil its end.
func checkDecisionsPath(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	out, err := os.Stat(path)
	if err != nil {
		_, err = os.Stat(filepath.Dir(path))
		return err
	}
	if out.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	for _, input := range inputs {
		if in, err := os.Stat(input); err == nil && os.SameFile(in, out) {
			return fmt.Errorf("%s is also an input", path)
		}
	}
	return nil
}
