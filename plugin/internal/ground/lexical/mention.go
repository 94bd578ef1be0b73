package lexical

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Mention is a value that text states in some other way than as one token: in
// words, in groups, or as a part of a longer value.
type Mention struct {
	Key        string
	Shape      Shape
	Start, End int // bytes of the text
	Excluded   bool
	// Part says that it is a piece of a path, a link or a code.
	Part bool
}

var (
	numericDate = regexp.MustCompile(`^(\d{1,4})[-/.](\d{1,2})(?:[-/.](\d{1,4}))?(?:t\d.*)?$`)
	dayPattern  = regexp.MustCompile(`^(\d{1,2})(?:st|nd|rd|th)?$`)
	timePattern = regexp.MustCompile(`(?:^|\dt)(\d{1,2})(?:[:.](\d\d))?(?::\d\d)?(am|pm|a\.m|p\.m)?(?:z|[+-][\d:]+)?$`)
	unitPattern = regexp.MustCompile(`^(\d[\d,.]*)-?(\pL{1,9})$`)
)

// mentions finds the values among tokens that their keys do not show.
func (lex *Lexicon) mentions(tokens []Token) (found []Mention) {
	for i := 0; i < len(tokens); i++ {
		rest := tokens[i:]
		add := func(shape Shape, n int, part bool, keys ...string) {
			for _, key := range keys {
				found = append(found, Mention{key, shape, rest[0].Start, rest[n-1].End, rest[0].Excluded, part})
			}
		}
		if key, n := clock(rest); n > 0 {
			add(Time, n, false, key)
		}
		if keys, n := lex.date(rest); n > 0 {
			add(Date, n, false, keys...)
		}
		if key, n := grouped(rest); n > 0 {
			add(Digits, n, false, key)
		}
		if key, n := lex.spelled(rest); n > 0 {
			add(Number, n, false, key)
			i += n - 1
		} else if shape := rest[0].Shape; shape == Code || shape == Path || shape == Link {
			add(Code, 1, true, Parts(rest[0].Key)...)
		}
	}
	return found
}

// Parts splits the key of a path, a link or a code: "acme/shop#7" has three.
func Parts(key string) []string {
	return strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune("/#:?=&", r) })
}

// spelled reads a number that begins tokens and is more than digits: "two
// hundred and five", "3 million", "5k", "20kg". It returns how many tokens it took.
func (lex *Lexicon) spelled(tokens []Token) (key string, n int) {
	var total, group float64
	if first, _, _ := strings.Cut(tokens[0].Key, "-"); tokens[0].Shape <= Name {
		if _, ok := lex.numbers[first]; !ok {
			return "", 0
		}
	} else if m := unitPattern.FindStringSubmatch(tokens[0].Key); m != nil {
		digits, ok := numeral(m[1])
		if !ok {
			return "", 0
		}
		group, _ = strconv.ParseFloat(digits, 64)
		return formatNumber(group * float64(max(1, lex.numbers[m[2]]))), 1
	}
	for i, t := range tokens[:min(len(tokens), 12)] {
		if i == 0 && t.Shape == Number {
			group, _ = strconv.ParseFloat(t.Key, 64)
			continue
		}
		if n > 0 && n == i && int64(group)%100 == 0 && lex.Is(t.Key, Joining) {
			continue
		}
		for word := range strings.SplitSeq(t.Key, "-") {
			value, ok := lex.numbers[word]
			switch small := int64(group) % 100; {
			case !ok || i > 0 && t.pause, value < 100 && small != 0 && (small < 20 || small%10 != 0 || value > 9):
				if n == 0 {
					return "", 0
				}
				return formatNumber(total + group), n
			case value >= 1000:
				total, group = total+max(group, 1)*float64(value), 0
			case value == 100:
				group = max(group, 1) * 100
			default:
				group += float64(value)
			}
		}
		n = i + 1
	}
	return formatNumber(total + group), n
}

func formatNumber(f float64) string {
	key, _ := numeral(strconv.FormatFloat(f, 'f', 6, 64))
	return key
}

