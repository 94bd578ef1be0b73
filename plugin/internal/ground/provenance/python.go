package provenance

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var (
	// pythonPiece matches what Python's repr writes differently from JSON.
	pythonPiece = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|<[\w.]+: [^<>]*>|` +
		`[A-Za-z_][\w.]*\((?:\w+=|[^()'"=]*\)|(?:[^()'"=]+\w+=[^()'"]*\))?)|\w+=|True|False|None|,\s*\)|[()]`)
	pythonObject = regexp.MustCompile(`^[A-Za-z_][\w.]*\(\w+=`)
)

// pythonToJSON rewrites the repr of a Python list, dict or data class as JSON.
// What it does not understand it leaves, for the JSON parser to refuse.
func pythonToJSON(text string) []byte {
	var closers []string
	return []byte(pythonPiece.ReplaceAllStringFunc(text, func(piece string) string {
		switch last := piece[len(piece)-1]; {
		case piece[0] == '\'' || piece[0] == '"':
			return quote(unescape(piece[1:len(piece)-1], piece[0]))
		case piece == "True" || piece == "False":
			return strings.ToLower(piece)
		case piece == "None":
			return "null"
		case last == '(':
			closers = append(closers, "]")
			return "["
		case last == '=':
			if _, name, opens := strings.Cut(piece, "("); opens {
				closers = append(closers, "}")
				return "{" + quote(name[:len(name)-1]) + ":"
			}
			return quote(piece[:len(piece)-1]) + ":"
		case (piece == ")" || piece[0] == ',') && len(closers) > 0:
			piece, closers = closers[len(closers)-1], closers[:len(closers)-1]
			return piece
		}
		return quote(piece) // a call such as date(2024, 5, 1), or a member of an enum
	}))
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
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
