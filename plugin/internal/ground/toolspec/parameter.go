package toolspec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Parameter is what a schema, and a review, say of an argument.
type Parameter struct {
	Kind words.Kind
	// Words are the stems of its name, and About those of its description.
	Words, About []string
	// Options are its values, if the schema or the description lists them.
	Options []string
	Default any
	// Role is [words.Origin] or [words.Target], if its name says so.
	Role words.Cue
	// Minor says that it counts hundredths of a currency.
	Required, Minor bool

	sql, selector bool
	meanings      map[string]any        // the verb that a review gives each value
	properties    map[string]*Parameter // of the object that it is, or that its items are
}

const (
	maxSchemaDepth = 8
	maxAbout       = 400 // bytes of a description
)

// listed matches the values that a description lists: "BUY or SELL", "Can be 'bar', 'line'", "1 for cash, 2 for card".
var listed = []*regexp.Regexp{
	regexp.MustCompile(`(?:^|[\s\[(])['"]([\w -]{1,40})['"]`),
	regexp.MustCompile(`\b(\d{1,2})(?: for | ?[=:] ?)\pL`),
	regexp.MustCompile(`\b([A-Z]{3,})(?:,| or |/|\.?$)`),
}

// read adds what schema says, through lists and alternatives. What it does not
// follow, such as a reference, is judged by its name and value when it is met.
func (p *Parameter) read(lex *words.Lexicon, schema, reviewed map[string]any, depth int) {
	if schema == nil || depth > maxSchemaDepth {
		return
	}
	for _, option := range append(as[[]any](schema["enum"]), schema["const"]) {
		if option != nil {
			p.Options = append(p.Options, fmt.Sprint(option))
		}
	}
	for _, inner := range slices.Concat(as[[]any](schema["anyOf"]), as[[]any](schema["oneOf"]), as[[]any](schema["allOf"]), []any{schema["items"]}) {
		p.read(lex, as[map[string]any](inner), reviewed, depth+1)
	}
	for name, inner := range as[map[string]any](schema["properties"]) {
		child := newParameter(lex, name, as[map[string]any](inner), as[map[string]any](reviewed[name]), depth)
		if child.Required = slices.Contains(as[[]any](schema["required"]), any(name)); p.properties == nil {
			p.properties = map[string]*Parameter{}
		}
		p.properties[name] = child
	}
}

func newParameter(lex *words.Lexicon, name string, schema, reviewed map[string]any, depth int) *Parameter {
	about, parts := as[string](schema["description"]), lexical.Words(name)
	about = about[:min(len(about), maxAbout)]
	p := &Parameter{Words: lex.Content(name), About: lex.Content(about), Default: schema["default"], meanings: as[map[string]any](reviewed["actions"])}
	p.sql = slices.Contains(parts, "sql") || (name == "query" || name == "statement" || name == "command") && strings.Contains(about, "SQL")
	p.Minor = slices.ContainsFunc(append(lexical.Words(about), parts...), func(word string) bool { return lex.Is(word, words.Minor) })
	p.selector = len(parts) == 1 && lex.Is(parts[0], words.Selector)
	for _, role := range []words.Cue{words.Origin, words.Target} {
		if len(parts) > 0 && lex.Is(parts[0], role) {
			p.Role = role
		}
	}
	p.read(lex, schema, nil, depth+1)
	p.Kind = cmp.Or(words.Kind(as[string](reviewed["kind"])), p.kindOf(lex, name, schema))
	for _, pattern := range listed {
		if p.Kind != words.Other || p.Options != nil {
			break
		}
		if found := pattern.FindAllStringSubmatch(about, -1); len(found) > 1 {
			for _, m := range found {
				p.Options = append(p.Options, m[1])
			}
		}
	}
	return p
}

// kindOf says what an argument stands for, by its format, its name, or the start of its description.
func (p *Parameter) kindOf(lex *words.Lexicon, name string, schema map[string]any) words.Kind {
	switch format := as[string](schema["format"]); {
	case schema["enum"] != nil || schema["type"] == "boolean":
		return words.Other
	case strings.HasSuffix(format, "email"):
		return words.Recipient
	case format == "uri" || format == "url":
		return words.URL
	case format == "uuid":
		return words.ID
	case p.sql:
		return words.Command
	case lex.KindOf(name) != "":
		return lex.KindOf(name)
	}
	about := lexical.Words(as[string](schema["description"]))
	for i, word := range about[:min(len(about), 4)] {
		counts := i+1 < len(about) && lex.Is(about[i+1], words.Preposition) && schema["format"] == nil // "number of seats"
		if kind := lex.KindOf(word); lex.Is(word, words.Preposition) {
			break
		} else if kind.Sensitive() && kind != words.Recipient && kind != words.Amount && (!counts || kind != words.ID || len(word) == 2) {
			return kind
		}
	}
	return words.Other
}
