package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
)

var refused = []struct {
	name, in string
	code     int
	id       string
}{
	{"cut short", `{"jsonrpc":`, CodeParse, ""},
	{"empty", ``, CodeParse, ""},
	{"two messages", `{"jsonrpc":"2.0","method":"a"}{"jsonrpc":"2.0","method":"b"}`, CodeParse, ""},
	{"batch", "\n " + `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, CodeInvalidRequest, ""},
	{"scalar", `7`, CodeInvalidRequest, ""},
	{"method twice", `{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}`, CodeInvalidRequest, "1"},
	{"method twice, escaped", `{"jsonrpc":"2.0","id":1,"method":"ping","m\u0065thod":"tools/call"}`, CodeInvalidRequest, "1"},
	{"deep duplicate", `{"jsonrpc":"2.0","id":"x","method":"a","params":{"b":{"c":1,"c":2}}}`, CodeInvalidRequest, `"x"`},
	{"method in capitals", `{"jsonrpc":"2.0","id":1,"result":{},"Method":"tools/call"}`, CodeInvalidRequest, "1"},
	{"long s", `{"jsonrpc":"2.0","id":1,"method":"a","params":{},"paramſ":{}}`, CodeInvalidRequest, "1"},
	{"request and result", `{"jsonrpc":"2.0","id":1,"method":"a","result":{}}`, CodeInvalidRequest, "1"},
	{"method in an array", `{"jsonrpc":"2.0","id":1,"method":["tools/call"]}`, CodeInvalidRequest, "1"},
	{"params by position", `{"jsonrpc":"2.0","id":1,"method":"a","params":[1]}`, CodeInvalidRequest, "1"},
	{"fractional id", `{"jsonrpc":"2.0","id":1.0,"method":"a"}`, CodeInvalidRequest, ""},
	{"long id", `{"jsonrpc":"2.0","id":"` + strings.Repeat("x", maxID) + `","method":"a"}`, CodeInvalidRequest, ""},
	{"no version", `{"id":1,"method":"a"}`, CodeInvalidRequest, "1"},
	{"deep", `{"jsonrpc":"2.0","id":1,"method":"a","params":{"a":` + strings.Repeat("[", 20000), CodeParse, "1"},
	{"NaN, then the id", `{"result":{"a":[NaN,"}"]},"jsonrpc":"2.0","id":"x"}`, CodeParse, `"x"`},
	{"the id, then Infinity", `{"id":1,"result":-Infinity}`, CodeParse, "1"},
	{"cut inside its result", `{"jsonrpc":"2.0","id":1,"result":{"text":"a`, CodeParse, "1"},
	{"a line of a log", `{"level":"info","id":1}`, CodeInvalidRequest, ""},
}

func TestParseRefuses(t *testing.T) {
	for _, c := range refused {
		_, err := Parse([]byte(c.in))
		fault, ok := errors.AsType[*Fault](err)
		if !ok || fault.Code != c.code || string(fault.ID) != c.id {
			t.Errorf("%s: got %+v, want code %d and id %q", c.name, fault, c.code, c.id)
		}
	}
}

func TestEditKeepsOtherBytes(t *testing.T) {
	const arguments = `{ "n": 9007199254740993, "s": "<\u00d8re 世界 \ud83d>", "f": 1.0 }`
	m, err := Parse([]byte(`{"id":9007199254740993,"x":[1, 2],"jsonrpc":"2.0","method":"a","params":{"arguments":` + arguments + `,"_meta":{"k":1}}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := string(m.With("params", m.Params.Without("_meta")).Raw)
	want := `{"id":9007199254740993,"x":[1, 2],"jsonrpc":"2.0","method":"a","params":{"arguments":` + arguments + `}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !m.Meta().Has("k") {
		t.Error("the edit changed the original")
	}
}

func TestKey(t *testing.T) {
	key := func(s string) string { return Key(json.RawMessage(s)) }
	if key(`1`) == key(`"1"`) || key(`9007199254740993`) == key(`9007199254740992`) {
		t.Error("different ids share a key")
	}
	if key(`"é"`) != key(`"\u00e9"`) {
		t.Error("one id has two keys")
	}
}

func TestLineCannotHideASecondMessage(t *testing.T) {
	m, err := Parse([]byte("{\"jsonrpc\":\"2.0\",\"method\":\"a\",\"params\":\r{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\"}\n}"))
	if err != nil {
		t.Fatal(err)
	}
	if line := m.Line(); bytes.IndexAny(line, "\r\n") != len(line)-1 {
		t.Errorf("more than one line: %q", line)
	}
}

func TestMirror(t *testing.T) {
	for _, name := range []string{"read", "Øre 世界", " padded", "a\r\nb", "=?base64?eA==?="} {
		m := Request([]byte("1"), "tools/call", Object{}.With("name", name))
		h := http.Header{}
		Mirror(h, m)
		if err := CheckMirror(h, m); err != nil || strings.ContainsAny(h.Get(HeaderName), "\r\nØ ") {
			t.Errorf("%q travels as %q: %v", name, h.Get(HeaderName), err)
		}
		if CheckMirror(h, m.With("params", m.Params.With("name", "wipe"))) == nil || CheckMirror(h, m.With("method", "ping")) == nil {
			t.Errorf("%q: a mismatch passed", name)
		}
	}
}

// FuzzParse checks that what we accept means the same to encoding/json, which
// folds case and lets the last key win, and survives being put on a line.
func FuzzParse(f *testing.F) {
	for _, c := range refused {
		f.Add([]byte(c.in))
	}
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"x"}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"x"}}`))
	f.Fuzz(func(t *testing.T, b []byte) {
		m, err := Parse(b)
		if err != nil {
			return
		}
		var other struct{ Method string }
		if err := json.Unmarshal(b, &other); err != nil || other.Method != m.Method {
			t.Fatalf("we read method %q, encoding/json %q (%v)", m.Method, other.Method, err)
		}
		again, err := Parse(m.With("jsonrpc", "2.0").Line())
		if err != nil || again.Method != m.Method || !bytes.Equal(again.ID, m.ID) {
			t.Fatalf("written again, it reads as %+v (%v)", again, err)
		}
	})
}
