package score

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// SaveThresholds writes the thresholds that changed to the settings of the
// bundle in dir, which was read as source. It keeps the file's other settings
// and its comments, and returns its path, or "" if nothing changed.
func SaveThresholds(dir string, source *snapshot.Source, thresholds []Threshold) (string, error) {
	changed := slices.DeleteFunc(slices.Clone(thresholds), func(t Threshold) bool { return t.Now == t.Was })
	if len(changed) == 0 {
		return "", nil
	}
	path, text, err := readSettings(dir)
	if err != nil {
		return "", err
	}
	v, err := canon.ParseFile(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	settings, _ := v.(map[string]any)
	if settings["thresholds"] == nil && object(source.Data, "groundwall", "settings")["thresholds"] != nil {
		return "", fmt.Errorf("the bundle sets thresholds in another file than %s: move them there", path)
	}
	if filepath.Ext(path) == ".json" {
		text, err = editJSON(settings, changed)
	} else {
		text, err = editYAML(text, changed)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // A bundle is source, not a secret.
		return "", err
	}
	return path, Replace(path, text)
}

// readSettings returns the bundle's settings file, or the name for a new one.
func readSettings(dir string) (path string, text []byte, err error) {
	name, text, err := datafile.Read(dir, "groundwall/settings")
	if err == nil {
		text, err = canon.Text(text)
	}
	return filepath.Join(dir, name), text, err
}

func editJSON(settings map[string]any, thresholds []Threshold) ([]byte, error) {
	for _, t := range thresholds {
		settings = with(settings, map[string]any{"thresholds": t.setIn(object(settings, "thresholds"))})
	}
	text, err := json.MarshalIndent(settings, "", "  ")
	return append(text, '\n'), err
}

func editYAML(text []byte, thresholds []Threshold) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if len(document.Content) == 0 { // The parser drops comments that stand alone.
		if out.Write(text); len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			out.WriteByte('\n')
		}
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}}
	}
	for _, t := range thresholds {
		node := document.Content[0]
		for _, key := range []string{"thresholds", t.Grounding, t.Risk} {
			if node = child(node, key); node.Anchor != "" || node.Kind == yaml.AliasNode {
				return nil, fmt.Errorf("line %d: thresholds that use anchors or aliases cannot be edited one by one", node.Line)
			}
		}
		node.Kind, node.Tag, node.Style, node.Value = yaml.ScalarNode, "", 0, t.text()
	}
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := errors.Join(enc.Encode(&document), enc.Close())
	return out.Bytes(), err
}

// child returns the value of key in a mapping, making both as needed.
func child(node *yaml.Node, key string) *yaml.Node {
	node.Kind, node.Tag, node.Value = yaml.MappingNode, "", ""
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	value := new(yaml.Node)
	node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}

// Replace gives a file new content at once, keeping its permissions and any
// link to it. A pipe or a device is simply written to.
func Replace(path string, content []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() || strings.HasPrefix(path, "/dev/") {
			return os.WriteFile(path, content, mode)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	return durable.Replace(path, content, mode)
}
