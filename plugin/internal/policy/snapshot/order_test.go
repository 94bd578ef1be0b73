package snapshot

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
)

const (
	limitsFile   = "groundwall/limits/data.yaml"
	contractFile = "groundwall/contracts/banking/transfer/contract.rego"
)

// bank returns the example bundle with other limits, and with other rules for a transfer if any are given.
func bank(t *testing.T, limits, rules string) *Source {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(harness.Root("bundles", "bank"))); err != nil {
		t.Fatal(err)
	}
	harness.Write(t, filepath.Join(dir, limitsFile), limits)
	if rules != "" {
		harness.Write(t, filepath.Join(dir, contractFile),
			"package groundwall.contracts.banking.transfer\nimport data.groundwall.limits\n"+rules)
	}
	s, err := ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAMistypedLimitIsRefusedAtLoad(t *testing.T) {
	for _, typed := range []string{
		"2,500", `"2500"`, "2 500", "2\u00a0500", "2'500", "2.500,00", "€2500", "2500 EUR", "2.5k", "２５００", "25OO",
		"two thousand", "", "[2500]", "{eur: 2500}", "true",
	} {
		_, err := bank(t, "review_above: 1000\nat_most: "+typed, "").Freeze()
		if err == nil || !strings.Contains(err.Error(), limitsFile+":2: at_most is ") ||
			!strings.Contains(err.Error(), contractFile+":23 orders it against a number") {
			t.Errorf("at_most: %s gave %v", typed, err)
		}
	}
}

func TestALimitIsFollowedThroughTheRules(t *testing.T) {
	const limits = "max: 2,500\nby_role:\n  clerk: 100\n  manager: 5,000\ntiers:\n  - {up_to: 1k}\n"
	for rules, want := range map[string]string{
		`deny contains "x" if input.arguments.amount > limits.max`:                                              `:1: max is the string "2,500"`,
		`deny contains "x" if { l := limits; a := input.arguments; not l.max >= a.amount }`:                     ":1: max",
		`deny contains "x" if count(input.arguments.to) > limits.max`:                                           ":1: max",
		`deny contains "x" if { is_number(limits.max); input.arguments.amount * 100 > limits.max }`:             ":1: max",
		"_max := limits.max\n" + `deny contains "x" if input.arguments.amount > _max`:                           ":1: max",
		`deny contains "x" if input.arguments.amount > min([limits.max, 5000])`:                                 ":1: max",
		`deny contains "x" if input.arguments.amount > object.get(limits, "max", 0)`:                            ":1: max",
		`deny contains "x" if input.arguments.amount > limits.by_role[input.task.attributes.role]`:              ":4: manager",
		`deny contains "x" if every tier in limits.tiers { input.arguments.amount > tier.up_to }`:               ":6: up_to",
		`deny contains "x" if count([1 | some t in limits.tiers; input.arguments.amount <= t.up_to]) == 0`:      ":6: up_to",
		`deny contains "x" if input.arguments.amount > "2500"`:                                                  `contract.rego:3: a value that is the string "2500"`,
		`deny contains "x" if input.arguments.reference < 10`:                                                   "contract.rego:3: input.arguments.reference is of type string",
		"_over(a, b) if a > b\n_max(_) := limits.max\n" + `deny contains "x" if _over(to_number("1"), _max(1))`: ":1: max",
	} {
		if _, err := bank(t, limits, rules).Freeze(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n\tgot %v, want %s", rules, err, want)
		}
	}
}

func TestALimitUnderAMistypedKey(t *testing.T) {
	const over, listed = `deny contains "x" if input.arguments.amount > limits.at_most`, `deny contains "x" if input.arguments.to in limits.blocked`
	for _, c := range []struct{ limits, rules, refusal, warning string }{
		{"at_mots: 2500", over, `data.yaml:1: no rule names "at_mots", and `, ""},
		{"other: 1\natMost: 2500", over, `data.yaml:2: no rule names "atMost"`, ""},
		{"at_most:2500", over, "a space must follow", ""},
		{"bloked: [eve]", listed, `no rule names "bloked"`, ""},
		{"at_mots: 2500", `deny contains "x" if input.arguments.amount > object.get(limits, "at_most", 9000)`, `no rule names "at_mots"`, ""},
		{"ceiling: 2500", over, "", "contract.rego:3 reads data.groundwall.limits.at_most, which is not there"},
		{"at_must: 2500", over + "\n" + `review contains "x" if input.arguments.amount > limits.at_must`, "", "limits.at_most, which is not there"},
		{"other: 1", `deny contains "x" if input.arguments.amount > object.get(limits, "at_most", 9000)`, "", ""},
		{"other: 1", `deny contains "x" if limits.closed`, "", ""},
		{"by: {a: {max: 1}, b: {}}", `deny contains "x" if input.arguments.amount > limits.by[input.arguments.to].max`, "", ""},
		{"other: 1", `deny contains "x" if input.arguments.amount > data.groundwall.settings.borderline`, "", ""},
	} {
		f, _, err := bank(t, c.limits, c.rules).freeze()
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s, for %s: %v", c.limits, c.rules, err)
		} else if warned := strings.Join(f.warnings, "\n"); err == nil && ((warned == "") != (c.warning == "") || !strings.Contains(warned, c.warning)) {
			t.Errorf("%s, for %s: the warnings are %q", c.limits, c.rules, warned)
		}
	}
}

