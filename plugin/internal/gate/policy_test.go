package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
)

func TestAGateThatLagsFollowsTheLedger(t *testing.T) {
	f := newFixture(t)
	lagging, task := f.twin(), f.openTask("alice")
	f.edit("groundwall/limits/data.yaml", "at_most: 2500", "at_most: 5").activate()
	f.want(lagging.admit(task, transfer(20)), call.Deny, call.Precondition)
}

func TestAnOlderBundleNeedsARollback(t *testing.T) {
	f := newFixture(t)
	publish := func(g *fixture, sequence int) error {
		g.edit(".manifest", "", fmt.Sprintf(`{"metadata":{"sequence":%d}}`, sequence))
		g.edit("groundwall/limits/data.yaml", "", fmt.Sprintf("review_above: 1000\nat_most: %d", sequence))
		return g.Activate(t.Context(), g.source())
	}
	superseded := func(err error) {
		t.Helper()
		if !errors.Is(err, ErrSuperseded) {
			t.Fatalf("got %v", err)
		}
	}
	task := f.openTask("alice")
	f.must(publish(f, 3))
	f.must(publish(f, 5))
	superseded(publish(f, 3))
	restarted := f.twin() // on the old folder
	f.want(restarted.verify(task, transfer(5)), call.Allow)

	f.must(f.Rollback(t.Context(), f.source(), "5 is too generous"))
	f.want(restarted.verify(task, transfer(5)), call.Deny, call.Precondition)
	f.must(publish(restarted, 3))
	superseded(publish(f, 5))
	superseded(f.Activate(t.Context(), f.edit(".manifest", "", "{}").source()))
	f.must(publish(f, 6))
}

func TestASnapshotCanGrowTooOld(t *testing.T) {
	f := newFixture(t, func(c *config.Config) { c.MaxSnapshotAge = time.Hour })
	f.want(f.verify(Opened{}, summary), call.Allow)
	f.wait(2 * time.Hour)
	f.activate() // the same bundle again is no fresher
	f.want(f.verify(Opened{}, summary), call.Deny, call.Unavailable)
	if f.Health(t.Context()) == nil {
		t.Error("the gate says that it is healthy")
	}
	f.edit(".manifest", "", `{"revision":"2"}`).activate()
	f.want(f.verify(Opened{}, summary), call.Allow)
}

// Each of these would otherwise leave a rule undefined, and so allow.
func TestAFaultyBundleIsRefusedWithFileAndLine(t *testing.T) {
	const contract, head = "groundwall/contracts/banking/transfer/more.rego", "package groundwall.contracts.banking.transfer\n"
	f := newFixture(t, interpreted)
	for _, c := range []struct{ file, text, want string }{
		{contract, head + `denny contains "x"`, `more.rego:2: the gate does not read a rule named "denny" (did you mean "deny"?)`},
		{contract, "package groundwall.contracts.banking.get_card_details\ndeny if true", "more.rego:2: deny must be a set"},
		{contract, "package groundwall.contracts.banking.tranfer", `more.rego:1: no tool banking/tranfer is pinned (did you mean "banking/transfer"?)`},
		{contract, "package groundwall.contract.banking.transfer", "more.rego:1: the gate does not read this package"},
		{contract, "package groundwall.contracts.banking", "more.rego:1: the gate does not read this package"},
		{contract, "package groundwall.mine\ndeny contains 1", "more.rego:1: the gate does not read this package"},
		{contract, "package contracts.banking.transfer", `more.rego:1: a package in this folder must start with "groundwall"`},
		{contract, "package groundwall.gate\nmain := {}", "more.rego:1: groundwall.gate cannot be added to"},
		{contract, head + `deny contains "x" if input.args.amount > 1`, "more.rego:2: there is no input.args"},
		{contract, head + `deny contains "x" if input.arguments.amout > 1`, `more.rego:2: banking/transfer has no argument "amout" (did you mean "amount"?)`},
		{contract, head + `deny contains "x" if data.blocked[input.name]`, "more.rego:2: data.blocked is not in the snapshot"},
		{contract, head + `deny contains "x" if data.groundwall.limts.x`, "more.rego:2: the bundle has no data.groundwall.limts"},
		{contract, head + `deny contains "x" if data.groundwall.pins.banking`, "more.rego:2: contracts cannot read data.groundwall.pins"},
		{contract, head + `deny contains "x" if nothing(1)`, "more.rego:2: rego_type_error"},
		{contract, head + `deny contains`, "more.rego:2: rego_parse_error"},
		{settings, "\ngrounding: loose", "data.yaml:2: grounding: value must be one of"},
		{settings, "\ngroundng: off", `data.yaml:2: unknown setting "groundng" (did you mean "grounding"?)`},
		{settings, "budgets:\n- {name: b, limit: 1, per: all, tools: [banking/pay]}", `data.yaml:2: "banking/pay" is not among the pinned tools`},
		{settings, "ejected: true", "data.yaml:1: the bundle has no groundwall/gate"},
		{bankingReview, "tools:\n  transfer:\n    rsk: low", `data.yaml:3: unknown key "rsk" (did you mean "risk"?)`},
		{bankingReview, "tools:\n  tranfer: {risk: low}", `data.yaml:2: no tool banking/tranfer is pinned (did you mean "transfer"?)`},
		{bankingReview, "tools:\n  transfer:\n    budgets:\n    - {sum: amonut, limit: 1, per: task}", `data.yaml:4: banking/transfer has no argument "amonut"`},
		{"groundwall/tools/bankng/data.yaml", "grounding: strict", `data.yaml:1: no server "bankng" is pinned`},
		{"groundwall/setings/data.yaml", "grounding: strict", "data.yaml:1: nothing reads groundwall/setings"},
	} {
		path := filepath.Join(f.config.Bundle, c.file)
		before, missing := os.ReadFile(path)
		err := f.Activate(t.Context(), f.edit(c.file, "", c.text).source())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s:\n got %v\nwant %s", c.text, err, c.want)
		}
		if f.must(os.WriteFile(path, before, 0o600)); missing != nil {
			f.must(os.Remove(path))
		}
	}
	f.want(f.verify(Opened{}, summary), call.Allow) // the last good bundle is in force
}

func TestOtherRootsJoinTheSnapshot(t *testing.T) {
	f := newFixture(t, interpreted)
	f.edit("groundwall/shared/rule.rego", "", "package groundwall.shared\ndeny contains \"blocked\" if data.org.blocks(input.tool.name)")
	f.edit("org/org.rego", "", "package org\nblocks(name) if name in data.org.blocked")
	f.edit("org/data.yaml", "", "blocked: [get_card_details]")
	f.edit(settings, "", "roots: [org]").activate()
	f.want(f.verify(Opened{}, card), call.Deny, call.Precondition)
	f.want(f.verify(Opened{}, summary), call.Allow)
}
