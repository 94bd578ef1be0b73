package canon

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/groundwall/groundwall/internal/harness"
)

func TestMarshalPassesTheRFC8785Vectors(t *testing.T) {
	dir := harness.Data(t, "vectors/jcs")
	inputs, _ := filepath.Glob(filepath.Join(dir, "input", "*.json"))
	if len(inputs) == 0 {
		t.Fatalf("no vectors in %s", dir)
	}
	for _, path := range inputs {
		input, _ := os.ReadFile(path)
		want, _ := os.ReadFile(filepath.Join(dir, "output", filepath.Base(path)))
		v, err := ParseDocument(input)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Marshal(v); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s:\n got %s, %v\nwant %s", filepath.Base(path), got, err, want)
		}
		if hash, _ := Hash(v); hash != Sum(want) {
			t.Errorf("%s: the hash is not that of the canonical form", filepath.Base(path))
		}
	}
}

var refused = map[string]string{
	``:                              "empty",
	`{"a":1,"a":2}`:                 `duplicate key "a"`,
	`{"a":1,"\u0061":2}`:            `duplicate key "a"`,
	`{"a":1,"A":2}`:                 "differ only in case",
	`{"A":1,"a":2}`:                 "differ only in case",
	`{"aB":1,"Ab":2}`:               "differ only in case",
	`{"x":{"params":1,"paramſ":2}}`: "differ only in case",
	`{"k":1,"\u212a":2}`:            "differ only in case",
	"{\"p\":\"a\xc1b\"}":            "UTF-8",
	`"\ud800"`:                      "surrogate",
	`18446744073709551617`:          "inexact",
	`9007199254740993.0`:            "inexact",
	`[100.00000000000000001]`:       "inexact",
	`1e-400`:                        "inexact",
	`1e400`:                         "out of range",
	`{"amount":9`:                   "cut short",
	`{"a":"b`:                       "cut short",
	`[`:                             "cut short",
	`{} {}`:                         "more text",
	"{\n'a':1}":                     "line 2",
	strings.Repeat("[", 65) + strings.Repeat("]", 65): "deeper than the limit of 64",
}

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range refused {
		if v, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, %v; want an error with %q", text, v, err, want)
		}
	}
	if _, err := Parse(bytes.Repeat([]byte(" "), MaxCallBytes+1)); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Errorf("an oversize text gave %v", err)
	}
	if _, err := Parse([]byte(strings.Repeat("[", 64) + strings.Repeat("]", 64))); err != nil {
		t.Errorf("nesting at the limit gave %v", err)
	}
}

func TestParseGivesOneSpellingOfANumber(t *testing.T) {
	for text, want := range map[string]json.Number{
		"100": "100", "100.0": "100", "1e2": "100", "1E+2": "100", "0.10": "0.1", "-0": "0", "0e999999999999": "0",
		"-12.5": "-12.5", "9007199254740992": "9007199254740992", "1e21": "1e+21", "0.0000001": "1e-7",
	} {
		if got, err := Parse([]byte(text)); err != nil || got != want {
			t.Errorf("Parse(%s) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestEncodeKeepsWhatMarshalRounds(t *testing.T) {
	v := []any{json.Number("0.10000000000000000001"), json.Number("1.0")}
	exact, _ := Encode(v)
	rounded, _ := Marshal(v)
	if string(exact) != "[0.10000000000000000001,1]" || string(rounded) != "[0.1,1]" {
		t.Errorf("Encode gave %s, and Marshal %s", exact, rounded)
	}
}

func TestFilesAreReadAsMeant(t *testing.T) {
	const want = `{"day":"2026-01-02","mode":"off","n":9007199254740993,"name":"Øre 世界 🙂"}`
	yaml := "name: Øre 世界 🙂\nmode: off\nday: 2026-01-02\nn: 9007199254740993\n"
	wide := func(text string, big bool) (b []byte) {
		for _, unit := range utf16.Encode([]rune(text)) {
			if big {
				unit = unit<<8 | unit>>8
			}
			b = append(b, byte(unit), byte(unit>>8))
		}
		return b
	}
	for _, text := range []string{want + "\n", yaml, "---\n" + yaml + "---\n", "<<: {mode: 'off', n: 1}\n" + strings.Replace(yaml, "mode: off\n", "", 1)} {
		for name, file := range map[string][]byte{
			"plain":        []byte(text),
			"BOM and CRLF": []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")),
			"UTF-16LE":     wide("\ufeff"+text, false),
			"UTF-16BE":     wide("\ufeff"+text, true),
		} {
			v, err := ParseFile(file)
			if got, _ := Encode(v); err != nil || string(got) != want {
				t.Errorf("%s of %q: %s, %v", name, text, got, err)
			}
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := byte('1'); i <= '9'; i++ {
		laughs += "a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+", ", 10) + "]\n"
	}
	for text, want := range map[string]string{
		"a: 1\na: 2\n":          `line 2: duplicate key "a"`,
		"a: 1\n---\nb: 2\n":     "second YAML document",
		"a: .inf\n":             "not a finite number",
		"a:\n\tb: 1\n":          "spaces, not tabs",
		"```json\n{}\n```":      "Markdown fence",
		"// tools\n{}":          "comment",
		"{\x00}\x00":            "save it as UTF-8",
		"\xff\xfe\x00\x00{\x00": "save it as UTF-8",
		laughs:                  "aliases add more",
	} {
		if _, err := ParseFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseFile(%.40q) gave %v; want %q", text, err, want)
		}
	}
}

func TestLine(t *testing.T) {
	text := []byte("tools:\n  pay:\n    tags:\n      - a\n      - b\n")
	for path, want := range map[string]int{"tools": 1, "tools pay tags 1": 5, "tools pay missing": 2} {
		if got := Line(text, strings.Fields(path)); got != want {
			t.Errorf("Line(%s) = %d, want %d", path, got, want)
		}
	}
}

// What parses has a canonical form that parses to itself.
func FuzzParse(f *testing.F) {
	for text := range refused {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"b":[1e2,-0.50,"\u2028<"],"\ud83d\ude02":null,"\ufb33":true}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = ParseFile(text)
		v, err := Parse(text)
		if err != nil {
			return
		}
		if !json.Valid(text) {
			t.Fatalf("accepted %q", text)
		}
		first, err := Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(first)
		if second, _ := Marshal(again); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("%s became %s, %v", first, second, err)
		}
	})
}

func TestIntegersOf64BitsAreExact(t *testing.T) {
	const text = `[1790000000000000007,-9223372036854775808,18446744073709551615,9007199254740993]`
	v, err := Parse([]byte(text))
	if written, _ := Marshal(v); err != nil || string(written) != text {
		t.Errorf("got %s, %v", written, err)
	}
	const rounded = `[1790000000000000000,-9223372036854776000,18446744073709552000,9007199254740992]`
	if hash, _ := RoundedHash(v); hash != Sum([]byte(rounded)) {
		t.Error("the hashes of a registry have changed")
	}
}
