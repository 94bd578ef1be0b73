package toollist

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

const (
	schema = `{"type":"object","properties":{"to":{"type":"array","items":{"type":"string"},"minItems":1}},"required":["to"]}`
	head   = `"name":"send","description":"Send mail"`
	send   = `{` + head + `,"inputSchema":` + schema + `}`
)

// dialects are one tool, as each source writes it.
var dialects = map[string]string{
	"MCP result":       `{"tools":[` + send + `]}`,
	"MCP array":        `[` + send + `]`,
	"MCP envelope":     `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + send + `],"ttlMs":0}}`,
	"MCP event":        "event: message\r\ndata: " + `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + send + "]}}\r\n\r\n",
	"MCP pages":        `[{"tools":[],"nextCursor":""},{"tools":[` + send + `]}]`,
	"one tool":         send,
	"listed twice":     `[` + send + `,` + send + `]`,
	"with its server":  `[{"server":"mail",` + send[1:] + `]`,
	"OpenAI Chat":      `{"model":"m","tools":[{"type":"function","function":{` + head + `,"strict":true,"parameters":` + schema + `}}]}`,
	"OpenAI functions": `{"functions":[{` + head + `,"parameters":` + schema + `}]}`,
	"OpenAI Responses": `[{"type":"web_search"},{"type":"function",` + head + `,"parameters":` + schema + `}]`,
	"OpenAI namespace": `[{"type":"namespace","name":"mail","description":"x","tools":[{"type":"function",` + head + `,"parameters":` + schema + `}]}]`,
	"Anthropic":        `[{"type":"custom",` + head + `,"input_schema":` + schema + `,"cache_control":{"type":"ephemeral"}}]`,
	"Gemini": `{"tools":[{"googleSearch":{}},{"functionDeclarations":[{` + head + `,"parameters":{"type":"OBJECT","propertyOrdering":["to"],
		"properties":{"to":{"type":"ARRAY","items":{"type":"STRING"},"minItems":"1"}},"required":["to"]}}]}]}`,
	"Gemini from Python": `[{"function_declarations":[{` + head + `,"behavior":null,"parameters":{"type":"OBJECT","enum":null,
		"properties":{"to":{"type":"ARRAY","items":{"type":"STRING"},"min_items":1}},"required":["to"]}}]}]`,
	"Gemini JSON Schema": `{"functionDeclarations":[{` + head + `,"parametersJsonSchema":` + schema + `}]}`,
	"Bedrock":            `{"toolConfig":{"tools":[{"toolSpec":{` + head + `,"inputSchema":{"json":` + schema + `}}},{"cachePoint":{"type":"default"}}]}}`,
	"YAML with a BOM":    "\ufefftools:\r\n  - name: send\r\n    description: Send mail\r\n    inputSchema: " + schema + "\r\n",
}

func mustRead(t *testing.T, text string) *List {
	t.Helper()
	l, err := Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func canonical(t *testing.T, v any) string {
	t.Helper()
	if text, ok := v.(string); ok {
		var err error
		if v, err = canon.ParseDocument([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	text, err := canon.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryDialectGivesTheSameDefinition(t *testing.T) {
	for name, text := range dialects {
		t.Run(name, func(t *testing.T) {
			l := mustRead(t, text)
			pins, err := l.Pins("mail")
			if err != nil || len(pins["mail"].Tools) != 1 || l.Partial {
				t.Fatalf("got %v, %v, partial %v", pins, err, l.Partial)
			}
			if got, want := canonical(t, pins["mail"].Tools["send"].Definition), canonical(t, send); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestSchemasAcceptWhatTheirDialectDoes(t *testing.T) {
	for _, c := range []struct{ name, tool, good, bad string }{
		{"free text", `{"type":"custom","custom":{"name":"t"}}`, `{"input":"ls"}`, `{}`},
		{"nullable", `{"name":"t","parameters":{"type":"OBJECT","properties":{"a":{"type":"STRING","nullable":true}}}}`, `{"a":null}`, `{"a":1}`},
		{"integer enum", `{"name":"t","parameters":{"type":"OBJECT","properties":{"a":{"type":"INTEGER","enum":["101"]}}}}`, `{"a":101}`, `{"a":102}`},
		{"Vertex refs", `{"name":"t","parameters":{"properties":{"ref":{"ref":"#/defs/n"}},"defs":{"n":{"type":"NUMBER"}}}}`, `{"ref":1}`, `{"ref":"1"}`},
	} {
		pins, err := mustRead(t, "["+c.tool+"]").Pins("s")
		if err != nil {
			t.Fatal(err)
		}
		tool, err := registry.NewTool("s", pins["s"].Tools["t"].Definition, registry.Review{})
		if err != nil {
			t.Fatal(err)
		}
		for text, valid := range map[string]bool{c.good: true, c.bad: false} {
			v, _ := canon.Parse([]byte(text))
			if problems, _ := tool.CheckArguments(t.Context(), v.(object)); (len(problems) == 0) != valid {
				t.Errorf("%s: %s got %q", c.name, text, problems)
			}
		}
	}
}

func TestFilesThatAreNotLists(t *testing.T) {
	for text, want := range map[string]string{
		``:                                    "empty",
		`{"name":"my-package","version":"1"}`: "found no tools",
		`just words`:                          "found no tools",
		`{"tools":[{"name":"a"`:               "cut short",
		`{"swagger":"2.0","paths":{}}`:        "Swagger 2.0",
		`{"jsonrpc":"2.0","id":1,"error":{"code":-1,"message":"no session"}}`: "no session",
	} {
		if _, err := Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestBadItemsAreNotedAndTheRestKept(t *testing.T) {
	l := mustRead(t, `[`+send+`, 7, {"description":"nameless"}, {"name":"twin","description":"a"}, {"name":"twin","description":"b"},
		{"name":"huge","description":"`+strings.Repeat("x", registry.MaxDefinitionBytes)+`"}]`)
	pins, err := l.Pins("s")
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Collect(maps.Keys(pins["s"].Tools)); !slices.Equal(got, []string{"send"}) || len(l.Notes) != 4 {
		t.Errorf("pinned %q, noted %q", got, l.Notes)
	}
}

func TestChoosingServers(t *testing.T) {
	const two = `[{"server":"mail","name":"a"},{"server":"chat","name":"a"}]`
	for _, c := range []struct{ list, server, want string }{
		{two, "", "chat mail"},
		{two, "mail", "mail"},
		{two, "mial", `did you mean "mail"`},
		{`[{"name":"a"}]`, "", "pass --server"},
		{`[{"server":"../up","name":"a"}]`, "", "server name"},
		{`[{"server":"s","name":"a"},{"name":"a"}]`, "s", "both with its server and without"},
	} {
		pins, err := mustRead(t, c.list).Pins(c.server)
		got := strings.Join(slices.Sorted(maps.Keys(pins)), " ")
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s as %q: got %q, %v; want %q", c.list, c.server, got, err, c.want)
		}
	}
}
