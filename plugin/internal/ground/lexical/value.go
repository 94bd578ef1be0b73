package lexical

import (
	"slices"
	"strings"
	"unicode"
)

// Value is the value of an argument, made ready to be looked for in text.
type Value struct {
	Tokens []Token
	// Keys are the other ways to state all of it: a date without its year, an
	// account number without its spaces.
	Keys  []string
	Shape Shape
}

// Value reads a string or a number that a call holds.
func (lex *Lexicon) Value(text string) Value {
	v := Value{Tokens: scan(text)}
	if len(v.Tokens) == 0 || len(v.Tokens) > 10 {
		return v
	}
	if len(v.Tokens) == 1 {
		v.Shape = v.Tokens[0].Shape
	}
	if v.Shape == Email || v.Shape == Link {
		return v
	}
	if key, n := grouped(v.Tokens); n == len(v.Tokens) {
		v.Keys = append(v.Keys, key)
	}
	if key, n := clock(v.Tokens); n == len(v.Tokens) && v.Shape != Date {
		v.Shape, v.Keys = Time, append(v.Keys, key)
	}
	if keys, n := lex.date(v.Tokens); len(keys) > 0 && len(v.Tokens) <= n+2 { // a year or a time may follow
		v.Shape = Date
		for _, key := range keys {
			v.Keys = append(v.Keys, key, key[len(key)-len("01-31"):])
		}
	}
	return v
}

// Key returns the value's tokens in normal form, with a space between them.
func (v Value) Key() string { return Join(v.Tokens) }

// Join returns the keys of tokens, with a space between them.
func Join(tokens []Token) string {
	if len(tokens) == 1 {
		return tokens[0].Key
	}
	var b strings.Builder
	for i, t := range tokens {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.Key)
	}
	return b.String()
}

// Find returns each place where the text states the whole of v. What counts as
// stating it depends on its kind: an id may be a part of a link, and a path
// may be given from any folder on, but a recipient must stand alone.
func (t *Text) Find(v Value, kind Kind) (found []Mention) {
	n := len(v.Tokens)
	if n == 0 {
		return nil
	}
	key := v.Tokens[0].Key
	for i, token := range t.Tokens[:max(0, len(t.Tokens)-n+1)] {
		same := token.Key == key && slices.EqualFunc(t.Tokens[i:i+n], v.Tokens, func(a, b Token) bool { return a.Key == b.Key })
		if same && !t.inDate(token, kind) || n == 1 && kind == FilePath && token.Shape == Path && samePlace(token.Key, key) {
			found = append(found, Mention{key, token.Shape, token.Start, t.Tokens[i+n-1].End, token.Excluded, false})
		}
	}
	for _, m := range t.Mentions {
		if (n == 1 && m.Key == key || slices.Contains(v.Keys, m.Key)) && (!m.Part || kind == ID || !kind.Sensitive()) {
			found = append(found, m)
		}
	}
	return found
}

// inDate reports whether a number only belongs to a date or a time, and so
// states no amount or id.
func (t *Text) inDate(token Token, kind Kind) bool {
	return token.Shape == Number && kind.Sensitive() && slices.ContainsFunc(t.Mentions, func(m Mention) bool {
		const longest = len("September 30")
		return (m.Shape == Date || m.Shape == Time) && m.Start <= token.Start && token.End <= m.End && m.End-m.Start <= longest
	})
}

// samePlace reports whether path is the file that a text names, or lies in the
// folder that it names.
func samePlace(named, path string) bool {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return false
	}
	if rooted := strings.HasPrefix(named, "/") || strings.Contains(named, ":"); rooted {
		return strings.HasPrefix(path, named+"/")
	}
	return strings.Contains("/"+path+"/", "/"+strings.TrimPrefix(named, "~/")+"/")
}

// Resembles reports whether the text has a word of v, a misspelling of one, or
// words whose initials make one. It is for values that name a thing in the
// agent's own spelling, such as "New York, NY".
func (lex *Lexicon) Resembles(t *Text, v Value) bool {
	if i := slices.IndexFunc(v.Tokens, func(t Token) bool { return t.pause }); i > 0 && len(v.Tokens[len(v.Tokens)-1].Key) == 2 {
		v.Tokens = v.Tokens[:len(v.Tokens)-1] // that the task has the state does not give the town
	}
	var initials strings.Builder
	for _, token := range t.Tokens {
		if first := []rune(token.Key)[0]; token.Shape == Name {
			initials.WriteRune(first)
		} else {
			initials.WriteByte(' ')
		}
	}
	for _, stem := range lex.Content(v.Key()) {
		if slices.ContainsFunc(t.Content, func(other string) bool { return near(stem, other) }) {
			return true
		}
		if (len(stem) == 2 || len(stem) == 3) && len(v.Tokens) == 1 && strings.Contains(initials.String(), stem[:2]) {
			return true
		}
	}
	var own []rune
	for _, token := range v.Tokens {
		if token.Shape > Name && len(t.Find(Value{Tokens: []Token{token}}, Other)) > 0 {
			return true
		}
		if own = append(own, []rune(token.Key)[0]); len(own) > 1 && unicode.IsLetter(own[0]) &&
			slices.ContainsFunc(t.Tokens, func(o Token) bool {
				return o.Shape == Name && len(o.Key) <= len(own)+1 && strings.HasPrefix(o.Key, string(own)) && len(o.Key) <= 3 && !lex.Is(o.Key, function)
			}) {
			return true
		}
	}
	return false
}

// near reports whether two stems are equal, one begins the other, or they
// differ by one letter. Short stems must be equal.
func near(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case len(a) < 4:
		return a == b
	case strings.HasPrefix(b, a):
		return true
	case len(a) < 5 || len(b) > len(a)+1:
		return false
	}
	i := 0
	for a[i] == b[i] {
		i++
	}
	return a[i:] == b[i+1:] || a[i+1:] == b[i+1:]
}
