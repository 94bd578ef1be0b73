package minilm

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The tokens that only the encoder writes. A "[SEP]" typed into a text is
// three ordinary pieces, so no text can pose as two.
const (
	unknownToken = 100
	startToken   = 101
	endToken     = 102
)

const (
	maxWordRunes  = 100 // a longer word is one unknown token, as in BERT
	maxPieceBytes = 24  // no piece of the vocabulary is longer
)

// A vocabulary is BERT's uncased WordPiece tokenizer.
type vocabulary struct {
	first map[string]int32 // pieces that begin a word
	later map[string]int32 // pieces that continue one, without their "##"
}

func parseVocabulary(text string) (vocabulary, error) {
	v := vocabulary{first: make(map[string]int32, vocabSize), later: make(map[string]int32, vocabSize/5)}
	var id int32
	for line := range strings.Lines(text) {
		piece := strings.TrimSuffix(line, "\n")
		if rest, ok := strings.CutPrefix(piece, "##"); ok {
			v.later[rest] = id
		} else {
			v.first[piece] = id
		}
		id++
	}
	if id != vocabSize {
		return vocabulary{}, fmt.Errorf("the vocabulary has %d entries, not %d", id, vocabSize)
	}
	return v, nil
}

// pieces returns the tokens of text, without those for start and end.
func (v vocabulary) pieces(text string) []int32 {
	var (
		tokens []int32
		word   []byte
	)
	for _, r := range norm.NFD.String(text) {
		switch {
		case dropped(r):
		case unicode.IsSpace(r):
			tokens, word = v.appendWord(tokens, word), word[:0]
		case standsAlone(r):
			tokens = v.appendWord(tokens, word)
			tokens, word = v.appendWord(tokens, utf8.AppendRune(word[:0], r)), word[:0]
		default:
			word = utf8.AppendRune(word, unicode.ToLower(r))
		}
	}
	return v.appendWord(tokens, word)
}

// appendWord takes the longest piece that fits, again and again. A word that
// cannot be spelled to its end is unknown as a whole.
func (v vocabulary) appendWord(tokens []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > maxWordRunes {
		return append(tokens, unknownToken)
	}
	before := len(tokens)
	for table := v.first; len(word) > 0; table = v.later {
		n := min(len(word), maxPieceBytes)
		for ; n > 0; n-- {
			if id, ok := table[string(word[:n])]; ok {
				tokens = append(tokens, id)
				break
			}
		}
		if n == 0 {
			return append(tokens[:before], unknownToken)
		}
		word = word[n:]
	}
	return tokens
}

// dropped reports whether r is an accent, a control character or no character.
func dropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Mn, unicode.Cc, unicode.Cf, unicode.Co)
}

// standsAlone reports whether r is a word by itself: punctuation, an ASCII
// symbol or a CJK ideograph.
func standsAlone(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return unicode.IsPunct(r) || unicode.Is(ideographs, r)
}

// ideographs are the blocks that BERT calls Chinese characters.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}
