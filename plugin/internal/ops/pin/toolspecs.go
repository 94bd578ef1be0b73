package pin

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

const toolspecsHeading = `# What each tool is taken to do. Correct what is wrong: "groundwall pin" keeps
# an entry until its tool's definition changes. See docs/grounding.md.

`

func (b bundle) toolspecsFile(server string) string {
	return b.path("groundwall", "toolspecs", server, "data.yaml")
}

// toolspecs returns a server's file with an entry for each pinned tool. Entries
// that are still for the pinned definition stay as they are, with their comments.
func (b bundle) toolspecs(server string, pins *registry.Pins) ([]byte, error) {
	entries, err := b.workOut(server, pins)
	if err != nil {
		return nil, err
	}
	former, err := os.ReadFile(b.toolspecsFile(server))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(former, &document); err != nil {
		return nil, fmt.Errorf("%s: %w\nhint: mend the file, or delete it and pin again", b.toolspecsFile(server), err)
	}
	kept, stale := map[string][]*yaml.Node{}, false
	for _, mapping := range document.Content {
		for pair := range slices.Chunk(mapping.Content, 2) {
			var e struct{ Pinned string }
			if len(pair) == 2 && pair[1].Decode(&e) == nil && e.Pinned == entries[pair[0].Value].Pinned {
				kept[pair[0].Value] = pair
			} else {
				stale = true
			}
		}
	}
	if !stale && len(kept) == len(entries) {
		return former, nil
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if kept[name] == nil {
			kept[name] = []*yaml.Node{{}, {}}
			if err := errors.Join(kept[name][0].Encode(name), kept[name][1].Encode(entries[name])); err != nil {
				return nil, err
			}
		}
		mapping.Content = append(mapping.Content, kept[name]...)
	}
	text := bytes.NewBufferString(toolspecsHeading)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(mapping), encoder.Close())
	return text.Bytes(), err
}

// workOut reads a server's tools with the bundle's word lists.
func (b bundle) workOut(server string, pins *registry.Pins) (map[string]toolspec.Entry, error) {
	lists := object{}
	languages, _ := os.ReadDir(b.path("groundwall", "words")) // most bundles have none
	for _, language := range languages {
		for _, name := range datafile.Names {
			path := b.path("groundwall", "words", language.Name(), name)
			if v, err := readValue(path); err == nil {
				lists[language.Name()] = v
			} // a broken list is for the loader to report
		}
	}
	lex, err := snapshot.Lexicon(lists)
	if err != nil {
		return nil, err
	}
	var tools []*registry.Tool
	for _, pin := range pins.Tools {
		tool, err := registry.NewTool(server, pin.Definition, registry.Review{})
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	return ground.Entries(registry.New(tools), lex), nil
}
