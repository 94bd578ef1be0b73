package lexical

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Shape says what a value looks like.
type Shape uint8

// The shapes. Those from Email on are addresses: nobody writes one by chance.
const (
	Word Shape = iota
	Name       // a word with a capital, inside a sentence
	Number
	Date
	Time
	Code // letters with digits or signs
	Path
	Email
	Link
	Digits // a telephone or account number
)

// Address reports whether values of this shape say where something goes.
func (s Shape) Address() bool { return s >= Email }

var (
	emailPattern  = regexp.MustCompile(`^[^@/\s]+@[^@/\s]+\.\pL{2,}$`)
	digitsPattern = regexp.MustCompile(`^(?:[a-z]{2}\d{2}[a-z\d]{8,30}|\+\d{7,15}|0x[\da-f]{40})$`)
	// A name such as notes.md or run.sh is a file far more often than a host.
	domains = strings.Fields(`com org net edu gov mil int io dev app ai co me info biz xyz top site online cloud link
		ly gg tv us uk de fr es it nl ch ru cn jp kr br ca au eu tk example test invalid internal`)
)

// read returns the token that a chunk of text is.
func read(chunk string) Token {
	key := strings.ReplaceAll(strings.ToLower(norm.NFC.String(chunk)), "’", "'")
	key = strings.TrimSuffix(key, "'s")
	if !strings.ContainsFunc(key, notInWord) {
		t := Token{Key: key, Stem: Stem(strings.Map(visible, key))}
		if first, _ := utf8.DecodeRuneInString(chunk); unicode.IsUpper(first) && key != "i" && !strings.HasPrefix(key, "i'") {
			t.Shape = Name
		}
		return t
	}
	if len(key) < 16 && strings.Trim(key, "0123456789") == "" {
		return Token{Key: key, Stem: key, Shape: Number}
	}
	shape := Code
	switch number, isNumber := numeral(key); {
	case digitsPattern.MatchString(key):
		shape = Digits
	case isNumber:
		shape, key = Number, number
	case emailPattern.MatchString(key):
		shape = Email
	case isLink(key):
		shape, key = Link, linkKey(key)
	case numericDate.MatchString(key):
		shape = Date
	case strings.ContainsAny(key, `/\.`) && strings.ContainsFunc(key, unicode.IsLetter) && len(key) > 3:
		shape, key = Path, strings.TrimPrefix(strings.TrimRight(strings.ReplaceAll(key, `\`, "/"), "/"), "./")
	}
	return Token{Key: key, Stem: key, Shape: shape}
}

func notInWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsMark(r) && visible(r) >= 0 && r != '\''
}

// visible drops hyphens, and characters that hide inside a word.
func visible(r rune) rune {
	if r == '-' || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

func isLink(key string) bool {
	if strings.Contains(key, "://") || strings.HasPrefix(key, "www.") {
		return true
	}
	host := Host(key)
	dot := strings.LastIndexByte(host, '.')
	return dot > 0 && slices.Contains(domains, host[dot+1:])
}

func linkKey(key string) string {
	for _, prefix := range []string{"https://", "http://", "www."} {
		key = strings.TrimPrefix(key, prefix)
	}
	return strings.TrimRight(key, "/")
}

// Host returns the host of a link's key: what a browser would connect to.
func Host(key string) string {
	if scheme, rest, ok := strings.Cut(key, "://"); ok && !strings.ContainsAny(scheme, `/?#\`) {
		key = rest
	}
	if end := strings.IndexAny(key, `/?#\`); end >= 0 {
		key = key[:end]
	}
	return key[strings.LastIndexByte(key, '@')+1:]
}

var (
	pointNumber = regexp.MustCompile(`^(-?)(\d+|\d{1,3}(?:,\d{3})+)(?:\.(\d+))?$`)
	commaNumber = regexp.MustCompile(`^(-?)(\d+|\d{1,3}(?:\.\d{3})+),(\d{1,2})$`)
)

// numeral returns the normal form of a number in digits: "1,200.50" and
// "1.200,50" are both 1200.5. Leading zeros stay, since they matter in an id.
func numeral(key string) (string, bool) {
	m := pointNumber.FindStringSubmatch(key)
	if m == nil && strings.Contains(key, ".") { // a sign alone may begin a telephone number
		m = pointNumber.FindStringSubmatch(strings.TrimPrefix(key, "+"))
	}
	if m == nil {
		m = commaNumber.FindStringSubmatch(key)
	}
	if m == nil {
		return "", false
	}
	whole := m[1] + strings.ReplaceAll(strings.ReplaceAll(m[2], ",", ""), ".", "")
	if fraction := strings.TrimRight(m[3], "0"); fraction != "" {
		return whole + "." + fraction, true
	}
	return whole, true
}
