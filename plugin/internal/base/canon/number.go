package canon

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// canonicalNumber writes a JSON number as ECMAScript writes the nearest float64.
func canonicalNumber(text string) (string, error) {
	if isSmallInteger(text) {
		return text, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return "", fmt.Errorf("the number %.40s is out of range", text)
	}
	switch size := math.Abs(f); {
	case size == 0:
		return "0", nil
	case size < 1e-6:
		return strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "e-0", "e-", 1), nil
	case size >= 1e21:
		return strconv.FormatFloat(f, 'e', -1, 64), nil
	default:
		return strconv.FormatFloat(f, 'f', -1, 64), nil
	}
}

func isSmallInteger(text string) bool {
	return text == "0" || text != "" && len(text) <= 15 && text[0] != '0' &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// exactNumber is [canonicalNumber], but keeps every digit of a 64-bit integer,
// such as an id. RFC 8785 never writes the digits that it would have rounded, so
// no other value shares this form.
func exactNumber(text string) (string, error) {
	canonical, err := canonicalNumber(text)
	if canonical != text && isInteger64(text) {
		return text, nil
	}
	return canonical, err
}

func isInteger64(text string) bool {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10) == text
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return err == nil && strconv.FormatUint(n, 10) == text
}

// sameDecimal reports whether two JSON numbers of one sign have the same value.
func sameDecimal(a, b string) bool {
	return a == b || readDecimal(a) == readDecimal(b)
}

// decimal is the value digits × 10^exponent, with no zero at either end of digits.
type decimal struct {
	digits   string
	exponent int64
}

func readDecimal(text string) decimal {
	mantissa, power, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "-0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return decimal{}
	}
	exponent, _ := strconv.ParseInt(power, 10, 32) // 0 when absent, saturated when huge
	return decimal{significant, exponent + int64(len(digits)-len(significant)-len(fraction))}
}
