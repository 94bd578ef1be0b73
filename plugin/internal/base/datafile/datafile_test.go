package datafile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

func TestSetChangesOnlyItsOwnLines(t *testing.T) {
	const added = "a:\n  b: [x, two words]\n"
	for name, c := range map[string]struct{ text, want string }{
		"no file":        {"", added},
		"only a comment": {"# ours", "# ours\n" + added},
		"a marker":       {"---\n", "---\n" + added},
		"another key":    {"# ours\nz:   1 # kept\n\n# last\n", "# ours\nz:   1 # kept\n" + added + "\n# last\n"},
		"a sibling":      {"a:\n    c:\n    - 1\n\n# next\nz: 1\n", "a:\n    c:\n    - 1\n    b: [x, two words]\n\n# next\nz: 1\n"},
		"a list":         {"a:\n  b:\n  - x\n  c: 1\n", "a:\n  b: [x, two words]\n  c: 1\n"},
		"a comment":      {"a:\n  b: [x] # why\n", "a:\n  b: [x, two words] # why\n"},
		"a null":         {"a:\nz: 1\n", added + "z: 1\n"},
		"flow":           {"a: {c: 1}\n\nz: 1\n", "a: {b: [x, two words], c: 1}\n\nz: 1\n"},
		"from Windows":   {"\ufeffz: 1\r\n", "\ufeffz: 1\r\na:\r\n  b: [x, two words]\r\n"},
		"an alias":       {"z: &z {c: 1}\na: *z\n", "z: &z {c: 1}\n" + added + "  c: 1\n"},
	} {
		got, err := Set("data.yaml", []byte(c.text), []string{"a", "b"}, []any{"x", "two words"})
		if string(got) != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if got, err := Set("data.json", []byte(`{"z":1.50}`), []string{"a"}, "<"); string(got) != "{\n  \"a\": \"<\",\n  \"z\": 1.50\n}\n" {
		t.Errorf("JSON: got %q, %v", got, err)
	}
}

func TestSetRefusesWhatItCannotEditAlone(t *testing.T) {
	for text, want := range map[string]string{
		"a: &a\n  b: 1\nz: *a\n":       "anchors",
		"\xff\xfez\x00:\x00 \x001\x00": "UTF-8",
		"a: [":                         "data.yaml",
	} {
		if _, err := Set("data.yaml", []byte(text), []string{"a", "b"}, "x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestEditKeepsALinkAndItsPermissions(t *testing.T) {
	dir, shared := t.TempDir(), filepath.Join(t.TempDir(), "shared")
	if err := errors.Join(os.WriteFile(shared, []byte("\xff\xfez\x00:\x00 \x001\x00"), 0o600), os.Symlink(shared, filepath.Join(dir, "data.yml"))); err != nil {
		t.Fatal(err)
	}
	_, err := Edit(dir, "", Change{[]string{"a"}, true, "Why."}, Change{[]string{"z"}, false, "It is not new."})
	text, _ := os.ReadFile(shared)
	if info, _ := os.Stat(shared); err != nil || string(text) != "z: false\n# Why.\na: true\n" || info.Mode() != 0o600 {
		t.Errorf("got %q with the mode %v, and %v", text, info.Mode(), err)
	}
}

func TestTextStaysText(t *testing.T) {
	values := []any{nil, true, json.Number("12345678901234567890123"), json.Number("1e3"), map[string]any{}, []any{}}
	for _, text := range []string{"", "no", "NULL", "1.0", "2026-01-01", "a: b", "- a", "a #b", "a\n---\nb: c", "*a", "<<", "\x00\x1b\u0085\u2028\ufeff", " a ", strings.Repeat("long  words ", 40)} {
		values = append(values, text, map[string]any{text: text})
	}
	text, err := YAML("all", values)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := canon.ParseYAML(text); !reflect.DeepEqual(At(got, "all"), any(values)) {
		t.Errorf("%s reads as %v, %v", text, got, err)
	}
}
