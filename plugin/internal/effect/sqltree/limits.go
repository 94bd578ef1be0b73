package sqltree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
)

// Operators and subqueries deepen a tree. The parser walks it on the C stack,
// where an overflow would end the process, so they are counted before it runs.
const (
	maxText       = 256 << 10
	maxOperators  = 2000
	maxSubqueries = 500
)

func checkLimits(text string) error {
	switch {
	case len(text) > maxText:
		return fmt.Errorf("it is longer than %d bytes", maxText)
	case strings.ContainsRune(text, 0):
		return errors.New("it has a NUL")
	case len(text) <= maxOperators: // too short to pass either count
		return nil
	}
	tokens, err := scan(text)
	if err != nil {
		return err
	}
	var operators, subqueries int
	for i := 1; i+1 < len(tokens); i++ {
		switch before, token, after := tokens[i-1], tokens[i], tokens[i+1]; {
		case before == '(' && slices.Contains(queryWords, token):
			subqueries++
		case isOperator(before, token, after):
			operators++
		}
	}
	switch {
	case operators > maxOperators:
		return fmt.Errorf("it has more than %d operators", maxOperators)
	case subqueries > maxSubqueries:
		return fmt.Errorf("it has more than %d subqueries", maxSubqueries)
	}
	return nil
}

// scan returns the tokens of text without its comments, between two semicolons.
func scan(text string) ([]pg.Token, error) {
	encoded, err := scanToProtobuf(text)
	if err != nil {
		return nil, err
	}
	var scanned pg.ScanResult
	if err := proto.Unmarshal(encoded, &scanned); err != nil {
		return nil, err
	}
	tokens := []pg.Token{';'}
	for _, t := range scanned.GetTokens() {
		switch token := t.GetToken(); {
		case token == pg.Token_SQL_COMMENT, token == pg.Token_C_COMMENT:
		case tokens[len(tokens)-1] == '.' && t.GetKeywordKind() != pg.KeywordKind_NO_KEYWORD: // a column's name
			tokens = append(tokens, pg.Token_IDENT)
		default:
			tokens = append(tokens, token)
		}
	}
	return append(tokens, ';'), nil
}

// A token of one character has that character's number. AND and OR are no
// operators here: the parser makes one flat list of their operands.
var (
	symbols = []pg.Token{
		'+', '-', '*', '/', '%', '^', '<', '>', '=', '[', pg.Token_Op, pg.Token_TYPECAST,
		pg.Token_LESS_EQUALS, pg.Token_GREATER_EQUALS, pg.Token_NOT_EQUALS,
	}
	negatable     = []pg.Token{pg.Token_IN_P, pg.Token_BETWEEN, pg.Token_LIKE, pg.Token_ILIKE, pg.Token_SIMILAR}
	operatorWords = slices.Concat(negatable, []pg.Token{
		pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN, pg.Token_CASE,
		pg.Token_IS, pg.Token_ISNULL, pg.Token_NOTNULL, pg.Token_COLLATE, pg.Token_AT, pg.Token_OPERATOR,
	})
	queryWords = []pg.Token{
		pg.Token_SELECT, pg.Token_VALUES, pg.Token_TABLE, pg.Token_WITH,
		pg.Token_INSERT, pg.Token_UPDATE, pg.Token_DELETE_P, pg.Token_MERGE,
	}
	// beforeValue are the tokens after which a value starts.
	beforeValue = slices.Concat(symbols, []pg.Token{
		'(', ',', pg.Token_SELECT, pg.Token_WHEN, pg.Token_THEN, pg.Token_ELSE, pg.Token_AND, pg.Token_OR,
	})
)

func isOperator(before, token, after pg.Token) bool {
	switch token { //nolint:exhaustive // the rest are in the lists
	case '+', '-': // or a number's sign
		return !slices.Contains(beforeValue, before) || after != pg.Token_ICONST && after != pg.Token_FCONST
	case '*': // or every column
		return before != '.' && !slices.Contains([]pg.Token{',', ')', ';', pg.Token_FROM}, after)
	case pg.Token_NOT: // or the half of one, as in IS NOT
		return before != pg.Token_IS && !slices.Contains(negatable, after)
	}
	return slices.Contains(symbols, token) || slices.Contains(operatorWords, token)
}
