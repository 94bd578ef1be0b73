package pin

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

const toolspecsHeading = `# What each tool is taken to do. Correct what is wrong: "groundwall pin" keeps
# an entry until its tool's definition changes. See docs/grounding.md.

`

// addToolspecs gives files a server's toolspecs, with an entry for each pinned tool.
// Entries that are still for the pinned definition stay as they are, with their comments.
func (p *Plan) addToolspecs(files map[string][]byte, server string) error {
	entries, err := p.bundle.workOut(server, p.pins[server])
	if err != nil {
		return err
	}
	name, text, err := datafile.Read(string(p.bundle), "groundwall/toolspecs/"+server)
	if err != nil {
		return err
	}
	file := p.bundle.path(name)
	former, err := readToolspecs(file, text)
	if err != nil {
		return fmt.Errorf("%s: %w\nhint: mend the file, or delete it and pin again", file, err)
	}
	kept, stale := map[string]bool{}, map[string]toolspec.Entry{}
	for tool, e := range former {
		if now, listed := entries[tool]; listed && now.Pinned == e.Pinned {
			kept[tool], entries[tool] = true, e
		} else if listed {
			stale[tool] = e
		}
	}
	if len(kept) == len(entries) && len(kept) == len(former) {
		return nil
	}
	if err := p.noteCorrections(file, server, stale); err != nil {
		return err
	}
	files[file], err = rewriteToolspecs(file, text, entries, kept)
	return err
}

func rewriteToolspecs(file string, former []byte, entries map[string]toolspec.Entry, kept map[string]bool) ([]byte, error) {
	text, err := toolspecsYAML(entries, former, kept)
	v, unreadable := canon.ParseYAML(text)
	if err != nil || unreadable != nil { // as when a kept entry uses the anchor of one that is gone
		if text, err = toolspecsYAML(entries, nil, nil); err == nil {
			v, err = canon.ParseYAML(text)
		}
	}
	if err != nil || filepath.Ext(file) != ".json" {
		return text, err
	}
	written, err := datafile.AsJSON(v)
	return []byte(written), err
}

func readToolspecs(file string, text []byte) (entries map[string]toolspec.Entry, _ error) {
	v, err := datafile.Parse(file, text)
	if err != nil || v == nil {
		return nil, err
	}
	if _, ok := v.(object); !ok {
		return nil, errors.New("it must map each tool's name to its entry")
	}
	err = canon.Bind(v, &entries)
	return entries, err
}

// toolspecsYAML returns entries as YAML, of which some are copied from a former text.
func toolspecsYAML(entries map[string]toolspec.Entry, former []byte, copied map[string]bool) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(former, &document); err != nil {
		return nil, err
	}
	pairs := map[string][]*yaml.Node{}
	for _, mapping := range document.Content {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if copied[pair[0].Value] {
				pairs[pair[0].Value] = pair
			}
		}
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if pairs[name] == nil {
			pairs[name] = []*yaml.Node{{}, {}}
			if err := errors.Join(pairs[name][0].Encode(name), pairs[name][1].Encode(entries[name])); err != nil {
				return nil, err
			}
		}
		mapping.Content = append(mapping.Content, pairs[name]...)
	}
	text := bytes.NewBufferString(toolspecsHeading)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(mapping), encoder.Close())
	return text.Bytes(), err
}

// noteCorrections tells of those stale entries that are not as they would have been generated.
func (p *Plan) noteCorrections(file, server string, stale map[string]toolspec.Entry) error {
	if len(stale) == 0 {
		return nil
	}
	pins, err := p.bundle.pins(server)
	if err != nil {
		return err
	}
	generated, err := p.bundle.workOut(server, pins)
	says := func(e toolspec.Entry) string {
		return fmt.Sprintf("effect %s, action %v, arguments %s, third_party %v", e.Effect, e.Action, strings.TrimPrefix(fmt.Sprint(e.Arguments), "map"), e.ThirdParty)
	}
	for _, tool := range slices.Sorted(maps.Keys(stale)) {
		if was := says(stale[tool]); was != says(generated[tool]) {
			p.Notes = append(p.Notes, fmt.Sprintf("%s/%s has a new definition, so correct its entry in %s again; it had %s", server, tool, file, was))
		}
	}
	return err
}

// workOut reads a server's tools with the bundle's word lists.
func (b bundle) workOut(server string, pins *registry.Pins) (map[string]toolspec.Entry, error) {
	lists := object{}
	languages, _ := os.ReadDir(b.path("groundwall", "words")) // most bundles have none
	for _, language := range languages {
		if _, v, _ := datafile.Load(string(b), "groundwall/words/"+language.Name()); v != nil { // a broken list is for the loader to report
			lists[language.Name()] = v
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
