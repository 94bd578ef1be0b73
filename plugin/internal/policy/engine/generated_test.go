package engine

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// A generator makes JSON values from few enough parts that they often collide.
type generator struct{ *rand.Rand }

func seeded(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

var (
	likelyKeys = []string{"a", "b", "c", "a", "b", "1", "0", "deny", "", "é"}
	oddStrings = []string{
		"ab", "aba", "abcdefgh", "abcdefghi", "abcdefghabcdefgh", "abcdefghabcdefgi", "A", " a\n", "a\x00", "a\x00b",
		"\"\\", "<&>", "İß", "😀", "\uffff", "/etc/x\x01", "10", "1e2", "-1", "true",
	}
	oddNumbers = strings.Fields(`0 1 2 -1 63 64 100 1.0 1e0 -0 0.0 100.0 1e2 0.1 0.10 1e-1 0.3 0.30000000000000001 -2.5
		100.00000000000000001 4294967296 9007199254740991 -9007199254740991 9007199254740992 9007199254740993
		9223372036854775807 9223372036854775808 1e30 1e-30`)
)

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) value(depth int) any {
	switch n := g.IntN(7 + 6*min(depth, 1)); {
	case n == 0:
		return pick(g, []any{nil, true, false})
	case n <= 3:
		return json.Number(pick(g, oddNumbers))
	case n == 4:
		return pick(g, likelyKeys)
	case n <= 6:
		return pick(g, oddStrings)
	case n <= 9:
		array := make([]any, pick(g, []int{0, 1, 2, 2, 3, 5, 9}))
		for i := range array {
			array[i] = g.value(depth - 1)
		}
		return array
	}
	object := map[string]any{}
	for range g.IntN(6) {
		object[pick(g, likelyKeys)] = g.value(depth - 1)
	}
	return object
}

// generatedCount is how many inputs each differential test makes.
func generatedCount() int {
	if harness.Long() {
		return 100_000
	}
	return 10_000
}

func mustJSON(t testing.TB, v any) []byte {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const probeHelpers = `
a := input.a
b := input.b
c := input.c
all_differ(xs, y) if every x in xs { x != y }
classify(x) := "text" if is_string(x)
else := "small" if x < 2
else := x[0]
default paired(_, _) := "no"
paired([x, _], x) := "first"
paired(x, {"a": x}) := "within"
classified := classify(input.a)
nested[i][j] := m if m := input.a[i][j]
nested.z.z := 1
grouped[m] contains i if some i, m in input.a
`

// probeProgram has a rule for each probe, and runs the one that the input names.
func probeProgram(t testing.TB) (p Program, probes []string) {
	text, err := os.ReadFile("testdata/probes.txt")
	if err != nil {
		t.Fatal(err)
	}
	p = program(probeHelpers + "main := data.probes[input.probe].result")
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name := fmt.Sprint("p", len(probes))
		probes = append(probes, line)
		p.Modules[name+".rego"] = fmt.Sprintf(`package probes.%s
			import data.p.all_differ
			import data.p.classified
			import data.p.classify
			import data.p.grouped
			import data.p.nested
			import data.p.paired
			result := [x | %s] if {
				[a, b, c, k, l] := [input.a, input.b, input.c, input.k, input.l]
				[s, t, u] := [{m | some m in a}, {m | some m in b}, {m | some m in c}]
			}`, name, line)
	}
	for name, rules := range map[string]string{
		"tree.a":   "a := input.a\nb.a := input.b",
		"tree.b":   "a if is_string(input.a)\nb := {\"a\": input.c}\nf(x) := x",
		"tree.c.a": "deny contains x if some x in input.a\na := false",
		"tree.c.b": "deny contains input.b\na := input.a",
		"tree.c.c": "",
	} {
		p.Modules[name+".rego"] = "package " + name + "\n" + rules
	}
	p.Data = map[string]any{
		"stored": map[string]any{"1": "one", "a": map[string]any{"0": true, "b": nil}, "b": []any{"x", "y"}, "list": []any{"x", "y"}},
		"tree":   map[string]any{"a": map[string]any{"c": "base"}},
	}
	return p, probes
}

func TestGeneratedValues(t *testing.T) {
	needWasm(t)
	p, probes := probeProgram(t)
	e := mustCompile(t, p, Options{})
	var total comparison
	for i, probe := range probes {
		g, tally, solved := seeded(uint64(i)), comparison{}, 0
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			for n := 0; n <= generatedCount()/len(probes) && !t.Failed(); n++ {
				input := map[string]any{"probe": fmt.Sprint("p", i), "k": pick(g, likelyKeys), "l": pick(g, likelyKeys)}
				input["a"], input["b"], input["c"] = g.value(2), g.value(2), g.value(1)
				if n%4 == 0 {
					input["b"] = input["a"]
				}
				if out := tally.run(t, e, mustJSON(t, input)); len(out) > len("[]") && out[0] == '[' {
					solved++
				}
			}
			if t.Failed() || tally.values == 0 || harness.Long() && solved == 0 {
				t.Errorf("%s: %+v, %d with a solution", probe, tally, solved)
			}
		})
		total.values, total.failed, total.deferred = total.values+tally.values, total.failed+tally.failed, total.deferred+tally.deferred
	}
	t.Logf("%d probes: %+v", len(probes), total)
}

// TestLargeCollections reaches the sizes at which the guest sorts late.
func TestLargeCollections(t *testing.T) {
	needWasm(t)
	e := mustCompile(t, program(`
		members contains x if some x in input.a
		members contains [x] if some x in input.b
		mixed[x].deep := 1 if some x in input.b
		mixed[[[[[x]]]]] := 1 if some x in input.a
		main := [members, members | {x | some x in input.b}, {x: 1 | some x in input.a}, mixed] if not input.clash
		main := {k: i | some i, k in input.clash} if input.clash`), Options{})
	g, tally := seeded(1), comparison{}
	for n := range generatedCount() / 100 {
		values := make([]any, g.IntN(400))
		for i := range values {
			if values[i] = fmt.Sprint(g.IntN(1 + n*n)); i%5 == 0 {
				values[i] = []any{pick(g, oddStrings)}
			}
		}
		input := map[string]any{"a": values, "b": values[len(values)/2:]}
		if n%10 == 0 { // only the last key is repeated
			input["clash"] = append(strings.Split("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", ""), "7")
		}
		tally.run(t, e, mustJSON(t, input))
	}
	if tally.deferred > 0 || tally.failed != generatedCount()/1000 {
		t.Errorf("%+v", tally)
	}
}

// FuzzInput holds the guest's reading, ordering and writing of JSON against
// the interpreter's.
func FuzzInput(f *testing.F) {
	needWasm(f)
	for _, a := range agreements {
		f.Add([]byte(a.input))
	}
	for _, malformed := range []string{
		"", " ", "[1,]", "[,1]", "[1 2]", "[1}", `{"a":1,}`, `{"a" 1}`, `{"a"}`, "{1:2}", "{a:1}", `["a""b"]`, `"a`, `"a\`, `"\x"`, "\"\n\"",
		"01", "1.", "-", "+1", ".5", "1e", "0x1", "NaN", "nul", "nulll", `1"a"`, "[1]]", "\v1", strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001),
	} {
		f.Add([]byte(malformed))
	}
	e := mustCompile(f, program(`main := [input, {x | x := input[_]}, sprintf("%v", [input])]`), Options{})
	f.Fuzz(func(t *testing.T, input []byte) { new(comparison).run(t, e, input) })
}
