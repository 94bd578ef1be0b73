// Package words is what the parts of grounding share: the tokens of a text, and
// the word lists of a bundle that say what each word is for.
package words

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// Token is a word, or a value that is written without spaces.
type Token struct {
	// Key is equal for equal values. Stem is that of a word, and otherwise the key.
	Key, Stem  string
	Start, End int // bytes of the text
	Shape      Shape
	// Break is what stands before it, and Item says that it opens an item of a list.
	Break Break
	Item  bool
	// Struck says that it is crossed out, or follows a sign such as ❌.
	Quoted, Struck bool
	// Stance is left for whoever reads the sentence to set.
	Stance Stance
}

// Break is how firmly two tokens are divided.
type Break uint8

// The breaks, from none to a blank line.
const (
	Space Break = iota
	Pause
	Colon
	Stop
	Paragraph
)

// Stance is how a speaker stands to a value that they mention.
type Stance uint8

// The stances.
const (
	Meant    Stance = iota
	Spared          // "but keep a.log"
	Excluded        // "not to Bob"
)

const (
	separators = ",;()[]{}<>|\"“”«»`—–…，、；（）「」。！？：¿¡•"
	leading    = "'‘*#@"
	trailing   = "'’*.:!?%"
	// maxQuote bounds the search for a closing quote, which an apostrophe may lack.
	maxQuote = 2000
)

var (
	markup = regexp.MustCompile(`(?i)</?(?:[abipsu]|br|code|del|div|em|font|h\d|li|mark|[ou]l|pre|small|span|strike|strong|t[dhr])(?:\s[^<>]*)?/?>|&nbsp;`)
	bullet = regexp.MustCompile(`(?:^|\n)[ \t>]*(?:[-*•+–—·◦▪]|\(?(?:\d{1,2}|[a-hA-H])[.)]|\pS+)[\pZ\t]+(?:\[.\] +)?\S*$`)
	quotes = map[rune]rune{'\'': '\'', '"': '"', '`': '`', '‘': '’', '“': '”', '«': '»', '「': '」'}
)

// Blank returns text with spaces in place of what pattern matches, so that positions stay.
func Blank(text string, pattern *regexp.Regexp) string {
	return pattern.ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat(" ", len(found)) })
}

// Scan splits text into tokens. Emphasis, tags and the numbers of a list are no tokens.
func Scan(text string) []Token {
	if strings.ContainsAny(text, "<&") {
		text = Blank(strings.NewReplacer("<li>", "\n-  ", "<s>", " ~~", "</s>", "~~  ", "<del>", "   ~~", "</del>", "~~    ").Replace(text), markup)
	}
	tokens := make([]Token, 0, 1+len(text)/8)
	var last Token
	quotedTo, fences, struck, barred := 0, 0, false, false
	for at := 0; at < len(text); {
		start, end := chunk(text, at)
		at = end
		if start, end = trim(text, start, end); start == end {
			continue
		}
		gap := text[last.End:start]
		newLine := last.End == 0 || strings.Contains(gap, "\n")
		if rest := text[end:]; newLine && end-start <= 2 && len(rest) > 2 && rest[1] == ' ' && bullet.MatchString(text[last.End:end+2]) {
			continue
		}
		t := read(text[start:end])
		t.Start, t.End = start, end
		if gap != " " {
			if fences += strings.Count(gap, "```"); start > quotedTo {
				quotedTo = closingQuote(text, gap, start, fences%2 == 1)
			}
			t.Break, t.Item = breakIn(last, gap, text[start:end]), newLine && bullet.MatchString(gap)
			struck = struck != (strings.Count(gap, "~~")%2 == 1)
			barred = barred && !newLine || strings.ContainsAny(gap[strings.LastIndexByte(gap, '\n')+1:], "❌🚫⛔🛑✗✘")
		}
		if t.Item || last.End == 0 {
			t.Break = max(t.Break, Stop)
		}
		if t.Break >= Stop && t.Shape == Name {
			t.Shape = Word
		}
		t.Quoted, t.Struck = start < quotedTo, struck || barred
		tokens, last = append(tokens, t), t
	}
	return tokens
}

