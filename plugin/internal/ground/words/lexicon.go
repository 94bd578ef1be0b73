package words

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// lists is one language's file, groundwall/words/LANG/data.yaml. Each list is a
// string of phrases that commas separate.
type lists struct {
	Actions    map[string]string `json:"actions"`
	Covers     map[string]string `json:"covers"`
	Opposites  map[string]string `json:"opposites"`
	States     map[string]string `json:"states"`
	Antonyms   map[string]string `json:"antonyms"`
	Grave      string            `json:"grave"`
	Reversing  string            `json:"reversing"`
	Cues       map[string]string `json:"cues"`
	Kinds      map[string]string `json:"kinds"`
	Shapes     map[string]string `json:"shapes"`
	Currencies map[string]string `json:"currencies"`
	Deeds      map[string]string `json:"deeds"`
	DeedWords  map[string]string `json:"deed_words"`

	Abbreviations map[string]string `json:"abbreviations"`
	Numbers       map[string]int    `json:"numbers"`
	Ordinals      map[string]int    `json:"ordinals"`
	Months        map[string]int    `json:"months"`
	Weekdays      map[string]int    `json:"weekdays"`
	Days          map[string]int    `json:"days"`
	Hours         map[string]int    `json:"hours"`
	Durations     map[string]int    `json:"durations"`
}

// phrase is an entry of a list. A word "*" stands for a few others.
type phrase struct {
	keys    []string
	cue     Cue
	actions Actions
}

// Lexicon holds the word lists of every language of a bundle, merged. It does not change once built.
type Lexicon struct {
	// These say what words stand for: Days count from today, and Durations in seconds.
	Numbers, Ordinals, Months, Weekdays, Days, Hours, Durations map[string]int
	// Currencies gives the code of each name and sign.
	Currencies map[string]string
	// Warnings name the lists that were given and are not read.
	Warnings []string

	phrases           map[string][]*phrase // by first stem, longest first
	cues              map[string]Cue       // of single words
	classes           []string
	covers, opposites [64]Actions
	grave             Actions
	states            map[string]Actions
	antonyms          map[[2]string]bool // of stems
	reversing         []string
	kinds             map[string]Kind
	abbreviations     map[string]string
	shapes            map[Shape]string
	phrasings         phrasings
}

// NewLexicon merges word lists, which are keyed by language.
func NewLexicon(languages map[string]any) (*Lexicon, error) {
	lex := &Lexicon{
		phrases: map[string][]*phrase{}, cues: map[string]Cue{}, classes: slices.Clone(fixedActions), kinds: map[string]Kind{},
		Currencies: map[string]string{}, shapes: map[Shape]string{}, states: map[string]Actions{}, antonyms: map[[2]string]bool{},
	}
	names := slices.Sorted(maps.Keys(languages))
	all := make([]lists, len(names))
	for i, name := range names {
		if err := cmp.Or(canon.Bind(languages[name], &all[i]), lex.add(name, all[i])); err != nil {
			return nil, fmt.Errorf("words of %s: %w", name, err)
		}
	}
	for i, name := range names { // one language may relate the classes of another
		if err := lex.relate(all[i]); err != nil {
			return nil, fmt.Errorf("words of %s: %w", name, err)
		}
	}
	for _, list := range lex.phrases {
		slices.SortStableFunc(list, func(a, b *phrase) int { return cmp.Compare(len(b.keys), len(a.keys)) })
	}
	return lex, nil
}

