package lexical

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// lists is one language's file, groundwall/words/LANG/data.yaml. Each list is
// a string of phrases that commas separate.
type lists struct {
	Actions       map[string]string `json:"actions"`
	Covers        map[string]string `json:"covers"`
	Opposites     map[string]string `json:"opposites"`
	States        map[string]string `json:"states"`
	Antonyms      map[string]string `json:"antonyms"`
	Grave         string            `json:"grave"`
	Reversing     string            `json:"reversing"`
	Cues          map[string]string `json:"cues"`
	Kinds         map[string]string `json:"kinds"`
	Numbers       map[string]int64  `json:"numbers"`
	Months        map[string]int    `json:"months"`
	Shapes        map[string]string `json:"shapes"`
	Abbreviations map[string]string `json:"abbreviations"`
}

// phrase is an entry of a list. A word "*" stands for a few others.
type phrase struct {
	keys, stems []string
	cue         Cue
	actions     Actions
}

// Lexicon holds the word lists of every language of a bundle, merged. It does
// not change once built.
type Lexicon struct {
	phrases           map[string][]*phrase // by first stem, longest first
	classes           []string
	covers, opposites [64]Actions
	grave             Actions
	states            map[string]Actions // by word
	antonyms          map[[2]string]bool // of stems
	reversing         []string
	kinds             map[string]Kind // by word, and failing that by stem
	numbers           map[string]int64
	months            map[string]int
	abbreviations     map[string]string
	shapes            map[Shape]string
}

// NewLexicon merges word lists, which are keyed by language.
func NewLexicon(languages map[string]any) (*Lexicon, error) {
	lex := &Lexicon{
		phrases: map[string][]*phrase{}, classes: slices.Clone(fixedActions), kinds: map[string]Kind{},
		numbers: map[string]int64{}, months: map[string]int{}, abbreviations: map[string]string{},
		shapes: map[Shape]string{}, states: map[string]Actions{}, antonyms: map[[2]string]bool{},
	}
	names := slices.Sorted(maps.Keys(languages))
	all := make([]lists, len(names))
	for i, name := range names {
		err := canon.Bind(languages[name], &all[i])
		if err == nil {
			err = lex.add(all[i])
		}
		if err != nil {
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

func (lex *Lexicon) add(l lists) error {
	for _, class := range slices.Sorted(maps.Keys(l.Actions)) {
		if !slices.Contains(lex.classes, class) {
			lex.classes = append(lex.classes, class)
		}
		if len(lex.classes) > len(lex.covers) {
			return fmt.Errorf("more than %d classes of actions", len(lex.covers))
		}
		for _, text := range items(l.Actions[class]) {
			lex.entry(text).actions |= 1 << slices.Index(lex.classes, class)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Cues)) {
		bit := slices.Index(cueNames, name)
		if bit < 0 {
			return fmt.Errorf("unknown cue %q", name)
		}
		for _, text := range items(l.Cues[name]) {
			lex.entry(text).cue |= 1 << bit
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Kinds)) {
		if !slices.Contains(kinds, Kind(name)) {
			return fmt.Errorf("unknown kind of argument %q", name)
		}
		for _, text := range items(l.Kinds[name]) {
			lex.kinds[stemAll(Words(text))], lex.kinds["="+strings.Join(Words(text), " ")] = Kind(name), Kind(name)
		}
	}
	for word, list := range l.Antonyms {
		for _, other := range items(list) {
			lex.antonyms[[2]string{Stem(other), Stem(word)}] = true
		}
	}
	for name, shape := range map[string]Shape{"date": Date, "path": Path, "email": Email, "link": Link, "digits": Digits} {
		lex.shapes[shape] += " " + l.Shapes[name]
	}
	lex.reversing = append(lex.reversing, items(l.Reversing)...)
	maps.Copy(lex.numbers, l.Numbers)
	maps.Copy(lex.months, l.Months)
	maps.Copy(lex.abbreviations, l.Abbreviations)
	return nil
}

func (lex *Lexicon) relate(l lists) (err error) {
	named := func(list string) (set Actions) {
		for _, class := range items(list) {
			if i := slices.Index(lex.classes, class); i >= 0 {
				set |= 1 << i
			} else {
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
	p := &phrase{}
	for part := range strings.FieldsSeq(text) {
		tokens := scan(part)
		if len(tokens) == 0 {
			tokens = []Token{{Key: part, Stem: part}}
		}
		for _, t := range tokens {
			p.keys, p.stems = append(p.keys, t.Key), append(p.stems, t.Stem)
		}
	}
	for _, known := range lex.phrases[p.stems[0]] {
		if slices.Equal(known.keys, p.keys) {
			return known
		}
	}
	lex.phrases[p.stems[0]] = append(lex.phrases[p.stems[0]], p)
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

func stemAll(words []string) string {
	stems := make([]string, len(words))
	for i, word := range words {
		stems[i] = Stem(word)
	}
	return strings.Join(stems, " ")
}
