package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
)

func misfits(t *testing.T, tool *Tool, arguments map[string]any) string {
	t.Helper()
	problems, err := tool.CheckArguments(t.Context(), arguments)
	if err != nil {
		t.Error(err)
	}
	return strings.Join(problems, "; ")
}

func taking(t *testing.T, schema string) *Tool {
	t.Helper()
	return newTool(t, "{name: search, inputSchema: "+schema+"}", Review{})
}

// Each level of these schemas doubles the work of validating the level below.
var filters = map[string]string{
	"alternatives": `{anyOf: [{properties: {op: {const: and}, of: {items: {$ref: "#"}}}}, {properties: {op: {const: or}, of: {items: {$ref: "#"}}}}]}`,
	"conditions":   `{if: {properties: {of: {items: {$ref: "#"}}}}, then: {properties: {of: {prefixItems: [{$ref: "#"}]}}}}`,
	"dynamic":      `{$dynamicAnchor: f, properties: {of: {items: {$dynamicRef: "#f"}}}, patternProperties: {^of: {items: {not: {not: {$dynamicRef: "#f"}}}}}}`,
}

func TestNestingCannotMultiplyTheWorkWithoutBound(t *testing.T) {
	nested := func(depth int) map[string]any {
		return yamlObject(t, strings.Repeat("{op: or, of: [", depth)+strings.Repeat("]}", depth))
	}
	for name, filter := range filters {
		tool := taking(t, filter)
		if got := misfits(t, tool, nested(10)); got != "" {
			t.Errorf("%s, 10 levels: %v", name, got)
		}
		harness.Within(t, name, 256<<20, func() {
			if got := misfits(t, tool, nested(30)); !strings.Contains(got, "over the limit") {
				t.Errorf("%s, 30 levels: %v", name, got)
			}
		})
	}
}

// chain returns definitions d0 to dn, of which each is link with the next in place of @.
func chain(n int, link, last string) (defs string) {
	for i := range n {
		defs += fmt.Sprintf("d%d: %s, ", i, strings.ReplaceAll(link, "@", fmt.Sprintf(`{$ref: "#/$defs/d%d"}`, i+1)))
	}
	return fmt.Sprintf("$defs: {%s d%d: %s}", defs, n, last)
}

func TestReferencesCannotMultiplyTheWorkWithoutBound(t *testing.T) {
	const first = `$ref: "#/$defs/d0"`
	for name, schema := range map[string]string{
		"allOf":         first + "," + chain(50, "{allOf: [@, @]}", "{type: object}"),
		"failing anyOf": first + "," + chain(50, "{anyOf: [@, @]}", "false"),
		"names":         "propertyNames: {" + first + "}," + chain(50, "{if: @, then: @}", "true"),
		"draft 7":       `$schema: "http://json-schema.org/draft-07/schema#", dependencies: {a: {` + first + "}}," + chain(50, "{allOf: [@, @]}", "{}"),
		"an anchor": `$ref: inner, ` + strings.Replace(chain(50, "{allOf: [@, @]}", "{}"), "{",
			`{"a/b": {$dynamicAnchor: x, `+first+`}, inner: {$id: inner, $dynamicRef: "#x", $defs: {x: {$dynamicAnchor: x}}}, `, 1),
	} {
		harness.Within(t, name, 256<<20, func() {
			if got := misfits(t, taking(t, "{"+schema+"}"), map[string]any{"a": true}); !strings.Contains(got, "over the limit of work") {
				t.Errorf("%s: got %q", name, got)
			}
		})
	}
}

func TestACaseVariantIsFoundBehindManyReferences(t *testing.T) {
	tool := taking(t, `{$ref: "#/$defs/d0", `+chain(20, "@", "{properties: {path: {}}}")+"}")
	if got := misfits(t, tool, map[string]any{"Path": "/etc"}); !strings.Contains(got, "differs only in case") {
		t.Errorf("got %q", got)
	}
}

func TestLimits(t *testing.T) {
	try := func(schema string, arguments map[string]any) error {
		if got := misfits(t, taking(t, schema), arguments); got != "" {
			return errors.New(got)
		}
		return nil
	}
	harness.Limits(t, []harness.Limit{
		// Each item takes 1,000 steps, and brings 128. The object and the list take one and bring 128.
		{What: "steps", Most: (1<<20 + 2*127) / (1000 - 128), Past: "over the limit of work", Try: func(n int) error {
			return try("{properties: {a: {items: {allOf: ["+strings.Repeat("{},", 999)+"]}}}}", map[string]any{"a": make([]any, n)})
		}},
		{What: "parts of a schema", Most: 20_000, Past: "limit of 20000", Try: func(n int) error {
			return try("{examples: ["+strings.Repeat("{},", n-1)+"]}", map[string]any{})
		}},
		{What: "bytes of a definition", Most: 1 << 20, Past: "limit of 1 MiB", Try: func(n int) error {
			_, err := NewTool("s", map[string]any{"name": strings.Repeat("a", n-len(`{"name":""}`))}, Review{})
			return err
		}},
	})
}

func TestABacktrackingPatternTimesOut(t *testing.T) {
	tool := taking(t, `{properties: {a: {not: {pattern: "^(?=a)(a+)+$"}}}}`)
	if got := misfits(t, tool, map[string]any{"a": strings.Repeat("a", 60) + "b"}); !strings.Contains(got, "took over 100ms") {
		t.Errorf("got %q", got)
	}
}

func TestFailuresTakeBoundedRoom(t *testing.T) {
	zeros := map[string]any{"a": slices.Repeat([]any{json.Number("0")}, 1_000_000)}
	for schema, want := range map[string]string{
		"{items: {type: string}}":                                     "the value does not fit the schema in more than 100000 places",
		"{anyOf: [{items: {type: string}}, {items: {type: number}}]}": "",
	} {
		harness.Within(t, schema, 128<<20, func() {
			if got := misfits(t, taking(t, "{properties: {a: "+schema+"}}"), zeros); got != want {
				t.Errorf("%s: got %q", schema, got)
			}
		})
	}
}

// Each of these is inside every limit, and would take minutes.
func TestTheDeadlineStopsACheck(t *testing.T) {
	for schema, value := range map[string]any{
		`{items: {pattern: "^(?=a)(a+)+$|b"}}`:                             slices.Repeat([]any{strings.Repeat("a", 14) + "b"}, 200_000),
		`{pattern: "` + strings.Repeat("[ab]{1,1000}", 10) + `c"}`:         strings.Repeat("a", 4<<20),
		"{items: {allOf: [" + strings.Repeat("{minimum: 0},", 100) + "]}}": slices.Repeat([]any{json.Number("1e999")}, 1_000_000),
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		harness.Within(t, schema[:20], 128<<20, func() {
			problems, err := taking(t, "{properties: {a: "+schema+"}}").CheckArguments(ctx, map[string]any{"a": value})
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%.40s: got %v, %v", schema, problems, err)
			}
		})
		cancel()
	}
}

func TestChecksRunSideBySide(t *testing.T) {
	tool := taking(t, "{properties: {a: {items: {type: boolean}}}}")
	var checks sync.WaitGroup
	for i := range 16 {
		checks.Go(func() {
			list := slices.Repeat([]any{true}, 20_000)
			list[i] = nil
			if got, want := misfits(t, tool, map[string]any{"a": list}), fmt.Sprintf("a.%d: got null, want boolean", i); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	checks.Wait()
}
