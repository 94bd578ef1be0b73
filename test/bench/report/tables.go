package main

import (
	"fmt"
	"strconv"
	"strings"
)

// sections make the Markdown, and perhaps the SVG, of each part of the page.
var sections = map[string]func(*results) (text, plot string){"speed": speed, "memory": memory, "lasting": lasting}

// A row sets a subject beside its yardstick. The ratio is the first figure
// over the second.
type row struct {
	measure    string
	names      [2]string
	benchmark  string
	units      [2]string // as the benchmark reports them
	unit       string
	goal       float64
	goalIsMost bool
}

var rows = []row{
	{"policy evaluation", [2]string{"OPA's prepared query", "Wasm"}, "AgainstOPA/allowed", [2]string{"µs/opa", "µs/wasm"}, "µs", 3, false},
	{"throughput over HTTP, 32 clients", [2]string{"the whole gate", "stock OPA, contract alone"}, "Throughput", [2]string{"gate-calls/s", "opa-calls/s"}, "calls/s", 0.65, false},
	{"a call, by tools pinned", [2]string{"10,000 tools", "100 tools"}, "Tools", [2]string{"many-ms", "few-ms"}, "ms", 1.5, true},
	{"a call, by its place in the task", [2]string{"200th", "10th"}, "History", [2]string{"late-ms", "early-ms"}, "ms", 2, true},
	{"from the shell, warm caches", [2]string{"groundwall verify", "opa eval"}, "Shell", [2]string{"verify-ms", "opa-ms"}, "ms", 3, true},
	{"throughput, by ledger", [2]string{"two replicas on PostgreSQL", "one gate on SQLite"}, "Replicas", [2]string{"replicas-calls/s", "sqlite-calls/s"}, "calls/s", 0.5, false},
}

func (w row) figures(r *results) [2]float64 {
	return [2]float64{r.get(w.benchmark, w.units[0]), r.get(w.benchmark, w.units[1])}
}

// lastingRows are for what real traffic brings: new tasks, many of them, and long ones.
var lastingRows = []row{
	{"recorded conversations, processor time for a step", [2]string{"this build", "release aa20211"}, "Conversations", [2]string{"gate-ms", "release-ms"}, "ms", 0.5, true},
	{"a call, by open tasks that have each read 100 KB", [2]string{"1,000 tasks", "10 tasks"}, "OpenTasks", [2]string{"many-ms", "few-ms"}, "ms", 2, true},
	{"a call in a task that has read 1 MB and left memory", [2]string{"analysis on disk", "analysed again"}, "Evicted", [2]string{"kept-ms", "deleted-ms"}, "ms", 0.5, true},
	{"a step of the hook with no gate running", [2]string{"1,000th", "10th"}, "LongSession", [2]string{"late-ms", "early-ms"}, "ms", 2, true},
	{"a small task's first call", [2]string{"beside a large task", "alone"}, "Neighbour", [2]string{"beside-ms", "alone-ms"}, "ms", 2, true},
	{"a task's first call, with a log of 100 KB", [2]string{"pasted into its turn", "read in a result"}, "Neighbour", [2]string{"turn-ms", "result-ms"}, "ms", 2, true},
}

func table(r *results, rows []row) string {
	var out strings.Builder
	out.WriteString("| measure | this | against | ratio |\n| --- | --- | --- | --- |\n")
	for _, w := range rows {
		f := w.figures(r)
		ratio := f[0] / f[1]
		if w.goalIsMost {
			r.check(fmt.Sprint(w.measure, ", ", w.goal, " or less"), ratio <= w.goal)
		} else {
			r.check(fmt.Sprint(w.measure, ", ", w.goal, " or more"), ratio >= w.goal)
		}
		fmt.Fprintf(&out, "| %s | %s: %s %s | %s: %s %s | %.2f |\n",
			w.measure, w.names[0], short(f[0]), w.unit, w.names[1], short(f[1]), w.unit, ratio)
	}
	return out.String()
}

