package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/policy/engine/guest"
)

func onEachKind(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

func needWasm(t testing.TB) {
	t.Helper()
	if defaultKind != Wasm {
		t.Skip("this build has no wasm engine")
	}
}

// program asks for the rule "main" of a package p with the given rules.
func program(rules string) Program {
	return Program{Modules: map[string]string{"p.rego": "package p\n" + rules}, Query: "data.p.main"}
}

func mustCompile(t testing.TB, p Program, o Options) *Engine {
	t.Helper()
	e, err := Compile(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// A comparison holds Wasm alone, with no interpreter to take over, against the
// interpreter. It counts how the evaluations ended, so that a test can tell
// agreement from deferring everything.
type comparison struct {
	values, undefined int
	failed            int // on both
	deferred          int // by Wasm, though the interpreter has an answer
}

// run returns the interpreter's outcome: its JSON, "undefined" or "error".
func (c *comparison) run(t testing.TB, e *Engine, input []byte) string {
	t.Helper()
	return c.Run(t.Context(), t, e, input)
}

// Run is run with a context for the builtins.
func (c *comparison) Run(ctx context.Context, t testing.TB, e *Engine, input []byte) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	in, err := e.reference()
	if err != nil {
		t.Fatal(err)
	}
	want := outcome(in.eval(ctx, input))
	out, err := e.machine.eval(ctx, 0, input)
	switch got := outcome(out, err); {
	case errors.Is(err, guest.ErrDeferred) && want == "error":
		c.failed++
	case errors.Is(err, guest.ErrDeferred):
		c.deferred++
	case got != want || got == "error":
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		from := max(same-60, 0)
		t.Errorf("input %.2000s\nfrom byte %d,\n       wasm: %.200s (%v)\ninterpreter: %.200s", input, from, got[from:], err, want[from:])
	case got == "undefined":
		c.undefined++
	default:
		c.values++
	}
	return want
}

func outcome(out []byte, err error) string {
	switch {
	case errors.Is(err, ErrUndefined):
		return "undefined"
	case err != nil:
		return "error"
	}
	return string(out)
}
