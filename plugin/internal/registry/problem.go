package registry

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is a fault in a bundle's data. Whoever read the files can turn its
// path into a file and a line.
type Problem struct {
	// Path leads from data.groundwall to the faulty key.
	Path    []string
	Message string
}

// Problemf returns a [Problem] at path.
func Problemf(path []string, format string, args ...any) error {
	return &Problem{Path: slices.Clone(path), Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string {
	return "data.groundwall." + strings.Join(p.Path, ".") + ": " + p.Message
}

// Nearest returns a hint that names the known word of which word is probably a
// misspelling, to end a message with, or "" if none is close.
func Nearest(word string, known iter.Seq[string]) string {
	hint, best := "", min(3, 1+len(word)/3)+1
	for _, candidate := range slices.Sorted(known) {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < best {
			hint, best = fmt.Sprintf(" (did you mean %q?)", candidate), d
		}
	}
	return hint
}
