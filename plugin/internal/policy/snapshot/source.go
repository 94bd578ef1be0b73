package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// Source is a bundle as its author wrote it, not yet checked.
type Source struct {
	// Name is the name under which the ledger keeps the bundle's snapshots.
	Name     string
	Revision string
	// Sequence is metadata.sequence in the manifest, or 0.
	Sequence int64
	// Modules is the Rego by file name, tests included.
	Modules map[string]string
	// Data is the document "data", with all its roots.
	Data map[string]any
	// MayBeUnpinned accepts a bundle without tools, which is otherwise taken for a mistake.
	MayBeUnpinned bool

	dir      string
	files    []dataFile
	warnings []string
}

// dataFile is kept to turn the path of a problem into a line.
type dataFile struct {
	name  string
	mount []string
	text  []byte
}

// SetManifest takes the revision and the sequence from a bundle's manifest.
func (s *Source) SetManifest(revision string, metadata map[string]any) (err error) {
	s.Revision = revision
	if sequence, ok := metadata["sequence"]; ok {
		text, _ := canon.Encode(sequence)
		if s.Sequence, err = strconv.ParseInt(string(text), 10, 54); err != nil || s.Sequence < 1 {
			return fmt.Errorf("the manifest's metadata.sequence is %s, but must be a whole number from 1 to 2^53", text)
		}
	}
	return nil
}

// Registry checks the bundle's data, and returns its tools.
func (s *Source) Registry() (*registry.Registry, error) {
	data := object(s.Data, root)
	if err := checkShape(data); err != nil {
		return nil, s.locate(err)
	}
	tools, err := registry.Load(data)
	if err != nil {
		return nil, s.locate(err)
	}
	problems, seen := []error{checkBudgets(data, tools), checkToolSettings(object(data, "settings"), tools)}, map[string]bool{}
	for _, tool := range tools.Tools() {
		// The tools that share their server's contract would each repeat its faults.
		if err := checkContract(tool); err != nil && (tool.Inherited == nil || !seen[tool.Server+err.Error()]) {
			problems, seen[tool.Server+err.Error()] = append(problems, err), true
		}
	}
	return tools, s.locate(errors.Join(problems...))
}

// Roots returns the roots of data and Rego that join the snapshot.
func (s *Source) Roots() []string {
	return append(texts(object(s.Data, root, "settings")["roots"]), root)
}

func (s *Source) ejected() bool { return object(s.Data, root, "settings")["ejected"] == true }

// locate gives each [registry.Problem] in err its file and line.
func (s *Source) locate(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var located []error
		for _, err := range joined.Unwrap() {
			located = append(located, s.locate(err))
		}
		return errors.Join(located...)
	}
	problem, ok := errors.AsType[*registry.Problem](err)
	if !ok {
		return err
	}
	return fmt.Errorf("%s: %s", s.place(append([]string{root}, problem.Path...)), problem.Message)
}

// place returns the file and line of a path in the data, or else the path.
func (s *Source) place(path []string) string {
	var holder *dataFile
	for i, f := range s.files {
		shared := min(len(f.mount), len(path))
		if slices.Equal(f.mount[:shared], path[:shared]) && (holder == nil || len(f.mount) > len(holder.mount)) {
			holder = &s.files[i]
		}
	}
	if holder == nil {
		return "data." + strings.Join(path, ".")
	}
	return fmt.Sprintf("%s:%d", s.path(holder.name), canon.Line(holder.text, path[min(len(holder.mount), len(path)):]))
}
