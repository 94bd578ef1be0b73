package toollist

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

var (
	// listKeys hold a list of tools, or of further lists.
	listKeys = []string{"tools", "functions", "functionDeclarations", "function_declarations"}
	// envelopeKeys hold an object with such a list: in JSON-RPC, in one saved
	// server-sent event (which is YAML), and in Bedrock and Gemini requests.
	envelopeKeys = []string{"result", "data", "toolConfig", "config"}
	// wrapperKeys hold the tool itself, in OpenAI Chat and in Bedrock.
	wrapperKeys = []string{"function", "custom", "toolSpec"}
	// The keys of the two schemas, outside MCP.
	inputKeys  = []string{"input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema"}
	outputKeys = []string{"output_schema", "responseJsonSchema", "response_json_schema", "response"}
)

// addFile adds the tools of a file's value.
func (l *List) addFile(v any) error {
	switch v := v.(type) {
	case nil:
		return errors.New("the file is empty")
	case []any:
		l.addItems("", v)
		return nil
	case object:
		if failure, ok := v["error"].(object); ok {
			return fmt.Errorf("the file holds an error, not a list of tools: %.200q", fmt.Sprint(failure["message"]))
		}
		if l.addLists("", v) {
			return nil
		}
		if _, wrapped := first(v, wrapperKeys); wrapped || v["name"] != nil && hasSchema(v) {
			l.addItems("", []any{v})
			return nil
		}
	}
	return errors.New(`found no tools: the file must be a list of tools, an object with one under "tools", or an OpenAPI 3 document`)
}

// addLists adds the lists in an object, and reports whether it had any.
func (l *List) addLists(server string, o object) (found bool) {
	if name, ok := o["name"].(string); ok && o["type"] == "namespace" {
		server = name
	}
	for _, key := range listKeys {
		if items, ok := o[key].([]any); ok {
			l.addItems(server, items)
			found = true
		}
	}
	if found && o["type"] == nil {
		l.Partial = o["nextCursor"] != nil // of several pages, the last one tells
	}
	for _, key := range envelopeKeys {
		if inner, ok := o[key].(object); ok && l.addLists(server, inner) {
			found = true
		}
	}
	return found
}

func (l *List) addItems(server string, items []any) {
	for i, item := range items {
		o, ok := item.(object)
		if !ok {
			l.notef("left out item %d of a list: it is not an object", i+1)
			continue
		}
		if !hasSchema(o) && l.addLists(server, o) {
			continue
		}
		owner := server
		if named, ok := o["server"].(string); ok {
			owner, o = named, maps.Clone(o)
			delete(o, "server")
		}
		if definition := asMCP(o); definition != nil {
			l.add(owner, definition)
		} else {
			text, _ := canon.Encode(o)
			l.notef("left out %.80s: it declares no function, as with a tool that the provider runs", text)
		}
	}
}

// asMCP returns a tool of any dialect as MCP writes it, or nil for an item
// that is not a function. An MCP tool is left exactly as it is, so that it
// hashes as the live server's does.
func asMCP(tool object) object {
	custom := tool["type"] == "custom" && tool["input_schema"] == nil
	foreign := tool["type"] != nil
	if inner, ok := first(tool, wrapperKeys); ok && tool["name"] == nil {
		tool, _ = inner.(object)
		foreign = true
	}
	input, declared := first(tool, inputKeys)
	switch {
	case tool["name"] == nil && !hasSchema(tool) && tool["description"] == nil:
		return nil
	case !foreign && !declared, tool["inputSchema"] != nil && !isBedrockSchema(tool["inputSchema"]):
		return tool
	case tool["inputSchema"] != nil:
		input = tool["inputSchema"].(object)["json"]
	case custom:
		input = object{"type": "object", "properties": object{"input": object{"type": "string"}}, "required": []any{"input"}}
	case !declared:
		input = object{"type": "object"}
	}
	definition := object{"inputSchema": fromGemini(input)}
	if output, ok := first(tool, outputKeys); ok {
		definition["outputSchema"] = fromGemini(output)
	}
	for _, key := range []string{"name", "title", "description", "annotations"} {
		if tool[key] != nil {
			definition[key] = tool[key]
		}
	}
	return definition
}

func isBedrockSchema(v any) bool {
	schema, _ := v.(object)
	return len(schema) == 1 && schema["json"] != nil
}

func hasSchema(tool object) bool {
	_, ok := first(tool, inputKeys)
	return ok || tool["inputSchema"] != nil
}

func first(o object, keys []string) (any, bool) {
	i := slices.IndexFunc(keys, func(key string) bool { return o[key] != nil })
	if i < 0 {
		return nil, false
	}
	return o[keys[i]], true
}

var (
	geminiTypes = []string{"STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"}
	// geminiKeywords are those that its Python SDK, or Vertex, spells otherwise.
	geminiKeywords = map[string]string{
		"any_of": "anyOf", "additional_properties": "additionalProperties", "defs": "$defs", "ref": "$ref",
		"min_items": "minItems", "max_items": "maxItems", "min_length": "minLength", "max_length": "maxLength",
		"min_properties": "minProperties", "max_properties": "maxProperties",
	}
)

// fromGemini restates Gemini's own kind of schema as JSON Schema. It leaves
// alone all that already is JSON Schema.
func fromGemini(v any) any {
	schema, ok := v.(object)
	if !ok {
		return v
	}
	out := object{}
	for key, value := range schema {
		if standard, ok := geminiKeywords[key]; ok {
			key = standard
		}
		text, isText := value.(string)
		switch {
		case key == "propertyOrdering" || key == "property_ordering" || key == "nullable" || value == nil && key != "const" && key != "default":
			continue
		case key == "type" && slices.Contains(geminiTypes, text):
			value = strings.ToLower(text)
		case key == "$ref" && strings.HasPrefix(text, "#/defs/"):
			value = "#/$" + text[2:]
		case isText && (strings.HasPrefix(key, "min") || strings.HasPrefix(key, "max")):
			value = asInteger(text) // protobuf writes an int64 as a string
		case key == "items" || key == "additionalProperties":
			value = fromGemini(value)
		case key == "properties" || key == "$defs" || key == "anyOf":
			value = each(value, fromGemini)
		}
		out[key] = value
	}
	if out["type"] == "integer" && out["enum"] != nil {
		out["enum"] = each(out["enum"], asInteger)
	}
	if schema["nullable"] == true {
		return object{"anyOf": []any{out, object{"type": "null"}}}
	}
	return out
}

func asInteger(v any) any {
	if text, ok := v.(string); ok {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return json.Number(strconv.FormatInt(n, 10))
		}
	}
	return v
}

// each returns a list or an object with f applied to its values.
func each(v any, f func(any) any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = f(item)
		}
		return out
	case object:
		out := make(object, len(v))
		for key, member := range v {
			out[key] = f(member)
		}
		return out
	default:
		return v
	}
}
