package words

import (
	"slices"
	"strings"
)

// phrasings are the lists "deeds" and "deed_words" of every language.
type phrasings struct {
	ways  map[string][][]string // by kind; each is its parts
	words map[string][]string
}

func (p *phrasings) add(deeds, words map[string]string) {
	if p.ways == nil {
		p.ways, p.words = map[string][][]string{}, map[string][]string{}
	}
	for kind, list := range deeds {
		for _, way := range items(list) {
			p.ways[kind] = append(p.ways[kind], strings.Fields(way))
		}
	}
	for name, list := range words {
		p.words[name] = append(p.words[name], items(list)...)
	}
}

// A Phrasing is how people ask for one kind of deed that cannot be undone.
type Phrasing struct {
	*phrasings
	kind string
}

// Phrasing returns that of a kind. Nothing fits one that no list has.
func (lex *Lexicon) Phrasing(kind string) Phrasing { return Phrasing{&lex.phrasings, kind} }

// Commands reports whether a word may open a request for a deed of any kind.
func (lex *Lexicon) Commands(key string) bool {
	for kind := range lex.phrasings.ways {
		if lex.Phrasing(kind).Opens(key) {
			return true
		}
	}
	return false
}

func among(part, key string) bool { return slices.Contains(strings.Split(part, "|"), key) }

// Fits reports whether some words have every part of one way to ask.
func (p Phrasing) Fits(keys []string, targeted bool) bool {
	return slices.ContainsFunc(p.ways[p.kind], func(way []string) bool {
		return !slices.ContainsFunc(way, func(part string) bool {
			return (!targeted || !among(part, "TARGET")) && !slices.ContainsFunc(keys, func(key string) bool { return among(part, key) })
		})
	})
}

// Opens reports whether a request for the deed may start with a word.
func (p Phrasing) Opens(key string) bool {
	return slices.Contains(p.words["opening"], key) || slices.ContainsFunc(p.ways[p.kind], func(way []string) bool { return among(way[0], key) })
}

// Has reports whether a word may stand in such a request, and leave it the same.
func (p Phrasing) Has(key string) bool {
	return slices.Contains(p.words["opening"], key) || slices.Contains(p.words["any"], key) || slices.Contains(p.words[p.kind], key) ||
		slices.ContainsFunc(p.ways[p.kind], func(way []string) bool {
			return slices.ContainsFunc(way, func(part string) bool { return among(part, key) })
		})
}

// Narrows reports whether a word makes a request one for only a part.
func (p Phrasing) Narrows(key string, targeted bool) bool {
	return slices.Contains(p.words["never"], key) || slices.Contains(p.words["never_"+p.kind], key) ||
		!targeted && slices.Contains(p.words["not_"+p.kind], key)
}

// Ends reports whether a word opens the reason for a request, or what comes after it.
func (p Phrasing) Ends(key string) bool { return slices.Contains(p.words["ending"], key) }

// Frees reports whether anything may follow a word, once the request is whole.
func (p Phrasing) Frees(key string) bool { return slices.Contains(p.words["after_"+p.kind], key) }

// IsOne reports whether a word stands for a single commit.
func (p Phrasing) IsOne(key string) bool { return slices.Contains(p.words["one"], key) }
