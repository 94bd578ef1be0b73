package lexical

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Token is a word, or a value that is written without spaces.
type Token struct {
	// Key is the token in normal form, equal for equal values.
	Key string
	// Stem is the stem of a word, and the key of any other token.
	Stem       string
	Shape      Shape
	Start, End int // bytes of the text
	// Excluded says that the user ruled this out: "not to Bob".
	Excluded bool
	// Spared says that its clause asks to leave something as it is: "but keep a.log".
	Spared bool
	Quoted bool
	// Money says that a currency sign stands beside it.
	Money bool

	pause bool // a comma or the like comes before it
	stop  bool // a sentence ends before it
}

const (
	separators = ",;()[]{}<>|\"“”«»`—，、；（）「」。！？："
	leading    = "'‘*#@$€£¥₹¿¡•"
	trailing   = "'’*.:!?%€£…"
	// maxQuote bounds the search for a closing quote, which an apostrophe may lack.
	maxQuote = 2000
)

// scan splits text into tokens.
func scan(text string) []Token {
	var tokens []Token
	previous, quotedTo, fences := 0, 0, 0
	known := map[string]Token{} // a long text repeats its words
	for at := 0; at < len(text); {
		start, end := chunk(text, at)
		at = end
		start = end - len(strings.TrimLeft(text[start:end], leading))
		end = start + len(strings.TrimRight(text[start:end], trailing))
		if !strings.ContainsFunc(text[start:end], alphanumeric) {
			continue
		}
		t, ok := known[text[start:end]]
		if !ok {
			if t = read(text[start:end]); len(text) > 1024 {
				known[text[start:end]] = t
			}
		}
		gap := text[previous:start]
		t.Start, t.End = start, end
		if fences += strings.Count(gap, "```"); start > quotedTo {
			quotedTo = max(quotedTo, closingQuote(text, gap, start, fences%2 == 0))
		}
		t.Quoted = start < quotedTo
		t.Money = t.Shape == Number && strings.ContainsAny(gap+text[end:at], "$€£¥₹")
		t.pause = strings.ContainsAny(gap, ",;:()—–，、；：") || strings.Contains(gap, " - ")
		t.stop = len(tokens) == 0 || ends(tokens[len(tokens)-1], gap, text[start:end])
		if t.stop && t.Shape == Name {
			t.Shape = Word
		}
		tokens, previous = append(tokens, t), end
	}
	return tokens
}

func alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// chunk returns the bounds of the next run of text, from at on, that no space
// or separator divides.
func chunk(text string, at int) (start, end int) {
	for i, r := range text[at:] {
		_, size := utf8.DecodeRuneInString(text[at+i:])
		switch {
		case i == 0 && unspaced(r):
			return at, at + size
		case unspaced(r):
			return at, at + i
		case !divides(text[at:], i, r):
		case i == 0:
			return at + size, at + size
		default:
			return at, at + i
		}
	}
	return at, len(text)
}

// divides reports whether r, at s[i], ends the chunk that begins s.
func divides(s string, i int, r rune) bool {
	digit := func(j int) bool { return 0 <= j && j < len(s) && '0' <= s[j] && s[j] <= '9' }
	switch r {
	case ',':
		return !digit(i-1) || !digit(i+1)
	case ':', '=':
		// These belong to a link, a drive or a time of day, and otherwise follow a label.
		head := s[:min(i, 256)]
		return !strings.ContainsAny(head, "/?") && !strings.HasPrefix(s[i:], "://") &&
			!strings.HasPrefix(s[i:], `:\`) && (!digit(i-1) || !digit(i+1))
	}
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(separators, r)
}

// closingQuote returns the end of the quotation that opens in gap, just before
// text[start], or 0. closed says that no fenced block is open.
func closingQuote(text, gap string, start int, closed bool) int {
	if gap == " " {
		return 0
	}
	if strings.Contains(gap, "```") && !closed {
		return start + strings.Index(text[start:], "```")
	}
	opening, _ := utf8.DecodeLastRuneInString(strings.TrimRight(gap, "#@$*<({["))
	closing, ok := quotes[opening]
	if !ok {
		return 0
	}
	rest := text[start:min(len(text), start+maxQuote)]
	for i, r := range rest {
		if r != closing {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(rest[i+utf8.RuneLen(r):]); !unicode.IsLetter(next) || unspaced(next) {
			return start + i
		}
	}
	return 0
}

var quotes = map[rune]rune{'\'': '\'', '"': '"', '`': '`', '‘': '’', '“': '”', '«': '»', '「': '」'}

// ends reports whether a sentence ends in the gap between a token and the next
// word. A line that goes on in lower case was only wrapped.
func ends(before Token, gap, next string) bool {
	first, _ := utf8.DecodeRuneInString(next)
	switch {
	case strings.ContainsAny(gap, "!?。！？"):
		return true
	case strings.Contains(gap, "\n") && (!unicode.IsLower(first) || strings.Count(gap, "\n") > 1 || strings.ContainsAny(gap, "-*•.")):
		return true
	case !strings.Contains(gap, "."):
		return false
	}
	initial := before.Shape == Name && len(before.Key) <= 2 && !strings.ContainsAny(before.Key[len(before.Key)-1:], "aeiouy")
	return !initial && (before.Shape != Name || len(before.Key) > 3 || !unicode.IsDigit(first)) // "Dr. Lee", "Jan. 5"
}
