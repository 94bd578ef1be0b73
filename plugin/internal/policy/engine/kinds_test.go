package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/version"
)

func TestOurOPAIsATestedOne(t *testing.T) {
	if !slices.Contains(testedOPA, version.Version) {
		t.Errorf("add OPA %s to testedOPA, and keep it there only if this package passes with GROUNDWALL_TEST_LONG", version.Version)
	}
}

func TestAnUntestedOPAGetsTheInterpreter(t *testing.T) {
	needWasm(t)
	defer func(real string) { version.Version = real }(version.Version)
	version.Version = "1.99.0"
	if err := Untested(); err == nil || !strings.Contains(err.Error(), "OPA 1.99.0") || slices.Contains(Kinds(), Wasm) {
		t.Errorf("the engines are %v, because %v", Kinds(), err)
	}
	for _, kind := range []string{"", Wasm} {
		e := mustCompile(t, program("main := 1"), Options{Kind: kind})
		if _, by, err := e.Eval(t.Context(), nil); by != Interpreter || e.Kind() != Interpreter || err != nil {
			t.Errorf("asked for %q: compiled for %s, decided by %s: %v", kind, e.Kind(), by, err)
		}
	}
}

func TestEvalNamesTheEngineThatHadTheLastWord(t *testing.T) {
	needWasm(t)
	e := mustCompile(t, program("main := to_number(input)"), Options{})
	for input, want := range map[string]string{`"7"`: Wasm, `"seven"`: Interpreter} {
		if _, by, _ := e.Eval(t.Context(), []byte(input)); by != want {
			t.Errorf("%s was decided by %q, want %s", input, by, want)
		}
	}
}
