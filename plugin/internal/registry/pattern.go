package registry

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	patternTimeout = 100 * time.Millisecond
	// shortText is matched without a look at the deadline, which is faster.
	shortText = 1 << 10
)

// compilePattern prefers Go's regexp, which runs in linear time. Patterns that
// need lookaround or backreferences get an ECMAScript engine with a timeout.
//
// A match that must end panics, for [validator.check] to recover: under "not",
// answering false would let the value pass.
func (v *validator) compilePattern(pattern string) (jsonschema.Regexp, error) {
	pattern = pythonSyntax.ReplaceAllStringFunc(pattern, fromPython)
	if re, err := regexp.Compile(pattern); err == nil {
		return linear{re, v}, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return backtracking{re, v}, nil
}

// pythonSyntax finds each escape, and the groups that only Python spells with a P.
var pythonSyntax = regexp.MustCompile(`\\.|\(\?P<|\(\?P=\w+\)`)

func fromPython(part string) string {
	switch name, isReference := strings.CutPrefix(part, "(?P="); {
	case isReference:
		return `\k<` + strings.TrimSuffix(name, ")") + ">"
	case part == "(?P<":
		return "(?<"
	case part == `\Z`:
		return `\z`
	}
	return part
}

type linear struct {
	*regexp.Regexp
	v *validator
}

func (l linear) MatchString(s string) bool {
	if l.v.heedDeadline(); len(s) <= shortText {
		return l.Regexp.MatchString(s)
	}
	return l.MatchReader(&heedful{strings.NewReader(s), l.v})
}

type heedful struct {
	text *strings.Reader
	v    *validator
}

func (h *heedful) ReadRune() (rune, int, error) {
	h.v.heedDeadline()
	return h.text.ReadRune()
}

type backtracking struct {
	*regexp2.Regexp
	v *validator
}

func (b backtracking) MatchString(s string) bool {
	b.v.heedDeadline()
	matched, err := b.Regexp.MatchString(s)
	if err != nil {
		panic(fmt.Sprintf("pattern %.60q took over %v", b.String(), patternTimeout))
	}
	return matched
}
