package ground

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// choice is a value of an argument that chooses what the tool does.
type choice struct {
	verb  lexical.Verb
	nouns []string
}

// maxChoice is the length from which a value is no choice.
const maxChoice = 48

// choose returns what a value of the parameter has the tool do, if it says.
func (p *parameter) choose(lex *lexical.Lexicon, name string, value any) (c choice, ok bool) {
	if on, isFlag := value.(bool); isFlag { // "on: false", "locked: true"
		if c.verb.Actions = actionsOf(lex, name) &^ generic; !on {
			c.verb.Actions = lex.Opposed(c.verb.Actions)
		}
		return c, p.required && lex.Opposed(c.verb.Actions) != 0
	}
	text := as[string](value)
	if c, ok = p.choices[text]; !ok && p.selector && !p.closed && len(text) < maxChoice {
		c, ok = readChoice(lex, text) // no schema vouches for it, so it cannot make the call a read
		return c, ok && len(c.nouns) == 0 && c.verb.Actions&lexical.Look == 0
	}
	return c, ok
}

// states returns the stems that a value of the parameter gives to [deed.states].
func (p *parameter) states(lex *lexical.Lexicon, value any) []string {
	switch text := as[string](value); {
	case value == true:
		return p.words
	case (p.closed || p.selector || slices.Contains(p.words, "type")) && len(text) < maxChoice:
		return lex.Content(text)
	}
	return nil
}

func readChoice(lex *lexical.Lexicon, value string) (c choice, ok bool) {
	if c.verb.Actions = lex.State(strings.ToLower(value)); c.verb.Actions != 0 {
		return c, true
	}
	verbs := lex.Verbs(value)
	if len(verbs) == 0 || verbs[0].Actions == 0 && verbs[0].Reverses == "" {
		return c, false
	}
	if words := lexical.Words(value); len(verbs) > 1 {
		c.nouns = lex.Content(strings.Join(words[1:], " "))
	}
	c.verb = verbs[0]
	return c, true
}

func readChoices(lex *lexical.Lexicon, selector bool, schema, reviewed map[string]any) map[string]choice {
	meanings := map[string]any{}
	values := as[[]any](schema["enum"])
	if values == nil && schema["type"] == "string" {
		values = listedIn(lex, as[string](schema["description"]))
	}
	var all lexical.Actions
	for _, value := range values[:min(len(values), 4)] {
		all |= actionsOf(lex, value)
	}
	// Under any name, "buy" beside "sell" chooses the action.
	opposed := slices.ContainsFunc(values, func(value any) bool {
		return lex.Opposed(actionsOf(lex, value))&all != 0
	})
	if opposed || selector {
		for _, value := range values {
			meanings[as[string](value)] = value
		}
	}
	maps.Copy(meanings, as[map[string]any](reviewed["actions"]))
	choices := map[string]choice{}
	for value, meaning := range meanings {
		if c, ok := readChoice(lex, as[string](meaning)); ok {
			choices[value] = c
		}
	}
	return choices
}

// listOfValues matches a description that lists an argument's values: "BUY or SELL", "'get', 'start' or 'skip'".
var listOfValues = regexp.MustCompile(`^(?:[^.:(]*[:(] ?)?(['"]?\w+['"]?(?:(?:,| or|, or|/| \|) ?['"]?\w+['"]?)+)[.)]*$`)

// listedIn returns the values that a description lists, if that is all it does.
func listedIn(lex *lexical.Lexicon, description string) (values []any) {
	if m := listOfValues.FindStringSubmatch(description[:min(len(description), maxDescription)]); m != nil {
		for word := range strings.FieldsFuncSeq(m[1], func(r rune) bool { return strings.ContainsRune(`'",/| `, r) }) {
			if !lex.Is(word, lexical.Alternative) {
				values = append(values, word)
			}
		}
	}
	return values
}

func actionsOf(lex *lexical.Lexicon, value any) lexical.Actions {
	word := strings.ToLower(as[string](value))
	return lex.ActionsOf(lexical.Stem(word)) | lex.State(word)
}
