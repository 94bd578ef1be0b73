package ground

import (
	"errors"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/policies"
)

// Default returns an index of no tools, with the settings and words that a
// bundle has unless it gives its own.
func Default(models *semantic.Models) (*Index, error) {
	read := func(name string) (any, error) {
		text, err := policies.FS.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return canon.ParseYAML(text)
	}
	settings, settingsErr := read("defaults/grounding.yaml")
	english, wordsErr := read("words/en.yaml")
	if err := errors.Join(settingsErr, wordsErr); err != nil {
		return nil, err
	}
	lex, err := lexical.NewLexicon(map[string]any{"en": english})
	if err != nil {
		return nil, err
	}
	return NewIndex(registry.New(nil), as[map[string]any](settings), lex, models)
}
