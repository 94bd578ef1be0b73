package call

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var dialects = map[string]string{
	"ours":             `{"tool":"pay","arguments":{"amount":1e2}}`,
	"MCP request":      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"amount":100},"_meta":{"progressToken":1}}}`,
	"MCP params":       `{"name":"pay","arguments":{"amount":100}}`,
	"OpenAI Chat":      `{"id":"call_1","type":"function","function":{"name":"pay","arguments":"{\"amount\":100.0}"},"extra_content":{}}`,
	"OpenAI legacy":    `{"name":"pay","arguments":"{\"amount\":100}"}`,
	"OpenAI Responses": `{"type":"function_call","call_id":"c","id":"f","status":"completed","namespace":null,"name":"pay","arguments":"{\"amount\":100}"}`,
	"Anthropic":        `{"type":"tool_use","id":"toolu_1","name":"pay","input":{"amount":100},"caller":{"type":"direct"}}`,
	"Gemini part":      `{"functionCall":{"name":"pay","args":{"amount":100}},"thoughtSignature":"x"}`,
	"Gemini's SDK":     `{"text":null,"function_call":{"id":null,"name":"pay","args":{"amount":100},"partial_args":null}}`,
	"Bedrock":          `{"toolUse":{"toolUseId":"t","name":"pay","input":{"amount":100}}}`,
	"OpenAI's SDK":     `{"type":"function_call","name":"pay","arguments":"{\"amount\":100}","async":false,"created_by":"m","parsed_arguments":{"amount":100}}`,
	"OpenAI's parser":  `{"type":"function","function":{"name":"pay","arguments":"{\"amount\":100}","parsed_arguments":{"amount":100}}}`,
	"Gemini, finished": `{"functionCall":{"name":"pay","args":{"amount":100},"willContinue":false}}`,
	"LangChain":        `{"name":"pay","args":{"amount":100},"id":null,"type":"tool_call"}`,
}

func TestEveryDialectGivesTheSameCall(t *testing.T) {
	want := Call{Tool: "pay", Arguments: map[string]any{"amount": json.Number("100")}}
	for name, text := range dialects {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestUnusualCalls(t *testing.T) {
	none := map[string]any{}
	for text, want := range map[string]Call{
		`{"tool":"now"}`:                  {"now", none},
		`{"tool":"now","arguments":null}`: {"now", none},
		`{"type":"function","function":{"name":"now","arguments":""}}`:               {"now", none},
		`{"type":"function_call","namespace":"clock","name":"now","arguments":"{}"}`: {"clock/now", none},
		`{"type":"tool_use","toolset_name":"clock","name":"now","input":{}}`:         {"clock/now", none},
		`{"type":"custom","custom":{"name":"sql","input":"select 1"}}`:               {"sql", map[string]any{"input": "select 1"}},
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
}

var unreadable = map[string]string{
	`{"functionCall":{"name":"a","willContinue":true}}`: "not whole",
	`{"name":"a","namespace":"b","toolset_name":"c"}`:   "two ways",
	`[{"tool":"a"}]`:                                          "one JSON object",
	`{"arguments":{}}`:                                        "names no tool",
	`{"tool":7}`:                                              "as a string",
	`{"tool":"read","name":"wipe"}`:                           "two ways",
	`{"name":"a","args":{},"input":{}}`:                       "two ways",
	`{"name":"read","function":{"name":"wipe"}}`:              "two ways",
	`{"function":{"name":"a"},"arguments":{}}`:                "two ways",
	`{"params":{"name":"a","args":{}}}`:                       "another dialect",
	`{"params":{"params":{"name":"a"}}}`:                      "another dialect",
	`{"params":{"name":"a","arguments":"{}"}}`:                "not a JSON object",
	`{"method":"tools/list","params":{"name":"a"}}`:           "tools/call",
	`{"tool":"a","Arguments":{"amount":1}}`:                   `unknown key "Arguments"`,
	`{"tool":"a","arguments":[]}`:                             "not a JSON object",
	`{"type":"server_tool_use","name":"a"}`:                   "not a call that the client runs",
	`{"type":{},"name":"a"}`:                                  "not a call that the client runs",
	`{"function":{"name":"pay","arguments":"{\"amount\":9"}}`: "cut short",
	`{"name":"a","arguments":"{\"x\":1,\"X\":2}"}`:            "differ only in case",
	`{"functionCall":{"name":"a","partialArgs":[]}}`:          "unknown key",
	`{"tool":"` + strings.Repeat("n", MaxNameBytes+1) + `"}`:  "over the limit",
}

func TestUnreadableCallsNameTheCause(t *testing.T) {
	for text, want := range unreadable {
		if got, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %+v, %v; want an error with %q", text, got, err, want)
		}
	}
}

// A call that was read means the same in our own form.
func FuzzParse(f *testing.F) {
	for _, text := range dialects {
		f.Add([]byte(text))
	}
	for text := range unreadable {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := Parse(text)
		if err != nil {
			return
		}
		again, err := From(map[string]any{"tool": c.Tool, "arguments": c.Arguments})
		if err != nil || c.Arguments == nil || !reflect.DeepEqual(c, again) {
			t.Fatalf("%+v became %+v, %v", c, again, err)
		}
	})
}
