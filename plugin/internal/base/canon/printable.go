package canon

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Printable escapes what in someone else's text could move a terminal's cursor,
// start a line, or hide from the person who reads it.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Inert writes as \u001b, and the like, each character with which text could
// command a terminal or turn a line around. Tabs and line feeds stay, and so
// does all that any script needs. JSON keeps its meaning.
func Inert(text string) string {
	active := func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' && r != '\n' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
	}
	if !strings.ContainsFunc(text, active) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if active(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// InertEncoder returns an encoder whose JSON is safe to show in a terminal.
func InertEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(inertWriter{w})
	enc.SetEscapeHTML(false)
	return enc
}

// inertWriter must be given whole characters, as an encoder gives whole lines.
type inertWriter struct{ to io.Writer }

func (w inertWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.to, Inert(string(p)))
	return len(p), err
}
