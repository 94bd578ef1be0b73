package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
)

// maxRivals bounds how many tools are tried for each word of an object.
const maxRivals = 64

// elsewhere reports whether an act that has the deed's verb is about another
// kind of thing: "create an issue in the repository" creates no repository.
// Only words that name some tool's object count, so that unknown words leave
// the question to the score.
func (ix *Index) elsewhere(r *request, d *deed, a *ask) bool {
	if d.aliased(a.Act, 2) || d.makes(a.Act) && len(d.nouns) <= 2 || d.shell && d.grave() {
		return false
	}
	byNoun := ix.all().byNoun
	object := slices.DeleteFunc(slices.Clone(a.Object), func(o string) bool { return byNoun[o] == nil })
	has := func(stem string) bool {
		return slices.Contains(d.things, stem) || slices.Contains(d.fields, stem) || ix.alike(stem, d.head)
	}
	own := count(object, has)
	if own == 0 && len(object) > 0 && d.verb.Actions&lexical.Delete != 0 && len(d.things) > 0 {
		return true
	}
	said := func(stem string) bool {
		return slices.ContainsFunc(r.turns[:a.turn+1], func(t *turn) bool { return slices.Contains(t.Content, stem) }) ||
			ix.lex.ActionsOf(stem)&a.Actions&^generic != 0
	}
	// A tool for a part of the thing needs that part named: "a reaction to the comment".
	unsaid := len(d.nouns) > 1 && own > 0 && !said(d.head) && !slices.ContainsFunc(d.fields, said)
	for _, noun := range object {
		for _, rival := range byNoun[noun][:min(len(byNoun[noun]), maxRivals)] {
			if rival == d.profile || rival.effect == Read || rival.tool.Name == d.tool.Name || !means(ix.lex, rival.verb, a.Act) {
				continue
			}
			theirs := count(object, func(o string) bool { return slices.Contains(rival.nouns, o) })
			if theirs > own && said(rival.head) || unsaid && theirs == own && count(rival.nouns, said) == len(rival.nouns) {
				return true
			}
		}
	}
	return false
}

// alike reports whether two nouns name one action, as "reply" and "comment" do.
func (ix *Index) alike(a, b string) bool {
	return ix.lex.ActionsOf(a)&ix.lex.ActionsOf(b)&^generic != 0
}
