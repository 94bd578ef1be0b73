package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate/tune"
)

var adviceText = map[tune.Advice]string{
	tune.Enforce:    "ready to enforce",
	tune.NeedsTune:  "tune it",
	tune.NeedsLabel: "label its stops",
	tune.NeedsCalls: "too few tasks yet",
}

func printSurvey(w io.Writer, s tune.Survey) {
	if s.Calls == 0 {
		fmt.Fprintln(w, "No call has been recorded.")
		return
	}
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(t, "Since %s, %d of %d calls were or would have been stopped.\n", s.From.UTC().Format(time.RFC3339), s.Stopped.All(), s.Calls)
	if len(s.Groups) > 0 {
		fmt.Fprint(t, "\nRULE\tTOOL\tSTOPPED\tGOOD\tBAD\tUNLABELLED\n")
	}
	for _, g := range s.Groups {
		fmt.Fprintf(t, "%s\t%s\t%d\t%d\t%d\t%d\n", printable(g.Rule), printable(g.Tool), g.Stopped.All(), g.Stopped.Good, g.Stopped.Bad, g.Stopped.Unlabelled)
	}
	fmt.Fprint(t, "\nTOOL\tTASKS\tWITH A FALSE STOP\t95% INTERVAL\tADVICE\n")
	for _, r := range s.Tools {
		fmt.Fprintf(t, "%s\t%d\t%d\t%.1f-%.1f%%\t%s\n", printable(r.Tool), r.Tasks, r.Hindered, 100*r.Low, 100*r.High, adviceText[r.Advice])
	}
	_ = t.Flush() // report checks the one real write
}

func printStops(w io.Writer, stops []tune.Stop) {
	if len(stops) == 0 {
		fmt.Fprintln(w, "No such call was stopped.")
	}
	for _, s := range stops {
		printStop(w, "", s)
		for _, r := range s.Reasons {
			fmt.Fprintf(w, "  why   %s [%s]\n", printable(r.Message), printable(r.Rule))
		}
	}
}

func printStop(w io.Writer, indent string, s tune.Stop) {
	fmt.Fprintf(w, "%s%s  %s  %s  %s\n", indent, s.Action, s.Decision, printable(s.Tool), cmp.Or(s.Label, "unlabelled"))
	for _, turn := range s.Turns[max(0, len(s.Turns)-3):] {
		fmt.Fprintf(w, "%s  user  %s\n", indent, excerpt(turn))
	}
	arguments, _ := canon.Encode(s.Arguments) // they were read from JSON
	fmt.Fprintf(w, "%s  call  %s\n", indent, excerpt(string(arguments)))
}

func excerpt(text string) string {
	const most = 400
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return printable(text)
}

func printProposals(w io.Writer, plan *tune.Plan, dir, file string) {
	for _, p := range plan.Proposals {
		fmt.Fprintf(w, "%s  %s  (%s)\n", printable(p.Rule), printable(p.Tool), p.Stopped)
		if p.WhyNot != "" {
			fmt.Fprintf(w, "  No change: %s.\n", printable(p.WhyNot))
		}
		for _, c := range p.Changes {
			for _, e := range c.Edits {
				fmt.Fprintf(w, "  %s.\n    %s.\n", printable(e.Summary), e.Risk)
			}
			fmt.Fprintf(w, "    Good calls mended: %d. Others let through: %s. Bad calls of the tool still stopped: %d.\n", c.Mends, c.Also, c.Holds)
			for _, s := range c.Others {
				if s.Label != tune.Good {
					printStop(w, "      ", s)
				}
			}
		}
	}
	if plan.Untold > 0 {
		fmt.Fprintf(w, "Calls that could not be decided again: %d (%s).\n", plan.Untold, printable(plan.Why))
	}
	switch {
	case len(plan.Proposals) == 0:
		fmt.Fprintln(w, "No stopped call is labelled good. See groundwall tune label --help.")
		return
	case plan.Patch == "":
		return
	}
	fmt.Fprintf(w, "\nStopped now:     %s\nWith the patch:  %s\nNewly stopped:   %s\n", plan.Before, plan.After, plan.Caught)
	if file == "" {
		fmt.Fprintln(w, "Pass -o FILE to write the patch.")
	} else if file != "-" {
		fmt.Fprintf(w, "Wrote %s. Apply it with: patch -p1 -d %s < %s\n", printable(file), printable(dir), printable(file))
	}
}
