package rest

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// variable finds the variables of a path template.
var variable = regexp.MustCompile(`\{([^{}/]+)\}`)

// A template matches the paths of one operation.
type template []segment

// A segment is literal text, or else a pattern with variables.
type segment struct {
	literal   string
	pattern   *regexp.Regexp // ignores case
	exact     *regexp.Regexp
	variables []string
	slashes   bool // it is one variable, which may span several segments or, at the end, none
}

func parseTemplate(path string, parameters []parameter) (template, error) {
	var t template
	for text := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		s := segment{literal: variable.ReplaceAllString(text, "")}
		for _, match := range variable.FindAllStringSubmatch(text, -1) {
			s.variables = append(s.variables, match[1])
		}
		if s.variables != nil {
			parts := variable.Split(text, -1)
			for i, part := range parts {
				parts[i] = regexp.QuoteMeta(part)
			}
			source := "^" + strings.Join(parts, "(.+)") + "$"
			if slices.ContainsFunc(parameters, func(p parameter) bool { return p.Slashes && text == "{"+p.Name+"}" }) {
				source, s.slashes = "^(.*)$", true
			}
			var err error
			if s.exact, err = regexp.Compile(source); err != nil {
				return nil, err
			}
			s.pattern = regexp.MustCompile("(?i)" + source)
		}
		t = append(t, s)
	}
	return t, nil
}

// spanning returns p with the segments that t has no room for joined into its
// last variable that takes slashes, if it has one.
func (t template) spanning(p path) (_ path, ok bool) {
	for i, s := range slices.Backward(t) {
		if extra := len(p.raw) - len(t); s.slashes && (extra > 0 || extra == -1 && i == len(t)-1) {
			return p.joined(i, i+extra+1), true
		}
	}
	return p, false
}

// resembles reports whether some server could route the path to t. Many ignore
// case, so /users/ME must not pass as /users/{id} when there is a /users/me.
func (t template) resembles(p path) bool {
	return slices.EqualFunc(t, p.decoded, func(s segment, text string) bool {
		if s.pattern == nil {
			return strings.EqualFold(s.literal, text)
		}
		return s.pattern.MatchString(text)
	})
}

// bind returns the values of the variables in a path that t resembles, if every
// server would route the path to t.
func (t template) bind(p path) (map[string]string, error) {
	values := map[string]string{}
	for i, s := range t {
		var match []string
		if s.exact != nil {
			match = s.exact.FindStringSubmatch(p.decoded[i])
		}
		if match == nil && p.raw[i] != s.literal && p.raw[i] != url.PathEscape(s.literal) {
			return nil, fmt.Errorf("path segment %q differs from the operation's in case or escaping", p.raw[i])
		}
		for j, name := range s.variables {
			if earlier, ok := values[name]; ok && earlier != match[j+1] {
				return nil, fmt.Errorf("path variable %q has two values", name)
			}
			values[name] = match[j+1]
		}
	}
	return values, nil
}

// compare orders templates, the more concrete first. The longer counts as that,
// since it leaves less of a path to a variable.
func (t template) compare(other template) int {
	if len(t) != len(other) {
		return len(other) - len(t)
	}
	return slices.CompareFunc(t, other, func(a, b segment) int {
		switch {
		case a.pattern == nil && b.pattern == nil:
			return 0
		case a.pattern == nil:
			return -1
		case b.pattern == nil:
			return 1
		}
		return len(b.literal) - len(a.literal)
	})
}

// A path is the segments of a request's path.
type path struct{ raw, decoded []string }

// joined returns p with its segments from i up to end as one.
func (p path) joined(i, end int) path {
	join := func(segments []string) []string {
		return slices.Concat(segments[:i], []string{strings.Join(segments[i:end], "/")}, segments[end:])
	}
	return path{join(p.raw), join(p.decoded)}
}

// divided returns p as a server reads it that decodes a path before it routes.
func (p path) divided() path {
	segments := strings.Split(strings.Join(p.decoded, "/"), "/")
	return path{segments, segments}
}

// parsePath refuses a path that servers normalize in different ways. A segment
// may hold an escaped slash only if slashes is set.
func parsePath(text string, slashes bool) (path, error) {
	if !strings.HasPrefix(text, "/") {
		return path{}, errors.New("the path does not start with a slash")
	}
	p := path{raw: strings.Split(text[1:], "/")}
	for _, raw := range p.raw {
		decoded, err := url.PathUnescape(raw)
		switch {
		case err != nil:
			return path{}, fmt.Errorf("path: %w", err)
		case !slashes && strings.Contains(decoded, "/") || strings.Contains(decoded, `\`) || strings.Contains(raw, ";") || strings.ContainsFunc(decoded, unicode.IsControl):
			return path{}, fmt.Errorf("path segment %q holds a separator or a control character", raw)
		}
		p.decoded = append(p.decoded, decoded)
	}
	segments := p.divided().decoded
	if slices.Contains(segments, ".") || slices.Contains(segments, "..") || slices.Contains(segments[:len(segments)-1], "") {
		return path{}, errors.New("the path has an empty or dot segment")
	}
	return p, nil
}
