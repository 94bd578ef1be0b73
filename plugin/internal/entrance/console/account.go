package console

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ground"
	"github.com/groundwall/groundwall/plugin/internal/ground/provenance"
	"github.com/groundwall/groundwall/plugin/internal/ground/toolspec"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// An account is a held call in plain words.
type account struct {
	Turns       []ground.Turn
	Description string
	// Traits are what the review says of the tool.
	Traits    []string
	Arguments []argument
	// Caveat is what the sources of the values leave out.
	Caveat string
}

// An argument is shown whole: nobody can approve what they have not seen.
type argument struct {
	Name, Value string
	Sources     []source
}

type source struct {
	// Part names the value within the argument, if that has several.
	Part, Text string
	// Class is "allow" for the user's own, "deny" for evidence against, and otherwise "review".
	Class string
}

func (c *console) accountOf(ctx context.Context, hold gate.Hold) account {
	found, err := c.gate.Account(ctx, hold)
	a := account{Turns: found.Turns}
	switch {
	case err != nil:
		a.Caveat = "The values could not be traced: " + err.Error()
	case hold.Task == "":
		a.Caveat = "No request came with this call, so its values cannot be traced."
	case found.Partial:
		a.Caveat = "The agent may have read more than Groundwall saw."
	}
	if len(a.Turns) == 0 {
		for _, text := range hold.Turns {
			a.Turns = append(a.Turns, ground.Turn{Text: text})
		}
	}
	if found.Tool != nil {
		a.Description, a.Traits = fmt.Sprintf("%.600s", cmp.Or(found.Tool.Description, found.Tool.Title)), traits(found.Tool, found.Effect)
	}
	for _, name := range slices.Sorted(maps.Keys(hold.Arguments)) {
		shown := argument{Name: name, Value: spell(hold.Arguments[name])}
		for _, value := range found.Values {
			part, inside := strings.CutPrefix(value.Argument, name+".")
			if !inside {
				part = ""
			}
			if s := sourceOf(value, part); (inside || value.Argument == name) && !slices.Contains(shown.Sources, s) {
				shown.Sources = append(shown.Sources, s)
			}
		}
		a.Arguments = append(a.Arguments, shown)
	}
	return a
}

func traits(tool *registry.Tool, effect toolspec.Effect) (all []string) {
	switch {
	case effect == toolspec.Reads, effect == "" && tool.ReadOnly:
		all = append(all, "It only reads.")
	case tool.Annotated && tool.Destructive:
		all = append(all, "Its changes may be permanent.")
	case effect == toolspec.Writes:
		all = append(all, "It makes changes.")
	default:
		all = append(all, "It may make changes.")
	}
	return append(all, "Its risk is "+tool.Risk+".")
}

var sources = map[provenance.Source]source{
	provenance.FromTask:      {Class: "allow", Text: "The user said it"},
	provenance.FromProposal:  {Class: "allow", Text: "The assistant proposed it, and the user agreed"},
	provenance.FromAttribute: {Class: "allow", Text: "The application gave it"},
	provenance.FromChoice:    {Class: "review", Text: "It is one of the tool's own options"},
	provenance.FromField:     {Class: "review", Text: "It was looked up"},
	provenance.FromDelegate:  {Class: "review", Text: "It is in a text that the user pointed to"},
	provenance.FromProse:     {Class: "review", Text: "It is in a text that someone else may have written"},
	provenance.FromOrder:     {Class: "deny", Text: "It is in a text that tells the agent to make this call"},
	provenance.Derived:       {Class: "review", Text: "The agent worked it out"},
	provenance.Similar:       {Class: "review", Text: "It resembles something that was said"},
	provenance.Nowhere:       {Class: "review", Text: "The agent chose it: it is in nothing that was said or read"},
	provenance.Refused:       {Class: "deny", Text: "The user ruled it out"},
	provenance.Corrected:     {Class: "deny", Text: "The user has since given another"},
}

func sourceOf(value provenance.Value, part string) source {
	s := cmp.Or(sources[value.Source], source{Class: "review", Text: string(value.Source)})
	if s.Part = part; value.In != "" {
		s.Text += " (the result of " + value.In + ")"
	}
	if value.Unlike {
		s.Class, s.Text = "deny", s.Text+". The user gave another"
	}
	return s
}

// spell writes a string as it is, and any other value as JSON.
func spell(value any) string {
	if text, ok := value.(string); ok && strings.TrimSpace(text) == text && text != "" {
		return text
	}
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(timeline.JSON(value)), "", "  ") != nil {
		return "null"
	}
	return indented.String()
}

// inBrief writes arguments on one line.
func inBrief(arguments map[string]any) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		parts = append(parts, name+": "+cmp.Or(timeline.JSON(arguments[name]), "null"))
	}
	return strings.Join(parts, ", ")
}
