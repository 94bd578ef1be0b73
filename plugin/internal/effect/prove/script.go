package prove

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A sort is a kind of SQL value that the translation can reason about.
type sort int

const (
	opaque  sort = iota // nothing is known of it
	untyped             // a quoted literal or NULL, which takes its type from its use
	numeric             // exact numbers, as reals
	textual             // strings, as integer codes: only equality is known
	uuid                // the same, with their spellings folded
	boolean
)

const anyScale = -1

// A value is an SQL value as SMT-LIB terms.
type value struct {
	sort       sort
	null, term string
	scale      int      // of a number: its decimal places at most, or anyScale
	constant   *big.Rat // of a number, if it is one
	line       *line    // of a number, if it is linear in another
	text       *string  // of a literal string
}

// A script collects declarations. Text from a statement never enters it:
// variables are numbered, and strings become codes.
type script struct {
	lines   []string
	names   map[string]string
	strings []string // by code
	codes   map[string]string
	limits  map[string]limit // by the term that states one
}

func newScript() *script {
	return &script{names: map[string]string{}, codes: map[string]string{}, limits: map[string]limit{}}
}

func (s *script) declare(kind string) string {
	name := "v" + strconv.Itoa(len(s.lines))
	s.lines = append(s.lines, fmt.Sprintf("(declare-const %s %s)", name, kind))
	return name
}

// apply names the term (operator args…). Equal terms get one name, which keeps
// the script linear in the statement and lets equal goals be seen as such.
func (s *script) apply(kind, operator string, args ...string) string {
	term := "(" + operator + " " + strings.Join(args, " ") + ")"
	name, ok := s.names[term]
	if !ok {
		name = s.declare(kind)
		s.names[term] = name
		s.lines = append(s.lines, fmt.Sprintf("(assert (= %s %s))", name, term))
	}
	return name
}

func (s *script) not(term string) string {
	if b, err := strconv.ParseBool(term); err == nil {
		return strconv.FormatBool(!b)
	}
	return s.apply("Bool", "not", term)
}

func (s *script) and(terms ...string) string { return s.connect("and", "true", "false", terms) }
func (s *script) or(terms ...string) string  { return s.connect("or", "false", "true", terms) }

func (s *script) connect(operator, neutral, decisive string, terms []string) string {
	terms = slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return term == neutral })
	switch {
	case slices.Contains(terms, decisive):
		return decisive
	case len(terms) == 0:
		return neutral
	case len(terms) == 1:
		return terms[0]
	}
	return s.apply("Bool", operator, terms...)
}

func (s *script) isTrue(v value) string  { return s.and(s.not(v.null), v.term) }
func (s *script) isFalse(v value) string { return s.and(s.not(v.null), s.not(v.term)) }

var kinds = map[sort]string{numeric: "Real", textual: "Int", uuid: "Int", boolean: "Bool"}

// fresh returns any value that a column can hold.
func (s *script) fresh(c column, nullable bool) value {
	v := value{sort: c.sort, null: "false", scale: c.scale}
	if nullable {
		v.null = s.declare("Bool")
	}
	switch {
	case c.sort == opaque:
	case c.sort == numeric && c.scale != anyScale:
		v.term = s.apply("Real", "*", rational(step(c.scale)), "(to_real "+s.declare("Int")+")")
	default:
		v.term = s.declare(kinds[c.sort])
	}
	return v
}

// step returns the distance between numbers of a scale.
func step(scale int) *big.Rat {
	return new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
}

func rational(r *big.Rat) string {
	term := fmt.Sprintf("(/ %s.0 %s.0)", new(big.Int).Abs(r.Num()), r.Denom())
	if r.Sign() < 0 {
		return "(- " + term + ")"
	}
	return term
}

// number reads a plain decimal. Anything else, NaN included, is opaque.
func number(text string) (value, bool) {
	const longest = 60
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if digits := whole + fraction; digits == "" || len(digits) > longest || strings.Trim(digits, "0123456789") != "" {
		return value{}, false
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		return value{}, false
	}
	return value{sort: numeric, null: "false", term: rational(r), scale: len(fraction), constant: r}, true
}

// as gives a value a sort. What cannot be converted becomes any value of it.
func (s *script) as(v value, want sort) value {
	switch {
	case v.sort == want:
		return v
	case v.sort != untyped:
	case v.text == nil:
		return value{sort: want, null: "true", term: map[string]string{"Real": "0.0", "Int": "0", "Bool": "false"}[kinds[want]]}
	case want == numeric:
		if n, ok := number(*v.text); ok {
			return n
		}
	case want == textual:
		return value{sort: want, null: "false", term: s.code(*v.text), text: v.text}
	case want == uuid:
		folded := strings.NewReplacer("-", "", "{", "", "}", "").Replace(strings.ToLower(*v.text))
		return value{sort: want, null: "false", term: s.code(folded), text: v.text}
	}
	return s.fresh(column{sort: want, scale: anyScale}, true)
}

func (s *script) code(text string) string {
	if _, ok := s.codes[text]; !ok {
		s.codes[text], s.strings = strconv.Itoa(len(s.strings)), append(s.strings, text)
	}
	return s.codes[text]
}

// store returns what a column holds once v is assigned to it. A null in a NOT
// NULL column fails the statement, so that case need not be looked at.
func (s *script) store(v value, c column) value {
	v = s.as(v, c.sort)
	switch {
	case c.sort == opaque:
		return s.fresh(c, !c.notNull)
	case c.trims && (v.text == nil || strings.HasSuffix(*v.text, " ")):
		v = value{sort: v.sort, null: v.null, term: s.fresh(c, false).term}
	case c.sort == numeric && c.scale != anyScale && (v.scale == anyScale || v.scale > c.scale):
		rounded, half := s.fresh(c, false), rational(new(big.Rat).Quo(step(c.scale), big.NewRat(2, 1)))
		s.lines = append(s.lines, fmt.Sprintf("(assert (<= (- %[1]s %[2]s) %[3]s (+ %[1]s %[2]s)))", v.term, half, rounded.term))
		v = value{sort: numeric, null: v.null, term: rounded.term, scale: c.scale}
	}
	if c.notNull {
		v.null = "false"
	}
	return v
}
