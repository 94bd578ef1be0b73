package score

import (
	"cmp"
	"errors"
	"maps"

	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// WithTools returns source as if a saved list of tools had been pinned into
// it, and notes on what the list had that is no tool. Tools that name no
// server belong to the one that the list suggests, or else to server.
func WithTools(source *snapshot.Source, text []byte, server string) (_ *snapshot.Source, notes []string, _ error) {
	list, err := toollist.Read(text)
	if err != nil {
		return nil, nil, err
	}
	list.Name = cmp.Or(list.Name, server)
	servers, err := list.Pins("")
	if err != nil {
		return nil, nil, err
	}
	pins, tools := map[string]any{}, 0
	for name, p := range servers {
		pins[name], tools = p.Value(), tools+len(p.Tools)
	}
	if tools == 0 {
		return nil, nil, errors.New("the list has no tools")
	}
	return overlay(source, "pins", pins), list.Notes, nil
}

// WithSettings returns source with some top-level settings replaced.
func WithSettings(source *snapshot.Source, settings map[string]any) *snapshot.Source {
	return overlay(source, "settings", settings)
}

// SettingsOf returns the settings that source gives itself, without the defaults.
func SettingsOf(source *snapshot.Source) map[string]any {
	return object(source.Data, "groundwall", "settings")
}

// overlay returns a copy of source with values set in data.groundwall[section].
func overlay(source *snapshot.Source, section string, values map[string]any) *snapshot.Source {
	if len(values) == 0 {
		return source
	}
	changed := *source
	root := object(source.Data, "groundwall")
	changed.Data = with(source.Data, map[string]any{
		"groundwall": with(root, map[string]any{section: with(object(root, section), values)}),
	})
	return &changed
}

func with(base, over map[string]any) map[string]any {
	joined := map[string]any{}
	maps.Copy(joined, base)
	maps.Copy(joined, over)
	return joined
}

// object returns the object at path below v, or nil.
func object(v map[string]any, path ...string) map[string]any {
	for _, key := range path {
		v, _ = v[key].(map[string]any)
	}
	return v
}
