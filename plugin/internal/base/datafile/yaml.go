package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// YAML returns a mapping of one key to a JSON value.
func YAML(key string, value any) ([]byte, error) { return encode(key, "", node(value)) }

func encode(key, comment string, value *yaml.Node) ([]byte, error) {
	name := node(key)
	name.HeadComment = comment
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := errors.Join(enc.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name, value}}), enc.Close())
	return out.Bytes(), err
}

var (
	// plain matches the text that needs no quotes, unless it is reserved.
	plain = regexp.MustCompile(`^\pL([\pL\d_/. -]*[\pL\d_.])?$`)
	// reserved matches what some version of YAML takes for a truth value or null.
	reserved = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func node(v any) *yaml.Node {
	switch v := v.(type) {
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Content = append(n.Content, node(key), node(v[key]))
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range v {
			inner := node(item)
			if n.Content = append(n.Content, inner); inner.Kind != yaml.ScalarNode || len(inner.Value) > 40 {
				n.Style = 0
			}
		}
		return n
	case string:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v}
		if !plain.MatchString(v) || reserved.MatchString(v) {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default: // a truth value or a json.Number
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v)}
	}
}
