package clientconfig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/groundwall/groundwall/internal/harness"
)

func parse(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Parse(path, []byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return f
}

func describe(servers []Server) string {
	var lines []string
	for _, s := range servers {
		e := s.Endpoint
		if s.Problem != nil {
			lines = append(lines, s.Name+": "+s.Problem.Error())
		} else if e.URL != "" {
			lines = append(lines, fmt.Sprint(s.Name, " ", e.URL, " ", e.Header, " ", s.Client))
		} else {
			lines = append(lines, fmt.Sprintf("%s %q %q %s", s.Name, e.Command, e.Env, e.Dir))
		}
	}
	return strings.Join(lines, "\n")
}

func TestEntriesAsClientsHaveThem(t *testing.T) {
	project := t.TempDir()
	harness.Write(t, filepath.Join(project, ".env"), "A=file\nexport B='two words'\n")
	for name, value := range map[string]string{"HOME": "/home/me", "SET": "value", "GROUNDWALL_CLIENT_INPUT_API_KEY": "typed"} {
		t.Setenv(name, value)
	}
	for entry, want := range map[string]string{
		`{"command": "run", "args": ["--port", 80, true], "env": {"N": 1, "GONE": null}}`:       `["run" "--port" "80" "true"] ["GONE=" "N=1"] PROJECT`,
		`{"command": "no-such-launcher -y 'a b'"}`:                                              `["no-such-launcher" "-y" "a b"]`,
		`{"command": "~/run", "args": ["${workspaceFolder}${/}a"], "cwd": "sub"}`:               `["/home/me/run" "PROJECT/a"] [] PROJECT/sub`,
		`{"command": "run", "args": ["${SET}", "${env:SET}", "${UNSET:-x}", "Key:${ITS_OWN}"]}`: `["run" "value" "value" "x" "Key:${ITS_OWN}"]`,
		`{"command": "run", "envFile": "${workspaceFolder}/.env", "env": {"A": "own"}}`:         `["A=own" "B=two words"]`,
		`{"command": "run", "env": {"K": "${input:api-key}", "D": "${input:region}"}}`:          `["D=eu" "K=typed"]`,
		`{"type": "streamable-http", "url": "https://a.test/", "headers": {"x-key": "${SET}"}}`: `https://a.test/ map[X-Key:[value]]`,
		`{"url": "https://a.test/", "auth": {"CLIENT_ID": "c", "CLIENT_SECRET": "${env:SET}"}}`: `{c value 0}`,
		`{"url": "https://a.test/", "oauth": {"clientId": "c", "callbackPort": 8080}}`:          `{c  8080}`,

		`{"command": "run", "env": {"K": "${input:other}"}}`:           "set GROUNDWALL_CLIENT_INPUT_OTHER",
		`{"url": "https://a.test/", "headers": {"K": "${UNSET}"}}`:     "${UNSET} is not set",
		`{"type": "sse", "url": "https://a.test/sse"}`:                 "only stdio and Streamable HTTP",
		`{"command": "run", "disabled": true}`:                         "disabled",
		`{"command": "run", "sandboxEnabled": true}`:                   "only the client can",
		`{"command": "/bin/groundwall", "args": ["proxy", "--", "x"]}`: "a proxy of its own",
		`{"command": "run", "args": "-y x"}`:                           "args has the wrong shape",
		`{"command": "run", "command": "other"}`:                       "duplicate key",
		`{"command": "run", "envFile": "absent"}`:                      "no such file",
		`{}`:    "neither a command nor a url",
		`"run"`: "the entry has the wrong shape",
	} {
		f := parse(t, filepath.Join(project, ".vscode/mcp.json"), `{"inputs": [{"id": "region", "default": "eu"}], "servers": {"s": `+entry+`}}`)
		if got := strings.ReplaceAll(describe(f.Servers()), project, "PROJECT"); !strings.Contains(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", entry, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, want = `{"mcpServers": {"Team Mail": {"command": "mail"}}}`, `team-mail ["mail"] [] `
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, wide, "\ufeff" + clean + "\r\n", "// mine\n" + clean + " // end",
		`{"mcp": {"servers": {/* a */ "Team Mail": {"command": "mail",},},}}`,
		`{"mcp.servers": {"Team Mail": {"command": "mail"}}, "mcpServers": null}`,
	} {
		if got := describe(parse(t, "settings.json", text).Servers()); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "[]": "not a JSON object", `{"mcpServers": []}`: `"mcpServers" is not an object`, "{\n“a”: 1}": "line 2",
		`{"servers": {"a": {}, "a": {}}}`: `"a" appears twice`, `{"servers": {}, "servers": {}}`: "appears twice", "{\"a\": \"\xe9\"}": "not in UTF-8",
	} {
		if _, err := Parse("settings.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if got := describe(parse(t, "a.json", `{"servers": {"a b": {"command": "x"}, "A-B": {"command": "y"}}}`).Servers()); !strings.Contains(got, `too like that of "a b"`) {
		t.Errorf("got %s", got)
	}
}

func TestProjectsHaveTheirOwnServers(t *testing.T) {
	f := parse(t, ".claude.json", `{"mcpServers": {"db": {"command": "all"}, "time": {"command": "time"}}, "projects": {
		"/shop": {"mcpServers": {"db": {"command": "shop"}}}, "/blog": {"mcpServers": {"cms": {"command": "blog"}}}, "/new": {}}}`)
	for folder, want := range map[string]string{"/shop/src": "time shop", "/shopping": "all time", "/blog": "all time blog"} {
		var got []string
		for _, s := range f.ServersIn(folder) {
			got = append(got, s.Endpoint.Command...)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("in %s: got %q, want %s", folder, got, want)
		}
	}
}

// Whichever servers move, the file stays in its own dialect, keeps its comments, and can get them back.
func TestMoveAndRestore(t *testing.T) {
	const a, b, c = `"a": {"command": "a"}`, `"b": {"command": "b" /* inner */}`, `"c": {"command": "c"}`
	plain := strings.ReplaceAll(`{"mcpServers":{`+a+`,`+b+`,`+c+`},"other":1}`, " /* inner */", "")
	for _, text := range []string{
		plain,
		"{\r\n\t\"servers\": {\r\n\t\t// one\r\n\t\t" + a + ", // two\r\n\t\t" + b + ",\r\n\t\t/* three */ " + c + ",\r\n\t}\r\n}",
		"{\"servers\": { // one\n" + a + ", /* two */ " + b + ", // three\n" + c + "}}",
	} {
		for choice := 1; choice < 8; choice++ {
			f, chosen := parse(t, "a.json", text), map[Key]bool{}
			for i, s := range f.Servers() {
				if choice>>i&1 == 1 {
					chosen[s.Key] = true
				}
			}
			moved, err := f.Move(chosen, &Guard{Label: "guard", Entry: map[string]any{"command": "groundwall", "args": []any{"proxy", "--servers", "/adopted/1/s.json"}}})
			if err != nil {
				t.Fatal(err)
			}
			after := parse(t, "a.json", string(f.Bytes()))
			if len(after.Servers()) != 4-len(chosen) || len(moved.Servers()) != len(chosen) || after.Guard() == nil {
				t.Fatalf("%03b:\n%s\n%s", choice, after.Raw, moved.Raw)
			}
			after.Restore(moved, after.Guard())
			back := parse(t, "a.json", string(after.Bytes()))
			if len(back.Servers()) != 3 || back.Guard() != nil || text == plain && (!json.Valid(after.Raw) || !json.Valid(back.Raw)) {
				t.Errorf("%03b:\n%s\n%s", choice, after.Raw, back.Raw)
			}
			for _, comment := range []string{"one", "two", "three", "inner", "\r\n"} {
				if strings.Contains(text, comment) && (!strings.Contains(string(back.Raw), comment) || comment != "inner" && !strings.Contains(string(after.Raw), comment)) {
					t.Errorf("%03b: %q is lost from\n%s\n%s", choice, comment, after.Raw, back.Raw)
				}
			}
		}
	}
}

func TestLimits(t *testing.T) {
	try := func(text string) error {
		_, err := Read(harness.Write(t, filepath.Join(t.TempDir(), "a.json"), text))
		return err
	}
	harness.Limits(t, []harness.Limit{
		{What: "servers", Most: 256, Past: "limit of 256", Try: func(n int) error {
			text := `{"servers": {`
			for i := range n {
				text += fmt.Sprintf(`"s%d": {},`, i)
			}
			return try(text + "}}")
		}},
		{What: "nesting", Most: 10_000, Past: "limit of 10000", Try: func(n int) error {
			return try(`{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}")
		}},
		{What: "bytes", Most: 64 << 20, Past: "limit of 64 MiB", Long: true, Try: func(n int) error { return try("{}" + strings.Repeat(" ", n-2)) }},
	})
}

func TestACommentHidesNoNesting(t *testing.T) {
	for _, level := range []string{`/*"*/[/*"*/`, `[/*]*/`, "[//]\n"} {
		if _, err := Parse("mcp.json", []byte(strings.Repeat(level, maxNesting+1))); err == nil || !strings.Contains(err.Error(), "nested deeper") {
			t.Errorf("%q: %v", level, err)
		}
	}
}
