package rest

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

func shop(t testing.TB) (*Router, map[string]*registry.Tool, []error) {
	t.Helper()
	text, err := os.ReadFile("testdata/shop.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return service(t, text)
}

func service(t testing.TB, text []byte) (*Router, map[string]*registry.Tool, []error) {
	t.Helper()
	document, err := canon.ParseFile(text)
	if err != nil {
		t.Fatal(err)
	}
	definitions, skipped, err := Definitions(document)
	if err != nil {
		t.Fatal(err)
	}
	tools := map[string]*registry.Tool{}
	for i, definition := range definitions {
		tool, err := registry.NewTool("shop", definition, registry.Review{})
		if err != nil {
			t.Fatal(err)
		}
		tools[tool.Name], definitions[i] = tool, tool.Definition()
	}
	router, err := NewRouter(definitions)
	if err != nil {
		t.Fatal(err)
	}
	return router, tools, skipped
}

// request reads "METHOD TARGET", header lines, a blank line and a body.
func request(text string) Request {
	head, body, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	req := Request{Header: http.Header{}, Body: []byte(body)}
	req.Method, req.Target, _ = strings.Cut(lines[0], " ")
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		req.Header.Add(name, value)
	}
	return req
}

const (
	post     = "POST /v1/orders\nContent-Type: "
	postJSON = post + "application/json\n\n"
	postForm = post + formType + "\n\n"
	postPart = post + multipartType + "; boundary=b\n\n"
)

func part(name, rest string) string {
	return "--b\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n" + rest + "\r\n"
}

var readable = map[string]string{
	"GET /v1/orders": `orders_list {}`,
	"GET /v1/orders?limit=5&paid=true&api_key=secret":        `orders_list {"limit":5,"paid":true}`,
	"GET /v1/orders?tag=a,b&tag=%C3%98re+1&ids=1,2&sort=a|b": `orders_list {"ids":[1,2],"sort":["a","b"],"tag":["a,b","Øre 1"]}`,
	"GET /v1/orders?total[min]=1.50&offset=3":                `orders_list {"page":{"offset":3},"total":{"min":1.5}}`,
	`GET /v1/orders?where={"a":1}`:                           `orders_list {"where":{"a":1}}`,
	"GET /v1/orders\nx-tenant: 7\nCookie: a=b; currency=EUR": `orders_list {"X-Tenant":"7","currency":"EUR"}`,

	"GET /v1/orders/latest": `latestOrder {}`,
	"GET /v1/orders/7?ID=x": `get_orders_id {"id":7,"query_ID":"x"}`,
	"GET /v1/orders/7.pdf":  `printOrder {"id":"7"}`,
	"DELETE /v1/orders/%37": `deleteOrder {"id":7}`,

	postJSON + `{"amount":1e2,"note":null}`:                                                   `createOrder {"body":{"amount":100,"note":null}}`,
	post + "Application/JSON; charset=UTF-8\n\n{\"amount\":1}":                                `createOrder {"body":{"amount":1}}`,
	postForm + "amount=5&note=7&replaces[amount]=4":                                           `createOrder {"body":{"amount":5,"note":"7","replaces":{"amount":4}}}`,
	postPart + part("amount", "\r\n5") + part("replaces", "\r\n{\"amount\":4}") + "--b--\r\n": `createOrder {"body":{"amount":5,"replaces":{"amount":4}}}`,

	"PUT /v1/orders/7/note\nContent-Type: application/json\n\n{x": `setNote {"body":"{x","id":"7"}`,
	"PUT /v1/orders/7/note\nContent-Type: image/png\n\n\x89":      `setNote {"body":"` + canon.Sum([]byte{0x89}) + `","id":"7"}`,
}

