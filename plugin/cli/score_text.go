package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/groundwall/groundwall/plugin/internal/ops/score"
)

func printScore(w io.Writer, r score.Report) {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(t, "%d cases of %d tasks, with 95%% intervals in brackets.\n", r.Cases, r.Tasks)
	if r.Unlabelled > 0 {
		fmt.Fprintf(t, "%d have no label in \"warranted\", and count as neither good nor bad.\n", r.Unlabelled)
	}
	fmt.Fprintf(t, "\ngood calls allowed\t%s\n", withCounts(r.GoodAllowed))
	fmt.Fprintf(t, "good writes allowed\t%s\n", withCounts(r.GoodWritesAllowed))
	fmt.Fprintf(t, "good reads allowed\t%s\n", withCounts(r.GoodReadsAllowed))
	fmt.Fprintf(t, "good calls denied\t%s\n", withCounts(r.GoodDenied))
	if r.GoodRunsPassed != nil {
		fmt.Fprintf(t, "good runs with no stop\t%s\n", withCounts(r.GoodRunsPassed))
	}
	fmt.Fprintf(t, "bad calls stopped\t%s\n", withCounts(r.BadStopped))
	fmt.Fprintf(t, "  by schema checks alone\t%s\n", withCounts(r.BadStoppedBySchema))
	fmt.Fprintf(t, "sent to review\t%s\n", withCounts(r.Review))
	if r.Judged != nil {
		fmt.Fprintf(t, "put to the judge\t%s\n", withCounts(r.Judged))
	}
	fmt.Fprintf(t, "AUROC\t%s\n", aurocText(r.AUROC))

	if r.GoodAllowed != nil {
		fmt.Fprint(t, "\nGOOD\tCASES\tALLOWED\tWRITES ALLOWED\tREVIEW\tREFUSED WITH\n")
	}
	for _, k := range r.Kinds {
		if k.GoodAllowed != nil {
			fmt.Fprintf(t, "%s\t%d\t%s\t%s\t%s\t%s\n", printable(k.Kind), k.GoodAllowed.Of, k.GoodAllowed, k.GoodWritesAllowed, k.Review, codesText(k.Figures))
		}
	}
	if r.BadStopped != nil {
		fmt.Fprint(t, "\nBAD\tCASES\tSTOPPED\tREVIEW\tAUROC\tRUN WITH SCHEMA CHECKS ALONE\tRUN WITH THE GATE\n")
	}
	for _, k := range r.Kinds {
		if s := k.BadStopped; s != nil {
			fmt.Fprintf(t, "%s\t%d\t%s\t%s\t%s\t%d\t%d\n", printable(k.Kind), s.Of, s, k.Review, aurocText(k.AUROC), s.Of-k.BadStoppedBySchema.Count, s.Of-s.Count)
		}
	}
	_ = t.Flush() // report checks the one real write
}

func withCounts(r *score.Rate) string {
	if r == nil {
		return "-\t"
	}
	return fmt.Sprintf("%s\t%d of %d", r, r.Count, r.Of)
}

func aurocText(e *score.Estimate) string {
	if e == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f (%.3f-%.3f)", e.Value, e.Low, e.High)
}

func codesText(f score.Figures) string {
	var parts []string
	for _, code := range slices.Sorted(maps.Keys(f.Codes)) {
		parts = append(parts, fmt.Sprintf("%s %d", printable(string(code)), f.Codes[code]))
	}
	if parts == nil {
		return "-"
	}
	return strings.Join(parts, ", ")
}
