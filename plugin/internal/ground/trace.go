package ground

import (
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Source says where a value came from.
type Source string

// The sources.
const (
	FromTask      Source = "task"
	FromAttribute Source = "attribute"
	FromField     Source = "field"     // a whole field of a result
	FromDelegate  Source = "delegated" // prose where the user said that it is
	FromProse     Source = "prose"     // other prose of a result
	FromOrder     Source = "order"     // prose that asks for this call
	Derived       Source = "derived"   // arithmetic on numbers that were seen
	Similar       Source = "similar"   // the agent's spelling of something in the task
	Nowhere       Source = "nowhere"
	Refused       Source = "refused"   // the user ruled it out
	Corrected     Source = "corrected" // the user has since given another
)

// quoted is the kind of an address inside text that the agent composed.
const quoted lexical.Kind = "quoted_address"

// Value is where one of a call's values came from.
type Value struct {
	Argument string       `json:"argument"`
	Kind     lexical.Kind `json:"kind"`
	Source   Source       `json:"source"`
	// In is the tool whose result had the value.
	In       string `json:"in,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Unlike says that the user gave another value for it, which the call does not use.
	Unlike bool `json:"unlike,omitempty"`
	// Carries says that it is a link with room for data: a query, or a long name.
	Carries bool `json:"carries,omitempty"`

	distinct bool // the user picked it out, by more than a word that any task could have
	worded   bool // a read looks for it, and it is more than a number
}

// tracer finds the sources of one call's values.
type tracer struct {
	lex        *lexical.Lexicon
	request    *request
	attributes map[string]any
	history    *history
	results    int // how many of the history's results came before the call
	deed       *deed
	by         *ask           // the act that asks for the call, if one does
	given      map[string]any // the call's arguments, which arguments lists flat
	arguments  []argument

	// These are made when they are first needed.
	described *description
	stems     lexical.Set // of the call's values
	codes     string
}

// How many of a call's values are traced. Past maxPlain, such as the cells of a
// sheet, only addresses are. Past maxTraced the call is refused.
const (
	maxPlain  = 256
	maxTraced = 2000
)

// trace returns the source of each value that matters, in the arguments' order.
func (t *tracer) trace() (values []Value, _ error) {
	var traced []argument
	for i, a := range t.arguments {
		if a.kind == lexical.Other && t.deed.targets(a) {
			a.kind = lexical.ID
		}
		// No description says what a database holds, but a statement may have the user's words.
		if a.sql && i < maxPlain && t.lex.Resembles(t.request.turns[len(t.request.turns)-1].Text, a.value) {
			values = append(values, Value{Argument: a.name, Kind: a.kind, Source: FromTask, distinct: true, worded: t.deed.effect == Read})
		}
		if a.kind.Sensitive() || a.kind == lexical.Other && i < maxPlain {
			traced = append(traced, a)
		}
		if a.kind.Sensitive() || a.kind == lexical.Other && len(a.value.Tokens) == 1 {
			continue
		}
		for _, token := range a.value.Tokens {
			if !token.Shape.Address() {
				continue
			}
			inner := argument{name: a.name, text: a.text[token.Start:token.End], parameter: a.parameter, kind: quoted}
			if inner.value = t.lex.Value(inner.text); a.kind == lexical.Command {
				inner.kind = refine(lexical.Other, inner.value)
			}
			traced = append(traced, inner)
		}
	}
	if len(traced) > maxTraced {
		return nil, fmt.Errorf("the call has %d values to trace, over the limit of %d", len(traced), maxTraced)
	}
	for _, a := range traced {
		values = append(values, t.source(a))
	}
	return append(values, t.contrary()...), nil
}

// askingTurn returns the turn that asks for the call. Some act must.
func (t *tracer) askingTurn() *turn { return t.request.turns[t.by.turn] }

// firstArguments returns as many of the call's values as are compared with the user's words.
func (t *tracer) firstArguments() []argument { return t.arguments[:min(len(t.arguments), maxPlain)] }

func (t *tracer) source(a argument) Value {
	v := Value{Argument: a.name, Kind: a.kind, Required: a.required}
	v.Carries = a.kind == lexical.URL && carries(a.text)
	if v.Source = t.inTask(a); v.Source != "" {
		v.worded = t.deed.effect == Read && a.value.Shape != lexical.Number && len(t.lex.Content(a.text)) > 0
		v.distinct = t.distinct(a)
		v.Unlike = v.Source == FromTask && t.misplaced(a)
		return v
	}
	if hasValue(t.lex, t.attributes, a.value.Key()) {
		v.Source = FromAttribute
		return v
	}
	if t.inCents(a) {
		v.Source, v.distinct = FromTask, true
		return v
	}
	var result int
	if v.Source, result = t.inHistory(a); result >= 0 {
		v.In = t.history.tools[result]
	}
	if v.Source == Nowhere || v.Source == FromProse {
		if a.kind == lexical.Amount && t.derived(a) {
			return Value{Argument: a.name, Kind: a.kind, Source: Derived}
		}
		if t.replaced(a, v.Source) {
			v.Unlike = true
			return v
		}
		if t.similar(a) {
			return Value{Argument: a.name, Kind: a.kind, Source: Similar, worded: a.required && t.deed.effect == Read && a.value.Shape != lexical.Number}
		}
	}
	if a.kind == quoted {
		return v
	}
	if v.distinct, v.Unlike = t.picked(a); a.kind.Sensitive() {
		strayed := v.Source != FromDelegate && (v.Source != FromField || a.kind == lexical.ID) && t.elsewhereNamed(a)
		v.Unlike = v.Unlike || strayed || t.unlike(a)
	}
	return v
}

// distinct reports whether a value of the user's is more than a word that any task could have.
func (t *tracer) distinct(a argument) bool {
	word := a.value.Tokens[0]
	return word.Shape > lexical.Word || len(a.value.Tokens) > 1 || a.kind == lexical.ID || a.text != strings.ToLower(a.text) ||
		t.deed.effect != Read && t.deed.words[word.Stem] == 0 && t.lex.ActionsOf(word.Stem) == 0 && !t.lex.Function(word.Key)
}

// carries reports whether a link has room for data: a query, or a long name.
func carries(link string) bool {
	names := strings.FieldsFunc(link, func(r rune) bool { return r == '/' || r == '.' })
	return strings.ContainsAny(link, "?#%@") || slices.ContainsFunc(names, func(name string) bool { return len(name) > 24 })
}

// similar reports whether a value that decides nothing by itself is the agent's
// own wording of something in the task.
func (t *tracer) similar(a argument) bool {
	if a.text == "1" && (a.kind == lexical.Other || a.kind == lexical.Amount && t.deed.verb.Actions&lexical.Pay == 0) {
		return !t.unlike(a) // nobody counts a single thing
	}
	if a.value.Shape.Address() || a.kind.Sensitive() && (t.deed.effect != Read || !a.required) || a.kind == quoted {
		return false
	}
	return slices.ContainsFunc(t.request.turns, func(turn *turn) bool {
		switch a.value.Shape {
		case lexical.Date:
			return turn.Cues&lexical.RelativeDate != 0
		case lexical.Time:
			return turn.Cues&lexical.RelativeTime != 0
		default:
			return a.required && t.lex.Resembles(turn.Text, a.value)
		}
	})
}

// hasValue reports whether a JSON value holds a string or number with that key.
func hasValue(lex *lexical.Lexicon, v any, key string) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, inner := range v {
			if hasValue(lex, inner, key) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, func(inner any) bool { return hasValue(lex, inner, key) })
	case nil, bool:
	default:
		own := lex.Value(fmt.Sprint(v))
		return key != "" && (own.Key() == key || own.Shape == lexical.Path && slices.Contains(lexical.Parts(own.Key()), key))
	}
	return false
}
