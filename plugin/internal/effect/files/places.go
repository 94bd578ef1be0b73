package files

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Outside returns the accesses that may reach past all of the given folders.
// Removing one of the folders itself changes its parent, so that is outside.
// In a folder, a segment that is * stands for any one name.
func (b Base) Outside(accesses []Access, folders []string) ([]Access, error) {
	roots := make([][]string, len(folders))
	for i, folder := range folders {
		root, err := b.absolute(folder)
		if err != nil {
			return nil, err
		}
		roots[i] = segments(Escape(root))
	}
	outside := []Access{}
	for _, access := range accesses {
		have := segments(access.Pattern())
		inside := func(root []string) bool {
			if len(have) < len(root) || access.Op == Remove && len(have) == len(root) {
				return false
			}
			return slices.EqualFunc(have[:len(root)], root, func(segment, want string) bool { return segment == want || want == `\*` && segment != "**" })
		}
		if !slices.ContainsFunc(roots, inside) {
			outside = append(outside, access)
		}
	}
	return outside, nil
}

// Touching returns the accesses that may reach one of the places, or anything
// below one. A place is an absolute path, or starts with ~/ or with **/; it may
// use *, ? and **. One that starts with ! is an exception to the others. Case
// is ignored, as some file systems do.
//
// A place that starts with **/ could lie in any folder, so only an access that
// spells out its name touches it: cat .e* touches **/.env, and grep -r does not.
func (b Base) Touching(accesses []Access, places []string) ([]Access, error) {
	touches, err := b.touches(places)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append([]Access{}, accesses...), func(a Access) bool { return !touches(a) }), nil
}

func (b Base) touches(places []string) (func(Access) bool, error) {
	var rules, exceptions []place
	for _, text := range places {
		text, exception := strings.CutPrefix(text, "!")
		p, err := b.place(text)
		if err != nil {
			return nil, err
		}
		if exception {
			exceptions = append(exceptions, p)
		} else {
			rules = append(rules, p)
		}
	}
	return func(access Access) bool {
		have := segments(strings.ToLower(access.Pattern()))
		touched := func(p place) bool { return p.touchedBy(have, access.Tree || access.Glob && have[len(have)-1] == "**") }
		excepted := func(p place) bool { return !access.Glob && p.touchedBy(have, false) }
		return slices.ContainsFunc(rules, touched) && !slices.ContainsFunc(exceptions, excepted)
	}, nil
}

// Below reports whether the access may reach folder, lie in it or hold it. It
// returns the segments of its pattern that come after the folder.
func (a Access) Below(folder string) (rest []string, reaches bool) {
	have := segments(a.Pattern())
	for _, want := range segments(Escape(folder)) {
		switch {
		case len(have) == 0, have[0] == "**":
			return have, true
		case !overlaps(strings.ToLower(have[0]), strings.ToLower(want)):
			return nil, false
		}
		have = have[1:]
	}
	return have, true
}

func (b Base) absolute(name string) (string, error) {
	if name == "~" || strings.HasPrefix(name, "~/") {
		if b.Home == "" {
			return "", fmt.Errorf("the place %q needs a home folder", name)
		}
		name = b.Home + name[1:]
	}
	if !path.IsAbs(name) {
		return "", fmt.Errorf("the place %q is not an absolute path", name)
	}
	return path.Clean(name), nil
}

// A place is a pattern in lower case, segment by segment.
type place []string

var placeEscaper = strings.NewReplacer(`\`, `\\`, `[`, `\[`)

func (b Base) place(text string) (place, error) {
	if !strings.HasPrefix(text, "**/") {
		var err error
		if text, err = b.absolute(text); err != nil {
			return nil, err
		}
	}
	return segments(placeEscaper.Replace(strings.ToLower(text))), nil
}

// touchedBy walks the access and the place side by side. reach[j] says that
// the access so far can end where the first j segments of the place do.
func (p place) touchedBy(have []string, tree bool) bool {
	floating := len(p) > 0 && p[0] == "**"
	reach := make([]bool, len(p)+1)
	reach[0] = true
	hidden := false // whether a leading * can match a leading dot
	for _, segment := range have {
		if p.skipStars(reach); reach[len(p)] {
			return true
		}
		hidden = hidden || segment == "**"
		next := make([]bool, len(p)+1)
		for j, want := range p {
			switch {
			case !reach[j]:
			case segment == "**" && floating:
				next[j] = true
			case segment == "**":
				return true
			case want == "**":
				next[j] = true
			case floating && spells(segment, want, hidden), !floating && overlaps(segment, want):
				next[j+1] = true
			}
		}
		reach = next
	}
	p.skipStars(reach)
	if !tree {
		return reach[len(p)]
	}
	if floating {
		reach = reach[min(2, len(p)):] // a tree touches it once its first name is spelt
	}
	return slices.Contains(reach, true)
}

func (p place) skipStars(reach []bool) {
	for j, want := range p {
		reach[j+1] = reach[j+1] || reach[j] && want == "**"
	}
}

// overlaps reports whether some name may match both patterns.
func overlaps(have, want string) bool {
	switch {
	case !IsGlob(have):
		return match(want, Unescape(have))
	case have[0] == '*' && want[0] == '.':
		return false
	case !IsGlob(want):
		return match(have, Unescape(want))
	}
	return true
}

// spells reports whether have singles out names like want. A bare * singles
// out nothing, and neither does one after a few unknown characters.
func spells(have, want string, hidden bool) bool {
	switch {
	case !IsGlob(have):
		return match(want, Unescape(have))
	case strings.Trim(have, "*.") == "" && have != ".*", strings.TrimLeft(strings.TrimPrefix(have, "[^.]"), "?") == "*",
		have[0] == '*' && want[0] == '.' && !hidden:
		return false
	}
	return match(have, specimen(want, "")) || match(have, specimen(want, "x")) || match(want, specimen(have, ""))
}

// specimen returns a name that pattern matches, with star for each *.
func specimen(pattern, star string) string {
	return Unescape(strings.NewReplacer("*", star, "?", "x", "[^.]", "x").Replace(pattern))
}
