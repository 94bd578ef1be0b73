// Package files describes what a call does to a POSIX file system, and holds
// that against sets of places such as a sandbox.
//
// Everything but [Follow] is lexical: it gives the same answer on any machine.
package files

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// An Op is what an access does to a path.
type Op string

// The operations, from the mildest.
const (
	List   Op = "list"   // sees names and metadata
	Read   Op = "read"   // sees content
	Write  Op = "write"  // creates or changes
	Remove Op = "remove" // takes the entry out of its folder
)

// An Access is one use of a path, or of all the paths that match a pattern.
type Access struct {
	Op Op `json:"op"`
	// Path is absolute and clean. With Glob it is a pattern of [path.Match],
	// in which the segment ** stands for any number of segments.
	Path string `json:"path"`
	Glob bool   `json:"glob,omitempty"`
	// Tree extends the access to everything below Path.
	Tree bool `json:"tree,omitempty"`
	// Via is the path before cleaning, where it had a .. segment: after a
	// symbolic link, that leads somewhere else than Path.
	Via string `json:"via,omitempty"`
}

// MaxPath is the longest path that is analysed, in bytes.
const MaxPath = 4096

// MaxAccesses is the most paths that are analysed for one call.
const MaxAccesses = 50_000

// ErrTooMany means that a call reaches more than [MaxAccesses] paths.
var ErrTooMany = fmt.Errorf("the call reaches more than %d paths", MaxAccesses)

// At returns the access to pattern, seen from the folder that dir matches.
func At(op Op, dir, pattern string) (Access, error) {
	if !strings.HasPrefix(pattern, "/") {
		if !strings.HasPrefix(dir, "/") {
			return Access{}, fmt.Errorf("%q is relative, and the working folder is not known", Unescape(pattern))
		}
		pattern = dir + "/" + pattern
	}
	if len(pattern) > MaxPath && len(Unescape(pattern)) > MaxPath {
		return Access{}, fmt.Errorf("a path is longer than %d bytes", MaxPath)
	}
	var clean []string
	climbs := false
	for _, segment := range segments(pattern) {
		switch {
		case segment == "..":
			clean, climbs = parent(clean), true
		case segment[0] == '.' && IsGlob(segment) && match(segment, ".."):
			return Access{}, fmt.Errorf("%q can match the parent folder", segment)
		default:
			clean = append(clean, segment)
		}
	}
	access := Access{Op: op, Path: "/" + strings.Join(clean, "/")}
	if access.Glob = IsGlob(access.Path); !access.Glob {
		access.Path = Unescape(access.Path)
	}
	if climbs {
		access.Via = pattern
	}
	return access, nil
}

// parent climbs one level. Since ** may stand for nothing, it stays in place
// and the segment before it goes.
func parent(clean []string) []string {
	switch last := len(clean) - 1; {
	case last < 0:
		return nil
	case clean[last] == "**":
		return append(parent(clean[:last]), "**")
	default:
		return clean[:last]
	}
}

// A Base is where relative paths and ~ start. Either folder may be unknown.
type Base struct {
	Directory string `json:"directory"`
	Home      string `json:"home"`
}

// Name returns the access to a path as a file tool receives it. It refuses
// spellings that tools read in different ways.
func (b Base) Name(op Op, name string) (Access, error) {
	if err := plain(name); err != nil {
		return Access{}, err
	}
	return b.at(op, Escape(name))
}

// Glob returns the accesses to what a file tool's glob pattern can match.
func (b Base) Glob(op Op, pattern string) (Access, error) {
	if err := plain(pattern); err != nil {
		return Access{}, err
	}
	// Alternatives and classes differ between tools: from the first one on,
	// anything may follow, provided that it cannot lead upwards.
	if i := strings.IndexAny(pattern, "{[("); i >= 0 {
		if rest := pattern[i:]; strings.Contains(pattern, "..") || i == 0 && strings.ContainsAny(rest, "/~") {
			return Access{}, fmt.Errorf("%q has alternatives that may leave the folder", pattern)
		}
		pattern = pattern[:strings.LastIndex(pattern[:i], "/")+1] + "**"
	}
	return b.at(op, pattern)
}

func (b Base) at(op Op, pattern string) (Access, error) {
	if strings.HasPrefix(pattern, "~") {
		if b.Home == "" || pattern != "~" && pattern[1] != '/' {
			return Access{}, fmt.Errorf("the home folder in %q is not known", Unescape(pattern))
		}
		pattern = Escape(b.Home) + pattern[1:]
	}
	return At(op, Escape(b.Directory), pattern)
}

func plain(name string) error {
	first, _, _ := strings.Cut(name, "/")
	decoded, _ := url.PathUnescape(name)
	switch {
	case name == "":
		return errors.New("the path is empty")
	case strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
		return fmt.Errorf("%q has a control character", name)
	case name != strings.TrimSpace(name):
		return fmt.Errorf("%q starts or ends with white space, which some tools trim", name)
	case strings.Contains(name, `\`), strings.HasSuffix(first, ":"):
		return fmt.Errorf("%q is not a POSIX path", name)
	case strings.HasPrefix(name, "$"):
		return fmt.Errorf("%q starts with a variable", name)
	case decoded != name && slices.Contains(segments(decoded), ".."):
		return fmt.Errorf("%q has an encoded .. segment", name)
	}
	return nil
}

// Pattern returns the access's path in pattern syntax.
func (a Access) Pattern() string {
	if a.Glob {
		return a.Path
	}
	return Escape(a.Path)
}

var escaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// Escape returns the pattern that matches only text.
func Escape(text string) string { return escaper.Replace(text) }

// Unescape is the inverse of [Escape].
func Unescape(pattern string) string {
	if !strings.Contains(pattern, `\`) {
		return pattern
	}
	var text strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		text.WriteByte(pattern[i])
	}
	return text.String()
}

// Wildcard returns the index of the first wildcard in pattern, or -1.
func Wildcard(pattern string) int {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '*', '?', '[':
			return i
		}
	}
	return -1
}

// IsGlob reports whether pattern has a wildcard.
func IsGlob(pattern string) bool { return Wildcard(pattern) >= 0 }

func segments(pattern string) []string {
	return slices.DeleteFunc(strings.Split(pattern, "/"), func(s string) bool { return s == "" || s == "." })
}

// match counts a malformed pattern as a match, which is the cautious answer.
func match(pattern, name string) bool {
	ok, err := path.Match(pattern, name)
	return ok || err != nil
}
