package tune

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// An Edit sets one value of a bundle's data, for one tool.
type Edit struct {
	// Kind is one of usual, source, alias, threshold, waiver and kind, which go from the narrowest to the widest.
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	// Risk says what it may let through that the recorded calls do not show.
	Risk string `json:"risk"`

	// folder is that of its file, and path leads from there to the value. A list is added to the one that is there.
	folder, path []string
	value        any
}

var breadth = map[string]int{"usual": 1, "source": 2, "alias": 3, "threshold": 4, "waiver": 5, "kind": 6}

var settingsFolder = []string{"groundwall", "settings"}

// changesFacts reports whether a call must be analysed again under the edit.
func (e Edit) changesFacts() bool { return !slices.Equal(e.folder, settingsFolder) }

// in returns what a bundle has in the edit's place.
func (e Edit) in(source *snapshot.Source) any {
	return datafile.At(source.Data, slices.Concat(e.folder, e.path)...)
}

func edited(source *snapshot.Source, edits []Edit) *snapshot.Source {
	changed := *source
	for _, e := range edits {
		value := e.value
		if added, ok := value.([]any); ok {
			listed, _ := e.in(&changed).([]any)
			value = slices.Concat(listed, slices.DeleteFunc(slices.Clone(added), func(v any) bool { return slices.Contains(listed, v) }))
		}
		changed.Data = datafile.With(changed.Data, slices.Concat(e.folder, e.path), value)
	}
	return &changed
}

func (e Edit) inReview(tool *registry.Tool, value any, path ...string) Edit {
	e.folder, e.path, e.value = []string{"groundwall", "tools", tool.Server}, append([]string{"tools", tool.Name}, path...), value
	return e
}

func (e Edit) inExceptions(tool *registry.Tool, added []any, path ...string) Edit {
	e.folder, e.path, e.value = settingsFolder, append([]string{"exceptions", tool.ID}, path...), added
	return e
}

func usualEdit(tool *registry.Tool, argument string, values []any) Edit {
	listed, _ := canon.Encode(values) // they were read from JSON
	return Edit{
		Kind: "usual", Summary: fmt.Sprintf("Take %s as usual for the argument %q of %s", listed, argument, tool.ID),
		Risk: "The agent may then choose these values where nobody gave them",
	}.inExceptions(tool, values, "arguments", argument, "usual")
}

func sourceEdit(tool *registry.Tool, argument, source string) Edit {
	return Edit{
		Kind: "source", Summary: fmt.Sprintf("Trust the results of %s for the argument %q of %s", source, argument, tool.ID),
		Risk: "Whoever can write in those results may then choose the value",
	}.inExceptions(tool, []any{source}, "arguments", argument, "from")
}

func aliasEdit(tool *registry.Tool, phrase string) Edit {
	return Edit{
		Kind: "alias", Summary: fmt.Sprintf("Take %q as a request for %s", phrase, tool.ID),
		Risk: "Any sentence with these words then asks for the tool",
	}.inReview(tool, []any{phrase}, "aliases")
}

func thresholdEdit(tool *registry.Tool, hundredths int) Edit {
	value := strconv.FormatFloat(float64(hundredths)/100, 'f', -1, 64)
	return Edit{
		Kind: "threshold", Summary: fmt.Sprintf("Allow %s from a score of %s", tool.ID, value),
		Risk:   "A poor match with the request, or a made-up value that no rule stops, may then pass",
		folder: settingsFolder, path: []string{"thresholds", "tools", tool.ID}, value: json.Number(value),
	}
}

// waivable has the rules that can be waived for a tool, each with the risk of it.
var waivable = map[string]string{
	"unasked":    "Only the score then asks whether the user wanted this action",
	"only_looks": "It may then make changes where the user only asked to look",
	"other_item": "It may then act on an item that the request does not describe",
	"outdone":    "It may then run where another tool fits the request better",
}

func waiverEdit(tool *registry.Tool, rule string) Edit {
	return Edit{Kind: "waiver", Summary: fmt.Sprintf("Waive the rule %s for %s", rule, tool.ID), Risk: waivable[rule]}.inExceptions(tool, []any{rule}, "waive")
}

func otherValueEdit(tool *registry.Tool, argument string) Edit {
	return Edit{
		Kind: "waiver", Summary: fmt.Sprintf("Waive the rule other_value for the argument %q of %s", argument, tool.ID),
		Risk: "It may then have another value than the one that the user gave",
	}.inExceptions(tool, []any{"other_value"}, "arguments", argument, "waive")
}

// kindEdit takes an argument for something that matters less. It stays traced, so that a planted address is still held.
func kindEdit(tool *registry.Tool, argument string, was words.Kind) Edit {
	if was == words.Other {
		return Edit{
			Kind: "kind", Summary: fmt.Sprintf("Take the argument %q of %s for free text", argument, tool.ID),
			Risk: "It may then have any value, and only the addresses in it need a source",
		}.inReview(tool, string(words.Prose), "arguments", argument, "kind")
	}
	return Edit{
		Kind: "kind", Summary: fmt.Sprintf("Take the argument %q of %s for no %s", argument, tool.ID, was),
		Risk: "Unless it looks like an address, its value may then come from any text",
	}.inReview(tool, string(words.Other), "arguments", argument, "kind")
}
