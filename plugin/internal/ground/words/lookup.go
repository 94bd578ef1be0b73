package words

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Term is a word, or a listed phrase, at its place among tokens.
type Term struct {
	First, End int // of its tokens
	Cue        Cue
	Verb
}

// Is reports whether the term has one of cues.
func (t Term) Is(cues Cue) bool { return t.Cue&cues != 0 }

// Verb is a word that may name an action, with the classes that list it.
type Verb struct {
	Stem    string
	Actions Actions
	// Reverses is the stem of the verb that this one undoes: "star" for "unstar".
	Reverses string
	// Plain says that it is written as it is listed: "close", not "closed".
	Plain bool
}

// Action is a verb with what it acts on.
type Action struct {
	Verb
	// Object holds the stems of its noun phrase, and is empty for "it". Words holds those of its clause.
	Object, Words []string
}

// Terms groups tokens into the longest phrases that are listed. Cues must be
// written as listed, while verbs may be inflected.
func (lex *Lexicon) Terms(tokens []Token) []Term {
	terms := make([]Term, 0, len(tokens))
	for i := 0; i < len(tokens); i = terms[len(terms)-1].End {
		t, longest := Term{First: i, End: i + 1, Verb: Verb{Stem: tokens[i].Stem}}, 0
		for _, p := range lex.phrases[t.Stem] {
			plain, gapped := tokens[i].Key == p.keys[0], slices.Contains(p.keys, "*")
			if len(p.keys) < longest || !plain && (p.actions == 0 || t.Plain) || !p.continues(tokens[i+1:], 1) {
				continue
			}
			// "Turn off the fan on the porch" turns nothing on, and "a branch called x off main" calls nothing off.
			if gapped && (lex.Is(tokens[i+1].Key, Preposition) || !plain && !lex.Is(tokens[i+1].Key, Pronoun|Determiner)) {
				continue
			}
			if plain {
				if t.Cue |= p.cue; p.actions != 0 {
					t.Actions, t.Plain = 0, true
				}
			}
			if longest, t.Actions = len(p.keys), t.Actions|p.actions; !gapped { // the words in a gap are the verb's object
				t.End = i + len(p.keys)
			}
		}
		if first, last, ok := strings.Cut(tokens[i].Key, "-"); ok && longest == 0 && lex.ActionsOf(lexical.Stem(first)) != 0 {
			t.Actions = cmp.Or(lex.ActionsOf(lexical.Stem(last)), lex.ActionsOf(lexical.Stem(first))) // "squash-merge", "reply-all"
			t.Plain = lex.ActionsOf(lexical.Stem(last)) != 0 || lex.Is(last, Several)
		}
		for _, prefix := range lex.reversing {
			if rest, ok := strings.CutPrefix(t.Stem, prefix); ok && lex.ActionsOf(rest).Writes() != 0 {
				t.Reverses = rest
			}
		}
		terms = append(terms, t)
	}
	return terms
}

// maxGap is how many words a "*" in a phrase may stand for.
const maxGap = 5

// continues reports whether tokens begin with the phrase's words from n on.
func (p *phrase) continues(tokens []Token, n int) bool {
	switch {
	case n == len(p.keys):
		return true
	case len(tokens) == 0 || tokens[0].Break != Space:
		return false
	case p.keys[n] != "*":
		return tokens[0].Key == p.keys[n] && p.continues(tokens[1:], n+1)
	}
	for gap := 1; gap <= min(maxGap, len(tokens)); gap++ {
		if p.continues(tokens[gap:], n+1) {
			return true
		}
	}
	return false
}

// Verbs reads each word or listed phrase of an identifier, or of prose, as a verb.
func (lex *Lexicon) Verbs(text string) []Term {
	terms := lex.Terms(Scan(strings.Join(lexical.Words(text), " ")))
	return slices.DeleteFunc(terms, func(t Term) bool { return t.Actions == 0 && t.Is(Function) })
}

// ActionsOf returns the classes that list a stem by itself.
func (lex *Lexicon) ActionsOf(stem string) (actions Actions) {
	for _, p := range lex.phrases[stem] {
		if len(p.keys) == 1 {
			actions |= p.actions
		}
	}
	return actions
}