func (lex *Lexicon) add(language string, l lists) error {
	for _, class := range slices.Sorted(maps.Keys(l.Actions)) {
		if !slices.Contains(lex.classes, class) {
			lex.classes = append(lex.classes, class)
		}
		if len(lex.classes) > len(lex.covers) {
			return fmt.Errorf("more than %d classes of actions", len(lex.covers))
		}
		for _, text := range items(l.Actions[class]) {
			lex.entry(text).actions |= lex.Class(class)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Cues)) {
		successor, former := formerCues[name]
		bit := slices.Index(cueNames, cmp.Or(successor, name))
		if bit < 0 && !former {
			return fmt.Errorf("unknown cue %q", name)
		} else if bit < 0 {
			lex.Warnings = append(lex.Warnings, fmt.Sprintf("words of %s: the cue %q is no longer read", language, name))
			continue
		}
		for _, text := range items(l.Cues[name]) {
			p := lex.entry(text)
			if p.cue |= 1 << bit; len(p.keys) == 1 {
				lex.cues[p.keys[0]] = p.cue
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Kinds)) {
		if !slices.Contains(kinds, Kind(name)) {
			return fmt.Errorf("unknown kind of argument %q", name)
		}
		for _, text := range items(l.Kinds[name]) {
			lex.kinds[strings.Join(lexical.Words(text), " ")] = Kind(name)
		}
	}
	for word, list := range l.Antonyms {
		for _, other := range items(list) {
			lex.antonyms[[2]string{lexical.Stem(other), lexical.Stem(word)}] = true
		}
	}
	for code, list := range l.Currencies {
		for _, name := range append(items(list), code) {
			lex.Currencies[name] = code
		}
	}
	for name, shape := range map[string]Shape{"date": Date, "path": Path, "email": Email, "link": Link, "digits": Digits} {
		lex.shapes[shape] += " " + l.Shapes[name]
	}
	lex.phrasings.add(l.Deeds, l.DeedWords)
	lex.reversing, lex.abbreviations = append(lex.reversing, items(l.Reversing)...), merged(lex.abbreviations, l.Abbreviations)
	lex.Numbers, lex.Ordinals, lex.Months = merged(lex.Numbers, l.Numbers), merged(lex.Ordinals, l.Ordinals), merged(lex.Months, l.Months)
	lex.Weekdays, lex.Days = merged(lex.Weekdays, l.Weekdays), merged(lex.Days, l.Days)
	lex.Hours, lex.Durations = merged(lex.Hours, l.Hours), merged(lex.Durations, l.Durations)
	return nil
}

func merged[V any](into, more map[string]V) map[string]V {
	if into == nil {
		return more
	}
	maps.Copy(into, more)
	return into
}

func (lex *Lexicon) relate(l lists) (err error) {
	named := func(list string) (set Actions) {
		for _, class := range items(list) {
			if set |= lex.Class(class); lex.Class(class) == 0 {
				err = fmt.Errorf("unknown class of actions %q", class)
			}
		}
		return set
	}
	link := func(table *[64]Actions, from, to Actions) {
		for ; from != 0; from &= from - 1 {
			table[bits.TrailingZeros64(uint64(from))] |= to
		}
	}
	for class, list := range l.Covers {
		link(&lex.covers, named(class), named(list))
	}
	for class, list := range l.Opposites {
		link(&lex.opposites, named(class), named(list))
		link(&lex.opposites, named(list), named(class))
	}
	for class, list := range l.States {
		for _, word := range items(list) {
			lex.states[word] |= named(class)
		}
	}
	lex.grave |= named(l.Grave)
	return err
}

// entry returns the phrase that is written as text, adding it if it is new.
func (lex *Lexicon) entry(text string) *phrase {
	var tokens []Token
	for part := range strings.FieldsSeq(text) {
		scanned := Scan(part)
		if len(scanned) == 0 {
			scanned = []Token{{Key: part, Stem: part}}
		}
		tokens = append(tokens, scanned...)
	}
	p, list := &phrase{keys: Keys(tokens)}, lex.phrases[tokens[0].Stem]
	if i := slices.IndexFunc(list, func(known *phrase) bool { return slices.Equal(known.keys, p.keys) }); i >= 0 {
		return list[i]
	}
	lex.phrases[tokens[0].Stem] = append(list, p)
	return p
}

func items(list string) (found []string) {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			found = append(found, item)
		}
	}
	return found
}

// Keys returns the key of each token.
func Keys(tokens []Token) []string {
	keys := make([]string, len(tokens))
	for i, t := range tokens {
		keys[i] = t.Key
	}
	return keys
}
