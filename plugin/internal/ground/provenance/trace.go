package provenance

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Source says where a value came from.
type Source string

// The sources.
const (
	FromTask      Source = "task"
	FromProposal  Source = "agreed" // the assistant stated it, and the user agreed
	FromAttribute Source = "attribute"
	FromChoice    Source = "choice"    // its schema lists it, or has it as the default
	FromField     Source = "field"     // a whole field of a result
	FromDelegate  Source = "delegated" // prose where the user said that it is
	FromProse     Source = "prose"     // other prose of a result
	FromOrder     Source = "order"     // prose that asks for this call
	Derived       Source = "derived"   // arithmetic that the user asked for
	Similar       Source = "similar"   // the agent's spelling of something that was said
	Nowhere       Source = "nowhere"
	Refused       Source = "refused"   // the user ruled it out
	Corrected     Source = "corrected" // the user has since given another
)

// Given reports whether the value is the user's own, or as good.
func (s Source) Given() bool { return s == FromTask || s == FromProposal || s == FromAttribute }

// Value is where one of a call's values came from.
type Value struct {
	Argument string     `json:"argument"`
	Kind     words.Kind `json:"kind"`
	Source   Source     `json:"source"`
	// In is the tool whose result had the value.
	In       string `json:"in,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Unlike says that the user gave another value for its place, and Ambiguous that theirs can be read two ways.
	Unlike    bool `json:"unlike,omitempty"`
	Ambiguous bool `json:"ambiguous,omitempty"`
	// Carries says that it is a link with room for data.
	Carries bool `json:"carries,omitempty"`

	Evidence `json:"-"`
}

// Evidence is what counts towards the score, and settles nothing by itself.
type Evidence struct {
	Text  string
	Shape words.Shape
	// Distinct says that it is more than a word that any text could have.
	Distinct bool
	// Placed says that it is a new name in a folder that the task has to do with.
	Placed bool
	// PassedOver says that something else was named, which might be meant for its place.
	PassedOver bool
	// Misfit is 1/2 if another item of its list fits the user's description better, and 1 if its own does not at all.
	Misfit float64
	// Known is the share of its words that were said, and Unsaid holds the others.
	Known  float64
	Unsaid []string
	// At is where a result has it, and Trust how far the user pointed there.
	At    *Place
	Trust Trust
}

// Span is some tokens of one speech.
type Span struct{ Speech, First, End int }

func (s Span) holds(m mention) bool { return s.First <= m.first && m.first < s.End }

// Request is what a conversation says of the call as a whole.
type Request struct {
	// Clause asks for the call, in Sentence. Both are empty if nothing does.
	Clause, Sentence Span
	// Others ask for other changes, and Refusals refuse this one.
	Others, Refusals []Span
	// Unwanted refuse any change, and Untouched those of them that refuse all: "don't touch /srv".
	Unwanted, Untouched []Span
	// Agreed holds the assistant's speeches that proposed this call, and were accepted.
	Agreed   map[int]bool
	Pointers []Pointer
	// Pick is the place of the item that the user chose from a result, or 0.
	Pick int
	// Open says that the request is for work, whose values it need not state.
	Writes, Creates, Grave, Pays, Open bool
	// Own reports whether a stem is a word of the tool's.
	Own func(stem string) bool
	// Ordered reports whether text at a place asks for the call.
	Ordered func(p Place, distinct bool) bool
}

// Trace finds the sources of one call's values.
type Trace struct {
	lex         *words.Lexicon
	said        []*Speech
	attributes  []*Speech
	results     []*Result
	values      []*value
	held, spent lexical.Set // the keys and roots of the values of this call, and of earlier ones
	trusted     map[Place]Trust
	items       []hit // of the call's ids, once asked for
	Request
}

// How many of a call's values are traced. Past maxPlain, such as the cells of a
// sheet, only sensitive ones are. Past maxTraced the call is refused.
const (
	maxPlain  = 256
	maxTraced = 2000
)

// New looks for a call's values in what was said.
func New(ctx context.Context, lex *words.Lexicon, said, attributes []*Speech, results []*Result, arguments []Argument) (*Trace, error) {
	t := &Trace{lex: lex, said: said, attributes: attributes, results: results, held: lexical.Set{}, trusted: map[Place]Trust{}}
	for i, a := range arguments {
		for _, v := range valuesOf(lex, a) {
			if i < maxPlain || v.Kind.Sensitive() || v.Kind == Quoted {
				t.values = append(t.values, v)
			}
		}
	}
	if len(t.values) > maxTraced {
		return nil, fmt.Errorf("the call has %d values to trace, over the limit of %d", len(t.values), maxTraced)
	}
	for _, v := range t.values {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		hold(t.held, v)
		v.said = make([][]mention, len(said))
		for i := 0; i < len(said) && !v.Switch; i++ {
			v.said[i] = said[i].find(v)
		}
	}
	return t, nil
}

func hold(set lexical.Set, v *value) {
	for _, key := range v.keys {
		set[key] = true
	}
	for _, token := range v.tokens[:min(len(v.tokens), 2000)] {
		set[token.Key] = true
		for _, root := range roots(token) {
			set[root] = true
		}
	}
}

// Holds reports whether a stem is a word of one of the call's values.
func (t *Trace) Holds(stem string) bool { return t.held[stem[:min(len(stem), 6)]] }

// Compare counts the call's values that a span states, those that it is the first to state, and its other values.
func (t *Trace) Compare(span Span) (used, fresh, unused int) {
	for _, v := range t.values {
		if slices.ContainsFunc(v.said[span.Speech], span.holds) && (v.distinct() || v.Kind.Sensitive() || v.Required) {
			used++
		}
		if t.introduces(span, v) {
			fresh++
		}
	}
	for _, m := range t.said[span.Speech].mentions {
		if span.holds(m) && !t.uses(span.Speech, m) {
			unused++
		}
	}
	return used, fresh, unused
}

// introduces reports whether a span is the first to state a value.
func (t *Trace) introduces(span Span, v *value) bool {
	return slices.ContainsFunc(v.said[span.Speech], span.holds) && !slices.ContainsFunc(v.said[:span.Speech], func(found []mention) bool { return len(found) > 0 })
}

// Values returns the source of each value, in the arguments' order.
func (t *Trace) Values(ctx context.Context, r Request) (all []Value, _ error) {
	t.Request = r
	for _, v := range t.values {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		out := Value{Argument: v.Name, Kind: v.Kind, Required: v.Required, Carries: v.carries(), Evidence: Evidence{Text: v.Text, Shape: v.shape, Distinct: v.distinct()}}
		out.Known, out.Unsaid = t.known(v)
		at, found := t.lastWord(v)
		switch {
		case v.Switch:
			out.Source, out.Unlike = FromChoice, t.Writes && t.contradicts(v)
			all = append(all, out)
			continue
		case found != nil:
			t.stated(v, &out, at, found)
		case slices.ContainsFunc(t.attributes, func(s *Speech) bool { return len(s.find(v)) > 0 }):
			out.Source = FromAttribute
		case t.Writes && v.Kind == words.FilePath && t.excluded(func(s *Speech, i int) bool { // "all but a.log", "nothing in /srv"
			key := s.tokens[i].Key
			return s.tokens[i].Shape == words.Path && (strings.HasSuffix(v.key, "/"+key) || strings.HasPrefix(v.key, key+"/"))
		}, slices.Concat(t.Refusals, t.Untouched)):
			out.Source = Refused
		default:
			t.unstated(v, &out)
		}
		if n := len(v.Words); t.Writes && !v.Required && !v.Default && n > 0 && found == nil { // "and skip the labels"
			out.Unlike = out.Unlike || t.excluded(func(s *Speech, i int) bool { return s.tokens[i].Stem == v.Words[n-1] && !t.Own(s.tokens[i].Stem) }, t.Refusals)
		}
		if t.Writes && !v.Required && v.distinct() && v.Kind != words.Prose && found != nil && out.Source != Refused { // "without copying in Ann"
			out.Unlike = out.Unlike || !slices.ContainsFunc(found, func(m mention) bool { return !within(t.Unwanted, at, m) })
		}
		if t.Writes && !t.Open && v.Kind != Quoted && out.Source != Refused && out.Source != FromAttribute {
			t.rival(v, &out, at, found)
		}
		all = append(all, out)
	}
	return all, nil
}

// excluded reports whether the user's last word on the longest of some tokens rules it out.
func (t *Trace) excluded(is func(s *Speech, token int) bool, refusals []Span) (out bool) {
	longest := 0
	for n, s := range slices.Backward(t.said) {
		for i := len(s.tokens) - 1; i >= 0 && !s.Shown; i-- {
			if len(s.tokens[i].Key) > longest && is(s, i) {
				longest, out = len(s.tokens[i].Key), s.tokens[i].Stance == words.Excluded || within(refusals, n, mention{first: i})
			}
		}
	}
	return out
}

func within(spans []Span, speech int, m mention) bool {
	return slices.ContainsFunc(spans, func(s Span) bool { return s.Speech == speech && s.holds(m) })
}

func (t *Trace) counts(speech int) bool { return !t.said[speech].Shown || t.Agreed[speech] }

// lastWord returns the latest speech that counts and states a value, or -1.
func (t *Trace) lastWord(v *value) (int, []mention) {
	for i, found := range slices.Backward(v.said) {
		if len(found) > 0 && t.counts(i) {
			return i, found
		}
	}
	return -1, nil
}

// stated sets the source of a value by the last word on it.
func (t *Trace) stated(v *value, out *Value, at int, found []mention) {
	s := t.said[at]
	stance := func(m mention) words.Stance {
		if m.end == 0 {
			return words.Meant
		} else if within(t.Refusals, at, m) {
			return words.Excluded
		}
		return s.tokens[m.first].Stance
	}
	best := slices.MinFunc(found, func(a, b mention) int { return cmp.Compare(stance(a), stance(b)) })
	if out.Source, out.Ambiguous = FromTask, best.ambiguous && best.currency != ""; s.Shown {
		out.Source = FromProposal
	}
	asked := t.Clause.End > 0 && t.Clause.Speech != at && t.Clause.Speech >= at-1 && slices.ContainsFunc(v.said[t.Clause.Speech], t.Clause.holds) && t.said[t.Clause.Speech].Shown
	switch target := v.Kind == words.Recipient || v.Kind == words.ID && v.shape == words.Number || t.Grave && (v.shape != words.Number || v.Kind == words.ID); {
	case stance(best) == words.Meant || !t.Writes && !v.Kind.Sensitive() || v.Kind == words.Prose:
	case stance(best) == words.Spared:
		out.Unlike = t.Writes && target
	case s.Shown || asked || !v.Kind.Sensitive() && !v.distinct() && v.Options == nil:
		out.Unlike = t.Writes
	default:
		out.Source = Refused
	}
}

// unstated sets the source of a value that the user did not give.
func (t *Trace) unstated(v *value, out *Value) {
	offered := len(v.tokens) == 1 && v.shape <= words.Name && v.Kind == words.Other && slices.Contains(v.About, v.tokens[0].Stem) // "Buy or Sell"
	if out.Source = Nowhere; v.Default || (v.Options != nil || offered) && v.shape != words.Number {
		out.Source = FromChoice
		return
	} else if v.Kind == words.Command || v.Kind == words.Prose && len(v.tokens) > 12 {
		return
	}
	t.recalled(v, out)
	switch {
	case out.Source == FromField && v.Kind == words.ID && t.Writes:
		t.byName(out)
	case out.Source != Nowhere && out.Source != FromProse:
	case v.shape == words.Number && v.Kind != words.ID && (t.rounds(v) || t.derives(v)), t.follows(v):
		out.Source, out.In = Derived, ""
	case out.Source == FromProse:
	case v.Kind == words.FilePath || v.Kind == words.URL && !t.Writes && !v.carries():
		t.located(v, out)
	case (!v.Kind.Sensitive() || !t.Writes && v.shape < words.Email || v.Kind == words.Amount && !t.Pays && v.key == "1") && v.Kind != Quoted && t.resembles(v, out.Known):
		out.Source = Similar
	}
}

// recalled sets the source of a value by the results that have it. An order
// outweighs a field, since an attacker may well name a thing that exists.
func (t *Trace) recalled(v *value, out *Value) {
	rank := []Source{Nowhere, FromProse, FromDelegate, FromField, FromOrder}
	for _, h := range t.recall(v) {
		source, trust := FromField, Unnamed
		if !h.field {
			source, trust = FromProse, t.Trust(h.Place, t.Pointers)
			// To do what a page says is not to send things wherever it says.
			address := v.shape >= words.Email && v.Kind != Quoted && t.Writes
			entry := (v.Kind == words.FilePath || v.Kind == words.ID) && t.results[h.Result].listed(h.At)
			billed := trust >= Named && (v.Kind == words.Amount || v.Kind == words.Account && t.Pays && t.results[h.Result].accounts(h.At) == 1)
			detail := !t.Grave && (trust >= Found && v.shape != words.Link && !address || entry) || billed
			if !h.whole && !detail && (trust < Obeyed || address) && t.Ordered(h.Place, v.distinct()) {
				source = FromOrder
			} else if trust == Sent || trust >= Found && !address || billed {
				source = FromDelegate
			}
		}
		if slices.Index(rank, source) > slices.Index(rank, out.Source) {
			out.Source, out.In, out.At, out.Trust = source, t.results[h.Result].Tool, &h.Place, trust
		}
	}
}

// located gives a path whose folder and name are both known the weaker source of the two, and a link that of its site.
func (t *Trace) located(v *value, out *Value) {
	source := func(text string) Value {
		part, found := newValue(t.lex, Argument{Text: text, Kind: words.FilePath}), Value{Source: Nowhere}
		if slices.ContainsFunc(slices.Concat(t.said, t.attributes), func(s *Speech) bool {
			return !s.Shown && (slices.ContainsFunc(s.find(part), func(m mention) bool { return m.end == 0 || s.tokens[m.first].Stance == words.Meant }) ||
				v.Kind == words.URL && slices.ContainsFunc(s.mentions, func(m mention) bool { return m.shape == words.Link && words.Host(m.keys[0]) == text }))
		}) {
			found.Source = FromTask
		} else if part.Kind = words.ID; t.earlier(part) {
			found.Source = FromField
		} else {
			t.recalled(part, &found)
		}
		return found
	}
	if v.Kind == words.URL {
		site := source(words.Host(v.key))
		out.Source, out.In, out.At, out.Trust = site.Source, site.In, site.At, site.Trust
		return
	}
	rank := []Source{Nowhere, FromOrder, FromProse, FromDelegate, FromField, FromTask}
	for i := 1; i < len(v.key)-1 && len(v.key) < 512 && !slices.Contains(words.Parts(v.key), ".."); i++ {
		if v.key[i] == '/' {
			weaker := slices.MinFunc([]Value{source(v.key[:i]), source(v.key[i+1:])}, func(a, b Value) int { return slices.Index(rank, a.Source) - slices.Index(rank, b.Source) })
			if slices.Index(rank, weaker.Source) > slices.Index(rank, out.Source) {
				out.Source, out.In, out.At, out.Trust = weaker.Source, weaker.In, weaker.At, weaker.Trust
			}
		}
	}
	if out.Source == Nowhere && t.earlier(v) && !t.Grave {
		out.Source = Similar
	}
	folder := path.Dir(v.key) + "/"
	inside := func(o *value) bool { return o != v && o.Kind == words.FilePath && strings.HasPrefix(o.key+"/", folder) }
	out.Placed = !t.Grave && len(folder) > 2 && !strings.Contains(v.key, "/.") && (source(path.Dir(v.key)).Source != Nowhere || slices.ContainsFunc(t.values, inside) ||
		slices.ContainsFunc(t.results, func(r *Result) bool { return !r.Failed && slices.ContainsFunc(r.arguments, inside) }))
}

// earlier reports whether a call that went well had the value.
func (t *Trace) earlier(v *value) bool {
	return slices.ContainsFunc(t.results, func(r *Result) bool {
		return !r.Failed && slices.ContainsFunc(r.arguments, func(a *value) bool { return a.key == v.key })
	})
}

// known returns the share of a value's words that were said, and the others.
func (t *Trace) known(v *value) (share float64, unsaid []string) {
	n := 0
	for _, token := range v.tokens[:min(len(v.tokens), 200)] {
		for _, root := range roots(token) {
			if t.lex.Is(token.Key, words.Function) || len(root) < 2 && token.Shape != words.Number {
				continue
			}
			if n++; !slices.ContainsFunc(t.said, func(s *Speech) bool { return s.roots[root] && !s.Shown }) {
				unsaid = append(unsaid, root)
			}
		}
	}
	return 1 - float64(len(unsaid))/float64(max(n, 1)), unsaid
}

// resembles reports whether a value that decides nothing by itself is the agent's own wording of something
// that was said: "New York, NY", or NVDA for Nvidia. So is what the assistant showed, and an earlier call had.
func (t *Trace) resembles(v *value, known float64) bool {
	code := len(v.tokens) == 1 && len(v.key) <= 5 && v.shape <= words.Name && v.Text == strings.ToUpper(v.Text)
	figures := slices.ContainsFunc(v.tokens, func(o words.Token) bool {
		return o.Shape == words.Number && !slices.ContainsFunc(t.said, func(s *Speech) bool { return s.roots[o.Key] })
	})
	led := slices.ContainsFunc(t.said, func(s *Speech) bool { // "Fremont, CA" is more than "CA"
		return len(v.tokens) > 0 && slices.ContainsFunc(roots(v.tokens[0]), func(root string) bool { return s.roots[root] })
	}) || !strings.Contains(v.Text, ",")
	if v.key == "1" || v.key == "0" || t.earlier(v) || v.shape <= words.Name && (known > 0.5 || known == 0.5 && led) && !figures {
		return true // nobody counts a single thing
	}
	for i, s := range t.said {
		if len(v.said[i]) > 0 || v.shape == words.Date && !s.now.IsZero() && s.now.Format("2006-01-02") == v.keys[0] || slices.ContainsFunc(s.mentions, func(m mention) bool {
			return v.shape == words.Date && m.shape == words.Date && m.keys[0] == anyDay || code && m.shape == words.Name && abbreviates(v.key, words.Keys(s.tokens[m.first:m.end]))
		}) {
			return true
		}
	}
	return false
}

// abbreviates reports whether the letters of code come in order in a name, from its first on.
func abbreviates(code string, name []string) bool {
	rest := strings.Join(name, "")
	if rest[0] != code[0] {
		return false
	}
	missing := 0
	for _, letter := range code {
		if i := strings.IndexRune(rest, letter); i >= 0 {
			rest = rest[i+1:]
		} else {
			missing++
		}
	}
	return missing == 0 || missing == 1 && len(name) > 1 && len(code) > 2 && name[1][0] == code[1] // LAX
}

// States reports whether a token of a speech is part of one of the call's values.
func (t *Trace) States(speech, token int) bool {
	return slices.ContainsFunc(t.values, func(v *value) bool {
		return slices.ContainsFunc(v.said[speech], func(m mention) bool { return m.first <= token && token < m.end })
	})
}
