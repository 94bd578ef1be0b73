package canon

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// How much aliases may add to a YAML document. An alias shares its text only
// until the value is written or hashed.
const (
	maxAliasValues = 1_000_000
	maxAliasBytes  = 16 << 20
)

// ParseYAML reads one YAML document as a JSON value; an empty one is nil.
// Numbers keep their digits, and dates stay strings.
func ParseYAML(text []byte) (any, error) {
	root, err := yamlRoot(text)
	if err != nil || root == nil {
		return nil, err
	}
	return new(yamlReader).value(root, 0)
}

// Line returns the line of a JSON or YAML text on which the key or item at
// path stands, or else that of the nearest one above it.
func Line(text []byte, path []string) int {
	node, _ := yamlRoot(text)
	line := 1
	for _, step := range path {
		if node == nil {
			break
		}
		parent := node
		node = nil
		for i, child := range parent.Content {
			if parent.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				line, node = child.Line, parent.Content[i+1]
			} else if parent.Kind == yaml.SequenceNode && strconv.Itoa(i) == step {
				line, node = child.Line, child
			}
		}
	}
	return line
}

func yamlRoot(text []byte) (root *yaml.Node, _ error) {
	if len(text) > MaxDocumentBytes {
		return nil, fmt.Errorf("YAML of %d bytes is over the limit of %d MiB", len(text), MaxDocumentBytes>>20)
	}
	for dec := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := dec.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil && bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
			return nil, errFenced
		case err != nil && bytes.Contains(text, []byte(":\u00a0")):
			return nil, fmt.Errorf("line %d: a no-break space (U+00A0) follows the colon: use a plain space",
				lineAt(text, int64(bytes.Index(text, []byte(":\u00a0")))))
		case err != nil && bytes.Contains(text, []byte("\n\t")):
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: ") + " (YAML is indented with spaces, not tabs)")
		case err != nil:
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts; a file holds one", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

type yamlReader struct {
	alias         *yaml.Node // the outermost one that is being followed
	values, bytes int        // that aliases have added
}

// count charges what an alias repeats.
func (r *yamlReader) count(values, bytes int) error {
	if r.alias == nil {
		return nil
	}
	if r.values, r.bytes = r.values+values, r.bytes+bytes; r.values > maxAliasValues || r.bytes > maxAliasBytes {
		return fmt.Errorf("line %d: aliases add more than the limit of %d values or %d MiB", r.alias.Line, maxAliasValues, maxAliasBytes>>20)
	}
	return nil
}

// value reads a node that lies inside depth mappings and lists.
func (r *yamlReader) value(n *yaml.Node, depth int) (any, error) {
	if n.Kind == yaml.AliasNode {
		if r.alias == nil {
			r.alias = n
			defer func() { r.alias = nil }()
		}
		n = n.Alias
	}
	if err := r.count(1, len(n.Value)); err != nil {
		return nil, err
	}
	if n.Kind != yaml.ScalarNode && depth == MaxDocumentDepth {
		return nil, fmt.Errorf("line %d: YAML is nested deeper than the limit of %d", n.Line, MaxDocumentDepth)
	}
	switch n.Kind {
	case yaml.MappingNode:
		return r.mapping(n, depth)
	case yaml.SequenceNode:
		array := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if array[i], err = r.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return array, nil
	default:
		return scalar(n)
	}
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) (any, error) {
	object := map[string]any{}
	var merged []any
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		v, err := r.value(n.Content[i+1], depth+1)
		if err := cmp.Or(err, r.count(0, len(key.Value))); err != nil {
			return nil, err
		}
		if i > 0 && splitNumber(n.Content[i-1], key, v) {
			return nil, fmt.Errorf("line %d: inside braces, the comma ends the number in %s,%s: write it without one",
				key.Line, n.Content[i-1].Value, key.Value)
		}
		if _, duplicate := object[key.Value]; duplicate {
			return nil, fmt.Errorf("line %d: duplicate key %.60q", key.Line, key.Value)
		}
		switch several, isList := v.([]any); {
		case key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: a key must be plain text", key.Line)
		case key.ShortTag() != "!!merge":
			object[key.Value] = v
		case isList:
			merged = append(merged, several...)
		default:
			merged = append(merged, v)
		}
	}
	for _, source := range merged {
		defaults, ok := source.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("line %d: << merges only mappings", n.Line)
		}
		for key, v := range defaults {
			if _, set := object[key]; !set {
				object[key] = v
			}
		}
	}
	return object, nil
}

// splitNumber reports whether a key without a value is the rest of the number
// before it, as in {at_least: 1,000}.
func splitNumber(before, key *yaml.Node, value any) bool {
	digits := func(n *yaml.Node) bool {
		return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value != "" && strings.Trim(n.Value, "-.0123456789") == ""
	}
	return value == nil && digits(before) && digits(key) &&
		key.Line == before.Line && key.Column == before.Column+len(before.Value)+1
}

func scalar(n *yaml.Node) (any, error) {
	switch tag := n.ShortTag(); tag {
	case "!!null":
		return nil, nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true"), nil
	case "!!int", "!!float":
		if v, err := ParseDocument([]byte(n.Value)); err == nil {
			return v, nil
		}
		var v any // a spelling that JSON lacks, such as 0x1f, 1_000 or .5
		if err := n.Decode(&v); err == nil {
			if text, err := json.Marshal(v); err == nil {
				return json.Number(text), nil
			}
		}
		return nil, fmt.Errorf("line %d: %.40s is not a finite number", n.Line, n.Value)
	default:
		return n.Value, nil
	}
}
