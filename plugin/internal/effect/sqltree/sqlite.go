package sqltree

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sqliteToken is one token as SQLite reads it. Whatever it does not match has no translation.
var sqliteToken = regexp.MustCompile(`^(?:\s+|--[^\n]*|/\*(?s:.*?)\*/|[xX]?'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`[^`]*`" +
	`|\[[^\]]*\]|\?\d*|[:@][A-Za-z_]\w*|\$\w+|\d+\.?\d*(?:[eE][+-]?\d+)?\b|[\pL_][\pL\pN_]*|->>|->|==|!=|<>|<=|>=|<<|>>|\|\||[-+*/%<>=&|~(),;.])`)

var (
	// plainName is a quoted name that no dialect reads as anything more.
	plainName = regexp.MustCompile(`^[\pL\pN_ .,%()-]+$`)
	// unclear is what MySQL or PostgreSQL would read in another way than SQLite does.
	unclear = regexp.MustCompile(`^'.*\\|^/\*(!|M!|(?s:.*)/\*)|^--(\S|.*\r.)`)
)

// ParseSQLite returns the statements of text in SQLite's dialect, as far as
// they have a form in PostgreSQL's. Unless sure says that SQLite will run the
// text, it refuses what other databases would divide into other tokens.
func ParseSQLite(text string, sure bool) ([]Statement, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("it is longer than %d bytes", maxText)
	}
	tokens, err := sqliteTokens(text, sure)
	if err != nil {
		return nil, err
	}
	var translated []string
	var replaces []bool // of each statement
	for len(tokens) > 0 {
		end := slices.Index(tokens, ";")
		if end < 0 {
			end = len(tokens)
		}
		if end > 0 {
			words, replace := translate(tokens[:end])
			translated, replaces = append(translated, strings.Join(words, " ")), append(replaces, replace)
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	statements, err := Parse(strings.Join(translated, "; "))
	if err == nil && len(statements) != len(replaces) {
		return nil, errors.New("a statement has others inside it")
	}
	for i := range statements {
		statements[i].Replaces = replaces[i]
	}
	return statements, err
}

// sqliteTokens returns the tokens of text as PostgreSQL spells them, with words in lower case.
func sqliteTokens(text string, sure bool) (tokens []string, _ error) {
	for parameters := 0; text != ""; {
		token := sqliteToken.FindString(text)
		if token == "" || !sure && unclear.MatchString(strings.ReplaceAll(token, "\n", " ")) || token == "/" && strings.HasPrefix(text, "/*") {
			return nil, fmt.Errorf("it cannot be read from %.20q on", text)
		}
		text = text[len(token):]
		switch first := token[0]; {
		case strings.TrimSpace(token) == "", strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case strings.HasSuffix(token, "'"):
			tokens = append(tokens, token)
		case first == '"' && sure || strings.IndexByte("\"`[", first) >= 0 && plainName.MatchString(token[1:len(token)-1]):
			tokens = append(tokens, `"`+lowerASCII(token[1:len(token)-1])+`"`)
		case strings.IndexByte("\"`[", first) >= 0:
			return nil, fmt.Errorf("the name %.40s is not plain", token)
		case strings.IndexByte("?:@$", first) >= 0:
			parameters++
			tokens = append(tokens, "$"+strconv.Itoa(parameters))
		case token == "==":
			tokens = append(tokens, "=")
		default:
			tokens = append(tokens, lowerASCII(token))
		}
	}
	return tokens, nil
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// translate restates one statement, and reports whether it replaces the rows that it collides with.
func translate(tokens []string) (out []string, replaces bool) {
	at := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return tokens[i]
	}
	for i := 0; i < len(tokens); i++ {
		switch token := tokens[i]; {
		case token == "replace" && at(i+1) == "into":
			out, replaces = append(out, "insert"), true
		case (token == "insert" || token == "update") && at(i+1) == "or" && slices.Contains([]string{"replace", "ignore", "abort", "fail", "rollback"}, at(i+2)):
			out, replaces = append(out, token), replaces || at(i+2) == "replace"
			i += 2
		case token == "limit" && at(i+2) == "," && slices.Contains([]string{"", ")"}, at(i+4)):
			out = append(out, token, at(i+3), "offset", at(i+1))
			i += 3
		case (token == "time" || token == "char") && at(i+1) == "(" && at(i-1) != "as": // functions here, and types there
			out = append(out, `"`+token+`"`)
		case token == "main" && at(i+1) == ".":
			out = append(out, "public")
		case token == "user": // a name here, and a function there
			out = append(out, `"`+token+`"`)
		default:
			out = append(out, token)
		}
	}
	return out, replaces
}

// HasBackticks reports whether statements have a backtick outside their strings and
// comments. PostgreSQL parses that as an operator, but has no such operator.
func HasBackticks(statements []Statement) bool {
	return slices.ContainsFunc(statements, func(s Statement) bool {
		return strings.Contains(s.SQL, "`") && s.Any(func(n Node) bool { return n.Kind == "A_Expr" && strings.Contains(n.Name("name"), "`") })
	})
}
