package sensitive

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

type detector struct {
	kind string
	// hints, in lower case, spare the pattern: one of them is in every match.
	// Without hints, a match has at least nine digits.
	hints   []string
	pattern *regexp.Regexp
	// confirm, if set, gets the last group of the match.
	confirm func(string) bool
	// labelled says that the pattern is about the name of a field.
	labelled bool
}

var detectors = sync.OnceValue(func() []detector {
	re, hints := regexp.MustCompile, strings.Fields
	const assigned = `["']?\s*[:=]\s*["']?`
	return []detector{
		{kind: "email", hints: hints("@"), pattern: re(`[\w.%+-]+@((?:[\pL\d-]+\.)+\pL{2,})\b`), confirm: isDomain},
		{kind: "card", pattern: re(`\b(\d{13,19}|\d{4}(?:[ .-]\d{4}){3}|\d{4}[ .-]\d{6}[ .-]\d{4,5})\b`), confirm: isCard},
		{kind: "iban", pattern: re(`\b([A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?)\b`), confirm: isIBAN},
		{kind: "ssn", pattern: re(`(?:^|[^\w-])(\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4})(?:$|[^\w-])`), confirm: isSSN},
		{kind: "ssn", pattern: re(`(?i)(?:ssn|social.security\D{0,8})\W{1,4}(\d{9})\b`), confirm: isSSN, labelled: true},
		{kind: "phone", pattern: re(`(?:^|[^\w+])\+([1-9](?:[ ().-]{0,2}\d){8,14})\b`)},
		{kind: "phone", pattern: re(`(?:^|[^\w.-])(?:1-)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4}(?:$|[^\w-])`)},
		{kind: "phone", pattern: re(`(?i)(?:phone|mobile|\btel)(?:.?number)?` + assigned + `\d(?:[ ().-]{0,2}\d){8,14}\b`), labelled: true},
		{kind: "secret", hints: hints("private"), pattern: re(`-----BEGIN [A-Z ]*PRIVATE KEY`)},
		{kind: "secret", hints: hints("akia asia aiza ya29."), pattern: re(`(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{35}|\bya29\.[\w-]{20,}`)},
		{
			kind: "secret", hints: hints("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox sk- k_live_ k_test_ whsec_ npm_ pypi- hf_ sg."),
			pattern: re(`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-|[sr]k_(?:live|test)_|whsec_|npm_|pypi-|hf_|SG\.)([\w.-]{16,})`),
			confirm: looksRandom,
		},
		{kind: "secret", hints: hints("eyj"), pattern: re(`\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.`)},
		{kind: "secret", hints: hints("hooks.slack.com"), pattern: re(`hooks\.slack\.com/services/T\w+/B\w+/\w+`)},
		{kind: "secret", hints: hints("@"), pattern: re(`://[^\s/:@]*:([^\s/@]+)@`), confirm: notPlaceholder},
		{kind: "secret", hints: hints("bearer basic"), pattern: re(`(?i)\b(?:bearer|authorization:\s*basic)\s+([\w.~+/=-]{16,})`), confirm: looksRandom},
		{
			kind: "secret", hints: hints("passw passphrase pwd secret key token"), confirm: notPlaceholder, labelled: true,
			pattern: re(`(?i)(?:passw(?:or)?d|passphrase|\bpwd|secret|(?:api|access|secret|private)[_ -]?key|` +
				`(?:access|auth|api|refresh|session)[_ -]?token)` + assigned + `([^\s"'&,;]{6,})`),
		},
		{kind: "secret", hints: hints("token"), pattern: re(`(?i)(?:^|[^\w-])token` + assigned + `([\w.~+/=-]{20,})`), confirm: looksRandom, labelled: true},
	}
})

func detect(text string, found map[string]bool, onlyLabelled bool) {
	lower, numeric := strings.ToLower(text), len(digits(text)) >= 9
	for _, d := range detectors() {
		hinted := d.hints == nil && numeric || slices.ContainsFunc(d.hints, func(hint string) bool { return strings.Contains(lower, hint) })
		if found[d.kind] || !hinted || onlyLabelled && !d.labelled {
			continue
		}
		for _, match := range d.pattern.FindAllStringSubmatch(text, -1) {
			if d.confirm == nil || d.confirm(match[len(match)-1]) {
				found[d.kind] = true
			}
		}
	}
}

func digits(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

var (
	version = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v?\d+\.\d+\.\d+(?:-|\.\pL)`) })
	// standIn matches what examples and source code have in a secret's place.
	standIn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:(?:your|my|insert|replace|example|sample|dummy)[_-][a-z_-]*(?:key|token|secret|password|here|me)|[a-z_-]+[_-]here|changeme)$|` +
			`^\$?[A-Z_]*_(?:KEY|TOKEN|SECRET|PASSWORD)$|^(?:os|process|import\.meta|env|ENV|settings|config|secrets|self|this|System|Deno)[.[][A-Za-z_.]*(?:$|[(\[)])|^[A-Za-z_.]+\((?:$|[A-Za-z_.]*\)$)`)
	})
)

// isDomain tells a domain from the end of a name such as logo@2x.png or vue@3.4.0-beta.rc.
func isDomain(text string) bool {
	ending := text[strings.LastIndexByte(text, '.')+1:]
	return !version().MatchString(text) && !slices.Contains(strings.Fields("png jpg jpeg gif svg webp avif ico js mjs css json html tgz"), strings.ToLower(ending))
}

// isCard checks the first digits that the card networks use, and Luhn's sum.
func isCard(text string) bool {
	number := digits(text)
	prefix, length := number[:2], len(number)
	switch {
	case prefix == "34" || prefix == "37":
		if length != 15 {
			return false
		}
	case prefix == "30" || prefix == "36" || prefix == "38":
	case length == 15 || length == 14 || length == 13 && prefix[0] != '4', prefix < "22", prefix > "27" && prefix < "35", prefix > "65":
		return false
	}
	sum := 0
	for i := range length {
		digit := int(number[length-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	return sum%10 == 0
}

// isIBAN checks the remainder of ISO 13616.
func isIBAN(text string) bool {
	text = strings.ReplaceAll(text, " ", "")
	remainder := 0
	for _, c := range text[4:] + text[:4] {
		if c >= 'A' {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		} else {
			remainder = (remainder*10 + int(c-'0')) % 97
		}
	}
	return remainder == 1 && len(text) >= 15
}

// isSSN leaves out the numbers that are never issued.
func isSSN(text string) bool {
	number := digits(text)
	return number[:3] != "000" && number[:3] != "666" && number[3:5] != "00" && number[5:] != "0000"
}

// looksRandom tells a key from words joined by hyphens.
func looksRandom(text string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return !alphanumeric(r) }), func(piece string) bool {
		return len(piece) >= 16 || len(piece) >= 8 && digits(piece) != ""
	})
}

func notPlaceholder(value string) bool {
	return !strings.ContainsAny(value[:1], "<{[") && !strings.HasPrefix(value, "${") && strings.Trim(value, "*xX.•") != "" && !standIn().MatchString(value) &&
		!slices.Contains(strings.Fields("required optional string redacted hidden"), strings.ToLower(value))
}
