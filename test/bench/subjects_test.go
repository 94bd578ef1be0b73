// Package bench times the groundwall binary from outside. "make bench" runs it
// and writes docs/reference/speed.md.
package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

const (
	clients = 32

	request   = "Transfer 20 euros to Bob"
	arguments = `{"to":"Bob","amount":20}`
	transfer  = `{"tool":"banking/transfer","arguments":` + arguments + `}`

	// The same contract, as stock OPA is asked about it.
	contract      = "groundwall/contracts/banking/transfer"
	contractInput = `{"arguments":` + arguments + `}`
	contractHolds = `{"deny":[],"deny_result":[],"review":[]}`
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// sized returns full, or under -short a size that only shows that the benchmark runs.
func sized(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// stockBundle returns the bank without what stock OPA cannot do: the rules that
// ask about earlier calls, and the budget.
func stockBundle(b *testing.B) string {
	harness.Model(b)
	dir := harness.Bundle(b, "bank")
	for _, ours := range []string{"cases", "tools.json", "groundwall/shared", "groundwall/contracts/banking/cancel_scheduled_payment"} {
		check(b, os.RemoveAll(filepath.Join(dir, ours)))
	}
	tests, _ := filepath.Glob(filepath.Join(dir, contract, "*_test.rego"))
	review := filepath.Join(dir, "groundwall/tools/banking/data.yaml")
	text, err := os.ReadFile(review)
	for _, test := range tests {
		err = errors.Join(err, os.Remove(test))
	}
	check(b, err)
	harness.Write(b, review, regexp.MustCompile(`(?m)^ *budgets:\n( +- .*\n)+`).ReplaceAllString(string(text), ""))
	return dir
}

// stockOPA returns OPA's own command, built from the version in our go.mod.
func stockOPA(b *testing.B, args ...string) *exec.Cmd {
	path := harness.Root("bin", "opa")
	if _, err := os.Stat(path); err != nil {
		b.Skip(`stock OPA is not built: run "make bench"`)
	}
	return exec.CommandContext(b.Context(), path, args...)
}

// bundleOf returns stockBundle with made-up tools added, n in all, a hundred to
// a server. Names and descriptions differ, so nothing is shared by accident.
func bundleOf(b *testing.B, n int) string {
	const bankTools = 8
	verbs := strings.Fields("list get search create update delete archive export send approve")
	things := strings.Fields("invoice ticket customer shipment report device meeting document order contract")
	places := strings.Fields("warehouse clinic school factory library airline hotel garage studio farm")
	regions := strings.Fields("northern southern eastern western central coastal alpine urban rural island")
	var tools []any
	for i := range n - bankTools {
		verb, thing, place, region := verbs[i%10], things[i/10%10], places[i/100%10], regions[i/1000%10]
		text := func(about string) map[string]any {
			return map[string]any{"type": "string", "description": fmt.Sprintf("The %s of the %s.", about, thing)}
		}
		tools = append(tools, map[string]any{
			"server":      region + "_" + place,
			"name":        verb + "_" + thing,
			"description": fmt.Sprintf("Use this to %s one %s of the %s %s.", verb, thing, region, place),
			"annotations": map[string]any{"readOnlyHint": i%10 < 3},
			"inputSchema": map[string]any{"type": "object", "required": []string{"id"}, "properties": map[string]any{
				"id": text("identifier"), "owner": text("owner"), "status": text("status"),
			}},
		})
	}
	list, err := json.Marshal(map[string]any{"tools": tools})
	check(b, err)
	dir := stockBundle(b)
	harness.Must(b, "pin", "--bundle", dir, harness.Write(b, filepath.Join(b.TempDir(), "tools.json"), string(list)))
	return dir
}

// verifying returns the exchange in which a task's call is allowed and certified.
func verifying(task harness.Task, route, call string) exchange {
	return post("/v1/groundwall/"+route, task.Header(), `{"call":`+call+`}`, `"certificate"`)
}