func lasting(r *results) (text, plot string) {
	most := r.get("OpenTasks", "most-MB")
	r.check("1,000 tasks, under 500 MB", most < 500)
	return table(r, lastingRows) + fmt.Sprintf("\nThe gate with 1,000 tasks held at most %.0f MB. "+
		"Without the gate that a long session leaves, the hook's 1,000th step took %s ms. "+
		"Beside a large task, 99 in 100 small ones took under %s ms.\n",
		most, short(r.get("LongSession", "paused-ms")),
		short(r.get("Neighbour", "beside-p99-ms"))), ""
}

func speed(r *results) (text, plot string) {
	var out strings.Builder
	out.WriteString(table(r, rows))
	out.WriteString("\n![Each measure beside its yardstick](speed.svg)\n\n| 32 clients | calls/s | p99 | processor time for a call |\n| --- | --- | --- | --- |\n")
	for _, server := range [][2]string{
		{"opa", "stock OPA, contract alone"}, {"gate", "the whole gate"}, {"bank", "the whole gate, with the bank's budget and shared rule too"},
	} {
		fmt.Fprintf(&out, "| %s | %s | %s ms | %s ms |\n", server[1], short(r.get("Throughput", server[0]+"-calls/s")),
			short(r.get("Throughput", server[0]+"-p99-ms")), short(r.get("Throughput", server[0]+"-cpu-ms")))
	}
	fmt.Fprintf(&out, "\nThe disk's fsync took %s ms. Opening a task and making its first call took %s ms with 100 tools, and %s ms with 10,000.\n",
		short(r.get("Throughput", "fsync-ms")), short(r.get("Tools", "few-first-ms")), short(r.get("Tools", "many-first-ms")))
	return out.String(), bars(r)
}

func memory(r *results) (text, plot string) {
	mb := func(when string) float64 { return r.get("Memory", when+"-MB") }
	// Flat means that the second half of the calls adds less than a tenth.
	r.check("memory, under 500 MB and flat", mb("most") < 500 && mb("last") < 1.1*mb("half"))
	return fmt.Sprintf("| after 51,200 calls | after 512,000 | after 1,024,000 | highest |\n| --- | --- | --- | --- |\n"+
		"| %.0f MB | %.0f MB | %.0f MB | %.0f MB |\n", mb("first"), mb("half"), mb("last"), mb("most")), ""
}

// check notes whether a goal is met. Goals are printed, and stay out of the manual.
func (r *results) check(goal string, met bool) {
	r.goals += map[bool]string{true: "met:    ", false: "MISSED: "}[met] + goal + "\n"
}

// short gives three significant digits, or a whole number.
func short(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// bars draws a pair of bars for each row, each pair on a scale of its own.
func bars(r *results) string {
	const left, longest, rowHeight = 210, 400, 76
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="740" height="%d" font-family="sans-serif" font-size="13">`+
		"\n"+`<rect width="100%%" height="100%%" fill="white"/>`+"\n", rowHeight*len(rows)+12)
	for i, w := range rows {
		f, top, better := w.figures(r), rowHeight*i+24, "shorter"
		if w.unit == "calls/s" {
			better = "longer"
		}
		fmt.Fprintf(&out, `<text x="12" y="%d"><tspan font-weight="bold">%s</tspan> (%s is better)</text>`+"\n", top, w.measure, better)
		for j, name := range w.names {
			y, length, colour := top+9+20*j, longest*f[j]/max(f[0], f[1]), "#00704f"
			if strings.Contains(strings.ToLower(name), "opa") {
				colour = "#999999"
			}
			fmt.Fprintf(&out, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+12, name)
			fmt.Fprintf(&out, `<rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/>`, left, y, length, colour)
			fmt.Fprintf(&out, `<text x="%.1f" y="%d">%s %s</text>`+"\n", left+length+6, y+12, short(f[j]), w.unit)
		}
	}
	return out.String() + "</svg>\n"
}
