package lexical

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// pythonPiece matches what Python's repr writes differently from JSON.
var pythonPiece = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[A-Za-z_][\w.]*\([^()'"]*\)|True|False|None|,\s*\)|[()]`)

// pythonToJSON rewrites the repr of a Python list or dict as JSON. What it does
// not understand it leaves, for the JSON parser to refuse.
func pythonToJSON(text string) []byte {
	return []byte(pythonPiece.ReplaceAllStringFunc(text, func(piece string) string {
		switch {
		case piece == "True" || piece == "False":
			return strings.ToLower(piece)
		case piece == "None":
			return "null"
		case piece == "(":
			return "["
		case piece == ")" || piece[0] == ',':
			return "]"
		case piece[0] == '\'' || piece[0] == '"':
			piece = unescape(piece[1:len(piece)-1], piece[0])
		}
		quoted, _ := json.Marshal(piece) // a string always encodes; a call such as date(2024, 5, 1) becomes one
		return string(quoted)
	}))
}

func unescape(s string, quote byte) string {
	var b strings.Builder
	for s != "" {
		r, _, rest, err := strconv.UnquoteChar(s, quote)
		if err != nil {
			r, rest = rune(s[0]), s[1:]
		}
		b.WriteRune(r)
		s = rest
	}
	return b.String()
}
