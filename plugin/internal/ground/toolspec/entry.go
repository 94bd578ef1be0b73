package toolspec

import (
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Entry is a [Spec] as people read and edit it, in groundwall/toolspecs/SERVER/data.yaml.
type Entry struct {
	// Pinned is the manifest hash of the definition that it was made for. It holds for no other.
	Pinned     string                `json:"pinned" yaml:"pinned"`
	Effect     Effect                `json:"effect" yaml:"effect"`
	Action     []string              `json:"action" yaml:"action,flow"`
	Arguments  map[string]words.Kind `json:"arguments" yaml:"arguments,omitempty,flow"`
	ThirdParty []string              `json:"third_party" yaml:"third_party,omitempty,flow"`
}

// Entry returns the spec in the form that is stored.
func (s *Spec) Entry() Entry {
	e := Entry{s.Tool.ManifestHash, s.Effect, s.lex.ClassNames(s.Verb.Actions), map[string]words.Kind{}, slices.Compact(slices.Clone(s.ThirdParty))}
	for name, p := range s.parameters.properties {
		e.Arguments[name] = p.Kind
	}
	return e
}

func (s *Spec) adopt(e Entry) {
	if s.Tool.Review.ReadOnly == nil && len(s.Tool.Effects) == 0 && e.Effect != "" {
		s.Effect = e.Effect
	}
	s.ThirdParty, s.Verb.Actions = e.ThirdParty, 0
	for _, class := range e.Action {
		s.Verb.Actions |= s.lex.Class(class)
	}
}

// kinds returns a review's arguments, with the entry's kinds where it states none.
func (e Entry) kinds(reviewed map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, reviewed)
	for name, kind := range e.Arguments {
		argument := map[string]any{"kind": string(kind)}
		maps.Copy(argument, as[map[string]any](reviewed[name]))
		all[name] = argument
	}
	return all
}
