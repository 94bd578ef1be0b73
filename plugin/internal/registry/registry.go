// Package registry holds the tools that were pinned and reviewed, and gives
// each the two hashes that identify it.
//
// Its room is for what can be known of a tool without a user or a policy: its
// definition in any dialect (toollist, rest), its schemas and its review.
package registry

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// Registry is an immutable set of tools.
type Registry struct {
	// Version is a hash of all that was pinned and reviewed.
	Version string

	tools  []*Tool
	byName map[string][]*Tool // by each name that Lookup takes
	tags   map[string]bool
}

// Errors of [Registry.Lookup].
var (
	ErrUnknown   = errors.New("no such tool is pinned")
	ErrAmbiguous = errors.New("the name fits more than one pinned tool")
)

// Load builds a registry from a bundle's document data.groundwall, of which it
// reads "pins", "tools" and "toolspecs". It reports every [Problem] that it finds.
func Load(data map[string]any) (*Registry, error) {
	pinned, _ := data["pins"].(map[string]any)
	reviewed, _ := data["tools"].(map[string]any)
	var tools []*Tool
	var problems []error
	for _, server := range slices.Sorted(maps.Keys(pinned)) {
		loaded, err := loadServer(server, pinned[server], reviewed[server], as[map[string]any](data["toolspecs"])[server])
		tools, problems = append(tools, loaded...), append(problems, err)
	}
	for _, server := range slices.Sorted(maps.Keys(reviewed)) {
		if _, ok := pinned[server]; !ok {
			problems = append(problems, Problemf([]string{"tools", server}, "no server %q is pinned%s", server, Nearest(server, maps.Keys(pinned))))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return New(tools), nil
}

func loadServer(server string, pinned, reviewed, specified any) (tools []*Tool, _ error) {
	pins, err := ReadPins(pinned)
	if err = errors.Join(err, CheckServerName(server)); err != nil {
		return nil, Problemf([]string{"pins", server}, "%v", err)
	}
	var review serverReview
	if err := canon.Bind(reviewed, &review); err != nil {
		return nil, Problemf([]string{"tools", server}, "%v", err)
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(review.Tools)) {
		if _, ok := pins.Tools[name]; !ok {
			problems = append(problems, Problemf([]string{"tools", server, "tools", name},
				"no tool %s/%s is pinned%s", server, name, Nearest(name, maps.Keys(pins.Tools))))
		}
	}
	for name, pin := range pins.Tools {
		tool, err := pin.tool(server, review.of(name))
		if err == nil && tool.Name != name {
			err = fmt.Errorf("the definition is named %q", tool.Name)
		}
		if err != nil {
			problems = append(problems, Problemf([]string{"pins", server, "tools", name}, "%v", err))
			continue
		}
		tools = append(tools, tool)
	}
	return tools, errors.Join(append(problems, coverServer(server, tools, review.Contract, as[map[string]any](specified)))...)
}

// New returns the registry of tools, whose ids must differ.
func New(tools []*Tool) *Registry {
	r := &Registry{
		tools:  slices.SortedFunc(slices.Values(tools), func(a, b *Tool) int { return strings.Compare(a.ID, b.ID) }),
		byName: make(map[string][]*Tool, 2*len(tools)),
		tags:   map[string]bool{},
	}
	version := sha256.New()
	for _, t := range r.tools {
		for _, name := range []string{t.ID, t.Name, flatten(mcpPrefix + t.Server + "__" + t.Name)} {
			r.byName[name] = append(r.byName[name], t)
		}
		for _, tag := range t.Review.Tags {
			r.tags[tag] = true
		}
		for accepted := t; accepted != nil; accepted = accepted.Previous {
			version.Write([]byte(accepted.ReviewHash + "\n"))
		}
	}
	r.Version = fmt.Sprintf("sha256:%x", version.Sum(nil))
	return r
}

// Tools returns the tools, ordered by id. The slice must not be changed.
func (r *Registry) Tools() []*Tool { return r.tools }

// HasTag reports whether some tool has tag.
func (r *Registry) HasTag(tag string) bool { return r.tags[tag] }

// Coding agents call a tool mcp__SERVER__NAME, with its punctuation flattened.
const mcpPrefix = "mcp__"

func flatten(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, name)
}

// Split divides the name of a tool that need not be pinned. A bare name has no server.
func Split(called string) (server, name string) {
	separator := "/"
	if rest, ok := strings.CutPrefix(called, mcpPrefix); ok && !strings.Contains(rest, separator) {
		called, separator = rest, "__"
	}
	if server, name, ok := strings.Cut(called, separator); ok {
		return server, name
	}
	return "", called
}

// Lookup finds the tool that a call names: by id, by a bare name that is
// unique, or as a coding agent spells it.
func (r *Registry) Lookup(name string) (*Tool, error) {
	found := r.byName[name]
	if found == nil && strings.HasPrefix(name, mcpPrefix) {
		found = r.byName[flatten(name)]
	}
	switch len(found) {
	case 0:
		return nil, ErrUnknown
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%w, such as %s and %s", ErrAmbiguous, found[0].ID, found[1].ID)
	}
}

// Subset returns the registry that has only the named tools.
func (r *Registry) Subset(names []string) (*Registry, error) {
	chosen := map[*Tool]bool{}
	for _, name := range names {
		t, err := r.Lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		chosen[t] = true
	}
	return New(slices.Collect(maps.Keys(chosen))), nil
}
