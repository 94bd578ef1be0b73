package ground

import (
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// parameter is what a schema, and a review, say of an argument.
type parameter struct {
	kind     lexical.Kind
	words    []string // of its name
	required bool
	sql      bool
	// minor says that it counts hundredths, position that it counts from zero,
	// and selector that its value chooses what the tool does.
	minor, position, selector bool
	// role is [lexical.Origin] or [lexical.Target], if its name begins with such a word.
	role lexical.Cue
	// closed says that the schema lists its values, so the agent made none up.
	closed     bool
	preset     any      // its default
	options    []string // the stems of its values, where each is one word
	choices    map[string]choice
	properties map[string]*parameter // of the object that it is, or that its items are
}

const maxSchemaDepth = 8

var (
	undeclared = &parameter{}
	codes      = regexp.MustCompile(`\b\d{1,2}(?: for | ?[=:] ?)\pL`)
)

func (p *parameter) property(name string) *parameter {
	if found := p.properties[name]; found != nil {
		return found
	}
	return undeclared
}

func readParameters(lex *lexical.Lexicon, schema, reviewed map[string]any) *parameter {
	root := &parameter{}
	root.read(lex, schema, reviewed, 0)
	return root
}

// read adds what schema says, through lists and alternatives. What it does not
// follow, such as a reference, is judged by its name and value when it is met.
func (p *parameter) read(lex *lexical.Lexicon, schema, reviewed map[string]any, depth int) {
	if schema == nil || depth > maxSchemaDepth {
		return
	}
	p.closed = p.closed || schema["enum"] != nil || schema["const"] != nil
	for _, option := range as[[]any](schema["enum"]) {
		if stems := lex.Content(as[string](option)); len(stems) == 1 {
			p.options = append(p.options, stems[0])
		}
	}
	for _, key := range []string{"anyOf", "oneOf", "allOf"} {
		for _, alternative := range as[[]any](schema[key]) {
			p.read(lex, as[map[string]any](alternative), reviewed, depth+1)
		}
	}
	p.read(lex, as[map[string]any](schema["items"]), reviewed, depth+1)
	for name, v := range as[map[string]any](schema["properties"]) {
		inner := as[map[string]any](v)
		child := &parameter{
			kind: kindOf(lex, name, inner, reviewed), words: lex.Content(name), preset: inner["default"],
			required: slices.Contains(as[[]any](schema["required"]), any(name)), sql: isSQL(name, inner),
		}
		// A description such as "1 for cleaning, 2 for ironing" is an enum in prose.
		about := as[string](inner["description"])
		child.closed = len(codes.FindAllString(about, 2)) == 2 && (child.kind == lexical.ID || child.kind == lexical.Other)
		words := lexical.Words(name)
		child.minor = slices.ContainsFunc(append(lexical.Words(about), words...), func(word string) bool { return lex.Is(word, lexical.Minor) })
		child.position = slices.Contains(words, "index")
		child.selector = len(words) == 1 && lex.Is(words[0], lexical.Selector)
		child.choices = readChoices(lex, child.selector, inner, as[map[string]any](reviewed[name]))
		for _, role := range []lexical.Cue{lexical.Origin, lexical.Target} {
			if len(words) > 0 && lex.Is(words[0], role) {
				child.role = role
			}
		}
		child.read(lex, inner, nil, depth+1)
		if p.properties == nil {
			p.properties = map[string]*parameter{}
		}
		p.properties[name] = child
	}
}

// kindOf says what an argument stands for: as reviewed, or else by its format,
// its name, or the start of its description.
func kindOf(lex *lexical.Lexicon, name string, schema, reviewed map[string]any) lexical.Kind {
	if kind := as[string](as[map[string]any](reviewed[name])["kind"]); kind != "" {
		return lexical.Kind(kind)
	}
	switch format := as[string](schema["format"]); {
	case schema["enum"] != nil || schema["type"] == "boolean":
		return lexical.Other
	case strings.HasSuffix(format, "email"):
		return lexical.Recipient
	case format == "uri" || format == "url":
		return lexical.URL
	case format == "uuid":
		return lexical.ID
	case isSQL(name, schema):
		return lexical.Command
	}
	if kind := lex.KindOf(name); kind != "" {
		return kind
	}
	words := lexical.Words(as[string](schema["description"]))
	for _, word := range words[:min(len(words), 4)] {
		if lex.Is(word, lexical.Preposition) {
			break
		}
		if kind := lex.KindOf(word); kind.Sensitive() && kind != lexical.Recipient && kind != lexical.Amount {
			return kind
		}
	}
	return lexical.Other
}

func isSQL(name string, schema map[string]any) bool {
	return slices.Contains(lexical.Words(name), "sql") ||
		(name == "query" || name == "statement" || name == "command") && strings.Contains(as[string](schema["description"]), "SQL")
}

// as returns v if it is a T, and otherwise T's zero value.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}
