// Package model checks wall.pml, a model of the wall, with Spin.
package model

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// breaks names, for each protection, the promise that fails without it.
var breaks = map[string]string{
	"NO_SIGNATURE":          "accepted",
	"NO_BINDING":            "accepted",
	"NO_SPENT_CONDITION":    "once",
	"NO_LOCK":               "once",
	"NO_VOIDING":            "once",
	"NO_SYNC":               "recorded",
	"NO_FAILING_CLOSED":     "durable",
	"NO_AUTHORITY_LOOKUP":   "durable",
	"NO_DURABLE_AUTHORITY":  "recorded",
	"NO_SNAPSHOT_CONDITION": "inForce",
	"NO_SECOND_DECISION":    "inForce",
	"NO_RUNNING":            "idle",
}

// search returns the report of an exhaustive search, which stops at the first violation.
func search(t *testing.T, flags ...string) (report string) {
	t.Helper()
	dir := t.TempDir()
	text, err := os.ReadFile("wall.pml")
	if err != nil {
		t.Fatal(err)
	}
	harness.Write(t, dir+"/wall.pml", string(text))
	for _, step := range [][]string{
		append(append([]string{harness.Program(t, "spin")}, flags...), "-a", "wall.pml"),
		{harness.Program(t, "gcc"), "-DSAFETY", "-w", "-o", "pan", "pan.c"},
		{dir + "/pan", "-n", "-m200000", "-w22"},
	} {
		cmd := exec.CommandContext(t.Context(), step[0], step[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if report = string(out); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	return report
}

func TestTheWallKeepsItsPromises(t *testing.T) {
	report := search(t)
	if !strings.Contains(report, "errors: 0") || regexp.MustCompile(`too small|not completed|out of memory`).MatchString(report) {
		t.Fatal(report)
	}
	t.Log(regexp.MustCompile(`\d+ states, stored`).FindString(report))
}

func TestEachProtectionIsNeeded(t *testing.T) {
	text, err := os.ReadFile("wall.pml")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`#ifn?def (\w+)`).FindAllStringSubmatch(string(text), -1) {
		if breaks[match[1]] == "" {
			t.Errorf("%s is not tested", match[1])
		}
	}
	for protection, promise := range breaks {
		t.Run(protection, func(t *testing.T) {
			if report := search(t, "-D"+protection); !strings.Contains(report, "assertion violated "+promise+" ") {
				t.Errorf("the promise %q did not break:\n%s", promise, report)
			}
		})
	}
}
