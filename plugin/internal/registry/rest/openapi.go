// Package rest treats a REST service as a tool server. [Definitions] turns the
// operations of an OpenAPI 3 document into tool definitions, to be pinned, and
// a [Router] reads an HTTP request as a call of one of them.
//
// A definition has the keys of an MCP tool and one more, "operation", which
// says where in a request each argument is found:
//
//	{"method": "PUT", "path": "/v1/pets/{id}",
//	 "parameters": [{"argument": "id", "name": "id", "in": "path", "style": "simple"}],
//	 "body": ["application/json"], "credentials": ["api_key"]}
//
// Parameters are arguments under their own names, and the request body is the
// argument "body". A request that a server could read in another way than the
// router does is an error.
package rest

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

// methods are the keys of a path item that hold an operation.
var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

// IsDocument reports whether v claims to be an OpenAPI document of any version.
func IsDocument(v any) bool {
	root, _ := v.(object)
	return root["openapi"] != nil || root["swagger"] != nil
}

// Definitions returns a tool definition for each operation of an OpenAPI 3
// document. An operation that cannot be described is left out, and has an
// error in skipped. No file or URL that the document refers to is read.
func Definitions(v any) (definitions []map[string]any, skipped []error, err error) {
	root, _ := v.(object)
	version := fmt.Sprint(root["openapi"])
	if version != "3" && !strings.HasPrefix(version, "3.") {
		return nil, nil, errors.New("not an OpenAPI 3 document; convert a Swagger 2.0 document first, as with swagger2openapi")
	}
	doc := document{root: root, legacy: version == "3" || strings.HasPrefix(version, "3.0")}
	paths, _ := root["paths"].(object)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := doc.resolve(paths[path])
		if err != nil {
			skipped = append(skipped, fmt.Errorf("%s: %w", path, err))
			continue
		}
		for _, method := range methods {
			op, ok := item[method].(object)
			if !ok {
				continue
			}
			method = strings.ToUpper(method)
			definition, err := doc.definition(method, path, item, op)
			if err != nil {
				skipped = append(skipped, fmt.Errorf("%s %s: %w", method, path, err))
				continue
			}
			definitions = append(definitions, definition)
		}
	}
	return definitions, skipped, nil
}

// document is an OpenAPI document, as plain JSON so that numbers stay exact.
type document struct {
	root   object
	legacy bool // version 3.0, whose schemas are not quite JSON Schema
}

func (d document) definition(method, path string, item, op object) (object, error) {
	if !strings.HasPrefix(path, "/") {
		return nil, errors.New("the path does not start with a slash")
	}
	in := inputs{schemas: newSchemas(d), properties: object{}}
	if err := in.addBody(op["requestBody"]); err != nil {
		return nil, fmt.Errorf("request body: %w", err)
	}
	if err := in.addParameters(path, list(item["parameters"]), list(op["parameters"])); err != nil {
		return nil, err
	}
	binding := object{"method": method, "path": basePath(op, item, d.root) + path}
	setList(binding, "parameters", in.parameters)
	setList(binding, "body", in.mediaTypes)
	setList(binding, "credentials", d.queryCredentials())

	definition := object{
		"name":        toolName(method, path, op),
		"inputSchema": in.schema(),
		"annotations": annotations(method),
		"operation":   binding,
	}
	summary := firstText(op["summary"], item["summary"])
	if summary != "" {
		definition["title"] = summary
	}
	if description := firstText(op["description"], summary, item["description"]); description != "" {
		definition["description"] = description
	}
	return definition, nil
}

var notInName = regexp.MustCompile(`[^\pL\pN_.-]+`)

// toolName is the operation's id, or else its method and path.
func toolName(method, path string, op object) string {
	name := firstText(op["operationId"], strings.ToLower(method)+path)
	return strings.Trim(notInName.ReplaceAllString(name, "_"), "_")
}

// annotations states what RFC 9110 promises of a method. It promises nothing
// of POST, which so gets MCP's cautious defaults.
func annotations(method string) object {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, "QUERY":
		return object{"readOnlyHint": true}
	case http.MethodPut, http.MethodDelete:
		return object{"readOnlyHint": false, "destructiveHint": true, "idempotentHint": true}
	default:
		return object{"readOnlyHint": false}
	}
}

var origin = regexp.MustCompile(`^([^/]*:)?//[^/]*`)

// basePath is the path of the first server that the innermost scope names.
func basePath(scopes ...object) string {
	for _, scope := range scopes {
		servers := list(scope["servers"])
		if len(servers) == 0 {
			continue
		}
		server, _ := servers[0].(object)
		url := firstText(server["url"])
		variables, _ := server["variables"].(object)
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			variable, _ := variables[name].(object)
			url = strings.ReplaceAll(url, "{"+name+"}", fmt.Sprint(variable["default"]))
		}
		base := strings.Trim(strings.TrimPrefix(origin.ReplaceAllString(url, ""), "."), "/")
		return strings.TrimSuffix("/"+base, "/")
	}
	return ""
}

// queryCredentials names the query parameters that carry API keys. They are
// not arguments, so they stay out of the ledger.
func (d document) queryCredentials() []any {
	components, _ := d.root["components"].(object)
	schemes, _ := components["securitySchemes"].(object)
	var names []any
	for _, key := range slices.Sorted(maps.Keys(schemes)) {
		scheme, _ := d.resolve(schemes[key])
		if name, ok := scheme["name"].(string); ok && scheme["type"] == "apiKey" && scheme["in"] == "query" {
			names = append(names, name)
		}
	}
	return names
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func setList(o object, key string, items []any) {
	if len(items) > 0 {
		o[key] = items
	}
}

func firstText(values ...any) string {
	for _, v := range values {
		if s, _ := v.(string); strings.TrimSpace(s) != "" {
			return strings.TrimSpace(s)
		}
	}
	return ""
}
