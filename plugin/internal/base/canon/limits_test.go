package canon

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

func nest(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }

func quoted(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }

// aliases returns YAML that repeats a value n times.
func aliases(value string, n int) string {
	return "a: &a " + value + "\nb: [" + strings.Repeat("*a,", n) + "]"
}

func TestLimits(t *testing.T) {
	reading := func(parse func([]byte) (any, error), text func(n int) string) func(int) error {
		return func(n int) error {
			_, err := parse([]byte(text(n)))
			return err
		}
	}
	compact := func(b []byte) (any, error) { return Compact(json.RawMessage(b)) }
	nested := func(n int) string { return nest(n, "") }
	harness.Limits(t, []harness.Limit{
		{What: "bytes of a call", Most: 4 << 20, Past: "limit of 4 MiB", Try: reading(Parse, quoted)},
		{What: "levels of a call", Most: 64, Past: "limit of 64", Try: reading(Parse, nested)},
		{What: "bytes of JSON", Most: 256 << 20, Past: "limit of 256 MiB", Try: reading(ParseDocument, quoted), Long: true},
		{What: "bytes of YAML", Most: 256 << 20, Past: "limit of 256 MiB", Try: reading(ParseYAML, quoted), Long: true},
		{What: "levels of JSON", Most: 256, Past: "limit of 256", Try: reading(ParseDocument, nested)},
		{What: "levels of YAML", Most: 256, Past: "limit of 256", Try: reading(ParseYAML, nested)},
		{What: "levels through an alias", Most: 256, Past: "limit of 256", Try: reading(ParseYAML, func(n int) string {
			return aliases(nest(n-2, "1"), 1)
		})},
		{What: "values from aliases", Most: 1_000_000, Past: "aliases add more", Try: reading(ParseYAML, func(n int) string {
			return aliases("["+strings.Repeat("x,", 999)+"]", n/1000) + "\nc: &c x\nd: [" + strings.Repeat("*c,", n%1000) + "]"
		})},
		{What: "aliases of a text of 64 KiB", Most: 256, Past: "16 MiB", Try: reading(ParseYAML, func(n int) string {
			return aliases(strings.Repeat("x", 64<<10), n)
		})},
		{What: "aliases of a key of 64 KiB", Most: 256, Past: "16 MiB", Try: reading(ParseYAML, func(n int) string {
			return aliases("{? "+strings.Repeat("x", 64<<10)+` : ""}`, n)
		})},
		{What: "levels of a result", Most: 512, Past: "limit of 512", Try: reading(compact, nested)},
		{What: "digits in a result", Most: 10_000, Past: "a number is over", Try: reading(compact, func(n int) string { return strings.Repeat("7", n) })},
		{What: "an exponent in a result", Most: 999, Past: "a number is over", Try: reading(compact, func(n int) string { return fmt.Sprint("1e-", n) })},
	})
}

func TestAliasesCannotMultiplyAFile(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for name, text := range map[string]string{
		"a text":   aliases(long, 20_000),
		"a number": aliases(strings.Repeat("7", 300)+"."+strings.Repeat("7", 100_000), 20_000),
		"a merge":  "a: &a {k: " + long + "}\nb: [" + strings.Repeat("{<<: *a},", 20_000) + "]",
		"itself":   "a: &a [*a, *a]",
	} {
		var err error
		harness.Within(t, name, 128<<20, func() { _, err = ParseYAML([]byte(text)) })
		if err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestACommaDoesNotCutANumberSilently(t *testing.T) {
	if _, err := ParseYAML([]byte("a: 1\nb: {at_least: 1,000}")); err == nil || !strings.Contains(err.Error(), "line 2: inside braces, the comma ends the number in 1,000") {
		t.Errorf("got %v", err)
	}
	if _, err := ParseYAML([]byte("{a: 1,200: ok, b: 1, 404}")); err != nil {
		t.Errorf("keys that are numbers: %v", err)
	}
}

func TestCompact(t *testing.T) {
	for text, want := range map[string]string{
		` { "b" : [1.0, 1e2, 9007199254740993], "a": "\u00e9<" } `: `{"b":[1,100,9007199254740993],"a":"é<"}`,
		"[\"\\ud83d\", \"\xff\"]":                                  "[\"\ufffd\",\"\ufffd\"]",
		``:                                                         `null`,
		`{"a":1,"a":2}`:                                            `line 1: duplicate key "a"`,
		`[1`:                                                       `the JSON is cut short`,
		`1 2`:                                                      `line 1: more text follows the JSON value`,
	} {
		var raw json.RawMessage
		got, err := Compact(append(raw, text...))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("Compact(%s) = %s, want %s", text, got, want)
		}
	}
}

func TestExpandStopsAtItsCount(t *testing.T) {
	const text = `{"a":[1,2],"b":3}`
	for n, want := range map[int]string{1: `{}`, 3: `{"a":[1]}`, 4: `{"a":[1,2]}`, 5: text, 6: text} {
		v, whole, err := Expand(json.RawMessage(text), n)
		if got, _ := Encode(v); err != nil || string(got) != want || whole != (want == text) {
			t.Errorf("%d values: got %s, %v, %v; want %s", n, got, whole, err, want)
		}
	}
}
