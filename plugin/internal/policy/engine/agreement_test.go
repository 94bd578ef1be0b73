package engine

import (
	"encoding/json"
	"testing"
)

// An agreement is a case where evaluators of Rego are known to differ.
type agreement struct {
	name, rules, input string
	want               string // the JSON, "undefined" or "error"
	deferred           bool   // Wasm leaves it to the interpreter, which has an answer
}

var agreements = []agreement{
	{
		name: "a control character in a builtin's result",
		rules: `deny contains sprintf("bad %v", [input.p]) if startswith(input.p, "/etc")
			main := count(deny)`,
		input: `{"p":"/etc/x\u0001"}`, want: `1`,
	},
	{
		name:  "awkward text at depth in a builtin's result",
		rules: `main := json.patch({"a": [{input: {input}}]}, [])`,
		input: `"\u0000\u007f\\ \"\u2028 😀"`, want: "{\"a\":[{\"\\u0000\x7f\\\\ \\\"\\u2028 😀\":[\"\\u0000\x7f\\\\ \\\"\\u2028 😀\"]}]}",
	},
	{name: "a glob and a newline", rules: `main := glob.match("/etc/**", ["/"], input)`, input: `"/etc/a\nb"`, want: `true`},
	{name: "IPv4 within IPv6", rules: `main := net.cidr_contains("10.0.0.0/8", input)`, input: `"::ffff:10.0.0.1"`, want: `true`},
	{name: "replacing nothing", rules: `main := replace("ab", input, "-")`, input: `""`, want: `"-a-b-"`},
	{name: "a third", rules: `main := 1 / input`, input: `3`, want: `0.33333333333333333334`},
	{name: "the order of an object", rules: `main := [k | some k, _ in input]`, input: `{"z":1,"é":1,"a":1,"Z":1,"aa":1}`, want: `["Z","a","aa","z","é"]`},
	{name: "the order of a set", rules: `main := [x | some x in {y | some y in input}]`, input: `[{},"b",10,[],null,9.5,true,"a",false]`, want: `[null,false,true,9.5,10,"a","b",[],{}]`},
	{name: "order reaching a string", rules: `main := concat(json.marshal(input), object.keys(input))`, input: `{"b":1,"a":2}`, want: `"a{\"a\":2,\"b\":1}b"`},
	{name: "unpadded base64", rules: `main := base64.decode(input)`, input: `"YQ"`, want: "error"},
	{name: "JSON with trailing text", rules: `main := json.unmarshal(input)`, input: `"{} x"`, want: "error"},
	{name: "a lone surrogate", rules: `main := input == "\ufffd"`, input: `"\ud800"`, want: `true`, deferred: true},
	{name: "invalid UTF-8", rules: `main := count(input)`, input: "\"a\xc1b\"", want: `3`, deferred: true},
	{name: "a repeated key", rules: `main := input.a`, input: `{"a":1,"a":2}`, want: `2`, deferred: true},
	{name: "white space", rules: `main := input`, input: " {\t\"a\" : [ 1 , true\r\n] , \"b\" : { } }\n", want: `{"a":[1,true],"b":{}}`},
	{name: "escapes at the end of a string", rules: `main := [count(x) | some x in input]`, input: `["\\","\"","\\\""]`, want: `[1,1,2]`},
	{
		name:  "keys that begin alike",
		rules: `main := [input.unse, input.unseen, input.a, input["a\u0000"], [x | x := input.unsealed], [v | some v in input]]`,
		input: `{"unseen":1,"unse":2,"a\u0000":3,"a":4,"":5}`, want: `[2,1,4,3,[],[5,4,3,2,1]]`,
	},
	{name: "an empty key among other kinds", rules: `main := [x | x := {input: 1, null: 2, [1]: 3}[""]]`, input: `0`, want: `[]`},
	{name: "cut input", rules: `main := true`, input: `{"a":`, want: "error"},
	{name: "two inputs", rules: `main := true`, input: `1 2`, want: "error"},

	{name: "a wrong type in a deny rule", rules: `deny if startswith(input, "a")` + "\nmain if not deny", input: `1`, want: "error"},
	{name: "a wrong type for a glob", rules: `deny if glob.match("/etc/*", ["/"], input.p)` + "\nmain if not deny", input: `{"p":["/etc/x"]}`, want: "error"},
	{name: "a bad number in a deny rule", rules: `deny if to_number(input) > 5` + "\nmain if not deny", input: `"x"`, want: "error"},
	{name: "division by zero", rules: `main := [1 | 1 / input]`, input: `0`, want: "error"},
	{name: "a bad pattern", rules: `main if not regex.match(input, "a")`, input: `"("`, want: "error"},
	{name: "arithmetic on text", rules: `main if not input + 1 > 5`, input: `"9"`, want: "error"},
	{name: "counting a number", rules: `main if not count(input) > 5`, input: `9`, want: "error"},
	{name: "a failure after the answer", rules: `main if startswith(input[_], "a")`, input: `["a",1]`, want: `true`, deferred: true},
	{
		name: "a failure in a rule that an index would skip",
		rules: `default main := false
			main if { to_number(input.n) > 1; input.tool == "pay" }`,
		input: `{"tool":"read","n":"x"}`, want: "error",
	},

	{name: "spellings of a hundred", rules: `main := [x | some x in input; x <= 100]`, input: `[100,100.0,1e2,100.00000000000000001,9007199254740993]`, want: `[100,100.0,1e2]`},
	{name: "spellings in a set", rules: `main := [x | some x in input; x in {0.015, 10000000000, 0}]`, input: `[15e-3,1e10,-0,0.0151]`, want: `[15e-3,1e10,-0]`},
	{name: "beyond a float", rules: `main := [input[0] < input[1], input[2] > 0, input[0] + 1]`, input: `[9007199254740992,9007199254740993,1e-400]`, want: `[true,true,9007199254740993]`},
	{name: "a sum that leaves the exact range", rules: `main := [input + input, 0 - input - input]`, input: `9007199254740991`, want: `[18014398509481982,-18014398509481982]`},
	{name: "tenths", rules: `main := input[0] + input[1] <= 0.3`, input: `[0.1,0.2]`, want: `true`},
	{name: "an index with a point", rules: `main := [x | x := ["a", "b"][input]]`, input: `1.0`, want: `["b"]`, deferred: true},
	{name: "a number for a key of data", rules: `main := data.blocked[input]`, input: `123`, want: `true`, deferred: true},
	{name: "text for an index of data", rules: `main := data.list[input]`, input: `"1"`, want: `"b"`, deferred: true},
	{name: "Unicode case and length", rules: `main := [lower(input), count(input), substring(input, 1, 1)]`, input: `"İß😀"`, want: `["iß😀",3,"ß"]`},
	{name: "keys that are not text", rules: `main := {input: 1, "a": 2, [1]: 3}`, input: `5`, want: `{"5":1,"[1]":3,"a":2}`},

	{name: "two values for a rule", rules: `main := x if some x in input`, input: `[1,2]`, want: "error"},
	{name: "two values for a key", rules: `main := {"k": x | some x in input}`, input: `[1,2]`, want: "error"},
	{name: "a rule that reaches into data", rules: "main[k] := data.blocked if k := input\nmain[k].x := 1 if k := input", input: `"a"`, want: "error"},
	{name: "a rule that reaches into a rule", rules: "o := {input: 1}\nq[k] := o if k := input\nq[k].x := 1 if k := input\nmain := q", input: `"a"`, want: "error"},
	{name: "a negated computed path", rules: `main := [k | some k in input; not data.q[k].allowed]`, input: `["no","yes","no","none"]`, want: `["no","no","none"]`},
	{name: "a negated computed rule", rules: `main := [k | some k in input; not data.q.yes[k]]`, input: `["allowed","other"]`, want: `["other"]`},
	{name: "a negated uneven path", rules: `main := [k | some k in input; not data.q[k]]`, input: `["yes","none"]`, want: `["none"]`},
	{name: "a negated body in a loop", rules: "import future.keywords.not\nmain := [x | some x in input; not { x > 1 }]", input: `[2,0,3,1]`, want: `[0,1]`},
	{name: "an awkward package name", rules: `main := data.q[input].allowed`, input: `"a\u0001\"é"`, want: `"odd"`},
	{name: "data among rules", rules: `main := [k | data.mixed[k]]`, input: `1`, want: `["z","a"]`, deferred: true},
	{name: "a function at a computed path", rules: `main := [x | x := data.mixed.a[input]]`, input: `"f"`, want: `[]`, deferred: true},
	{name: "print is erased", rules: `main if print(1 / input)`, input: `0`, want: `true`},
	{name: "no result", rules: `main if input`, input: `false`, want: "undefined"},
}

func (a agreement) program(t testing.TB) Program {
	p := program(a.rules)
	p.Modules["yes.rego"] = "package q.yes\nallowed := true"
	p.Modules["no.rego"] = "package q.no\nallowed := false"
	p.Modules["odd.rego"] = `package q["a\u0001\"é"]` + "\n" + `allowed := "odd"`
	p.Modules["mixed.rego"] = "package mixed.a\nf(x) := x"
	if err := json.Unmarshal([]byte(`{"mixed":{"z":1},"blocked":{"123":true},"list":["a","b"]}`), &p.Data); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEnginesAgree(t *testing.T) {
	for _, a := range agreements {
		t.Run(a.name, func(t *testing.T) {
			for _, kind := range Kinds() {
				e := mustCompile(t, a.program(t), Options{Kind: kind})
				if out, _, err := e.Eval(t.Context(), []byte(a.input)); outcome(out, err) != a.want {
					t.Errorf("%s gives %s (%v), want %s", kind, out, err, a.want)
				}
				if kind == Wasm {
					var tally comparison
					if tally.run(t, e, []byte(a.input)); (tally.deferred > 0) != a.deferred {
						t.Errorf("on Wasm alone: %+v", tally)
					}
				}
			}
		})
	}
}
