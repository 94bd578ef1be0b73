package snapshot

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/policies"
)

// reserved are the names below data.groundwall that the gate reads. Others are
// free for a bundle's own use, unless they look like a slip of the pen.
var reserved = []string{"pins", "tools", "toolspecs", "settings", "words", "contracts", "shared", "approvals", "gate", "loaded"}

// checkShape holds data.groundwall against the schemas in policies/schemas.
func checkShape(data map[string]any) error {
	known, err := loadSchemas()
	if err != nil {
		return err
	}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(data)) {
		switch {
		case key == "gate" || key == "loaded":
			problems = append(problems, registry.Problemf([]string{key}, "groundwall/%s is the gate's own, and takes no data", key))
		case !slices.Contains(reserved, key):
			if hint := misspelling(key); hint != "" {
				problems = append(problems, registry.Problemf([]string{key}, "nothing reads groundwall/%s%s", key, hint))
			}
		case object(data[key]) == nil && data[key] != nil:
			problems = append(problems, registry.Problemf([]string{key}, "groundwall/%s must be a mapping", key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(object(data, "settings"))) {
		if file, ok := known.settings[key]; ok {
			problems = append(problems, known.check(file+"#/properties/"+key, data, "settings", key))
		} else {
			problems = append(problems, registry.Problemf([]string{"settings", key},
				"unknown setting %q%s", key, registry.Nearest(key, maps.Keys(known.settings))))
		}
	}
	for _, folder := range []string{"tools", "toolspecs", "words"} {
		for _, key := range slices.Sorted(maps.Keys(object(data, folder))) {
			problems = append(problems, known.check(folder+".json", data, folder, key))
		}
	}
	return errors.Join(problems...)
}

// misspelling returns a hint if name is nearly one of the reserved names.
func misspelling(name string) string {
	if len(name) < 4 || slices.Contains(reserved, name) {
		return ""
	}
	return registry.Nearest(name, func(yield func(string) bool) {
		for _, r := range reserved {
			if r[:2] == strings.ToLower(name[:2]) && !yield(r) {
				return
			}
		}
	})
}

const schemaBase = "groundwall:///"

// schemas compiles on demand, since most bundles use few of them.
type schemas struct {
	mu       sync.Mutex
	compiler *jsonschema.Compiler
	settings map[string]string // the file that describes each setting
	input    map[string]any    // the properties of the policy's input
}

var loadSchemas = sync.OnceValues(func() (*schemas, error) {
	s := &schemas{compiler: jsonschema.NewCompiler(), settings: map[string]string{}}
	names, err := fs.Glob(policies.FS, "schemas/*.json")
	for _, name := range names {
		text, readErr := fs.ReadFile(policies.FS, name)
		document, parseErr := canon.ParseDocument(text)
		delete(object(document), "$id")
		err = errors.Join(err, readErr, parseErr, s.compiler.AddResource(schemaBase+path.Base(name), document))
		if name == "schemas/input.json" {
			s.input = object(document, "properties")
		}
		if strings.HasPrefix(name, "schemas/settings.") {
			for key := range object(document, "properties") {
				s.settings[key] = path.Base(name)
			}
		}
	}
	return s, err
})

func isInputKey(key string) bool {
	known, _ := loadSchemas() // checkShape has reported any error
	return known.input[key] != nil
}

// inputFields returns the fields of a key of the input, or nil if they are not fixed.
func inputFields(key string) map[string]any {
	known, _ := loadSchemas()
	return object(known.input, key, "properties")
}

// keysAt returns the keys that the schema at a URL allows.
func (s *schemas) keysAt(url string) map[string]*jsonschema.Schema {
	s.mu.Lock()
	defer s.mu.Unlock()
	schema, err := s.compiler.Compile(url)
	if err != nil {
		return nil
	}
	return schema.Properties
}

// check validates data[folder][key] against the schema at ref.
func (s *schemas) check(ref string, data map[string]any, folder, key string) error {
	s.mu.Lock()
	schema, err := s.compiler.Compile(schemaBase + ref)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	var problems []error
	for _, cause := range registry.Causes(schema.Validate(object(data, folder)[key])) {
		at := append([]string{folder, key}, cause.InstanceLocation...)
		if unknown, ok := cause.ErrorKind.(*kind.AdditionalProperties); ok {
			for _, name := range unknown.Properties {
				hint := registry.Nearest(name, maps.Keys(s.keysAt(cause.SchemaURL)))
				problems = append(problems, registry.Problemf(append(at, name), "unknown key %q%s", name, hint))
			}
		} else {
			problems = append(problems, registry.Problemf(at, "%s: %s",
				label(at), cause.ErrorKind.LocalizedString(message.NewPrinter(language.English))))
		}
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(problems...)
}

// label names the value at a path: by its key, or as an item of its list.
func label(at []string) string {
	last := at[len(at)-1]
	if len(at) > 1 && last != "" && strings.Trim(last, "0123456789") == "" {
		return label(at[:len(at)-1]) + "[" + last + "]"
	}
	return last
}
