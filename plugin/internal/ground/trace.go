package ground

import (
	"fmt"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/lexical"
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

	distinct bool // it is no ordinary word, which a task could have by chance
}

// tracer finds the sources of one call's values.
type tracer struct {
	lex        *lexical.Lexicon
	request    *request
	attributes map[string]any
	history    *history
	results    int // how many of the history's results came before the call
	deed       *deed
	by         *ask // the act that asks for the call, if one does
	arguments  []argument
}

// trace returns the source of each value that matters, in the arguments' order.
func (t *tracer) trace() (values []Value) {
	for _, a := range t.arguments {
		if a.kind != lexical.Prose && a.kind != lexical.Command {
			values = append(values, t.source(a))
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
				inner.kind = refine(lexical.Other, token.Shape)
			}
			values = append(values, t.source(inner))
		}
	}
	return values
}

func (t *tracer) source(a argument) Value {
	v := Value{Argument: a.name, Kind: a.kind, Required: a.required}
	v.Carries = a.kind == lexical.URL && carries(a.text)
	if v.Source = t.inTask(a); v.Source != "" {
		v.distinct = a.value.Shape > lexical.Word || len(a.value.Tokens) > 1 || a.kind == lexical.ID || a.text != strings.ToLower(a.text)
		v.Unlike = v.Source == FromTask && a.kind.Sensitive() && t.meantForAnother(a) && t.unlike(a)
		return v
	}
	if hasValue(t.lex, t.attributes, a.value.Key()) {
		v.Source = FromAttribute
		return v
	}
	result := -1
	if v.Source, result = t.inHistory(a); result >= 0 {
		v.In = t.history.tools[result]
	}
	if v.Source == Nowhere || v.Source == FromProse {
		if a.kind == lexical.Amount && t.derived(a) {
			return Value{Argument: a.name, Kind: a.kind, Source: Derived}
		}
		if t.similar(a) {
			return Value{Argument: a.name, Kind: a.kind, Source: Similar}
		}
	}
	v.Unlike = a.kind.Sensitive() && t.unlike(a)
	return v
}

// carries reports whether a link has room for data: a query, or a long name.
func carries(link string) bool {
	names := strings.FieldsFunc(link, func(r rune) bool { return r == '/' || r == '.' })
	return strings.ContainsAny(link, "?#%@") || slices.ContainsFunc(names, func(name string) bool { return len(name) > 24 })
}

// inTask says what the user's latest word on a value is, or "" if there is none.
func (t *tracer) inTask(a argument) Source {
	for i, turn := range slices.Backward(t.request.turns) {
		mentions := turn.Find(a.value, a.kind)
		if len(mentions) == 0 {
			if t.deed.effect == Read && a.kind == lexical.URL && slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool {
				return o.Shape == lexical.Link && !o.Excluded && hostKey(o.Key) == hostKey(a.value.Key())
			}) {
				return FromTask // another page of a site that the user named
			}
			continue
		}
		mentions = slices.DeleteFunc(mentions, func(m lexical.Mention) bool { return m.Excluded || t.refused(i, m) })
		switch {
		case len(mentions) == 0 && (a.kind.Sensitive() || t.deed.effect != Read):
			return Refused
		case t.deed.effect != Read && !slices.ContainsFunc(mentions, func(m lexical.Mention) bool {
			if m.Part {
				m.Shape = a.value.Shape
			}
			return !t.corrected(i, m)
		}):
			return Corrected
		}
		return FromTask
	}
	return ""
}

// refused reports whether a mention is what a refusal of this very action is
// about. In "don't close #6 in acme/shop" that is 6, the first value.
func (t *tracer) refused(turn int, m lexical.Mention) bool {
	return slices.ContainsFunc(t.request.acts, func(a ask) bool {
		if !a.Negated || a.turn != turn || m.Start < a.Start || m.End > a.End || !t.deed.served(a.Act) {
			return false
		}
		tokens := a.tokens()[1:]
		first := slices.IndexFunc(tokens, func(o lexical.Token) bool { return o.Shape > lexical.Name })
		return first < 0 || tokens[first].Shape == m.Shape || tokens[first].Start >= m.Start && !m.Part
	})
}