func TestSoundOrderingsLoad(t *testing.T) {
	const limits = "max: 2500\nquoted: '2500'\nnone: unlimited\nunset:\nuntil: 2026-01-01\nrules: [{max: 5}, {max: 2026-01-01}]\n"
	for _, rules := range []string{
		`deny contains "x" if input.arguments.reference > limits.until`,
		`deny contains "x" if input.arguments.amount > to_number(limits.quoted)`,
		`deny contains "x" if { limits.none != "unlimited"; input.arguments.amount > limits.none }`,
		`deny contains "x" if { is_number(limits.unset); input.arguments.amount > limits.unset }`,
		`deny contains "x" if input.arguments.amount > limits.rules[input.task.turns].max`,
		"_over(a, b) if a > b\n" + `deny contains "x" if { _over(input.arguments.amount, limits.max); _over(input.arguments.to, limits.quoted) }`,
		"_n(v) := to_number(v) if is_string(v)\n_n(v) := v if is_number(v)\n" + `deny contains "x" if input.arguments.amount > _n(limits.quoted)`,
	} {
		if _, err := bank(t, limits, rules).Freeze(); err != nil {
			t.Errorf("%s: %v", rules, err)
		}
	}
}

func TestAnOrderingThatOnlyACallShowsRefusesIt(t *testing.T) {
	stored, err := bank(t, "max: 1", `deny contains "over" if input.arguments.amount > input.task.attributes.max
deny contains "capped" if input.arguments.amount > min([input.task.attributes.cap, 5000])`).Freeze()
	if err != nil {
		t.Fatal(err)
	}
	released := bytes.Replace(stored, []byte(`"version":2,"versions"`), []byte(`"version":1,"versions"`), 1)
	for _, kind := range engine.Kinds() {
		o := Options{Engine: engine.Options{Kind: kind, CacheDir: t.TempDir()}}
		decider := func(stored []byte) func(attributes string) string {
			snap, err := Thaw(t.Context(), stored, o)
			if err != nil {
				t.Fatal(err)
			}
			tool, _ := snap.Registry.Lookup("transfer")
			facts, _ := tool.Facts()
			return func(attributes string) string {
				out, _, err := snap.Engine.Eval(t.Context(), []byte(`{"question":"call","name":"transfer","history":"complete","overrides":{"grounding":"off"},
					"arguments":{"amount":4000},"tool":`+string(facts)+`,"task":{"id":"t","principal":"p","attributes":`+attributes+`}}`))
				if err != nil {
					return err.Error()
				}
				return string(out)
			}
		}
		then, now := decider(released), decider(stored)
		for attributes, want := range map[string]string{
			`{"max":4000}`:    `"decision":"allow"`,
			`{"max":2500}`:    `"decision":"deny"`,
			`{"max":null}`:    `"decision":"deny"`,
			`{"max":"2,500"}`: "contract.rego:3: eval_type_error: a number is ordered against a value of type string in `input.arguments.amount > input.task.attributes.max`",
			`{"max":[2500]}`:  "type array",
			`{"cap":"2,500"}`: "contract.rego:4: eval_type_error",
		} {
			if got := now(attributes); !strings.Contains(got, want) {
				t.Errorf("%s, %s: got %s, want %s", kind, attributes, got, want)
			}
		}
		if got := then(`{"max":"2,500"}`); !strings.Contains(got, `"decision":"allow"`) {
			t.Errorf("%s: a snapshot of format 1 no longer decides as it did: %s", kind, got)
		}
	}
}

func TestAPublishedBundleWithAMistypedLimitIsStillTraced(t *testing.T) {
	s := bank(t, "review_above: 1000\nat_most: 2,500", "")
	f, _, err := s.assemble()
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := f.encode()
	if p, err := Trace(stored, []*Source{s}); err != nil || p.Bundle != s {
		t.Errorf("got %+v, %v", p, err)
	}
}
