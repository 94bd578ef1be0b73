package gateway

import (
	"regexp"
	"slices"
	"strings"
)

// A chat renders the model's text and the gateway's question after it as one Markdown document.

var (
	tag          = regexp.MustCompile(`<!--|-->|<(/?)([a-zA-Z][\w-]*)(?:[\s/>]|$)`)
	voidElements = []string{"br", "hr", "img"}

	fence = regexp.MustCompile("^( *)(```+|~~~+)(.*)")
	// quoted matches what shows a tag as text, or takes it for a value.
	quoted = regexp.MustCompile(`\\.|` + "`+[^`]*`+" + `|=\s*(?:"[^"]*"|'[^']*')|\]\([^)]*\)|(?m:^(?: {4}|\t).*)`)
)

// couldHide reports whether a text leaves something open that could hide what
// follows it from the user: a comment, an element, a terminal's escape, or a
// block of code, which the question's own fence would close.
func couldHide(text string) bool {
	live, closed := withoutCode(text)
	if !closed || strings.ContainsRune(text, '\x1b') {
		return true
	}
	open := map[string]bool{} // by name, and "" for a comment
	for _, at := range tag.FindAllStringSubmatchIndex(text, -1) {
		name, ends := "", text[at[0]] == '-'
		if at[2] >= 0 {
			name, ends = strings.ToLower(text[at[4]:at[5]]), at[3] > at[2]
		}
		switch {
		case ends && live[at[0]] != ' ' && (name == "" || !open[""]):
			delete(open, name)
		case ends, slices.Contains(voidElements, name):
		case open[name] && name != "":
			return true // one end would not close both
		default:
			open[name] = true
		}
	}
	return len(open) > 0
}

// withoutCode returns text with blanks in the place of what is not markup, and whether its last fence is closed.
func withoutCode(text string) (live string, closed bool) {
	blank := func(part string) string { return strings.Repeat(" ", len(part)) }
	var out strings.Builder
	opening := ""
	for line := range strings.Lines(text) {
		inside := opening != ""
		switch m := fence.FindStringSubmatch(line); {
		case m == nil:
		case !inside && (m[2][0] == '~' || !strings.Contains(m[3], "`")):
			opening, inside = m[2], true
		case inside && len(m[1]) < 4 && strings.HasPrefix(m[2], opening) && strings.TrimSpace(m[3]) == "":
			opening = ""
		}
		if inside {
			line = blank(line[1:]) + "\n"
		}
		out.WriteString(line)
	}
	return quoted.ReplaceAllStringFunc(out.String(), blank), opening == ""
}
