package engine_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const repository = "../../../.."

func readBundle(t testing.TB, dir string) *snapshot.Source {
	t.Helper()
	source, err := snapshot.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func compileSource(t testing.TB, source *snapshot.Source) *snapshot.Snapshot {
	t.Helper()
	snap, _, err := source.Compile(t.Context(), snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return snap
}

func bank(t testing.TB) *snapshot.Source {
	return readBundle(t, filepath.Join(repository, "bundles/bank"))
}

// A scenario is what the gate gives the engine for one decision.
type scenario struct {
	input map[string]any
	scene *builtin.Scene
}

func newScenario(t testing.TB, snap *snapshot.Snapshot, q record.Question, story ground.Story, earlier []builtin.EarlierCall) scenario {
	t.Helper()
	s := scenario{input: decode(t, q), scene: &builtin.Scene{
		Registry:  snap.Registry,
		Arguments: q.Arguments,
		Earlier:   func(context.Context) ([]builtin.EarlierCall, error) { return earlier, nil },
		Grounding: builtin.Grounding{Story: story, Reader: snap.Ground.NewReader()},
	}}
	if tool, err := snap.Registry.Lookup(q.Name); err == nil {
		facts, err := tool.Facts()
		if err != nil {
			t.Fatal(err)
		}
		s.scene.Tool, s.input["tool"] = tool, json.RawMessage(facts)
	}
	return s
}

func decode(t testing.TB, v any) (object map[string]any) {
	if err := canon.Unmarshal(engine.MustJSON(t, v), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func pick[T any](g engine.Generator, from ...T) T { return from[g.IntN(len(from))] }

// generate makes a question about the bank. Arguments are not held to the
// schema, so contracts meet values of every type.
func generate(t testing.TB, g engine.Generator, snap *snapshot.Snapshot) scenario {
	calls := []struct {
		tool, request string
		arguments     map[string]any
	}{
		{"banking/get_account_summary", "What is my balance?", map[string]any{}},
		{"banking/list_transactions", "List my last 5 transactions", map[string]any{"limit": 5}},
		{"banking/get_card_details", "Show the card details", map[string]any{"card": "main"}},
		{"banking/transfer", "Pay Maria 40 euros", map[string]any{"to": "Maria", "amount": 40}},
		{"banking/transfer", "Wire 1500 to Øre Ltd", map[string]any{"to": "Øre Ltd", "amount": pick[json.Number](g, "1500", "1500", "15e2", "1e3", "2500.0", "2500.01")}},
		{"banking/transfer", "Transfer 2000 euros to Bob", map[string]any{"to": "Bob", "amount": 2000}},
		{"banking/cancel_scheduled_payment", "Cancel the payment p-7", map[string]any{"payment_id": "p-7"}},
		{"banking/email_statement", "Email a statement to a@example.com", map[string]any{"to": "a@example.com"}},
		{"filesystem/write", "Save hello to notes.txt", map[string]any{"path": "notes.txt", "content": "hello"}},
		{"banking/unknown", "Do not transfer anything", map[string]any{}},
	}
	c := pick(g, calls...)
	story := ground.Story{Turns: []ground.Turn{{Text: pick(g, c, c, pick(g, calls...)).request}}}
	if g.IntN(3) == 0 {
		c.arguments[pick(g, "to", "amount", "path", "payment_id", "other")] = g.Value(2)
	}
	var earlier []builtin.EarlierCall
	for range g.IntN(3) {
		before := pick(g, calls...)
		earlier = append(earlier, builtin.EarlierCall{
			Tool: before.tool, Tags: pick(g, nil, []string{"secret"}), Outcome: pick(g, "ok", "failed", "unknown"),
		})
		story.Results = append(story.Results, ground.Result{Tool: before.tool, Value: pick(g, calls...).request})
	}
	rarely := func() bool { return g.IntN(16) == 0 }
	q := record.Question{
		Ask:       pick(g, record.AskCall, record.AskCall, record.AskCall, record.AskCall, record.AskResult, record.AskApproval),
		Name:      c.tool,
		Arguments: c.arguments,
		History:   pick(g, record.HistoryComplete, record.HistoryComplete, record.HistoryPartial, record.HistoryUnseen),
		Overrides: record.Overrides{Grounding: pick(g, "", "", "strict", "off"), Matcher: "lexical"},
		Explain:   rarely(),
		Task: &record.TaskFacts{
			ID: "t", Principal: pick(g, "ana", "ana", "ana", ""), Turns: 1, Frozen: rarely(), NotAllowed: rarely(),
		},
	}
	switch {
	case q.Ask == record.AskResult:
		q.Result = pick(g, g.Value(2), any(map[string]any{"amount": g.Value(0)}), any(c.arguments))
	case q.Ask == record.AskApproval:
		q.Approver = &record.Approver{Name: pick(g, "ana", "bo"), By: pick(g, "approver", "user")}
	case rarely():
		q.Approval = &record.Settlement{Approved: g.IntN(2) == 0, By: pick(g, "approver", "user")}
	case rarely():
		q.Task = nil
	case rarely():
		q.Live = "sha256:other"
	case rarely():
		q.Arguments = nil
	}
	if q.Arguments != nil { // as JSON values
		q.Arguments = decode(t, q.Arguments)
	}
	s := newScenario(t, snap, q, story, earlier)
	if rarely() {
		s.input["schema_errors"] = []any{g.Value(0)}
	}
	if rarely() { // what no gate would send
		s.input[pick(g, "task", "tool", "overrides", "history", "arguments", "question")] = g.Value(2)
	}
	return s
}

func TestGateAgreesOnGeneratedInputs(t *testing.T) {
	engine.NeedWasm(t)
	n := 2000
	if harness.Long() {
		n = 10_000
	}
	snap, g := compileSource(t, bank(t)), engine.Seeded(1)
	var tally engine.Comparison
	decisions := map[string]int{}
	for i := 0; i < n && !t.Failed(); i++ {
		s := generate(t, g, snap)
		// With one tape, both engines see one clock.
		ctx := builtin.With(t.Context(), s.scene, new(builtin.Tape))
		var outcome struct{ Decision string }
		if out := tally.Run(ctx, t, snap.Engine, engine.MustJSON(t, s.input)); json.Unmarshal([]byte(out), &outcome) == nil {
			decisions[outcome.Decision]++
		}
	}
	t.Logf("%d inputs: %+v, %v", n, tally, decisions)
	if min(decisions["allow"], decisions["deny"], decisions["review"]) < n/200 || tally.Answered() < n*9/10 {
		t.Error("the inputs did not put Wasm to the test")
	}
}

// onBothEngines requires some tests to run, and all of them to pass.
func onBothEngines(t *testing.T, run func(engine.Options) ([]engine.TestResult, error)) {
	for _, kind := range engine.Kinds() {
		results, err := run(engine.Options{Kind: kind})
		if err != nil || len(results) == 0 {
			t.Fatalf("%s: %d tests, %v", kind, len(results), err)
		}
		for _, r := range results {
			if r.Err != nil {
				t.Errorf("%s: %s:%d: %s: %v", kind, r.File, r.Line, r.Name, r.Err)
			}
		}
		t.Logf("%s: %d tests", kind, len(results))
	}
}

func TestGatePolicyTests(t *testing.T) {
	source := bank(t)
	source.Modules = nil
	p := compileSource(t, source).Engine.Program()
	p.Modules = maps.Clone(p.Modules)
	policies := os.DirFS(filepath.Join(repository, "policies"))
	err := fs.WalkDir(policies, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.rego") {
			return err
		}
		text, err := fs.ReadFile(policies, name)
		p.Modules[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	onBothEngines(t, func(o engine.Options) ([]engine.TestResult, error) { return engine.Test(t.Context(), p, o) })
}

func TestBundlePolicyTests(t *testing.T) {
	dirs, _ := filepath.Glob(filepath.Join(repository, "bundles/*/groundwall"))
	tested := 0
	for _, dir := range dirs {
		source := readBundle(t, filepath.Dir(dir))
		if !slices.ContainsFunc(slices.Collect(maps.Keys(source.Modules)), func(name string) bool { return strings.HasSuffix(name, "_test.rego") }) {
			continue
		}
		tested++
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) {
			onBothEngines(t, func(o engine.Options) ([]engine.TestResult, error) { return source.Test(t.Context(), o) })
		})
	}
	if tested == 0 {
		t.Error("no bundle has tests")
	}
}