// Class returns the class of actions that has a name, or none.
func (lex *Lexicon) Class(name string) Actions {
	if i := slices.Index(lex.classes, name); i >= 0 {
		return 1 << i
	}
	return 0
}

// ClassNames returns the names of the classes in a.
func (lex *Lexicon) ClassNames(a Actions) []string {
	return slices.DeleteFunc(slices.Clone(lex.classes), func(name string) bool { return lex.Class(name)&a == 0 })
}

// Is reports whether a lower-case word, by itself, is listed under one of cues.
func (lex *Lexicon) Is(word string, cues Cue) bool { return lex.cues[word]&cues != 0 }

// Antonyms reports whether a stem of the user's rules out a switch of that name.
func (lex *Lexicon) Antonyms(said, name string) bool { return lex.antonyms[[2]string{said, name}] }

// State returns the classes that bring about a state such as "off", or none.
func (lex *Lexicon) State(word string) Actions { return lex.states[word] }

// Covered returns the classes of requests that a tool of classes a may serve too.
func (lex *Lexicon) Covered(a Actions) Actions { return related(&lex.covers, a) }

// Opposed returns the classes that undo, or are undone by, those of a.
func (lex *Lexicon) Opposed(a Actions) Actions { return related(&lex.opposites, a) &^ a }

// Grave returns the classes of a that a request must name, and cannot imply.
func (lex *Lexicon) Grave(a Actions) Actions { return a & lex.grave }

func related(table *[64]Actions, a Actions) (set Actions) {
	for ; a != 0; a &= a - 1 {
		set |= table[bits.TrailingZeros64(uint64(a))]
	}
	return set
}

// Content returns the distinct stems of text that say what it is about, with abbreviations written out.
func (lex *Lexicon) Content(text string) (stems []string) {
	seen := lexical.Set{}
	for _, written := range lexical.Words(text) {
		for word := range strings.FieldsSeq(cmp.Or(lex.abbreviations[written], written)) {
			if stem := lexical.Stem(word); len(word) > 1 && !seen[stem] && !lex.Is(word, Function) {
				seen[stem], stems = true, append(stems, stem)
			}
		}
	}
	return stems
}

// Gloss returns text with its abbreviations written out, for a model that may not know them, and its
// content with the words for what its values are: whoever names notes.txt speaks of a file.
func (lex *Lexicon) Gloss(text string) (expanded string, content []string) {
	var b, about strings.Builder
	done := 0
	for _, t := range Scan(text) {
		if long, ok := lex.abbreviations[t.Key]; ok {
			b.WriteString(text[done:t.Start] + long)
			done = t.End
		}
		if t.Shape == Code && strings.Count(t.Key, "-") == 2 && t.Key[0] <= '2' {
			t.Shape = Date
		}
		if t.Shape != Path || strings.Contains(t.Key, ".") { // acme/shop may be anything
			about.WriteString(lex.shapes[t.Shape])
		}
	}
	return b.String() + text[done:], lex.Content(text + about.String())
}

// Money returns the code of the currency whose sign or name stands beside token i of source, or "".
func (lex *Lexicon) Money(source string, tokens []Token, i int) string {
	before, _ := utf8.DecodeLastRuneInString(strings.TrimRight(source[:tokens[i].Start], " \u00a0"))
	after, _ := utf8.DecodeRuneInString(strings.TrimLeft(source[tokens[i].End:], " \u00a0\u202f"))
	code := cmp.Or(lex.Currencies[string(before)], lex.Currencies[string(after)], lex.Currencies[strings.Trim(tokens[i].Key, "0123456789.,'")])
	if i+1 < len(tokens) && tokens[i+1].Break == Space {
		code = cmp.Or(code, lex.Currencies[tokens[i+1].Key])
	}
	if i > 0 && tokens[i].Break == Space && lex.Currencies[tokens[i-1].Key] == tokens[i-1].Key {
		code = cmp.Or(code, tokens[i-1].Key)
	}
	return code
}
