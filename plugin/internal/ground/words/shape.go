package words

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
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

var (
	emailPattern  = regexp.MustCompile(`^[^@/\s]+@[^@/\s]+\.\pL{2,}$`)
	digitsPattern = regexp.MustCompile(`^(?:[a-z]{2}\d{2}[a-z\d]{8,30}|\+\d{7,15}|0x[\da-f]{40})$`)
	// A name such as notes.md or run.sh is a file far more often than a host.
	domains = strings.Fields(`com org net edu gov mil int io dev app ai co me info biz xyz top site online cloud link
		ly gg tv us uk de fr es it nl ch ru cn jp kr br ca au eu tk example test invalid internal`)
)

// read returns the token that a chunk of text is.
func read(chunk string) Token {
	key := strings.TrimSuffix(strings.ToLower(strings.Map(plain, norm.NFKC.String(strings.ReplaceAll(chunk, "´", "'")))), "'s")
	if !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' && r != '-' }) {
		t := Token{Key: key, Stem: lexical.Stem(strings.ReplaceAll(key, "-", ""))}
		if first, _ := utf8.DecodeRuneInString(chunk); unicode.IsUpper(first) && key != "i" && !strings.HasPrefix(key, "i'") {
			t.Shape = Name
		}
		return t
	}
	shape := Code
	switch {
	case strings.Trim(strings.TrimPrefix(key, "-"), "0123456789.,'") == "":
		shape = Number
	case len(key) > 7 && digitsPattern.MatchString(key):
		shape = Digits
	case !strings.ContainsAny(key, `/\.`):
	case strings.Contains(key, "@") && emailPattern.MatchString(key):
		shape = Email
	case isLink(key):
		bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "www.")
		shape, key = Link, cmp.Or(strings.TrimRight(bare, "/"), key)
	case strings.ContainsFunc(key, unicode.IsLetter) && len(key) > 3:
		shape, key = Path, strings.TrimPrefix(strings.TrimRight(strings.ReplaceAll(key, `\`, "/"), "/"), "./")
	}
	return Token{Key: key, Stem: key, Shape: shape}
}

// Beginning returns what all forms of a word begin with, given its stem: "compan" and "stag", for "companies" and "staging".
func Beginning(stem string) string {
	if len(stem) > 4 {
		stem = strings.TrimSuffix(stem, "e")
	}
	return strings.TrimSuffix(stem, "i")
}

// plain drops characters that hide inside a word, and makes all apostrophes one.
func plain(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
	case unicode.Is(unicode.Cf, r):
		return -1
	case r == '’' || r == '‘' || r == 'ʼ':
		return '\''
	}
	return r
}

func isLink(key string) bool {
	host := Host(key)
	dot := strings.LastIndexByte(host, '.')
	return strings.Contains(key, "://") || strings.HasPrefix(key, "www.") || dot > 0 && slices.Contains(domains, host[dot+1:])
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

// Parts splits the key of a path, a link or a code: "acme/shop#7" has three.
func Parts(key string) []string {
	return strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune("/#:?=&", r) })
}
