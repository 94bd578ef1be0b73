package pin

import (
	"fmt"
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

type object = map[string]any

// Status says how a listed tool stands to its pin.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Added     Status = "added"
	Removed   Status = "removed"
	Prose     Status = "prose_changed"    // only the manifest hash differs
	Behavior  Status = "behavior_changed" // both hashes differ
	Previous  Status = "previous"         // it is the former definition, which is still accepted
)

// A Change is what a [Plan] found of one tool.
type Change struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Fields differ between the pin and the list, as do More that are not shown.
	Fields []Field `json:"fields,omitempty"`
	More   int     `json:"more_fields,omitempty"`
	// Unusable says why every call of the tool will be refused.
	Unusable string `json:"unusable,omitempty"`
	// Kept says why a removed tool stays pinned.
	Kept string `json:"kept,omitempty"`
}

// Options adjust a [Plan].
type Options struct {
	// Server is the argument of [toollist.List.Pins].
	Server string
	// KeepPrevious leaves what is pinned now accepted beside what replaces it.
	KeepPrevious bool
}

// A Plan is the difference between a bundle and a list.
type Plan struct {
	Servers []string `json:"servers"`
	Tools   []Change `json:"tools"`
	Notes   []string `json:"notes"`
	// Drift says that some tool is not as it was pinned.
	Drift bool `json:"drift"`
	// Listed is the number of tools in the list.
	Listed int `json:"listed"`
	// Offer is the shipped review that fits a server which has none yet, or nil.
	Offer *Shipped `json:"shipped_review,omitempty"`

	review []byte // the offer, once it is accepted
	bundle bundle
	pins   map[string]*registry.Pins
}

// Compare returns what pinning a list would do to the bundle in dir, which need
// not exist. It writes nothing.
func Compare(dir string, l *toollist.List, o Options) (*Plan, error) {
	pins, err := l.Pins(o.Server)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Servers: slices.Sorted(maps.Keys(pins)), Tools: []Change{}, Notes: append([]string{}, l.Notes...),
		bundle: bundle(dir), pins: pins,
	}
	if l.Partial {
		p.Notes = append(p.Notes, "the list has a nextCursor, so it is one page of several and no pin is removed; pin the live server to get them all")
	}
	for _, server := range p.Servers {
		if err := p.compareServer(server, o.KeepPrevious, l.Partial); err != nil {
			return nil, err
		}
	}
	if err := p.findOffer(); err != nil {
		return nil, err
	}
	p.Drift = slices.ContainsFunc(p.Tools, func(c Change) bool { return c.Status != Unchanged && c.Status != Previous })
	return p, nil
}

// compareServer fills in the server's next pins from its former ones.
func (p *Plan) compareServer(server string, keepPrevious, partial bool) error {
	former, err := p.bundle.pins(server)
	if err != nil {
		return err
	}
	next := p.pins[server]
	p.Listed += len(next.Tools)
	var schemaless []string
	for _, name := range slices.Sorted(maps.Keys(next.Tools)) {
		definition := next.Tools[name].Definition
		pin, change, err := repin(server, former.Tools[name], definition, keepPrevious)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", server, name, err)
		}
		next.Tools[name], p.Tools = pin, append(p.Tools, change)
		if definition["inputSchema"] == nil {
			schemaless = append(schemaless, change.ID)
		}
	}
	if len(schemaless) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("any arguments will pass the schema check of a tool without an inputSchema, such as %s (%d in all)", schemaless[0], len(schemaless)))
	}

	mentions := p.bundle.mentions(server)
	for _, name := range slices.Sorted(maps.Keys(former.Tools)) {
		if _, listed := next.Tools[name]; listed {
			continue
		}
		change := Change{ID: server + "/" + name, Status: Removed}
		// A bundle is refused whole if a review, contract or setting names no
		// pinned tool, and those are not ours to delete.
		if file := mentions(name); file != "" {
			change.Kept = file + " names it; remove it there and pin again"
		} else if keepPrevious {
			change.Kept = "the former definitions are still accepted"
		}
		if partial || change.Kept != "" {
			next.Tools[name] = former.Tools[name]
		}
		if !partial {
			p.Tools = append(p.Tools, change)
		}
	}
	return nil
}

// repin returns the pin that follows former, which is zero for a new tool.
func repin(server string, former registry.Pin, definition object, keepPrevious bool) (registry.Pin, Change, error) {
	now, err := registry.NewTool(server, definition, registry.Review{})
	if err != nil {
		return former, Change{}, err
	}
	pin, change := registry.Pin{Definition: definition, Changed: former.Changed}, Change{ID: now.ID, Status: Added}
	if err := now.Unusable(); err != nil {
		change.Unusable = err.Error()
	}
	if former.Definition == nil {
		return pin, change, nil
	}
	pinned, err := registry.NewTool(server, former.Definition, registry.Review{})
	if err != nil {
		return former, Change{}, err
	}
	previous := former.Definition
	switch {
	case now.ManifestHash == pinned.ManifestHash:
		change.Status, previous, pin.Definition = Unchanged, former.Previous, former.Definition
	case now.BehaviorHash == pinned.BehaviorHash:
		change.Status = Prose
	default:
		change.Status, pin.Changed = Behavior, true
	}
	if change.Status != Unchanged {
		change.Fields, change.More = diff(pinned, definition)
		if hash, _ := registry.ManifestHash(former.Previous); hash == now.ManifestHash {
			change.Status = Previous
		}
	}
	if keepPrevious {
		pin.Previous = previous
	}
	return pin, change, nil
}
