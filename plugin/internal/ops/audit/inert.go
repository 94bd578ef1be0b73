package audit

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// inert writes as \u001b, and the like, each character with which text could
// command a terminal or turn a line around. Tabs and line feeds stay, and so
// does all that any script needs. JSON keeps its meaning.
func inert(text string) string {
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

// JSONLines returns an encoder whose lines are safe to show in a terminal.
func JSONLines(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(inertWriter{w})
	enc.SetEscapeHTML(false)
	return enc
}

// inertWriter must be given whole characters, as an encoder gives whole lines.
type inertWriter struct{ to io.Writer }

func (w inertWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.to, inert(string(p)))
	return len(p), err
}
