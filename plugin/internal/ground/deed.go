package ground

import (
	"maps"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// deed is what one call does: its tool's effect, narrowed by its arguments.
type deed struct {
	*profile
	lex    *lexical.Lexicon
	effect Effect
	// chosen says that an argument chose the verb.
	chosen bool
	// removed are the paths that a command would delete.
	removed []argument
	// verb is what a request must ask for. Each of musts must be asked for too.
	verb  lexical.Verb
	musts []lexical.Verb
	// fields are the words of the things that an update sets, and things those of
	// all that the call acts on.
	fields, things []string
	// states are the stems of the values that it chooses from closed lists, and of
	// the switches that it turns on: "rejected", "published".
	states []string
}

func newDeed(lex *lexical.Lexicon, p *profile, arguments map[string]any) *deed {
	d := &deed{profile: p, lex: lex, effect: p.effect, verb: p.verb, things: p.nouns}
	if p.effect == Read {
		d.verb.Actions = lexical.Look
		return d
	}
	vague := p.verb.Actions&(lexical.Create|lexical.Update|lexical.Run) != 0 || p.verb.Actions.Writes() == 0 || p.verb.Noun
	var chosen lexical.Actions
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		parameter := p.parameters().property(name)
		d.states = append(d.states, parameter.states(lex, arguments[name])...)
		if parameter.kind == lexical.Command && p.shell {
			d.command(name, arguments[name])
		} else if choice, ok := parameter.choose(lex, name, arguments[name]); ok {
			chosen |= choice.verb.Actions
			d.things = slices.Concat(d.things, choice.nouns)
			if actions := choice.verb.Actions; vague && lex.Opposed(actions) != 0 || lex.Grave(actions) != 0 || choice.verb.Reverses != "" {
				d.musts = append(d.musts, choice.verb)
			}
		} else if !parameter.required && arguments[name] != nil || len(p.nouns) > 1 && slices.Contains(parameter.words, p.head) {
			d.fields = append(d.fields, parameter.words...)
		}
	}
	switch {
	case chosen == lexical.Look && !p.tool.Annotated && p.verb.Actions&^(lexical.Run|lexical.Obey) == 0:
		d.effect, d.verb = Read, lexical.Verb{Actions: lexical.Look}
	case chosen.Writes() != 0 && vague:
		d.effect, d.verb, d.chosen = Write, lexical.Verb{Actions: chosen.Writes()}, true
	}
	if len(d.musts) > 1 { // "create" an approving review is "approve"
		specific := slices.DeleteFunc(slices.Clone(d.musts), func(v lexical.Verb) bool { return v.Actions&^lexical.Amend == lexical.Create })
		if len(specific) > 0 {
			d.musts = specific
		}
	}
	if d.effect != Read {
		d.widen()
	}
	return d
}

// widen adds the classes that the call's nouns name: add_comment comments, and
// an update of the labels labels.
func (d *deed) widen() {
	lex := d.lex
	d.verb.Actions = d.verb.Actions.Writes() &^ lexical.Obey
	head := lex.ActionsOf(d.head).Writes() &^ generic
	switch {
	case d.verb.Actions&lexical.Update != 0 && (d.verb.Actions&lexical.Create == 0 || head == 0):
		if len(d.nouns) > 1 {
			d.fields = append(d.fields, d.head)
		}
		for _, field := range d.fields {
			d.verb.Actions |= lex.ActionsOf(field).Writes() &^ generic &^ lex.Grave(^lexical.Actions(0))
		}
	case lex.Grave(head) == 0 && d.verb.Actions&head != 0: // post_message publishes nothing
		d.verb.Actions &^= lex.Grave(d.verb.Actions)
	case d.verb.Actions&lexical.Delete != 0 || d.verb.Reverses != "" || lex.Grave(d.verb.Actions) != 0:
	case lex.Grave(head) != 0 && !d.chosen: // send_money pays, and tells nobody anything
		d.verb.Actions = head | (d.verb.Actions|lex.Covered(d.verb.Actions))&(lexical.Create|lexical.Run)
	case d.verb.Actions&(lexical.Create|lexical.Run) != 0 || d.verb.Actions == 0:
		d.verb.Actions |= head
	}
}

// same reports whether two calls of one tool do the same, values aside.
func (d *deed) same(o *deed) bool {
	return d.effect == o.effect && d.chosen == o.chosen && d.verb == o.verb &&
		slices.Equal(d.musts, o.musts) && slices.Equal(d.fields, o.fields) && slices.Equal(d.things, o.things) && slices.Equal(d.states, o.states)
}

// targets reports whether an argument says what a grave call acts on, whatever it is called.
func (d *deed) targets(a argument) bool {
	if !a.required || len(a.value.Tokens) != 1 || !d.grave() || d.verb.Actions&lexical.Create != 0 {
		return false
	}
	named := len(a.words) > 0 && !slices.ContainsFunc(a.words, func(word string) bool { // "queue", "name", "queue_name"
		return !slices.Contains(d.nouns, word) && !d.lex.Is(word, lexical.Naming)
	})
	return named || a.value.Shape == lexical.Code && d.verb.Actions&lexical.Delete != 0
}

// grave reports whether the call does what a request must name.
func (d *deed) grave() bool {
	actions := d.verb.Actions
	for _, must := range d.musts {
		actions |= must.Actions
	}
	return d.effect != Read && d.lex.Grave(actions) != 0
}
