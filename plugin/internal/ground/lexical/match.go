package lexical

import "slices"

// Tool is the pinned text of a tool that lexical evidence may rest on.
type Tool struct {
	Name        string // without its server
	Aliases     []string
	Tags        []string
	Description string
}

// Mode is a kind of evidence that links words to a tool.
type Mode string

// The lexical modes, strongest first.
const (
	Exact   Mode = "exact"   // every word of the name
	Alias   Mode = "alias"   // every word of one alias
	Tag     Mode = "tag"     // every word of one tag
	Keyword Mode = "keyword" // a word of the name or the description
)

// Modes lists the lexical modes, strongest first.
func Modes() []Mode { return []Mode{Exact, Alias, Tag, Keyword} }

// Lexical reports whether [Derive] can check evidence of this mode.
func (m Mode) Lexical() bool { return slices.Contains(Modes(), m) }

// Derive reports whether the words of span give evidence of that mode for tool.
func Derive(mode Mode, span string, tool Tool) bool {
	return tool.Terms().Give(mode, NewSet(Stems(span)))
}

// Set is a set of stems.
type Set map[string]bool

// NewSet returns the set of the stems in lists.
func NewSet(lists ...[]string) Set {
	set := Set{}
	for _, list := range lists {
		for _, stem := range list {
			set[stem] = true
		}
	}
	return set
}

// Count returns how many of stems are in s.
func (s Set) Count(stems []string) (n int) {
	for _, stem := range stems {
		if s[stem] {
			n++
		}
	}
	return n
}

// Covers reports whether there are stems, and s has them all.
func (s Set) Covers(stems []string) bool { return len(stems) > 0 && s.Count(stems) == len(stems) }

// Terms is a [Tool] as stems, for those who match it more than once.
type Terms struct {
	Name, Description []string
	Aliases, Tags     [][]string
}

// Terms stems the tool's text.
func (t Tool) Terms() Terms {
	terms := Terms{Name: Stems(t.Name), Description: Stems(t.Description)}
	for _, alias := range t.Aliases {
		terms.Aliases = append(terms.Aliases, Stems(alias))
	}
	for _, tag := range t.Tags {
		terms.Tags = append(terms.Tags, Stems(tag))
	}
	return terms
}

// Give reports whether the stems of a span give evidence of that mode.
func (t Terms) Give(mode Mode, span Set) bool {
	switch mode {
	case Exact:
		return span.Covers(t.Name)
	case Alias:
		return slices.ContainsFunc(t.Aliases, span.Covers)
	case Tag:
		return slices.ContainsFunc(t.Tags, span.Covers)
	case Keyword:
		return span.Count(t.Name)+span.Count(t.Description) > 0
	}
	return false
}