func TestRequestsAsCalls(t *testing.T) {
	router, tools, _ := shop(t)
	for text, want := range readable {
		name, arguments, err := router.Read(request(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if encoded, _ := canon.Marshal(arguments); name+" "+string(encoded) != want {
			t.Errorf("%q\ngot  %s %s\nwant %s", text, name, encoded, want)
		}
		if problems, err := tools[name].CheckArguments(t.Context(), arguments); err != nil || problems != nil {
			t.Errorf("%q: %q", text, problems)
		}
	}
}

func TestWrongValuesAreLeftToTheSchema(t *testing.T) {
	router, tools, _ := shop(t)
	for _, text := range []string{
		"GET /v1/orders?limit=0", "GET /v1/orders?limit=05", "GET /v1/orders?paid=1", "DELETE /v1/orders/latest",
		"POST /v1/orders", postJSON + `{}`, postJSON + `{"amount":1,"replaces":{"amount":"1"}}`, postForm + "amount=all",
	} {
		name, arguments, err := router.Read(request(text))
		if err != nil {
			t.Fatal(err)
		}
		if problems, _ := tools[name].CheckArguments(t.Context(), arguments); problems == nil {
			t.Errorf("%q: got %s %v, %v", text, name, arguments, err)
		}
	}
}

var unreadable = map[string]string{
	"GET /orders":                  "no pinned operation",
	"PATCH /v1/orders":             "no pinned operation",
	"GET /v1/orders/":              "no pinned operation",
	"GET /v1//orders":              "empty or dot segment",
	"GET /v1/orders/%2e%2E":        "empty or dot segment",
	"PUT /v1/orders/7%2Fpay/note":  "separator",
	"GET /v1/orders/latest;x":      "separator",
	"GET /v1/orders/7%00":          "control character",
	"GET /v1/orders/%zz":           "invalid URL escape",
	"GET /v1/orders/LATEST":        "case or escaping",
	"GET /v1/orders/l%61test":      "case or escaping",
	"GET /v1/orders/7.PDF":         "case or escaping",
	"GET /v1/orders/latest#x":      "fragment",
	"GET /v1/orders/%C1":           "UTF-8",
	"GET /v1/orders?limit=1&limit": "more than once",
	"GET /v1/orders?Limit=1":       "no such parameter",
	"GET /v1/orders?_method=PUT":   "no such parameter",
	"GET /v1/orders?limit=1;x=2":   "semicolon",

	"GET /v1/orders?limit=18446744073709551617":      "18446744073709551617",
	"GET /v1/orders?total[a]=1&total[A]=2":           "case",
	"GET /v1/orders?total[a]=1&total[a][b]=2":        "brackets",
	"GET /v1/orders\nCookie: currency=A; currency=B": "more than once",
	"GET /v1/orders\nX-HTTP-Method-Override: DELETE": "another operation",
	"GET /v1/orders\n\n{}":                           "takes no body",

	"POST /v1/orders\n\n{}":                                                                  "Content-Type",
	post + "application/xml\n\n<amount>900</amount>":                                         "Content-Type",
	post + "application/json; charset=utf-16\n\n{}":                                          "charset",
	post + "application/json\nContent-Encoding: br\n\nx":                                     "uncompressed",
	postJSON + `{"amount":1,"amount":900}`:                                                   "duplicate",
	postJSON + `{"amount":9`:                                                                 "cut short",
	postJSON + `{"_method":"DELETE"}`:                                                        "another operation",
	postForm + "amount=1&amount=900":                                                         "more than once",
	postForm + "amount=1&_method=DELETE":                                                     "another operation",
	postPart + part("amount", "\r\n5"):                                                       "EOF",
	postPart + part("amount", "Content-Transfer-Encoding: base64\r\n\r\nOTAw") + "--b--\r\n": "Transfer-Encoding",
}

func TestRequestsThatCouldBeReadTwoWays(t *testing.T) {
	router, _, _ := shop(t)
	for text, want := range unreadable {
		if name, arguments, err := router.Read(request(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s %v, %v; want %q", text, name, arguments, err, want)
		}
	}
}

func TestUnseenBodyMattersOnlyWhereOneIsTaken(t *testing.T) {
	router, _, _ := shop(t)
	unseen := errors.New("unseen")
	for text, want := range map[string]error{"PUT /v1/orders/7/note": unseen, "DELETE /v1/orders/7": nil} {
		req := request(text)
		req.Unseen = unseen
		if _, _, err := router.Read(req); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestDefinitions(t *testing.T) {
	_, tools, skipped := shop(t)
	if len(skipped) != 1 || !strings.Contains(skipped[0].Error(), `GET /matrix/{m}: parameter "m": style "matrix"`) {
		t.Errorf("skipped %v", skipped)
	}
	for name, tool := range tools {
		if err := tool.Unusable(); (err != nil) != (name == "refund") {
			t.Errorf("%s: unusable: %v", name, err)
		}
	}
	for name, risk := range map[string]string{"orders_list": "low", "createOrder": "medium", "deleteOrder": "high"} {
		if tools[name].Risk != risk {
			t.Errorf("%s has risk %s, want %s", name, tools[name].Risk, risk)
		}
	}
}

// FuzzRead holds that any call that is read has a canonical form that reads the same.
func FuzzRead(f *testing.F) {
	for _, seeds := range []map[string]string{readable, unreadable} {
		for text := range seeds {
			f.Add(text)
		}
	}
	router, tools, _ := shop(f)
	f.Fuzz(func(t *testing.T, text string) {
		name, arguments, err := router.Read(request(text))
		if err != nil {
			return
		}
		encoded, err := canon.Marshal(arguments)
		if _, again := canon.Parse(encoded); tools[name] == nil || err != nil || again != nil {
			t.Fatalf("%s %v: %v, %v", name, arguments, err, again)
		}
	})
}
