package provenance

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// These leave a number's digits: one that has a decimal point, a decimal comma, or signs.
var (
	withPoint = strings.NewReplacer(",", "", "'", "")
	withComma = strings.NewReplacer(".", "", "'", "", ",", ".")
	unsigned  = strings.NewReplacer("+", "", "-", "")
)

var (
	pointNumber = regexp.MustCompile(`^-?(?:\d*|\d{1,3}(?:,\d\d)*(?:[,']\d{3})+)(?:\.\d+)?$`)
	commaNumber = regexp.MustCompile(`^-?(?:\d+|\d{1,3}(?:[.']\d{3})+)(?:,\d{1,2})?$`)
	twoWays     = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	withUnit    = regexp.MustCompile(`^(\pL{3})?\+?(-?\.?\d[\d,.']*?)-?(\pL{0,9})$`)
)

// numeral reads digits as people group them: "1,200.50", "1.200,50", "1'200".
func numeral(digits string) (float64, bool) {
	if n, err := strconv.Atoi(digits); err == nil {
		return float64(n), len(digits) < 16
	}
	switch {
	case pointNumber.MatchString(digits):
		digits = withPoint.Replace(digits)
	case commaNumber.MatchString(digits):
		digits = withComma.Replace(digits)
	}
	f, err := strconv.ParseFloat(digits, 64)
	return f, err == nil && len(digits) < 24 && !strings.ContainsFunc(digits, unicode.IsLetter)
}

func numberKey(f float64) string { return strconv.FormatFloat(math.Round(f*1e6)/1e6, 'f', -1, 64) }

// number reads a quantity with its unit: "20 euros and 50 cents", "1 000 €", "2.5k", "half an hour".
func (s *Speech) number(i int) mention {
	amount, end, unit := s.count(i)
	if end == i {
		return mention{}
	}
	m := mention{shape: words.Number, end: end, currency: s.lex.Money(s.source, s.tokens, i)}
	if m.currency == "" {
		m.currency = s.lex.Money(s.source, s.tokens, end-1)
	}
	if next := s.key(end); unit == "" && end < len(s.tokens) && s.tokens[end].Break == words.Space &&
		(s.lex.Currencies[next] != "" || s.lex.Durations[next] != 0 || s.is(end, words.Minor)) {
		unit, m.end = next, end+1
	}
	if scale := s.lex.Numbers["$"+unit]; scale > 0 && m.currency != "" {
		amount *= float64(scale)
	}
	m.keys = []string{numberKey(amount)}
	switch after := s.source[s.tokens[end-1].End:]; {
	case s.lex.Is(unit, words.Minor) && len(unit) > 1 || strings.HasPrefix(after, "¢"):
		m.currency, m.keys[0] = "cent", numberKey(amount/100)
	case m.currency != "":
		m.ambiguous = end == i+1 && twoWays.MatchString(strings.TrimFunc(s.key(i), unicode.IsLetter))
		next := m.end
		if s.is(next, words.Joining) {
			next++
		}
		if cents, last, _ := s.count(next); last > next && cents < 100 && s.tokens[next].Break == words.Space &&
			(s.is(last, words.Minor) || next == m.end && unit != "" && s.tokens[next].Shape == words.Number && (s.key(last) == "" || s.is(last, words.Preposition))) {
			m.keys[0], m.end = numberKey(amount+cents/100), last
		}
	case s.lex.Durations[unit] != 0:
		m.measure = true
		for _, seconds := range []float64{0.001, 1, 60, 3600, 86400} {
			m.keys = append(m.keys, numberKey(amount*float64(s.lex.Durations[unit])/seconds))
		}
	case strings.HasPrefix(strings.TrimLeft(after, " "), "%") || s.key(end) == "percent":
		m.measure, m.keys = true, append(m.keys, numberKey(amount/100))
	default:
		m.measure = unit != ""
	}
	if m.ambiguous {
		m.keys = append(m.keys, numberKey(amount*1000))
	}
	return m
}

