// Package datafile edits the data files of a bundle, which people write and
// review. An edit leaves the other lines of a YAML file as they are.
package datafile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// With returns a copy of data that has value at path.
func With(data map[string]any, path []string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, data)
	if changed[path[0]] = value; len(path) > 1 {
		inner, _ := data[path[0]].(map[string]any)
		changed[path[0]] = With(inner, path[1:], value)
	}
	return changed
}

// At returns the value at path, or nil.
func At(v any, path ...string) any {
	for _, key := range path {
		object, _ := v.(map[string]any)
		v = object[key]
	}
	return v
}

const byteOrderMark = "\ufeff"

// A Change puts a JSON value at a path.
type Change struct {
	Path  []string
	Value any
	// Comment goes above a key that is new to a YAML file.
	Comment string
}

// Set returns the text of the named file with a JSON value at path.
func Set(name string, text []byte, path []string, value any) ([]byte, error) {
	return Change{Path: path, Value: value}.apply(name, text)
}

func (c Change) apply(name string, text []byte) ([]byte, error) {
	old, err := Parse(name, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if !utf8.Valid(text) {
		return nil, fmt.Errorf("%s can only be edited as UTF-8: save it so", name)
	}
	data, _ := old.(map[string]any)
	data = With(data, c.Path, c.Value)

	body, marked := strings.CutPrefix(strings.ReplaceAll(string(text), "\r\n", "\n"), byteOrderMark)
	if filepath.Ext(name) == ".json" {
		body, err = AsJSON(data)
	} else {
		body, err = setYAML(body, c.Path, c.Comment, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if got, err := Parse(name, []byte(body)); err != nil || !reflect.DeepEqual(got, any(data)) {
		return nil, fmt.Errorf("%s: %s cannot be set by itself, as where anchors or aliases share it", name, strings.Join(c.Path, "."))
	}
	if bytes.Contains(text, []byte("\r\n")) {
		body = strings.ReplaceAll(body, "\n", "\r\n")
	}
	if marked {
		body = byteOrderMark + body
	}
	return []byte(body), nil
}

// AsJSON returns the text of a data.json.
func AsJSON(data any) (string, error) {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	err := enc.Encode(data)
	return out.String(), err
}

// setYAML follows path as far as the text has block mappings, and writes the entry there anew from data.
func setYAML(text string, path []string, comment string, data map[string]any) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode && document.Content[0].Value == "" {
		entry, err := encode(path[0], comment, node(data[path[0]]))
		return text + string(entry), err
	}
	mapping := document.Content[0]
	if !isBlock(mapping) {
		return AsJSON(data)
	}
	depth := 0
	key, value := find(mapping, path[0])
	for ; key != nil && isBlock(value) && depth+1 < len(path); depth++ {
		mapping = value
		key, value = find(mapping, path[depth+1])
	}

	lines, indent := strings.SplitAfter(text, "\n"), mapping.Content[0].Column-1
	from := end(lines, mapping.Content[len(mapping.Content)-2].Line, indent)
	to, written := from, node(At(data, path[:depth+1]...))
	if key != nil {
		from, to, comment = key.Line-1, end(lines, key.Line, indent), ""
		if written.LineComment = value.LineComment; value.Style&yaml.FlowStyle != 0 {
			written.Style = yaml.FlowStyle
		}
	}
	entry, err := encode(path[depth], comment, written)
	var indented []string
	for line := range strings.Lines(string(entry)) {
		indented = append(indented, strings.Repeat(" ", indent)+line)
	}
	return strings.Join(slices.Replace(lines, from, to, indented...), ""), err
}

func isBlock(n *yaml.Node) bool { return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 }

func find(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

// end returns the last line of the entry whose key is on a line, counted from 1.
func end(lines []string, line, indent int) int {
	for i := line; i < len(lines); i++ {
		switch content := strings.TrimLeft(lines[i], " "); {
		case strings.TrimSpace(content) == "" || content[0] == '#':
		case len(lines[i])-len(content) > indent, len(lines[i])-len(content) == indent && (strings.HasPrefix(content, "- ") || content[0] == ']' || content[0] == '}'):
			line = i + 1
		default:
			return line
		}
	}
	return line
}
