package minilm

import (
	"fmt"
	"hash/maphash"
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

// A vocabulary is BERT's uncased WordPiece tokenizer. It finds pieces in the
// text of its file, by a hash table of tokens with linear probing: filling a
// map would take a short-lived process half as long as running the model.
type vocabulary struct {
	text   string
	starts [vocabSize + 1]int // of each token's line
	seed   maphash.Seed
	slots  [1 << 16]uint16 // a token plus one, or zero
}

func parseVocabulary(text string) (*vocabulary, error) {
	if n := strings.Count(text, "\n"); n != vocabSize || !strings.HasSuffix(text, "\n") {
		return nil, fmt.Errorf("the vocabulary has %d entries, not %d", n, vocabSize)
	}
	v := &vocabulary{text: text, seed: maphash.MakeSeed()}
	var token uint16
	for line := range strings.Lines(text) {
		v.starts[token+1] = v.starts[token] + len(line)
		*v.slot(v.piece(token)) = token + 1
		token++
	}
	return v, nil
}

func (v *vocabulary) piece(token uint16) string { return v.text[v.starts[token] : v.starts[token+1]-1] }

// slot returns the slot that holds a piece, or the empty one that would.
func (v *vocabulary) slot(piece string) *uint16 {
	for i := maphash.String(v.seed, piece); ; i++ {
		if slot := &v.slots[i%uint64(len(v.slots))]; *slot == 0 || v.piece(*slot-1) == piece {
			return slot
		}
	}
}

// pieces returns the tokens of text, without those for start and end.
func (v *vocabulary) pieces(text string) []int32 {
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
func (v *vocabulary) appendWord(tokens []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > maxWordRunes {
		return append(tokens, unknownToken)
	}
	before := len(tokens)
	for mark := ""; len(word) > 0; mark = "##" { // which marks a piece that continues a word
		n := min(len(word), maxPieceBytes)
		for ; n > 0; n-- {
			if found := *v.slot(mark + string(word[:n])); found != 0 {
				tokens = append(tokens, int32(found)-1)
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
