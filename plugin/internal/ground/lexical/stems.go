// Package lexical is the part of grounding that a certificate's verifier
// repeats: which stems a text has, and whether they name a tool. The
// certificate's specification freezes it, so it reads no word list.
package lexical

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// Words splits prose or an identifier into lower-case runs of letters:
// "getHTTPStatus_v2" gives get, http, status, v. In scripts without spaces,
// each character is a word.
func Words(text string) []string {
	var words []string
	runes := []rune(norm.NFKC.String(text))
	start := 0
	cut := func(end, next int) {
		if end > start {
			words = append(words, strings.ToLower(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case Unspaced(r):
			cut(i, i)
			cut(i+1, i+1)
		case !unicode.IsLetter(r) && !unicode.IsMark(r):
			cut(i, i+1)
		case i > start && hump(runes, i):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	return words
}

// hump reports whether a new word of a camel-case name starts at i. The plural
// of an acronym, as in "PRs", stays whole.
func hump(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	lower := func(j int) bool { return j < len(runes) && unicode.IsLower(runes[j]) }
	return lower(i-1) || lower(i+1) && (runes[i+1] != 's' || lower(i+2))
}

// Unspaced reports whether r is of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// Stem returns the English stem of a lower-case word. It leaves most words of
// other languages as they are.
func Stem(word string) string {
	if len(word) < 3 || len(word) > 32 {
		return word
	}
	slot := &recent[maphash.String(seed, word)%uint64(len(recent))]
	if known := slot.Load(); known != nil && known.word == word {
		return known.stem
	}
	word = strings.Clone(word) // so that the slot does not keep a whole text alive
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	slot.Store(&stemmed{word, env.Current()})
	return env.Current()
}

type stemmed struct{ word, stem string }

// recent holds the last word that hashed to each slot. Stemming is most of the
// cost of reading, and text repeats itself.
var (
	recent [1 << 13]atomic.Pointer[stemmed]
	seed   = maphash.MakeSeed()
)

// Stems returns the distinct stems of text, in order, without the commonest
// English function words.
func Stems(text string) []string {
	var stems []string
	seen := map[string]bool{}
	for _, word := range Words(text) {
		if len(word) == 1 || slices.Contains(glue, word) {
			continue
		}
		if stem := Stem(word); !seen[stem] {
			seen[stem] = true
			stems = append(stems, stem)
		}
	}
	return stems
}

// glue is fixed, and no part of a bundle's word lists: evidence in old
// certificates must derive the same way for good.
var glue = strings.Fields("an and are as at be by for from in is it of on or that the this to with")
