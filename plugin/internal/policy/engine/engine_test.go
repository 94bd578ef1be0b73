package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/types"
)

func init() {
	rego.RegisterBuiltin1(&rego.Function{Name: "probe.crash", Decl: types.NewFunction(types.Args(types.A), types.A)},
		func(_ rego.BuiltinContext, crash *ast.Term) (*ast.Term, error) {
			if crash.Equal(ast.BooleanTerm(true)) {
				panic("as asked")
			}
			return crash, nil
		})
}

func wantValue(t *testing.T, e *Engine, input, want string) {
	t.Helper()
	if out, _, err := e.Eval(t.Context(), []byte(input)); err != nil || string(out) != want {
		t.Errorf("%.40s gives %.80s (%v), want %.80s", input, out, err, want)
	}
}

func TestCompileNamesTheFault(t *testing.T) {
	onEachKind(t, func(t *testing.T, kind string) {
		for rules, want := range map[string]string{
			"main := ":        "p.rego:2: rego_parse_error",
			"main := x":       "p.rego:2: rego_unsafe_var_error",
			"main := nope(1)": "p.rego:2: rego_type_error: undefined function nope",
			"taken := 1":      "conflicting rule for data path p/taken",
		} {
			p := program(rules)
			p.Data = map[string]any{"p": map[string]any{"taken": true}}
			_, err := Compile(t.Context(), p, Options{Kind: kind})
			if _, ok := errors.AsType[ast.Errors](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %s", rules, err, want)
			}
		}
	})
}

func TestBadOptions(t *testing.T) {
	bad := map[string]Options{
		`unknown engine "fast"`: {Kind: "fast"},
		"cannot be negative":    {Timeout: -1},
		"from 1 MiB to 1 GiB":   {MemoryLimit: 64},
	}
	if defaultKind != Wasm {
		bad["without cgo"] = Options{Kind: Wasm}
	}
	for want, o := range bad {
		if _, err := Compile(t.Context(), program("main := 1"), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", o, err, want)
		}
	}
}

func TestUnplannablePolicyIsRefused(t *testing.T) {
	needWasm(t)
	p := program(`main := x if x := input with input.a[0] as 1`)
	mustCompile(t, p, Options{Kind: Interpreter})
	if _, err := Compile(t.Context(), p, Options{}); err == nil || !strings.Contains(err.Error(), "only on the interpreter: invalid with target") {
		t.Errorf("got %v", err)
	}
}

func TestDeadline(t *testing.T) {
	const endless = `main := count([1 | some a in input; some b in input; some c in input; some d in input; a < b; b < a])`
	many := "[" + strings.Repeat("1,", 2000) + "1]"
	onEachKind(t, func(t *testing.T, kind string) {
		e := mustCompile(t, program(endless), Options{Kind: kind, Timeout: time.Hour})
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		if _, _, err := e.Eval(ctx, []byte(many)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("past the caller's deadline: %v", err)
		}
		wantValue(t, e, "[1]", "0")

		ctx, cancel = context.WithCancel(t.Context())
		cancel()
		if _, _, err := e.Eval(ctx, []byte("[1]")); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		for _, rules := range []string{endless, `main := count(numbers.range(1, 1000000000000))`} {
			e = mustCompile(t, program(rules), Options{Kind: kind, Timeout: 30 * time.Millisecond})
			if _, _, err := e.Eval(t.Context(), []byte(many)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("past the engine's timeout: %v", err)
			}
		}
	})
}

func TestMemoryLimit(t *testing.T) {
	needWasm(t)
	o := Options{MemoryLimit: 1 << 20}
	list := func(n int) string { return "[" + strings.Repeat("1,", n) + "1]" }
	for name, c := range map[string]struct{ rules, input string }{
		"in the guest":  {`main := count([[a, b] | some a in input; some b in input])`, list(500)},
		"in the input":  {`main := count(input)`, list(300_000)},
		"in a builtin":  {`main := count(numbers.range(1, count(input) * 100))`, list(1000)},
		"in the result": {`main := [input | some _ in input]`, list(1000)},
	} {
		e := mustCompile(t, program(c.rules), o)
		if _, _, err := e.Eval(t.Context(), []byte(c.input)); !errors.Is(err, ErrMemory) {
			t.Errorf("%s: got %v", name, err)
		}
		if _, _, err := e.Eval(t.Context(), []byte("[1]")); err != nil {
			t.Errorf("after a failure %s: %v", name, err)
		}
	}
	p := program(`main := data.text`)
	p.Data = map[string]any{"text": strings.Repeat("x", 1<<20)}
	if _, err := Compile(t.Context(), p, o); err == nil || !strings.Contains(err.Error(), "memory limit of 1048576") {
		t.Errorf("data above the limit: %v", err)
	}
}

func TestLargeAndDeepValues(t *testing.T) {
	text := `"` + strings.Repeat("é\\n", 2<<20) + `"`
	deep := strings.Repeat("[", 9000) + strings.Repeat("]", 9000)
	onEachKind(t, func(t *testing.T, kind string) {
		e := mustCompile(t, program(`main := input[0] if input[0] == array.reverse(input)[0]`), Options{Kind: kind})
		wantValue(t, e, "["+text+","+text+"]", text)
		wantValue(t, e, "["+deep+","+deep+"]", deep)
		wantValue(t, e, "[1]", "1")
	})
}

func TestCrashingBuiltinFailsOneEvaluation(t *testing.T) {
	onEachKind(t, func(t *testing.T, kind string) {
		e := mustCompile(t, program(`main := probe.crash(input)`), Options{Kind: kind})
		if _, _, err := e.Eval(t.Context(), []byte("true")); err == nil || !strings.Contains(err.Error(), "crashed: as asked") {
			t.Errorf("got %v", err)
		}
		wantValue(t, e, "1", "1")
	})
}

func TestConcurrentEvaluationsStayApart(t *testing.T) {
	onEachKind(t, func(t *testing.T, kind string) {
		e := mustCompile(t, program(`main := sprintf("%d", [sum(numbers.range(1, input))])`), Options{Kind: kind})
		var group sync.WaitGroup
		for worker := range 100 {
			group.Go(func() {
				for i := range 10 {
					n := 1 + worker + 100*i
					wantValue(t, e, fmt.Sprint(n), fmt.Sprintf(`"%d"`, n*(n+1)/2))
				}
			})
		}
		group.Wait()
	})
}

func TestWasmHasOPAsInterface(t *testing.T) {
	module, err := mustCompile(t, program(`main := "a constant"`), Options{}).Wasm(t.Context())
	for _, want := range []string{"\x00asm", "opa_eval", "a constant"} {
		if err != nil || !bytes.Contains(module, []byte(want)) {
			t.Errorf("no %q in the module (%v)", want, err)
		}
	}
}
