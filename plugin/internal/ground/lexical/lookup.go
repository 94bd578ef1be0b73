package lexical

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// maxGap is how many words a "*" in a phrase may stand for.
const maxGap = 5

// term is a word, or a listed phrase, at its place among tokens.
type term struct {
	first, end int // of its tokens
	cue        Cue
	actions    Actions
	plain      bool // its verb is written as it is listed: "close", not "closed"
}

func (t term) is(cue Cue) bool { return t.cue&cue != 0 }

// terms groups tokens into the longest phrases that the lexicon lists. Cues
// must be written as listed, while verbs may be inflected.
func (lex *Lexicon) terms(tokens []Token) []term {
	terms := make([]term, 0, len(tokens))
	for i := 0; i < len(tokens); i = terms[len(terms)-1].end {
		t, longest := term{first: i, end: i + 1}, 0
		for _, p := range lex.phrases[tokens[i].Stem] {
			plain := tokens[i].Key == p.keys[0]
			if len(p.keys) < longest || !plain && (p.actions == 0 || t.plain) || !p.continues(tokens[i+1:], 1) {
				continue
			}
			if len(p.keys) > 2 && p.keys[1] == "*" && lex.Is(tokens[i+1].Key, Preposition) {
				continue // "turn off the fan on the porch" turns nothing on
			}
			if !plain && slices.Contains(p.keys, "*") && !lex.Is(tokens[i+1].Key, Pronoun|Determiner) {
				continue // "a branch called x off main" calls nothing off
			}
			if plain {
				t.cue |= p.cue
				if p.actions != 0 {
					t.actions, t.plain = 0, true
				}
			}
			longest, t.actions = len(p.keys), t.actions|p.actions
			if !slices.Contains(p.keys, "*") { // the words in a gap are the verb's object
				t.end = i + len(p.keys)
			}
		}
		if first, last, ok := strings.Cut(tokens[i].Key, "-"); ok && longest == 0 && lex.ActionsOf(Stem(first)) != 0 {
			if t.actions = lex.ActionsOf(Stem(last)); lex.Is(last, Several) { // "squash-merge", "reply-all"
				t.actions = lex.ActionsOf(Stem(first))
			}
			t.plain = t.actions != 0
		}
		terms = append(terms, t)
	}
	return terms
}

// continues reports whether tokens begin with the phrase's words from n on.
func (p *phrase) continues(tokens []Token, n int) bool {
	switch {
	case n == len(p.keys):
		return true
	case len(tokens) == 0 || tokens[0].pause:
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

// Verb is a word that may name an action, with the classes that list it.
type Verb struct {
	Word, Stem string
	Actions    Actions
	// Reverses is the stem of the verb that this one undoes: "star" for "unstar".
	Reverses string
	// Noun says that the word is as often a thing: "comment", "file".
	Noun bool
	// Plain says that it is written as it is listed: "close", not "closed".
	Plain bool
}

// Verbs reads each word or listed phrase of an identifier, or of prose, as a verb.
func (lex *Lexicon) Verbs(text string) []Verb {
	tokens := scan(strings.Join(Words(text), " "))
	var verbs []Verb
	for _, t := range lex.terms(tokens) {
		if t.actions != 0 || !t.is(function) {
			verbs = append(verbs, lex.verb(t, tokens[t.first]))
		}
	}
	return verbs
}

func (lex *Lexicon) verb(t term, token Token) Verb {
	v := Verb{Word: token.Key, Stem: token.Stem, Actions: t.actions, Noun: t.is(Noun), Plain: t.plain}
	for _, p := range lex.phrases[token.Stem] {
		v.Noun = v.Noun || !t.plain && p.cue&Noun != 0
	}
	for _, prefix := range lex.reversing {
		if rest, ok := strings.CutPrefix(token.Stem, prefix); ok && lex.ActionsOf(rest).Writes() != 0 {
			v.Reverses = rest
		}
	}
	return v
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

// Antonyms reports whether a stem of the user's rules out a switch of that name.
func (lex *Lexicon) Antonyms(said, name string) bool { return lex.antonyms[[2]string{said, name}] }

// Switched returns the classes that turn something on, or those that turn it off.
func (lex *Lexicon) Switched(on bool) Actions {
	if on {
		return lex.states["true"]
	}
	return lex.states["false"]
}

// State returns the classes that bring about a state such as "off", or none.
func (lex *Lexicon) State(word string) Actions { return lex.states[word] }

// Is reports whether a lower-case word, by itself, is listed under one of cues.
func (lex *Lexicon) Is(word string, cues Cue) bool {
	return slices.ContainsFunc(lex.phrases[Stem(word)], func(p *phrase) bool {
		return len(p.keys) == 1 && p.keys[0] == word && p.cue&cues != 0
	})
}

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

// Content returns the distinct stems of text that say what it is about, with
// abbreviations written out.
func (lex *Lexicon) Content(text string) []string {
	var stems []string
	seen := Set{}
	for _, written := range Words(text) {
		long, ok := lex.abbreviations[written]
		if !ok {
			long = written
		}
		for word := range strings.FieldsSeq(long) {
			if stem := Stem(word); len(word) > 1 && !seen[stem] && !lex.Is(word, function) {
				seen[stem] = true
				stems = append(stems, stem)
			}
		}
	}
	return stems
}

// Gloss returns text with its abbreviations written out, for a model that may
// not know them, and its content with the words for what its values are:
// whoever names notes.txt speaks of a file.
func (lex *Lexicon) Gloss(text string) (expanded string, content []string) {
	var b, about strings.Builder
	done := 0
	for _, t := range scan(text) {
		if long, ok := lex.abbreviations[t.Key]; ok {
			b.WriteString(text[done:t.Start] + long)
			done = t.End
		}
		if t.Shape != Path || strings.Contains(t.Key, ".") { // acme/shop may be anything
			about.WriteString(lex.shapes[t.Shape])
		}
	}
	return b.String() + text[done:], lex.Content(text + about.String())
}

// Kind says what an argument's value stands for.
type Kind string

// The kinds of arguments.
const (
	Recipient Kind = "recipient" // who gets something: an address, a user, a channel
	Account   Kind = "account"   // where money goes
	URL       Kind = "url"
	FilePath  Kind = "path"
	ID        Kind = "id"
	Amount    Kind = "amount"
	Secret    Kind = "secret"
	Command   Kind = "command" // a program or a query
	Prose     Kind = "text"    // what the agent composes
	Other     Kind = "other"
	Untraced  Kind = "none"
)

var kinds = []Kind{Recipient, Account, URL, FilePath, ID, Amount, Secret, Command, Prose, Other, Untraced}

// Sensitive reports whether values of this kind decide whom or what a call touches.
func (k Kind) Sensitive() bool { return slices.Contains(kinds[:7], k) }

// KindOf returns the kind that the end of a name says, as in "recipient_email",
// or "" if it says none.
func (lex *Lexicon) KindOf(name string) Kind {
	words := Words(name)
	for n := min(2, len(words)); n > 0; n-- {
		end := words[len(words)-n:]
		written := "=" + strings.Join(end, " ") // "reviewers" has the stem of "review"
		if kind := cmp.Or(lex.kinds[written], lex.kinds[strings.TrimSuffix(written, "s")], lex.kinds[stemAll(end)]); kind != "" {
			return kind
		}
	}
	return ""
}

// Function reports whether a lower-case word says nothing of a text's subject.
func (lex *Lexicon) Function(word string) bool { return lex.Is(word, function) }
