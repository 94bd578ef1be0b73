package files

import (
	"errors"
	"fmt"
	"strings"
)

// Patch returns the files that a patch changes. It reads the envelope of
// Codex's apply_patch, and unified diffs.
func (b Base) Patch(text string) ([]Access, error) {
	names, err := patched(text)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("the patch names no file")
	}
	if len(names) > MaxAccesses {
		return nil, ErrTooMany
	}
	accesses := make([]Access, len(names))
	for i, name := range names {
		if accesses[i], err = b.Name(Write, name); err != nil {
			return nil, err
		}
	}
	return accesses, nil
}

var (
	envelopeHeaders = []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}
	gitHeaders      = []string{"rename from ", "rename to ", "copy from ", "copy to "}
)

func patched(text string) (names []string, err error) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		if name, ok := cutAny(strings.TrimSpace(line), envelopeHeaders); ok {
			names = append(names, strings.TrimSpace(name))
		}
		var found []string
		if name, ok := cutAny(line, gitHeaders); ok {
			found = []string{name}
		} else if pair, ok := strings.CutPrefix(line, "diff --git "); ok {
			if before, after, ok := strings.Cut(pair, " b/"); ok {
				found = []string{before, "b/" + after}
			} else {
				found = strings.Fields(pair)
			}
		} else if i > 0 && strings.HasPrefix(line, "+++ ") && strings.HasPrefix(lines[i-1], "--- ") {
			found = []string{lines[i-1][4:], line[4:]}
		} else if strings.HasPrefix(line, "new ") && strings.HasSuffix(line, " mode 120000") {
			return nil, errors.New("the patch makes a symbolic link")
		}
		for _, name := range found {
			name, _, _ = strings.Cut(name, "\t")
			switch {
			case name == "/dev/null":
			case strings.HasPrefix(name, `"`):
				return nil, fmt.Errorf("the patch has the quoted name %s", name)
			case strings.HasPrefix(name, "a/"), strings.HasPrefix(name, "b/"):
				names = append(names, name[2:])
			default:
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func cutAny(line string, prefixes []string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			return rest, true
		}
	}
	return "", false
}