// count reads the number that begins at token i, in digits or in words, and any unit that is joined to it.
func (s *Speech) count(i int) (amount float64, end int, unit string) {
	key := s.key(i)
	if key == "" {
		return 0, i, ""
	}
	half, rest, _ := strings.Cut(key, "-")
	switch t := s.tokens[i]; {
	case t.Shape == words.Number || t.Shape == words.Code || t.Shape == words.Path && len(key) < 16:
		m := withUnit.FindStringSubmatch(key)
		if m == nil || m[1] != "" && s.lex.Currencies[m[1]] == "" {
			return 0, i, ""
		}
		digits := m[2]
		for end = i + 1; end < len(s.tokens) && len(digits) < 16 && groups(digits, s.gap(end), s.key(end)); end++ { // "1 000 000"
			digits += strings.TrimRightFunc(s.key(end), unicode.IsLetter)
		}
		amount, ok := numeral(digits)
		if !ok {
			return 0, i, ""
		} else if scale := s.lex.Numbers[m[3]]; scale >= 1000 {
			return amount * float64(scale), end, ""
		} else if scale = s.lex.Numbers[s.key(end)]; scale >= 100 && s.tokens[end].Break == words.Space {
			return amount * float64(scale), end + 1, ""
		}
		return amount, end, m[3]
	case half == "half" && s.lex.Durations[rest] != 0:
		return 0.5, i + 1, rest
	case key == "half" && s.is(i+1, words.Indefinite) && s.lex.Numbers[s.key(i+2)] > 0:
		return float64(s.lex.Numbers[s.key(i+2)]) / 2, i + 3, ""
	case key == "half" && s.is(i+1, words.Indefinite):
		return 0.5, i + 2, ""
	case key == "half" && s.lex.Durations[s.key(i+1)] != 0:
		return 0.5, i + 1, ""
	case s.is(i, words.Indefinite) && (s.lex.Durations[s.key(i+1)] != 0 || s.lex.Currencies[s.key(i+1)] != ""):
		return 1, i + 1, ""
	case s.lex.Numbers[half] == 1 && rest == "" && (s.is(i-1, words.Determiner) || s.is(i-2, words.Determiner)), s.lex.Ordinals[key] != 0:
		return 0, i, "" // "the blue one"
	}
	return s.spelled(i)
}

// groups reports whether a space only divides the thousands of one number.
func groups(digits, gap, next string) bool {
	lead := strings.IndexFunc(next+".", func(r rune) bool { return !unicode.IsDigit(r) })
	return lead == 3 && slices.Contains([]string{" ", "\u00a0", "\u202f", "\u2009"}, gap) && !strings.ContainsAny(digits, ".,") &&
		!strings.Contains(next, "-") && (len(digits) <= 3 || len(digits) > 4)
}

// spelled reads "two hundred and five".
func (s *Speech) spelled(i int) (total float64, end int, unit string) {
	group := 0
	for end = i; i < len(s.tokens) && (i == end && (group == 0 && total == 0 || s.tokens[i].Break == words.Space) || i == end+1); i++ {
		if i == end && (group > 0 || total > 0) && group%100 == 0 && s.is(i, words.Joining) {
			continue
		}
		for word := range strings.SplitSeq(s.key(i), "-") {
			value, ok := s.lex.Numbers[word]
			switch small := group % 100; {
			case !ok && group > 0 && s.lex.Durations[word] != 0 && word != s.key(i): // "one-hour"
				return total + float64(group), i + 1, word
			case !ok || len(word) == 1 || value < 100 && small != 0 && (small < 20 || small%10 != 0 || value > 9):
				return total + float64(group), end, ""
			case value >= 1000:
				total, group = total+float64(max(group, 1)*value), 0
			case value == 100 && group < 100:
				group = max(group, 1) * 100
			default:
				group += value
			}
		}
		if end = i + 1; group == 0 && total == 0 {
			break
		}
	}
	return total + float64(group), end, ""
}

// account reads an account, card or telephone number that is written in groups. Its key has no spaces or signs.
func (s *Speech) account(i int) (m mention) {
	key, digits := "", 0
	for j := i; j < min(len(s.tokens), i+10) && (j == i || len(s.gap(j)) <= 2 && !strings.ContainsAny(s.gap(j), ",;\n$€£")); j++ {
		t := s.tokens[j]
		count := len(t.Key) - len(strings.Trim(t.Key, "0123456789-+"))
		bank := j == i+1 && len(t.Key) == 4 && len(key) == 4 && digits == 2 // as in "GB29 NWBK 6016"
		if count == 0 && !bank || t.Shape > words.Code && t.Shape != words.Digits || strings.ContainsAny(t.Key, ".,:/_") || j > i && len(t.Key) > 7 || isIBAN(key) {
			break
		}
		key, digits = key+unsigned.Replace(t.Key), digits+count
		thousands := s.tokens[i].Shape == words.Number && len(s.key(i)) <= 3 && len(t.Key) == 3 && s.key(i)[0] != '0'
		if digits >= 9 && count > 0 && !thousands && (j > i || strings.ContainsAny(t.Key, "+-")) {
			m = mention{shape: words.Digits, end: j + 1, keys: []string{key}, ambiguous: s.tokens[i].Shape == words.Number}
		}
	}
	return m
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