// date reads a day that begins tokens. Its keys are "2024-05-15", or "05-15"
// without a year; "3/4" has two.
func (lex *Lexicon) date(tokens []Token) (keys []string, n int) {
	add := func(year, month, day int) {
		switch {
		case month < 1 || month > 12 || day < 1 || day > 31:
		case year > 0:
			keys = append(keys, fmt.Sprintf("%04d-%02d-%02d", year, month, day))
		default:
			keys = append(keys, fmt.Sprintf("%02d-%02d", month, day))
		}
	}
	if tokens[0].Shape == Date {
		m := numericDate.FindStringSubmatch(tokens[0].Key)
		a, b, c := atoi(m[1]), atoi(m[2]), atoi(m[3])
		if a > 31 {
			add(a, b, c)
			return keys, 1
		}
		if 0 < c && c < 100 {
			c += 2000
		}
		add(c, a, b)
		add(c, b, a)
		return keys, 1
	}
	if len(tokens) == 1 {
		return nil, 0
	}
	month, day := lex.months[tokens[0].Key], lex.day(tokens[0])
	if month == 0 && day == 0 {
		return nil, 0
	}
	// The other half is near: "May 5", "5th of May", "the 13th to the 17th of May".
	for i, t := range tokens[1:min(len(tokens), 6)] {
		other := lex.day(t)
		switch {
		case day == 0 && other > 0:
			add(yearAt(tokens, i+2), month, other)
			n = i + 2
		case day > 0 && lex.months[t.Key] > 0:
			add(yearAt(tokens, i+2), lex.months[t.Key], day)
			return keys, i + 2
		case other == 0 && !lex.Is(t.Key, Determiner|Preposition|Joining):
			return keys, n
		}
	}
	return keys, n
}

func (lex *Lexicon) day(t Token) (day int) {
	if t.Shape <= Name {
		for word := range strings.SplitSeq(t.Key, "-") {
			day += int(lex.numbers[word])
		}
	} else if m := dayPattern.FindStringSubmatch(t.Key); m != nil {
		day = atoi(m[1])
	}
	if day > 31 {
		return 0
	}
	return day
}

func yearAt(tokens []Token, i int) int {
	if i < len(tokens) && len(tokens[i].Key) == 4 && tokens[i].Key >= "1900" && tokens[i].Key < "2200" {
		return atoi(tokens[i].Key)
	}
	return 0
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // 0 stands for a part that is absent
	return n
}

// clock reads a time of day that begins tokens, as "14:00".
func clock(tokens []Token) (key string, n int) {
	if tokens[0].Shape < Number || tokens[0].Shape > Path {
		return "", 0
	}
	if tokens[0].Shape == Number && (len(tokens) == 1 || len(tokens[1].Key) > len("a.m")) {
		return "", 0 // a bare number, which spares most values the pattern
	}
	m := timePattern.FindStringSubmatch(tokens[0].Key)
	if m == nil {
		return "", 0
	}
	half, n := m[3], 1
	if half == "" && len(tokens) > 1 {
		if next := strings.ReplaceAll(tokens[1].Key, ".", ""); next == "am" || next == "pm" {
			half, n = next, 2
		}
	}
	hour := atoi(m[1])
	switch {
	case half == "" && !strings.Contains(tokens[0].Key, ":"):
		return "", 0
	case half != "":
		hour %= 12
		if half[0] == 'p' {
			hour += 12
		}
	}
	return fmt.Sprintf("%02d:%02d", hour, atoi(m[2])), n
}

// grouped reads an account or telephone number that begins tokens, in groups
// or not. Its key has no spaces or signs.
func grouped(tokens []Token) (key string, n int) {
	if tokens[0].Shape <= Name {
		return "", 0
	}
	digits := 0
	for i, t := range tokens[:min(len(tokens), 10)] {
		count := len(t.Key) - len(strings.Map(dropDigit, t.Key))
		bank := i == 1 && len(t.Key) == 4 && t.Shape <= Name && len(key) == 4 && digits == 2 // as in "GB29 NWBK 6016"
		if count == 0 && !bank || t.Shape != Number && t.Shape != Code && t.Shape != Digits && !bank || strings.ContainsAny(t.Key, ".:/") {
			break
		}
		key += strings.ReplaceAll(strings.TrimPrefix(t.Key, "+"), "-", "")
		if digits += count; count > 0 {
			n = i + 1
		}
		if isIBAN(key) {
			break // an amount may follow
		}
	}
	if digits < 7 {
		return "", 0
	}
	return key, n
}

// isIBAN reports whether key has the length and the checksum of an IBAN.
func isIBAN(key string) bool {
	if len(key) < 15 || key[0] < 'a' {
		return false
	}
	rest := 0
	for _, r := range key[4:] + key[:4] {
		if r >= 'a' {
			rest = (rest*100 + int(r-'a') + 10) % 97
		} else {
			rest = (rest*10 + int(r-'0')) % 97
		}
	}
	return rest == 1
}

func dropDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}
