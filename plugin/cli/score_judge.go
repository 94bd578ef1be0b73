package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

func judgeFlags(cmd *cobra.Command, r *scoreRun) {
	cmd.Flags().StringVar(&r.questionsPath, "questions", "", "ask no judge, and write its questions to this `file`, each line with id and messages")
	cmd.Flags().StringVar(&r.rulingsPath, "rulings", "", "take the judge's answers from this `file`, each line with id and answer")
	for _, other := range []string{"rulings", "decisions", "calibrate"} {
		cmd.MarkFlagsMutuallyExclusive("questions", other)
	}
}

// openBatch lets files stand in for the judge. A bundle that has none gets the recommended one.
func (r *scoreRun) openBatch() error {
	switch {
	case r.questionsPath != "":
		if err := checkDecisionsPath(r.questionsPath, r.casesPath, r.toolsPath); err != nil {
			return fmt.Errorf("--questions: %w", err)
		}
		r.batch = new(score.Batch)
	case r.rulingsPath == "-" && (r.casesPath == "-" || r.toolsPath == "-"):
		return errors.New("only one of --rulings, --tools and --cases can be standard input")
	case r.rulingsPath != "":
		text, err := readInput(r.cmd, r.rulingsPath)
		if err != nil {
			return err
		}
		if r.batch, err = score.ReadRulings(r.rulingsPath, bytes.NewReader(text)); err != nil {
			return err
		}
	default:
		return nil
	}
	if !r.matcherJudges() {
		r.source = score.WithSettings(r.source, r.judgeSettings(true))
	}
	return nil
}

// matcherJudges reports whether the matcher asks the judge by itself.
func (r *scoreRun) matcherJudges() bool {
	matcher := any(r.config.Matcher)
	if matcher == "" {
		matcher = score.SettingsOf(r.source)["matcher"]
	}
	return matcher == "hybrid" || matcher == "llm_verifier"
}

func (r *scoreRun) judgeSettings(enabled bool) map[string]any {
	own, _ := score.SettingsOf(r.source)["judge"].(map[string]any)
	section := map[string]any{}
	maps.Copy(section, own)
	section["enabled"] = enabled
	return map[string]any{"judge": section}
}

func writeQuestions(r *scoreRun) error {
	outcomes, err := r.outcomes(nil)
	if err != nil {
		return err
	}
	if err := refusedWith(call.Unavailable, outcomes); err != nil {
		warner(r.cmd)(err)
	}
	var lines bytes.Buffer
	n, err := r.batch.WriteQuestions(&lines)
	if err = errors.Join(err, durable.Rewrite(r.questionsPath, lines.Bytes())); err != nil {
		return err
	}
	return report(r.cmd, map[string]int{"cases": len(outcomes), "questions": n}, func(w io.Writer) {
		fmt.Fprintf(w, "wrote %d questions for %d cases to %s\n", n, len(outcomes), printable(r.questionsPath))
	})
}

// tradeoffs decides the cases again without the judge, if that is enabled and can be left out.
func (r *scoreRun) tradeoffs(judged []score.Outcome) ([]score.Tradeoff, error) {
	section, _ := r.settings["judge"].(map[string]any)
	if section["enabled"] != true || r.matcherJudges() {
		return nil, nil
	}
	plain, err := json.Number(fmt.Sprint(section["plain"])).Float64()
	if err != nil {
		return nil, err
	}
	alone, err := r.outcomes(r.judgeSettings(false))
	if err != nil {
		return nil, err
	}
	return score.Tradeoffs(judged, alone, plain), nil
}

func printTradeoffs(w io.Writer, all []score.Tradeoff) {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, row := range all {
		plain := "no judge"
		if i == 0 {
			fmt.Fprint(t, "\nJUDGE.PLAIN\tCALLS ASKED\tWRITES ASKED\tGOOD WRITES ALLOWED\tGOOD READS ALLOWED\tBAD STOPPED\n")
		} else {
			plain = fmt.Sprint(*row.Plain)
		}
		fmt.Fprintf(t, "%s\t%s\t%s\t%s\t%s\t%s\n", plain, row.Asked, row.WritesAsked, row.GoodWritesAllowed, row.GoodReadsAllowed, row.BadStopped)
	}
	_ = t.Flush() // report checks the one real write
}