// trim takes punctuation off a chunk. It leaves nothing of one without a letter or a digit.
func trim(text string, start, end int) (int, int) {
	for _, emphasis := range [...]string{"_~-", ""} {
		inner := strings.TrimLeft(text[start:end], leading+strings.TrimSuffix(emphasis, "-"))
		from := end - len(inner)
		inner = strings.TrimRight(inner, trailing+emphasis)
		if !strings.ContainsFunc(inner, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			break
		}
		if emphasis == "" || !strings.ContainsAny(inner, "./_") || strings.Contains(inner, "@") { // _config.yml is not config.yml
			return from, from + len(inner)
		}
	}
	return start, start
}

// chunk returns the bounds of the next run of text, from at on, that nothing divides.
func chunk(text string, at int) (start, end int) {
	for i, r := range text[at:] {
		if 'a' <= r && r <= 'z' || !lexical.Unspaced(r) && !divides(text[at:], i, r) {
			continue
		}
		if i > 0 {
			return at, at + i
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		if lexical.Unspaced(r) {
			return at, at + size
		}
		return at + size, at + size
	}
	return at, len(text)
}

// divides reports whether r, at s[i], ends the chunk that begins s.
func divides(s string, i int, r rune) bool {
	digit := func(j int) bool { return 0 <= j && j < len(s) && '0' <= s[j] && s[j] <= '9' }
	address := func() bool { return strings.ContainsAny(s[:min(i, 256)], `/\`) }
	switch r {
	case ',':
		return !digit(i-1) || !digit(i+1)
	case ':', '=': // These belong to a link, a drive or a time of day, and otherwise follow a label.
		return !address() && !strings.HasPrefix(s[i:], "://") && !strings.HasPrefix(s[i:], `:\`) && (!digit(i-1) || !digit(i+1))
	case '.', '-', '*', '~': // A run of them is an ellipsis, a dash or emphasis, unless it climbs a path.
		run := strings.TrimLeft(s[i:min(len(s), i+16)], string(r))
		return (min(len(s)-i, 16)-len(run) > 1 || i == 0 && r == '.' && run == "") && !address() && !strings.HasPrefix(run, "/")
	case '!', '?':
		return !address()
	}
	return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.In(r, unicode.Sc, unicode.So, unicode.Variation_Selector) || strings.ContainsRune(separators, r)
}

// closingQuote returns the end of the quotation that opens in gap, just before text[start], or 0.
func closingQuote(text, gap string, start int, fenced bool) int {
	if fenced && strings.Contains(gap, "```") {
		return start + strings.Index(text[start:], "```")
	}
	opening, _ := utf8.DecodeLastRuneInString(strings.TrimRight(gap, "#@$*<({["))
	closing, ok := quotes[opening]
	if !ok || len(gap) == 1 && start > 1 {
		return 0
	}
	rest := text[start:min(len(text), start+maxQuote)]
	for i, r := range rest {
		if r != closing {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(rest[i+utf8.RuneLen(r):]); !unicode.IsLetter(next) || lexical.Unspaced(next) {
			return start + i
		}
	}
	return 0
}

// breakIn reads the gap between a token and the next word. A line that goes on in lower case was only wrapped.
func breakIn(before Token, gap, next string) Break {
	first, _ := utf8.DecodeRuneInString(next)
	title := before.Shape == Name && (len(before.Key) <= 2 && !strings.ContainsAny(before.Key, "aeiouy") || len(before.Key) <= 3 && unicode.IsDigit(first))
	switch lines := strings.Count(gap, "\n"); {
	case lines > 1:
		return Paragraph
	case strings.ContainsAny(gap, "!?。！？"), lines == 1 && !unicode.IsLower(first):
		return Stop
	case strings.Contains(gap, ".") && !strings.Contains(gap, "..") && !title: // but not "Dr. Lee" or "Jan. 5"
		return Stop
	case strings.ContainsAny(gap, ":："):
		return Colon
	case strings.ContainsAny(gap, ",;()[]—–…，、；") || strings.Contains(gap, " -") || strings.Contains(gap, "--") || strings.Contains(gap, ".."):
		return Pause
	}
	return Space
}
