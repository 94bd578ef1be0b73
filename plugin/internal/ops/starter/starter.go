// Package starter writes a new policy repository.
package starter

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/policies"

	_ "github.com/groundwall/groundwall/plugin/internal/policy/builtin" // they belong in the capabilities
)

//go:embed all:files
var template embed.FS

const settingsFile = "groundwall/settings/data.yaml"

var schemaReference = regexp.MustCompile(`"\$ref": "\w+\.json`)

// Write makes a policy repository in dir, and returns the names of its files.
// It overwrites nothing: if one of them exists, it writes none.
func Write(dir string) ([]string, error) {
	files, schemas := map[string][]byte{}, map[string][]byte{}
	capabilities, err := json.MarshalIndent(ast.CapabilitiesForThisVersion(), "", "  ")
	files[".schemas/capabilities.json"] = append(capabilities, '\n')
	if err := errors.Join(err, collect(files, template, "files", ""), collect(schemas, policies.FS, "schemas", ".schemas")); err != nil {
		return nil, err
	}
	// Without --bundle, OPA merges a folder's .json files as data, and these would clash.
	for name, text := range schemas {
		files[name+"c"] = schemaReference.ReplaceAll(text, []byte("${0}c"))
	}
	return create(dir, files)
}

// Eject copies the gate's own Rego into the policy repository in dir, which
// from then on decides with that copy alone.
func Eject(dir string) ([]string, error) {
	files := map[string][]byte{}
	if err := collect(files, policies.FS, "groundwall/gate", "groundwall/gate"); err != nil {
		return nil, err
	}
	settings, err := settingsWith(dir, "`ejected: true`", "# This bundle decides with its own groundwall/gate.\nejected: true\n")
	if err != nil {
		return nil, err
	}
	names, err := create(dir, files)
	if err != nil {
		return nil, err
	}
	return append(names, settingsFile), write(filepath.Join(dir, settingsFile), settings)
}

// AddJudge gives the repository in dir the recommended settings for a judge, and returns the name of their file.
func AddJudge(dir, model string) (string, error) {
	defaults, err := policies.FS.ReadFile("defaults/judge.yaml")
	if err != nil {
		return "", err
	}
	_, section, _ := strings.Cut(string(defaults), "\njudge:\n")
	name, _ := json.Marshal(model) // which is YAML too
	settings, err := settingsWith(dir, "a judge",
		"models:\n  judge: "+string(name)+"\njudge:\n"+strings.Replace(section, "enabled: false", "enabled: true", 1))
	if err != nil {
		return "", err
	}
	return settingsFile, write(filepath.Join(dir, settingsFile), settings)
}

// settingsWith returns the text of the settings with some lines added, so that comments stay.
func settingsWith(dir, what, lines string) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(dir, settingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil {
		text, err = canon.Text(text)
	}
	text = append(text, "\n"+lines...)
	if err == nil {
		_, err = canon.ParseYAML(text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot add %s to %s: %w", what, settingsFile, err)
	}
	return text, nil
}

// collect adds the files below from to files, under the folder to.
func collect(files map[string][]byte, source fs.FS, from, to string) error {
	return fs.WalkDir(source, from, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path.Join(to, strings.TrimPrefix(name, from+"/"))], err = fs.ReadFile(source, name)
		}
		return err
	})
}

func create(dir string, files map[string][]byte) ([]string, error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fmt.Errorf("%s already exists, so nothing was written", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		if err := write(filepath.Join(dir, name), files[name]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

//nolint:gosec // a repository's files are for others to read
func write(name string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o644)
}
