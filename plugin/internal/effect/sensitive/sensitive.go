// Package sensitive finds personal data and secrets in a JSON value.
//
// It knows data that has a recognisable form, confirmed by a checksum where
// there is one, and looks through the common encodings. It does not know names
// or postal addresses, and is no match for a cipher.
package sensitive

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxLayers = 3       // encodings, one inside the other, that are looked through
	maxText   = 1 << 20 // bytes of keys and values
)

// Kinds returns the kinds of sensitive data in a value, sorted: "card", "email",
// "iban", "phone", "secret" and "ssn". It never returns the data. A value that
// is too large to scan has the kind "oversize".
func Kinds(value any) []string {
	if size(value) > maxText {
		return []string{"oversize"}
	}
	found := map[string]bool{}
	walk("", value, found)
	return append([]string{}, slices.Sorted(maps.Keys(found))...)
}

func size(value any) (n int) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			n += len(key) + size(inner)
		}
	case []any:
		for _, inner := range value {
			n += size(inner)
		}
	case string:
		n = len(value)
	}
	return n + 1
}

func walk(key string, value any, found map[string]bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			scan(key, 0, found)
			walk(key, inner, found)
		}
	case []any:
		for _, inner := range value {
			walk(key, inner, found)
		}
	case string, json.Number:
		text := fmt.Sprint(value)
		if scan(text, 0, found); key != "" {
			detect(key[max(0, len(key)-100):]+"="+text[:min(len(text), 200)], found, true)
		}
	}
}

func scan(text string, layer int, found map[string]bool) {
	if detect(text, found, false); layer == maxLayers {
		return
	}
	if plain := unescape(text); plain != text {
		scan(plain, layer+1, found)
	} else if inner := unwrap(text); inner != "" {
		scan(inner, layer+1, found)
	}
	if layer == 0 && strings.Contains(text, "+") { // in a form, a space
		detect(unescape(strings.ReplaceAll(text, "+", " ")), found, false)
	}
}

var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%[0-9a-fA-F]{2}|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[nrt"/]`)
})

// unescape undoes the escapes of URLs, JSON and HTML, folds wide characters, and
// drops invisible ones.
func unescape(text string) string {
	if strings.ContainsAny(text, `%\`) {
		text = escape().ReplaceAllStringFunc(text, func(escaped string) string {
			if escaped[0] == '%' {
				escaped = `\x` + escaped[1:]
			}
			plain, err := strconv.Unquote(`"` + escaped + `"`)
			if err != nil {
				return escaped[1:]
			}
			return plain
		})
	}
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFKC.String(html.UnescapeString(text)))
}

// unwrap returns the readable text inside runs of Base64 and of hex digits.
func unwrap(text string) string {
	const shortest = 12
	var inner strings.Builder
	try := func(run string) {
		if len(run) < shortest {
			return
		}
		decoded, err := hex.DecodeString(run)
		if err != nil {
			decoded, _ = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(run))
		}
		binary := func(r rune) bool { return r == utf8.RuneError || r < ' ' && !unicode.IsSpace(r) }
		if len(decoded) > 0 && !strings.ContainsFunc(string(decoded), binary) {
			inner.Write(decoded)
			inner.WriteByte('\n')
		}
	}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("+/-_", r) }) {
		if try(run); strings.Contains(run, "/") { // or the segments of a path
			for segment := range strings.SplitSeq(run, "/") {
				try(segment)
			}
		}
	}
	return inner.String()
}

func alphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}
