package canon

import (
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
