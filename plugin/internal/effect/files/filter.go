package files

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// maxAlternatives is how many patterns one filter may stand for.
const maxAlternatives = 256

var (
	innermost = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}|[@+?*]?\([^()]*\)`) })
	class     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\]/]*\]?`) })
)

// Alternatives returns the patterns that a search's filter may stand for: one
// for each choice in braces or brackets, and for each item of a list with commas or blanks.
func Alternatives(filter string) (patterns []string, _ error) {
	if len(filter) > MaxPath {
		return nil, fmt.Errorf("a filter is longer than %d bytes", MaxPath)
	}
	for queue := []string{filter}; len(queue) > 0; {
		next := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if at := innermost().FindStringIndex(next); at != nil {
			choices := strings.TrimLeft(next[at[0]:at[1]-1], "@+?*")[1:]
			for choice := range strings.SplitSeq(strings.ReplaceAll(choices, "|", ","), ",") {
				queue = append(queue, next[:at[0]]+choice+next[at[1]:])
			}
		} else {
			patterns = append(patterns, strings.Fields(strings.ReplaceAll(next, ",", " "))...)
		}
		if len(patterns)+len(queue) > maxAlternatives {
			return nil, fmt.Errorf("a filter has more than %d alternatives", maxAlternatives)
		}
	}
	return patterns, nil
}

// Filter returns what [Base.Glob] does, and an access for each name that the
// pattern's alternatives single out. With deep, they apply in every folder below.
func (b Base) Filter(op Op, pattern string, deep bool) ([]Access, error) {
	var accesses []Access
	whole, err := b.Glob(op, pattern)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(pattern, "!") { // it only leaves names out
		accesses = append(accesses, whole)
	}
	patterns, err := Alternatives(pattern)
	for _, one := range patterns {
		if one[0] == '!' || one == pattern && !deep && !strings.Contains(one, "[") {
			continue
		}
		if one = class().ReplaceAllString(one, "?"); deep && !strings.Contains(one, "/") {
			one = "**/" + one
		}
		access, err := b.at(op, one)
		if err != nil {
			return nil, err
		}
		accesses = append(accesses, access)
	}
	return accesses, err
}
