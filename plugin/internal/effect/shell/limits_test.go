package shell

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestLimits(t *testing.T) {
	limit := func(what string, most int, past string, command func(n int) string) harness.Limit {
		return harness.Limit{What: what, Most: most, Past: past, Try: func(n int) error {
			if unknown := Analyze(command(n), workspace).Unknown; len(unknown) > 0 {
				return errors.New(strings.Join(unknown, "; "))
			}
			return nil
		}}
	}
	levels := func(open, end string) harness.Limit {
		return limit("levels of "+open, 64, "64 levels", func(n int) string { return strings.Repeat(open, n) + "echo x" + strings.Repeat(end, n) })
	}
	numbered := func(n int, format string) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	harness.Limits(t, []harness.Limit{
		limit("bytes", 256<<10, "longer than", func(n int) string { return "echo " + strings.Repeat("a", n-5) }),
		limit("bytes of a here-document", 256<<10, "longer than", func(n int) string {
			return "cat <<'E' >f\n" + strings.Repeat("a line\n", n)[:n-16] + "\nE\n"
		}),
		levels("echo $(", ")"), levels(`echo "$(`, `)"`), levels("a=$(", ")"), levels("echo ${a:-$(", ")}"),
		levels("cat <(", ")"), levels("cat < <(", ")"), levels("cat <<< $(", ")"), levels("( ", " )"), levels("{ ", "; }"),
		levels("if true; then ", "; fi"), levels("while true; do ", "; done"), levels("case a in a) ", ";; esac"), levels("nice ", ""),
		// The text is one step and one for each 256 bytes, and ":" takes four.
		limit("commands in 20,000 steps", 4990, "20000 steps", func(n int) string { return strings.Repeat(":;", n) }),
		limit("words from braces", 1024, "1024 words", func(n int) string { return fmt.Sprintf("echo {1..%d}", n) }),
		limit("parts of a word", 256, "256 parts", func(n int) string { return "echo " + strings.Repeat("'a'", n) }),
		limit("variables", 256, "256 variables", func(n int) string { return numbered(n, "a%d=1;") }),
		limit("states", 64, "too many branches", func(n int) string { return "case $1 in " + numbered(n-1, "%[1]d) a=%[1]d;; ") + "esac; ls" }),
		limit("bytes for sed", 16<<10, "longer than", func(n int) string { return "sed 's/a/" + strings.Repeat("b", n-5) + "/' f" }),
		limit("bytes for awk", 16<<10, "longer than", func(n int) string { return `awk '{print "` + strings.Repeat("b", n-10) + `"}' f` }),
		limit("bytes of a path", 4096, "longer than", func(n int) string { return "cat '/[" + strings.Repeat("a", n-2) + "'" }),
	})
}

func TestNoCommandRunsAway(t *testing.T) {
	for name, command := range map[string]string{
		"subshells": strings.Repeat("( ", 50_000) + "ls" + strings.Repeat(" )", 50_000),
		"branches":  strings.Repeat("cd a; cd b; ", 20),
		"loops":     strings.Repeat("for a in {1..100}; do ", 6) + "ls" + strings.Repeat("; done", 6),
		"doubling":  "a=x; " + strings.Repeat("a=$a$a; ", 60) + "touch $a",
		"echoes":    "a=x; " + strings.Repeat("a=$(echo $(echo $a $a)); ", 60) + "touch $a",
		"chain":     strings.Repeat("ls|", 80_000) + "ls",
		"splitting": "a='" + strings.Repeat("x ", 50_000) + "';" + strings.Repeat("rm $a;", 10_000),
		"braces":    "echo " + strings.Repeat("{", 100_000) + strings.Repeat("}", 100_000),
		"awk":       "awk '" + strings.Repeat("a ", 100_000) + "'",
		"return":    "ls\r#; rm x",
	} {
		harness.Within(t, name, 256<<20, func() {
			if facts := Analyze(command, workspace); len(facts.Unknown) == 0 {
				t.Errorf("%s: analysed past the limit", name)
			}
		})
	}
}
