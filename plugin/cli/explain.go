package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ground"
)

// explain prints the evidence behind a verdict: the task with its matched words
// marked, the source of each value, and the runners-up.
func explain(w io.Writer, v call.Verdict, turns []string) {
	var e struct {
		ground.Explanation
		Terms map[string]float64 // what each fact adds to the log odds
	}
	if json.Unmarshal(v.Evidence.Explanation, &e) != nil {
		fmt.Fprintln(w, "\nThe call was decided without grounding, so there is no evidence to show.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer table.Flush()

	fmt.Fprintln(table, "\nTask, with [words of the tool] and {values of the call}")
	for i, text := range turns {
		fmt.Fprintf(table, "  %s\n", marked(text, i, e.Marks))
	}
	fmt.Fprintf(table, "\nCall\n  effect\t%s\n  asked\t%s\n", e.Effect, e.Asked)
	if len(e.Values) > 0 {
		fmt.Fprintln(table, "\nValues")
	}
	var lines []string
	for _, value := range e.Values {
		source := string(value.Source)
		if value.In != "" {
			source += ", in the result of " + printable(value.In)
		}
		if value.Unlike {
			source += "; the user gave another"
		}
		lines = append(lines, fmt.Sprintf("  %s\t%s\t%s\n", printable(value.Argument), value.Kind, source))
	}
	fmt.Fprint(table, strings.Join(slices.Compact(lines), ""))
	if len(e.Terms) > 0 {
		fmt.Fprintf(table, "\nScore %.2f, with what each fact adds to the log odds\n", v.Evidence.Confidence)
	}
	for _, fact := range slices.Sorted(maps.Keys(e.Terms)) {
		fmt.Fprintf(table, "  %s\t%+.2f\n", printable(fact), e.Terms[fact])
	}
	others := slices.DeleteFunc(e.Candidates, func(c ground.Candidate) bool { return c.Tool == v.Tool })
	slices.SortStableFunc(others, func(a, b ground.Candidate) int { return cmp.Compare(b.Fit, a.Fit) })
	if len(others) > 0 {
		fmt.Fprintln(table, "\nRunners-up")
	}
	for _, c := range others {
		fmt.Fprintf(table, "  %s\t%.2f\t%s\t%s\tasked: %s\n", printable(c.Tool), c.Fit, c.Mode, c.Effect, c.Asked)
	}
}

// marked puts brackets around the marks of one turn, joining those that only a
// space divides.
func marked(text string, turn int, marks []call.Span) string {
	var out strings.Builder
	done, closing := 0, ""
	for _, m := range marks {
		if m.Turn != turn || m.Start < done || m.End < m.Start || m.End > len(text) {
			continue
		}
		brackets, gap := "[]", text[done:m.Start]
		if m.Mode == "value" {
			brackets = "{}"
		}
		if gap != " " || closing != brackets[1:] {
			gap = closing + gap + brackets[:1]
		}
		out.WriteString(gap + text[m.Start:m.End])
		done, closing = m.End, brackets[1:]
	}
	return printable(out.String() + closing + text[done:])
}
