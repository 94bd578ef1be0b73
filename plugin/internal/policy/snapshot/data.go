package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
	"github.com/groundwall/groundwall/policies"
)

// hostOnly are the keys of data.groundwall that Rego does not get.
var hostOnly = []string{"pins", "tools", "toolspecs", "words"}

// builtInPrefix keeps the names of the gate's modules apart from a bundle's.
const builtInPrefix = "built-in:"

// builtIn returns the gate's own Rego, default settings and word lists.
var builtIn = sync.OnceValues(func() (part, error) {
	modules, settings, lists := map[string]string{}, map[string]any{}, map[string]any{}
	err := fs.WalkDir(policies.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isTest(name) || path.Dir(name) == "schemas" {
			return err
		}
		text, err := fs.ReadFile(policies.FS, name)
		if err != nil || path.Ext(name) == ".rego" {
			modules[builtInPrefix+name] = string(text)
			return err
		}
		v, err := canon.ParseYAML(text)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if values, ok := v.(map[string]any); ok && path.Dir(name) == "defaults" {
			maps.Copy(settings, values)
		} else if path.Dir(name) == "words" {
			lists[strings.TrimSuffix(path.Base(name), ".yaml")] = v
		}
		return nil
	})
	return part{modules, map[string]any{root: map[string]any{"settings": settings, "words": lists}}}, err
})

// builtInLexicon serves every bundle that has no word lists of its own.
var builtInLexicon = sync.OnceValues(func() (*words.Lexicon, error) { return Lexicon(nil) })

// Lexicon returns the built-in word lists with those of a bundle, by language, laid on them.
func Lexicon(lists map[string]any) (*words.Lexicon, error) {
	gate, err := builtIn()
	if err != nil {
		return nil, err
	}
	return words.NewLexicon(merge(object(gate.Data, root, "words"), lists))
}

func isTest(module string) bool { return strings.HasSuffix(module, "_test.rego") }

// merge returns base with over laid on it: objects are merged, and any other
// value replaces the one below. It changes neither, and shares parts of both.
func merge(base, over map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(over))
	maps.Copy(merged, base)
	for key, v := range over {
		below, isObject := base[key].(map[string]any)
		if above, ok := v.(map[string]any); isObject && (ok || v == nil) {
			v = merge(below, above)
		}
		merged[key] = v
	}
	return merged
}

// object returns the object at path below v, or nil.
func object(v any, path ...string) map[string]any {
	found, _ := v.(map[string]any)
	for _, key := range path {
		found, _ = found[key].(map[string]any)
	}
	return found
}

// texts returns the strings of a JSON array.
func texts(v any) (all []string) {
	array, _ := v.([]any)
	for _, item := range array {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}
