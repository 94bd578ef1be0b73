// Package call holds what crosses the gate: a tool call, read from whichever
// dialect a framework writes, and the verdict on it.
package call

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// MaxNameBytes is the longest name that a call may give its tool.
const MaxNameBytes = 512

// Call is one use of a tool.
type Call struct {
	// Tool is an id, "server/name", or a bare name.
	Tool      string         `json:"tool"`
	Arguments map[string]any `json:"arguments"`
}

// The dialects differ in three things: the envelope around the call, the key
// of its arguments, and the bookkeeping beside them. A call has one meaning
// when it has one name, at most one set of arguments, and nothing unknown.
var (
	// nameKeys either name the tool or wrap an object that does.
	nameKeys = []string{
		"tool",               // ours
		"name",               // MCP's params, OpenAI Responses, Anthropic, LangChain
		"params",             // an MCP request
		"function", "custom", // OpenAI Chat
		"functionCall", "function_call", // Gemini
		"toolUse", // Bedrock
	}
	argumentKeys = []string{"arguments", "args", "input"}
	bookkeeping  = []string{
		"id", "call_id", "toolUseId", "index", "type", "status", "namespace", "caller",
		"jsonrpc", "method", "_meta", "task", "inputResponses", "requestState",
		"cache_control", "extra_content", "extras", "provider_specific_fields",
		"thought", "thoughtSignature", "thought_signature",
		"async", "created_by", "parsed_arguments", "toolset_name",
	}
	types = []any{nil, "function", "function_call", "custom", "custom_tool_call", "tool_use", "tool_call"}
)

// Parse reads a call in our own form, or as MCP, OpenAI, Anthropic, Gemini,
// Bedrock or LangChain writes it.
func Parse(b []byte) (Call, error) {
	v, err := canon.Parse(b)
	if err != nil {
		return Call{}, err
	}
	return From(v)
}

// From is [Parse] for a value that came from [canon.Parse].
func From(v any) (Call, error) {
	outer, ok := v.(map[string]any)
	if !ok {
		return Call{}, errors.New(`a call is one JSON object, such as {"tool":"server/name","arguments":{}}`)
	}
	if method, ok := outer["method"]; ok && method != "tools/call" {
		return Call{}, errors.New(`the JSON-RPC method is not "tools/call"`)
	}
	nameKey, argumentKey, err := layout(outer)
	if err != nil {
		return Call{}, err
	}
	body := outer
	if nameKey != "tool" && nameKey != "name" {
		envelope := nameKey
		if argumentKey != "" {
			return Call{}, ambiguous(envelope, argumentKey)
		}
		if body, ok = outer[envelope].(map[string]any); !ok {
			return Call{}, fmt.Errorf("%q must be an object", envelope)
		}
		if nameKey, argumentKey, err = layout(body); err != nil {
			return Call{}, fmt.Errorf("in %q: %w", envelope, err)
		}
		if nameKey != "name" || envelope == "params" && argumentKey != "" && argumentKey != "arguments" {
			return Call{}, fmt.Errorf("%q holds keys of another dialect", envelope)
		}
	}

	name, err := readName(body, nameKey)
	if err != nil {
		return Call{}, err
	}
	if text, ok := body["input"].(string); ok && (outer["type"] == "custom" || outer["type"] == "custom_tool_call") {
		return Call{Tool: name, Arguments: map[string]any{"input": text}}, nil
	}
	// Only OpenAI writes arguments as JSON inside a string.
	quoted := argumentKey == "arguments" && nameKey == "name" && outer["params"] == nil
	arguments, err := readArguments(body[argumentKey], quoted)
	if err != nil {
		return Call{}, fmt.Errorf("%s: %w", argumentKey, err)
	}
	return Call{Tool: name, Arguments: arguments}, nil
}

// layout finds the keys under which object has its name and its arguments.
func layout(object map[string]any) (nameKey, argumentKey string, err error) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		found := &nameKey
		switch {
		case object[key] == nil, slices.Contains(bookkeeping, key): // SDKs write unset fields as null
			continue
		case key == "willContinue", key == "will_continue": // Gemini
			if object[key] != false {
				return "", "", errors.New("the call is not whole: more of it is to come")
			}
			continue
		case slices.Contains(argumentKeys, key):
			found = &argumentKey
		case !slices.Contains(nameKeys, key):
			return "", "", fmt.Errorf("unknown key %.60q", key)
		}
		if *found != "" {
			return "", "", ambiguous(*found, key)
		}
		*found = key
	}
	if !slices.Contains(types, object["type"]) {
		return "", "", fmt.Errorf("type %.40q is not a call that the client runs", fmt.Sprint(object["type"]))
	}
	if nameKey == "" {
		return "", "", errors.New("the call names no tool")
	}
	return nameKey, argumentKey, nil
}

func ambiguous(a, b string) error {
	return fmt.Errorf("the call can be read two ways: it has both %q and %q", a, b)
}

func readName(body map[string]any, key string) (string, error) {
	name, _ := body[key].(string)
	if name == "" {
		return "", fmt.Errorf("%q must be the tool's name, as a string", key)
	}
	namespace, _ := body["namespace"].(string)
	toolset, _ := body["toolset_name"].(string) // Anthropic's word for it
	if namespace != "" && toolset != "" {
		return "", ambiguous("namespace", "toolset_name")
	}
	if namespace += toolset; namespace != "" {
		name = namespace + "/" + name
	}
	if len(name) > MaxNameBytes {
		return "", fmt.Errorf("the tool's name is over the limit of %d bytes", MaxNameBytes)
	}
	return name, nil
}

func readArguments(v any, quoted bool) (_ map[string]any, err error) {
	if v == nil || quoted && v == "" {
		return map[string]any{}, nil
	}
	if text, ok := v.(string); ok && quoted {
		if v, err = canon.Parse([]byte(text)); err != nil {
			return nil, err
		}
	}
	arguments, ok := v.(map[string]any)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	return arguments, nil
}
