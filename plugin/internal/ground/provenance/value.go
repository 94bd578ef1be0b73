package provenance

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ground/words"
)

// Argument is one string, number or switch of a call, with what its schema says of it.
type Argument struct {
	Name, Text string
	Kind       words.Kind
	// Words are the stems of its name and About those of its description. Options are the values that it may have.
	Words, About, Options []string
	// Role is [words.Origin], [words.Target] or none.
	Role words.Cue
	// Minor says that it counts hundredths of a currency, and Default that it has its default value.
	Required, Switch, Minor, Default bool
}

// Quoted is the kind of an address inside text that the agent composed.
const Quoted words.Kind = "quoted_address"

// value is an argument, or a part of one, made ready to be looked for.
type value struct {
	Argument
	tokens []words.Token
	shape  words.Shape
	// key is its tokens in normal form, and keys are the other ways to state all of it.
	key  string
	keys []string
	// said holds the places where each speech states it.
	said [][]mention
}

var moment = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d?:\d\d)[\d:.]* ?(?:Z|UTC|[+-][\d:]+)?$`)

// valuesOf returns what is traced of an argument: itself, its day and its time, or the addresses in its text.
func valuesOf(lex *words.Lexicon, a Argument) (all []*value) {
	part := func(kind words.Kind, text string) *value {
		inner := a
		inner.Kind, inner.Text = kind, text
		return newValue(lex, inner)
	}
	if m := moment.FindStringSubmatch(a.Text); m != nil {
		if all = append(all, part(words.Other, m[1])); m[2] != "00:00" && m[2] != "23:59" {
			all = append(all, part(words.Other, m[2]))
		}
		return all
	}
	v := newValue(lex, a)
	for _, t := range v.tokens {
		if t.Shape < words.Email || len(v.tokens) == 1 && a.Kind != words.Prose && a.Kind != words.Command || a.Kind.Sensitive() && a.Kind != words.Recipient {
			continue
		}
		kind := Quoted
		if a.Kind == words.Recipient || a.Kind == words.Command && !slices.Contains(a.About, "sql") && !slices.Contains(a.Words, "sql") {
			kind = words.Other // its shape decides
		}
		if all = append(all, part(kind, a.Text[t.Start:t.End])); a.Kind == words.Recipient {
			v.Kind = words.Prose // "Bob <bob@example.com>, ann@example.com"
		}
	}
	return append(all, v)
}

func newValue(lex *words.Lexicon, a Argument) *value {
	v := &value{Argument: a, tokens: words.Scan(a.Text)}
	if v.key = strings.Join(words.Keys(v.tokens), " "); len(v.tokens) == 1 {
		v.shape = v.tokens[0].Shape
	}
	if f, err := strconv.ParseFloat(a.Text, 64); err == nil && v.shape == words.Number && len(a.Text) < 16 {
		v.keys = []string{numberKey(f)}
	} else if len(v.tokens) <= 10 && a.Kind != words.Prose && v.shape < words.Path && strings.ContainsAny(v.key, "0123456789") {
		mentions := NewSpeech(lex, a.Text, v.tokens, time.Time{}).mentions
		if i := slices.IndexFunc(mentions, func(m mention) bool { return m.first == 0 && m.end == len(v.tokens) && m.shape > words.Name }); i >= 0 {
			v.shape, v.keys = mentions[i].shape, mentions[i].keys
		}
	}
	if v.shape == words.Number && v.keys == nil { // such as 1.2.3
		v.shape = words.Code
	} else if v.shape == words.Date {
		if day, err := time.Parse(time.DateOnly, v.keys[0]); err == nil {
			v.keys = append(v.keys, dayKeys(day)...)
		}
	}
	// An address is sensitive under any name.
	switch shape := v.shape; {
	case v.Kind == words.Recipient && shape == words.Digits && v.key[0] > '9':
		v.Kind = words.Account
	case v.Kind != words.Other:
	case shape == words.Email, shape == words.Digits && v.key[0] == '+':
		v.Kind = words.Recipient
	case shape == words.Link:
		v.Kind = words.URL
	case shape == words.Digits && v.key[0] > '9' && len(v.tokens) == 1 && !strings.Contains(v.key, "-"):
		v.Kind = words.Account
	case shape == words.Path && v.key[0] == '/':
		v.Kind = words.FilePath
	}
	return v
}

// is reports whether a mention states the value.
func (v *value) is(m mention) bool {
	switch {
	case m.currency != "" && m.currency == v.key:
		return true
	case m.shape == words.Digits || v.shape == words.Digits:
		return m.shape >= words.Number && len(m.keys) > 0 && (m.keys[0] == strings.TrimPrefix(v.key, "+") || slices.Contains(v.keys, m.keys[0]) || m.keys[0] == "+"+strings.Join(v.keys, ""))
	case m.shape != v.shape || m.shape > words.Time:
		return false
	case v.Minor && m.currency != "":
		cents, _ := strconv.ParseFloat(v.keys[0], 64)
		return slices.Contains(m.keys, numberKey(cents/100))
	}
	return (m.currency == "" || v.Kind != words.ID) && slices.ContainsFunc(v.keys, func(key string) bool { return slices.Contains(m.keys, key) })
}

// distinct reports whether the value is more than a word or a small number that any text could have.
func (v *value) distinct() bool {
	return v.shape > words.Time || len(v.tokens) > 1 || len(v.key) > 3 && (v.shape == words.Number || v.Text != strings.ToLower(v.Text) || strings.Contains(v.key, "-"))
}

// carries reports whether a link has room for data: a query, or a long name.
func (v *value) carries() bool {
	names := strings.FieldsFunc(v.Text, func(r rune) bool { return r == '/' || r == '.' })
	return v.Kind == words.URL && (strings.ContainsAny(v.Text, "?#%@") || slices.ContainsFunc(names, func(name string) bool { return len(name) > 24 }))
}
