package shell

import (
	"maps"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// A word stands for all the strings that an argument or a variable may be.
type word struct {
	// pattern matches those strings. If the word is opaque, it only matches
	// their beginning, and anything may follow.
	pattern string
	opaque  bool
	many    bool // it may become any number of arguments
	number  bool // it is an integer
	pipe    bool // it names a pipe made by process substitution
}

var (
	anything  = word{opaque: true}
	anyNumber = word{pattern: "?*", number: true}
)

func literal(text string) word { return word{pattern: files.Escape(text)} }

// known reports whether the word is one string, which text returns.
func (v word) known() bool  { return !v.opaque && !v.pipe && !files.IsGlob(v.pattern) }
func (v word) text() string { return files.Unescape(v.pattern) }

func (v word) is(text string) bool { return v.known() && v.text() == text }

func (v word) String() string {
	if v.opaque {
		return `"` + v.text() + `…"`
	}
	return `"` + v.text() + `"`
}

// join returns v followed by next.
func (v word) join(next word) word {
	switch {
	case v == word{}:
		return next
	case next == word{}:
		return v
	case v.pipe || next.pipe || len(v.pattern)+len(next.pattern) > maxCommand:
		return word{opaque: true, many: v.many || next.many}
	case v.opaque:
		return word{pattern: v.pattern, opaque: true, many: v.many || next.many}
	}
	return word{pattern: v.pattern + next.pattern, opaque: next.opaque, many: v.many || next.many}
}

// below returns the word for the folder v and everything in it.
func (v word) below() word { return v.join(word{pattern: "/**"}) }

// base returns the last segment of the path v.
func (v word) base() word {
	if v.opaque || v.pipe {
		return anything
	}
	pattern := strings.TrimRight(v.pattern, "/")
	if pattern = pattern[strings.LastIndex(pattern, "/")+1:]; pattern == "**" {
		pattern = "?*"
	}
	return word{pattern: pattern}
}

// A stream is what a command writes to its standard output. The zero value is
// text of which nothing is known; otherwise each line is one of lines, and if
// exact, the whole text is the only one.
type stream struct {
	lines []word
	exact bool
	own   bool // as input: it is one command's alone, from a pipe or a redirection
}

func exactly(v word) stream { return stream{lines: []word{v}, exact: true} }

// each returns the words that one line of the stream may be.
func (s stream) each() []word {
	// Readers take quotes, backslashes and blanks apart in their own ways.
	odd := func(v word) bool { return strings.ContainsAny(v.pattern, "\\'\" \t\n") }
	if len(s.lines) == 0 || slices.ContainsFunc(s.lines, odd) {
		return []word{anything}
	}
	return s.lines
}

// A world is one state that the shell may be in. Its map is never changed.
type world struct {
	dir, previous string // patterns; "" if not known
	vars          map[string]word
}

func (w world) with(name string, value word) world {
	vars := make(map[string]word, len(w.vars)+1)
	maps.Copy(vars, w.vars)
	value.many = false
	vars[name] = value
	w.vars = vars
	return w
}

func (w world) equal(other world) bool {
	return w.dir == other.dir && w.previous == other.previous && maps.Equal(w.vars, other.vars)
}

// An outcome is the worlds after a command, by its exit status.
type outcome struct {
	ok, failed []world
	out        stream
}

func either(worlds ...world) outcome { return outcome{ok: worlds, failed: worlds} }

func (a *analysis) union(sets ...[]world) []world {
	var all []world
	for _, set := range sets {
		for _, w := range set {
			if slices.ContainsFunc(all, w.equal) {
				continue
			}
			if len(all) == maxWorlds {
				a.unknown("the command has too many branches to follow: over %d", maxWorlds)
				return all
			}
			all = append(all, w)
		}
	}
	return all
}

func (a *analysis) merge(x, y outcome) outcome {
	return outcome{ok: a.union(x.ok, y.ok), failed: a.union(x.failed, y.failed)}
}

func (a *analysis) after(o outcome) []world { return a.union(o.ok, o.failed) }
