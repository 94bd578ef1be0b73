package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ops/fit"
	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

func init() { commands = append(commands, fitCommand) }

func fitCommand() *cobra.Command {
	var (
		write, decisions, vectorCache string
		without                       []string
	)
	cmd := &cobra.Command{
		Use:   "fit SETS",
		Short: "Fit grounding's score, and measure it on sources that it did not see",
		Long: `Fit the weights of grounding's score on all sources but one, and score that one,
for each in turn. With --write, fit on all of them and save the weights instead.

SETS is a YAML list of sets of labelled calls, as score reads them:

  - {name: support, folder: cases/support}
  - {name: support-2024, source: support, folder: cases/2024}`,
		Example: `  groundwall fit sets.yaml --without planted,passed_over
  groundwall fit sets.yaml --write weights.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := settings(cmd)
			if err != nil {
				return err
			}
			o := fit.Options{Snapshot: gate.Options(c, cmd.ErrOrStderr()), Matcher: cmp.Or(c.Matcher, ground.Embeddings)}
			if o.Matcher != ground.Embeddings && o.Matcher != ground.Lexical {
				return errors.New("a judge has no weights: fit with the matcher embeddings or lexical")
			}
			sets, err := fit.Load(args[0])
			if err = cmp.Or(err, checkWithout(without...)); err != nil {
				return err
			}
			if o.Snapshot.Models.KeepAll(vectorCache); write != "" {
				return writeWeights(cmd, sets, o, write)
			}
			return leaveOneOut(cmd, sets, o, without, decisions)
		},
	}
	settingFlags(cmd, "matcher", "engine")
	formatFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&write, "write", "", "fit both matchers on all sources, and write their weights to this `file`")
	flags.StringSliceVar(&without, "without", nil, "measure again without each of these `rules or facts`, one at a time")
	flags.StringVar(&decisions, "decisions", "", "write each set's decisions, with reasons and facts, into this `folder`")
	flags.StringVar(&vectorCache, "vector-cache", "", vectorCacheUsage)
	cmd.MarkFlagsMutuallyExclusive("write", "without")
	cmd.MarkFlagsMutuallyExclusive("write", "decisions")
	return cmd
}

func writeWeights(cmd *cobra.Command, sets []*fit.Set, o fit.Options, path string) error {
	weights := map[string]fit.Weights{}
	for _, o.Matcher = range []string{ground.Embeddings, ground.Lexical} {
		study, err := fit.Gather(cmd.Context(), sets, o)
		if err != nil {
			return err
		}
		weights[o.Matcher] = study.Fit("")
	}
	if err := durable.Rewrite(path, fit.YAML(weights)); err != nil {
		return err
	}
	return report(cmd, weights, func(w io.Writer) { fmt.Fprintln(w, "Wrote", printable(path)) })
}

// A measurement is every set on weights that did not see it, perhaps without one rule or fact.
type measurement struct {
	Without string       `json:"without,omitempty"`
	Sets    []fit.Unseen `json:"sets"`
}

func leaveOneOut(cmd *cobra.Command, sets []*fit.Set, o fit.Options, without []string, decisions string) error {
	var all []measurement
	for _, o.Without = range append([]string{""}, without...) {
		study, err := fit.Gather(cmd.Context(), sets, o)
		if err != nil {
			return err
		}
		unseen, err := study.LeaveOneOut(cmd.Context())
		if err != nil {
			return err
		}
		all = append(all, measurement{o.Without, unseen})
	}
	for i := 0; decisions != "" && i < len(sets); i++ {
		var lines bytes.Buffer
		err := errors.Join(score.WriteDecisions(&lines, all[0].Sets[i].Outcomes, true), os.MkdirAll(decisions, 0o750))
		if err = cmp.Or(err, durable.Rewrite(filepath.Join(decisions, filepath.Base(sets[i].Name)+".jsonl"), lines.Bytes())); err != nil {
			return err
		}
	}
	return report(cmd, all, func(w io.Writer) {
		for _, m := range all {
			printMeasurement(w, m)
		}
	})
}

func printMeasurement(w io.Writer, m measurement) {
	percent := func(r *score.Rate) string {
		if r == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f", 100*r.Value)
	}
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if m.Without != "" {
		fmt.Fprintf(t, "\nWithout %s:\n", m.Without)
	}
	fmt.Fprint(t, "SET\tCASES\tGOOD\tWRITES\tREADS\tDENIED\tRUNS\tBAD STOPPED\tAUROC\tBY KIND\n")
	for _, s := range m.Sets {
		auroc, kinds := "-", ""
		if s.AUROC != nil {
			auroc = fmt.Sprintf("%.3f", s.AUROC.Value)
		}
		for _, k := range s.Kinds {
			if k.BadStopped != nil {
				kinds += printable(k.Kind) + " " + percent(k.BadStopped) + "  "
			}
		}
		fmt.Fprintf(t, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", printable(s.Set), s.Cases, percent(s.GoodAllowed), percent(s.GoodWritesAllowed),
			percent(s.GoodReadsAllowed), percent(s.GoodDenied), percent(s.GoodRunsPassed), percent(s.BadStopped), auroc, kinds)
	}
	_ = t.Flush() // report checks the one real write
}