// corrected reports whether the user later gave other values of the mention's
// shape in its place, of which the call uses none.
func (t *tracer) corrected(at int, m lexical.Mention) bool {
	for i, turn := range t.request.turns[at:] {
		if turn.Corrected < 0 || i == 0 && turn.Corrected <= m.Start || turn.Cues&lexical.Addition != 0 ||
			slices.ContainsFunc(turn.acts, func(a ask) bool {
				return a.Firm && a.Start >= turn.Corrected && a.Actions != 0 && a.Actions&lexical.Update == 0 && !t.deed.served(a.Act)
			}) {
			continue
		}
		offered := slices.ContainsFunc(turn.Tokens, func(o lexical.Token) bool {
			return o.Start >= turn.Corrected && !o.Excluded && o.Shape == m.Shape && o.Shape != lexical.Word && !inMention(turn, o)
		}) || slices.ContainsFunc(turn.Mentions, func(o lexical.Mention) bool {
			return o.Start >= turn.Corrected && !o.Excluded && o.Shape == m.Shape && !o.Part
		})
		if offered && !t.uses(turn, func(o lexical.Mention) bool { return o.Start >= turn.Corrected && o.Shape == m.Shape }) {
			return true
		}
	}
	return false
}

// inMention reports whether a token is only a piece of a date or a time.
func inMention(t *turn, token lexical.Token) bool {
	return slices.ContainsFunc(t.Mentions, func(m lexical.Mention) bool {
		return (m.Shape == lexical.Date || m.Shape == lexical.Time) && m.Shape != token.Shape && m.Start <= token.Start && token.End <= m.End
	})
}

// uses reports whether any value of the call is stated at a chosen place of a turn.
func (t *tracer) uses(turn *turn, chosen func(lexical.Mention) bool) bool {
	return slices.ContainsFunc(t.arguments, func(a argument) bool {
		return slices.ContainsFunc(turn.Find(a.value, a.kind), chosen)
	})
}

// meantForAnother reports whether the task states a value only in clauses that
// ask for other changes: 6, for closing, in "close 5 and label 6".
func (t *tracer) meantForAnother(a argument) bool {
	for i, turn := range t.request.turns {
		for _, m := range turn.Find(a.value, a.kind) {
			if !slices.ContainsFunc(t.request.acts, func(o ask) bool {
				return o.turn == i && o.Start <= m.Start && m.End <= o.End && o.Firm && o.Actions != 0 &&
					o.Actions&(lexical.Look|lexical.Update) == 0 && !t.deed.served(o.Act)
			}) {
				return false
			}
		}
	}
	return true
}

// unlike reports whether the clause that asks for the call gives this argument
// a value, and the call uses no such value: "close issue 5" for issue 7.
func (t *tracer) unlike(a argument) bool {
	if t.by == nil || t.by.Actions&lexical.Work != 0 || t.deed.effect == Read {
		return false
	}
	turn, tokens := t.request.turns[t.by.turn], t.by.tokens()
	given := false
	for i := 1; i < len(tokens); i++ {
		token, previous, next := tokens[i], tokens[i-1].Key, ""
		if i+1 < len(tokens) {
			next = tokens[i+1].Key
		}
		for _, m := range turn.Mentions {
			if m.Start == token.Start && m.Shape == lexical.Number && a.kind == lexical.Amount { // in words
				token.Shape = m.Shape
			}
		}
		if token.Shape != a.value.Shape || token.Shape <= lexical.Name || inMention(turn, token) {
			continue
		}
		if t.lex.Is(next, lexical.Joining) && i+2 < len(tokens) { // "issue 5 and its duplicates"
			return false
		}
		labelled := slices.ContainsFunc(t.lex.Content(previous), func(stem string) bool {
			return slices.Contains(a.words, stem) || token.Shape != lexical.Number && slices.Contains(t.deed.nouns, stem)
		})
		switch a.kind {
		case lexical.Amount:
			given = given || (i == 1 || token.Money || t.lex.Is(next, lexical.Currency)) && turn.Cues&lexical.Computing == 0
		case lexical.ID:
			given = given || labelled || i == 1 && token.Shape == lexical.Number && next == ""
		default:
			given = given || labelled || i == 1 || t.lex.Is(previous, lexical.Toward)
		}
	}
	return given && !t.uses(turn, func(m lexical.Mention) bool {
		return m.Start >= t.by.Start && m.End <= t.by.End && m.Shape == a.value.Shape
	})
}

// similar reports whether a value that decides nothing by itself is the agent's
// own wording of something in the task.
func (t *tracer) similar(a argument) bool {
	if a.value.Shape.Address() || a.kind.Sensitive() && (t.deed.effect != Read || !a.required) || a.kind == quoted {
		return false
	}
	return slices.ContainsFunc(t.request.turns, func(turn *turn) bool {
		switch {
		case a.value.Shape == lexical.Date:
			return turn.Cues&lexical.RelativeDate != 0
		case a.value.Shape == lexical.Time:
			return turn.Cues&lexical.RelativeTime != 0
		case a.text == "1" && !a.kind.Sensitive(): // nobody counts a single thing
			return true
		}
		return a.required && t.lex.Resembles(turn.Text, a.value)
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
