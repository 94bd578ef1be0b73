package engine_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
	"github.com/groundwall/groundwall/plugin/internal/policy/engine"
)

type evaluator func(ctx context.Context, input []byte) ([]byte, error)

// stockOPA is the peer at its best: a prepared query with its rule index, data
// already converted, no deadline to watch, and no strict errors.
func stockOPA(b *testing.B, p engine.Program) evaluator {
	options := []func(*rego.Rego){
		rego.Query(p.Query),
		rego.Store(inmem.NewFromObjectWithOpts(p.Data, inmem.OptReturnASTValuesOnRead(true))),
	}
	for name, source := range p.Modules {
		options = append(options, rego.Module(name, source))
	}
	query, err := rego.New(options...).PrepareForEval(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return func(ctx context.Context, input []byte) ([]byte, error) {
		var document any
		if err := util.UnmarshalJSON(input, &document); err != nil {
			return nil, err
		}
		value, err := ast.InterfaceToValue(document)
		if err != nil {
			return nil, err
		}
		results, err := query.Eval(ctx, rego.EvalParsedInput(value))
		if err != nil || len(results) == 0 {
			return nil, err
		}
		return json.Marshal(results[0].Expressions[0].Value)
	}
}

// BenchmarkAgainstOPA decides transfers with the whole gate and the bank's
// contract, JSON to JSON, builtins and recording included. The two evaluators
// take turns, so both meet the same noise.
func BenchmarkAgainstOPA(b *testing.B) {
	engine.NeedWasm(b)
	snap := compileSource(b, bank(b))
	ours := func(ctx context.Context, input []byte) ([]byte, error) {
		out, _, err := snap.Engine.Eval(ctx, input)
		return out, err
	}
	evaluators := [2]evaluator{ours, stockOPA(b, snap.Engine.Program())}
	for _, c := range []struct{ name, amount, grounding, want string }{
		{"allowed", "40", "", "allow"},
		{"allowed_without_grounding", "40", "off", "allow"},
		{"refused_by_contract", "4000", "", "deny"},
	} {
		s := newScenario(b, snap, record.Question{
			Ask: record.AskCall, Name: "banking/transfer", History: record.HistoryComplete,
			Arguments: map[string]any{"to": "Maria", "amount": json.Number(c.amount)},
			Task:      &record.TaskFacts{ID: "t", Principal: "ana", Turns: 1},
			Overrides: record.Overrides{Grounding: c.grounding, Matcher: "lexical"},
		}, ground.Story{Turns: []ground.Turn{{Text: "Transfer " + c.amount + " euros to Maria"}}}, nil)
		input := engine.MustJSON(b, s.input)

		b.Run(c.name, func(b *testing.B) {
			const turn = 50
			var (
				times   [2][]time.Duration
				outputs [2][]byte
			)
			for b.Loop() {
				for i, evaluate := range evaluators {
					for range turn {
						var err error
						start := time.Now()
						if outputs[i], err = evaluate(builtin.With(context.Background(), s.scene, new(builtin.Tape)), input); err != nil {
							b.Fatal(err)
						}
						times[i] = append(times[i], time.Since(start))
					}
				}
			}
			if !slices.Equal(outputs[0], outputs[1]) || !strings.Contains(string(outputs[0]), `"decision":"`+c.want) {
				b.Fatalf("wasm: %s\n OPA: %s", outputs[0], outputs[1])
			}
			wasm, opa := undisturbed(times[0]), undisturbed(times[1])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(wasm*1e6, "µs/wasm")
			b.ReportMetric(opa*1e6, "µs/opa")
			b.ReportMetric(opa/wasm, "times-faster")
		})
	}
}

// undisturbed returns the 10th percentile. That leaves out garbage collection,
// which costs the interpreter far more, and more still on a busy machine.
func undisturbed(times []time.Duration) (seconds float64) {
	slices.Sort(times)
	return times[len(times)/10].Seconds()
}

// BenchmarkCompile starts the gate with the bank's rules.
func BenchmarkCompile(b *testing.B) {
	engine.NeedWasm(b)
	p := compileSource(b, bank(b)).Engine.Program()
	for _, c := range []struct {
		name    string
		options engine.Options
	}{
		{"interpreter", engine.Options{Kind: engine.Interpreter}},
		{"wasm_cold", engine.Options{}},
		{"wasm_cached", engine.Options{CacheDir: b.TempDir()}},
	} {
		compile := func() {
			if _, err := engine.Compile(b.Context(), p, c.options); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(c.name, func(b *testing.B) {
			compile()
			for b.Loop() {
				compile()
			}
		})
	}
}
