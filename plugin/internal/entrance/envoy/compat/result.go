package compat

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
)

// A Result is a policy's decision. The zero value denies.
type Result struct {
	Allowed bool `json:"allowed"`
	// Headers go upstream if the request is allowed, and else to the client.
	Headers Pairs `json:"headers"`

	RemoveHeaders   []string `json:"request_headers_to_remove"`
	ResponseHeaders Pairs    `json:"response_headers_to_add"`
	SetQuery        Pairs    `json:"query_parameters_to_set"`
	RemoveQuery     []string `json:"query_parameters_to_remove"`

	Status int    `json:"http_status"`
	Body   string `json:"body"`

	Metadata map[string]any `json:"dynamic_metadata"`
}

// Pairs are names and values, in order. A name may repeat.
type Pairs [][2]string

// UnmarshalJSON reads an object, or a list of objects, whose values are
// strings or lists of strings.
func (p *Pairs) UnmarshalJSON(text []byte) error {
	var v any
	if err := json.Unmarshal(text, &v); err != nil {
		return err
	}
	for _, item := range oneOrMany(v) {
		members, ok := item.(object)
		if !ok {
			return errors.New("headers and parameters must be an object or a list of objects")
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			for _, value := range oneOrMany(members[name]) {
				s, ok := value.(string)
				if !ok {
					return fmt.Errorf("the value of %q is not a string", name)
				}
				*p = append(*p, [2]string{name, s})
			}
		}
	}
	return nil
}

func oneOrMany(v any) []any {
	if many, ok := v.([]any); ok {
		return many
	}
	return []any{v}
}

// resultKeys are the keys of a decision that mean something. encoding/json
// alone would also take "Allowed" for "allowed".
var resultKeys = []string{
	"allowed", "headers", "request_headers_to_remove", "response_headers_to_add",
	"query_parameters_to_set", "query_parameters_to_remove", "http_status", "body", "dynamic_metadata",
}

func readResult(decision any) (Result, error) {
	if allowed, ok := decision.(bool); ok {
		return Result{Allowed: allowed, Status: http.StatusForbidden}, nil
	}
	members, _ := decision.(object)
	allowed, ok := members["allowed"].(bool)
	if !ok {
		return Result{}, errors.New(`the decision is neither a boolean nor an object with a boolean "allowed"`)
	}
	members = maps.Clone(members)
	maps.DeleteFunc(members, func(key string, _ any) bool {
		return !slices.Contains(resultKeys, key) || allowed && (key == "http_status" || key == "body")
	})
	text, err := json.Marshal(members)
	if err != nil {
		return Result{}, err
	}
	result := Result{Status: http.StatusForbidden}
	if err := json.Unmarshal(text, &result); err != nil {
		return Result{}, fmt.Errorf("the decision is ill-typed: %w", err)
	}
	if http.StatusText(result.Status) == "" || typev3.StatusCode_name[int32(result.Status)] == "" { //nolint:gosec // a known status is small
		return Result{}, fmt.Errorf("http_status %d is not one that Envoy knows", result.Status)
	}
	return result, nil
}
