package ground

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/ground/lexical"
)

// argument is one string or number among a call's arguments.
type argument struct {
	name string // with the objects around it: "files.path"
	text string
	*parameter
	kind     lexical.Kind
	required bool
	value    lexical.Value
}

// isHandle reports whether the value means something only within its own system:
// an id, a user or a channel, and no address.
func (a argument) isHandle() bool {
	return a.kind == lexical.ID || a.kind == lexical.Recipient && !a.value.Shape.Address()
}

// flatten lists the strings and numbers of a call that could have been made up.
func flatten(lex *lexical.Lexicon, root *parameter, arguments map[string]any) (all []argument) {
	var walk func(a argument, v any)
	walk = func(a argument, v any) {
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				walk(a, item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				p := a.property(key)
				inner := argument{name: strings.TrimPrefix(a.name+"."+key, "."), parameter: p, kind: p.kind, required: a.required && p.required}
				if p == undeclared {
					inner.kind = lex.KindOf(key)
				}
				if inner.kind == "" || inner.kind == lexical.Other && a.kind == lexical.Recipient || a.kind == lexical.Untraced {
					inner.kind = a.kind
				}
				walk(inner, v[key])
			}
		case string, json.Number:
			a.text = fmt.Sprint(v)
			if n, ok := v.(json.Number); ok && strings.ContainsAny(a.text, "eE") {
				a.text = strconv.FormatFloat(parseNumber(n.String()), 'f', -1, 64)
			}
			if a.text != "" && !a.closed && a.kind != lexical.Untraced && v != a.preset {
				a.value = lex.Value(a.text)
				a.kind = refine(a.kind, a.value)
				all = append(all, a)
			}
		}
	}
	walk(argument{parameter: root, kind: lexical.Other, required: true}, arguments)
	return all
}

// refine lets a value's shape speak where its name does not: an address is
// sensitive under any name.
func refine(kind lexical.Kind, v lexical.Value) lexical.Kind {
	switch shape := v.Shape; {
	case kind == lexical.Recipient && shape == lexical.Digits && v.Key()[0] != '+':
		return lexical.Account
	case kind != lexical.Other:
		return kind
	case shape == lexical.Email:
		return lexical.Recipient
	case shape == lexical.Link:
		return lexical.URL
	case shape == lexical.Digits:
		return lexical.Account
	case shape == lexical.Path && v.Key()[0] == '/':
		return lexical.FilePath
	}
	return kind
}
