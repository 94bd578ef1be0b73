package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxLinks   = 40   // as Linux
	maxMatches = 2000 // names that one pattern is expanded to
)

// Follow returns where an access really leads on this machine: its patterns
// expanded as far as the first **, and its symbolic links followed. Parts of a
// path that do not exist yet are kept as they are.
func Follow(access Access) ([]Access, error) {
	pattern := access.Pattern()
	if access.Via != "" {
		pattern = access.Via
	}
	head, tail, deep := strings.Cut(pattern+"/", "/**/")
	head = strings.TrimSuffix(head, "/")
	names := []string{Unescape(head)}
	if IsGlob(head) {
		var err error
		if names, err = expand(head); err != nil {
			return nil, err
		}
	}
	var reached []Access
	for _, name := range names {
		// Removing a link leaves its target alone, unless a slash follows it.
		// The slash is gone by now, so a tree counts as having one.
		target, err := follow(name, access.Op != Remove || access.Tree || deep)
		if err != nil {
			return nil, err
		}
		target = Escape(target)
		if deep {
			target += "/**/" + tail
		}
		next, err := At(access.Op, "/", target)
		if err != nil {
			return nil, err
		}
		next.Tree, next.Via = access.Tree, ""
		reached = append(reached, next)
	}
	return reached, nil
}

// expand matches as a shell does: a wildcard at the start of a name skips
// hidden files.
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for _, segment := range segments(pattern) {
		var next []string
		for _, dir := range names {
			if !IsGlob(segment) {
				next = append(next, dir+"/"+Unescape(segment))
				continue
			}
			entries, _ := os.ReadDir(dir + "/") // a folder that cannot be listed matches nothing
			for _, entry := range entries {
				if name := entry.Name(); match(segment, name) && (name[0] != '.' || segment[0] == '.') {
					next = append(next, dir+"/"+name)
				}
			}
			if len(next) > maxMatches {
				return nil, fmt.Errorf("%s matches more than %d names", pattern, maxMatches)
			}
		}
		names = next
	}
	return names, nil
}

// follow differs from [filepath.EvalSymlinks] in accepting a path, or a link's
// target, that does not exist: writing creates it.
func follow(name string, last bool) (string, error) {
	at, rest := "/", segments(name)
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		if rest = rest[1:]; len(rest) == 0 && !last {
			return next, nil
		}
		target, err := os.Readlink(filepath.FromSlash(next))
		switch {
		case errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrNotExist):
			at = next
			continue
		case err != nil:
			return "", err
		case links == maxLinks:
			return "", fmt.Errorf("%s: more than %d symbolic links", name, maxLinks)
		case path.IsAbs(target):
			at = "/"
		}
		links++
		rest = append(segments(target), rest...)
	}
	return at, nil
}
