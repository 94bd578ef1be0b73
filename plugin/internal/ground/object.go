package ground

import (
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// maxRivals bounds how many tools are tried for each word of an object.
const maxRivals = 64

// maxSpecial is how many tools' names may have a word that marks a special case.
const maxSpecial = 5

// elsewhere reports whether an act that has the deed's verb is about another
// kind of thing: "create an issue in the repository" creates no repository.
// Only words that name some tool's object count, so that unknown words leave
// the question to the score.
func (ix *Index) elsewhere(r *request, d *deed, a *ask) bool {
	if ix.outnamed(d, a) {
		return true
	}
	if d.aliased(a.Act, 2) || a.Stem == d.head || d.makes(a.Act) && len(d.nouns) <= 2 || d.shell && d.grave() {
		return false
	}
	byNoun := ix.all().byNoun
	object := slices.DeleteFunc(slices.Clone(a.Object), func(o string) bool { return byNoun[o] == nil })
	has := func(stem string) bool {
		return slices.Contains(d.things, stem) || slices.Contains(d.fields, stem) || slices.Contains(d.states, stem) || ix.alike(stem, d.head)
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
	// So does one for a special case: "a review by Copilot".
	narrower := len(d.nouns) > 1 && !d.chosen && slices.ContainsFunc(d.nouns, func(noun string) bool {
		return !said(noun) && len(byNoun[noun]) <= maxSpecial && ix.lex.ActionsOf(noun) == 0
	})
	for _, noun := range object {
		for _, rival := range byNoun[noun][:min(len(byNoun[noun]), maxRivals)] {
			if rival == d.profile || rival.effect == Read || rival.tool.Name == d.tool.Name || !ix.answers(rival, a) {
				continue
			}
			theirs := count(object, func(o string) bool { return slices.Contains(rival.nouns, o) })
			plainer := (unsaid || narrower && len(rival.nouns) >= len(d.nouns)) && count(rival.nouns, said) == len(rival.nouns)
			if theirs > own && said(rival.head) || theirs == own && plainer {
				return true
			}
		}
	}
	return false
}

// answers reports whether a tool has the verb of an act, or updates what it asks to change.
func (ix *Index) answers(tool *profile, a *ask) bool {
	updates := tool.verb.Actions&lexical.Update != 0 && !slices.Contains(a.Object, tool.head)
	return means(ix.lex, tool.verb, a.Act) || updates && ix.lex.ActionsOf(tool.head)&a.Actions&^generic != 0
}

// outnamed reports whether a tool that only creates stands in for one that has
// the user's own verb, as create_repository would for "fork".
func (ix *Index) outnamed(d *deed, a *ask) bool {
	return d.verb.Actions&^lexical.Amend == lexical.Create && a.Actions&generic == 0 && !d.aliased(a.Act, 1) &&
		slices.ContainsFunc(ix.all().byNoun[d.head], func(rival *profile) bool {
			return rival.verb.Stem == a.Stem && rival.tool.Server == d.tool.Server && slices.Equal(rival.nouns, d.nouns)
		})
}

// alike reports whether two nouns name one action, as "reply" and "comment" do.
func (ix *Index) alike(a, b string) bool {
	return ix.lex.ActionsOf(a)&ix.lex.ActionsOf(b)&^generic != 0
}
