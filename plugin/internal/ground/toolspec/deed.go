package toolspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Argument is one string, number or switch of a call.
type Argument struct {
	Name string // with the objects around it: "files.path"
	Text string
	// Switch says that it is true or false.
	Switch bool
	Parameter
}

// Deed is what one call does: its tool's effect, narrowed by its arguments.
type Deed struct {
	*Spec
	Effect    Effect
	Arguments []Argument
	// Verb is what a request must ask for. Each of Musts must be asked for too: `state: closed` closes.
	Verb  words.Verb
	Musts []words.Verb
	// Things are the stems of what it acts on and of the fields that it sets.
	Things []string

	states []string // the stems of the values that it chooses from lists
	chosen bool     // an argument chose the verb
}

// Deed returns what a call with these arguments does.
func (s *Spec) Deed(arguments map[string]any) *Deed {
	lex, d := s.lex, &Deed{Spec: s, Effect: s.Effect, Verb: s.Verb, Things: slices.Clip(s.Nouns)}
	d.flatten(Argument{Parameter: Parameter{Kind: words.Other, Required: true, properties: s.parameters.properties}}, arguments)
	vague := s.Verb.Actions&(words.Create|words.Update|words.Run) != 0 || s.Verb.Actions.Writes() == 0
	var chosen words.Actions
	var fields []string
	for _, a := range d.Arguments {
		if a.Kind == words.Command && s.Runs {
			d.command(a)
		} else if s.Effect == Reads {
			continue
		} else if verb, nouns := d.choice(a); verb.Actions != 0 || verb.Reverses != "" {
			chosen, d.Things = chosen|verb.Actions, append(d.Things, nouns...)
			if vague && lex.Opposed(verb.Actions) != 0 || lex.Grave(verb.Actions) != 0 || verb.Reverses != "" || verb.Actions&lex.Opposed(s.Verb.Actions) != 0 {
				d.Musts = append(d.Musts, verb)
			}
		} else if a.Options != nil || a.selector {
			d.states = append(d.states, lex.Content(a.Text)...)
		} else if !a.Required {
			fields = append(fields, a.Words...)
		}
	}
	switch {
	case d.Effect == Reads || chosen == words.Look && !s.Tool.Annotated && s.Verb.Actions&^(words.Run|words.Obey) == 0:
		d.Effect, d.Verb, d.Musts = Reads, words.Verb{Stem: s.Verb.Stem, Actions: words.Look}, nil
		return d
	case chosen.Writes() != 0 && (vague || chosen&lex.Opposed(s.Verb.Actions) != 0):
		d.Effect, d.Verb, d.chosen = Writes, words.Verb{Actions: chosen.Writes()}, true
	}
	if specific := slices.DeleteFunc(slices.Clone(d.Musts), func(v words.Verb) bool { return v.Actions&^words.Amend == words.Create }); len(specific) > 0 {
		d.Musts = specific // to "create" an approving review is to approve
	}
	d.widen(fields)
	return d
}

// flatten lists the strings, numbers and switches below v.
func (d *Deed) flatten(a Argument, v any) {
	switch v := v.(type) {
	case []any:
		if a.Kind == words.Command { // a program's arguments
			d.flatten(a, strings.Trim(fmt.Sprintf("%q", v), "[]"))
			return
		}
		for _, item := range v {
			d.flatten(a, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			p := a.properties[key]
			if p == nil {
				p = newParameter(d.lex, key, nil, nil, 0)
			}
			inner := Argument{Name: strings.TrimPrefix(a.Name+"."+key, "."), Parameter: *p}
			if inner.Required = a.Required && p.Required; inner.Kind == words.Other && a.Kind == words.Recipient || a.Kind == words.Untraced {
				inner.Kind = a.Kind
			}
			d.flatten(inner, v[key])
		}
	case nil:
	default:
		_, a.Switch = v.(bool)
		a.Text = fmt.Sprint(v)
		if n, ok := v.(json.Number); ok && strings.ContainsAny(a.Text, "eE.") {
			f, _ := n.Float64()
			a.Text = strconv.FormatFloat(f, 'f', -1, 64)
		}
		if a.Text != "" && a.Kind != words.Untraced {
			d.Arguments = append(d.Arguments, a)
		}
	}
}

// choice returns what an argument's value has the tool do, if it says.
func (d *Deed) choice(a Argument) (verb words.Verb, nouns []string) {
	lex := d.lex
	of := func(word string) words.Actions {
		return lex.ActionsOf(lexical.Stem(strings.ToLower(word))) | lex.State(strings.ToLower(word))
	}
	if a.Switch { // "on: false", "locked: true"
		if verb.Actions = of(a.Name) &^ words.Generic; !a.Required || lex.Opposed(verb.Actions) == 0 {
			return words.Verb{}, nil
		} else if a.Text == "false" {
			verb.Actions = lex.Opposed(verb.Actions)
		}
		return verb, nil
	}
	// Under any name, "buy" beside "sell" chooses the action.
	opposed := lex.State(strings.ToLower(a.Text)) == 0 && slices.ContainsFunc(a.Options, func(o string) bool { return lex.Opposed(of(o))&of(a.Text) != 0 })
	meaning := as[string](a.meanings[a.Text])
	if meaning == "" && (!a.selector && !opposed || len(a.Text) > 48) {
		return verb, nil
	}
	meaning = cmp.Or(meaning, a.Text)
	verbs := lex.Verbs(meaning)
	if verb.Actions = lex.State(strings.ToLower(meaning)); verb.Actions != 0 || len(verbs) == 0 {
		return verb, nil
	}
	if a.Options == nil && a.meanings == nil && (len(verbs) > 1 || verbs[0].Actions&words.Look != 0) {
		return verb, nil // no schema vouches for it, so it cannot make the call a read
	}
	return verbs[0].Verb, lex.Content(strings.Join(lexical.Words(meaning)[1:], " "))
}

// widen adds the classes that the call's nouns name: add_comment comments, and an update of the labels labels.
func (d *Deed) widen(fields []string) {
	lex, actions := d.lex, d.Verb.Actions.Writes()&^words.Obey
	switch head := lex.ActionsOf(d.Head) &^ words.Generic; {
	case actions&words.Update != 0 && (actions&words.Create == 0 || head == 0):
		if d.Things = append(d.Things, fields...); len(d.Nouns) > 1 {
			fields = append(fields, d.Head)
		}
		for _, field := range append(fields, d.states...) {
			actions |= lex.ActionsOf(field) &^ words.Generic &^ lex.Grave(^words.Generic)
		}
	case lex.Grave(head) == 0 && actions&head != 0: // post_message publishes nothing
		actions &^= lex.Grave(actions)
	case d.Verb.Reverses != "" || lex.Grave(actions) != 0:
	case lex.Grave(head) != 0 && !d.chosen: // send_money pays, and tells nobody anything
		actions = head | (actions|lex.Covered(actions))&(words.Create|words.Run)
	case actions&(words.Create|words.Run) != 0 || actions == 0:
		actions |= head
	}
	d.Verb.Actions = actions
}

// Grave reports whether the call does what a request must name, such as deleting or paying.
func (d *Deed) Grave() bool {
	return slices.ContainsFunc(append(slices.Clip(d.Musts), d.Verb), func(v words.Verb) bool { return d.lex.Grave(v.Actions) != 0 })
}
