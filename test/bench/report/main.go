// Report writes the output of the benchmarks into docs/reference/speed.md.
//
//	report (speed | memory | lasting) DOCS_FOLDER < BENCHMARK_OUTPUT
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

func main() {
	if err := run(os.Args[1:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string, in io.Reader, out io.Writer) error {
	if len(args) != 2 || sections[args[0]] == nil {
		return errors.New("usage: report (speed | memory | lasting) DOCS_FOLDER < BENCHMARK_OUTPUT")
	}
	name, docs := args[0], args[1]
	output, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	r := parse(string(output))
	text, plot := sections[name](r)
	text += fmt.Sprintf("\nMeasured on %d cores of %s, %s/%s, with %s.\n", runtime.NumCPU(), r.cpu, runtime.GOOS, runtime.GOARCH, runtime.Version())
	fmt.Fprint(out, "\n", text, "\n", r.goals)
	switch {
	case r.failed:
		return errors.New("a benchmark failed, so the docs are unchanged")
	case len(r.missing) > 0:
		return fmt.Errorf("%s did not run, so the docs are unchanged: .ci/setup installs what it needs", r.missing[0])
	}

	path := filepath.Join(docs, "speed.md")
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, ok := strings.Cut(rest, end)
	if !ok {
		return fmt.Errorf("%s has no markers for %s", path, name)
	}
	if plot != "" {
		if err := os.WriteFile(filepath.Join(docs, name+".svg"), []byte(plot), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(before+begin+text+end+after), 0o644)
}

// results are the figures of a run, by benchmark and unit.
type results struct {
	figures map[[2]string]float64
	cpu     string
	failed  bool
	goals   string   // a line for each
	missing []string // benchmarks that were asked for, and are absent
}

var benchmarkLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)`)

func parse(output string) *results {
	r := &results{figures: map[[2]string]float64{}, cpu: "an unnamed processor"}
	for line := range strings.Lines(output) {
		if cpu, ok := strings.CutPrefix(line, "cpu: "); ok {
			r.cpu = strings.TrimSpace(cpu)
		}
		r.failed = r.failed || strings.HasPrefix(line, "FAIL")
		if match := benchmarkLine.FindStringSubmatch(line); match != nil {
			for fields := strings.Fields(match[2]); len(fields) >= 2; fields = fields[2:] {
				if value, err := strconv.ParseFloat(fields[0], 64); err == nil {
					r.figures[[2]string{match[1], fields[1]}] = value
				}
			}
		}
	}
	return r
}

func (r *results) get(benchmark, unit string) float64 {
	value, ok := r.figures[[2]string{benchmark, unit}]
	if !ok {
		r.missing = append(r.missing, "Benchmark"+benchmark)
	}
	return value
}
