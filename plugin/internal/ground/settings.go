package ground

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/match"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/policies"
)

// settings are those of a bundle that the host needs, for the builtins that answer with a probability.
type settings struct {
	Matcher    string
	Ejected    bool
	Borderline float64
	Thresholds struct{ Suggest float64 }
	Credit     struct{ Verb, Value float64 }
	Weights    struct{ Embeddings, Lexical weights }
}

type weights struct {
	Fit    struct{ Bias, Score float64 }
	Choice struct{ Bias, Score, Behind, Ahead float64 }
}

func (s *shared) weights(m match.Matcher) weights {
	if m.Embedded {
		return s.settings.Weights.Embeddings
	}
	return s.settings.Weights.Lexical
}

// fit is the probability that a tool with a score fits.
func (w weights) fit(score float64) float64 { return Logistic(w.Fit.Bias + w.Fit.Score*score) }

// Logistic turns log odds into a probability. It is rounded, which keeps records short.
func Logistic(x float64) float64 { return math.Round(1e4/(1+math.Exp(-x))) / 1e4 }

// retired are the settings that only a gate reads which was ejected from the first release.
var retired = map[string][]string{"thresholds": {"implied", "faint_support", "steering", "steering_margin"}, "credit": {"thing"}}

func (s *shared) configure(bundleSettings, toolspecs map[string]any) error {
	text, err := canon.Encode(bundleSettings)
	defaults, defaultsErr := defaultSettings()
	if err = errors.Join(err, defaultsErr, canon.Unmarshal(text, &s.settings), canon.Bind(toolspecs, &s.entries)); err != nil {
		return fmt.Errorf("settings of grounding: %w", err)
	}
	s.warnings = slices.Clone(s.lex.Warnings)
	for _, section := range slices.Sorted(maps.Keys(retired)) {
		for _, key := range retired[section] {
			if !s.settings.Ejected && !reflect.DeepEqual(as[map[string]any](bundleSettings[section])[key], as[map[string]any](defaults[section])[key]) {
				s.warnings = append(s.warnings, fmt.Sprintf("the setting %s.%s is no longer read: the fitted weights do its work", section, key))
			}
		}
	}
	for server, entries := range s.entries {
		for name, e := range entries {
			if i := slices.IndexFunc(e.Action, func(class string) bool { return s.lex.Class(class) == 0 }); i >= 0 {
				return registry.Problemf([]string{"toolspecs", server, name, "action"}, "no word list has the class of actions %q", e.Action[i])
			}
		}
	}
	return nil
}

// Warnings returns a sentence for each setting and word list of the bundle that no longer has a meaning.
func (ix *Index) Warnings() []string { return ix.warnings }

var defaultSettings = sync.OnceValues(func() (map[string]any, error) { return builtIn("defaults/grounding.yaml") })

func builtIn(name string) (map[string]any, error) {
	text, err := policies.FS.ReadFile(name)
	if err != nil {
		return nil, err
	}
	v, err := canon.ParseYAML(text)
	return as[map[string]any](v), err
}

// Default returns an index of no tools, with the settings and words that a bundle has unless it gives its own.
func Default(models *semantic.Models) (*Index, error) {
	defaults, defaultsErr := defaultSettings()
	fitted, weightsErr := builtIn("defaults/weights.yaml")
	english, wordsErr := builtIn("words/en.yaml")
	lex, err := words.NewLexicon(map[string]any{"en": english})
	if err := errors.Join(defaultsErr, weightsErr, wordsErr, err); err != nil {
		return nil, err
	}
	maps.Copy(fitted, defaults)
	return NewIndex(registry.New(nil), fitted, nil, lex, models)
}

// as returns v if it is a T, and otherwise T's zero value.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}
