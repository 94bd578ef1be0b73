package files

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// CheckGrant returns why a person cannot open a folder to the agent that works in project, or nil.
func (b Base) CheckGrant(project, folder string) error {
	holds := func(inner string) bool { return inner == folder || strings.HasPrefix(inner, folder+"/") }
	switch {
	case !path.IsAbs(folder) || path.Clean(folder) != folder || strings.ContainsAny(folder, "*?") || plain(folder) != nil:
		return fmt.Errorf("%q is not the plain, absolute path of a folder", folder)
	case folder == "/" || holds(b.Home):
		return errors.New("no grant covers the whole home folder")
	case folder == project:
		return errors.New("that is the project itself")
	}
	return nil
}

// Sibling returns the folder beside project that holds an access, if it is one
// that a person might grant: a system's folder, a hidden one of the home
// folder and one that holds the project are not.
func (b Base) Sibling(project string, access Access) (string, bool) {
	own, other, home := segments(Escape(project)), segments(access.Pattern()), segments(Escape(b.Home))
	n := 0
	for n < min(len(own), len(other)) && own[n] == other[n] {
		n++
	}
	if n == 0 || n == len(own) || n == len(other) {
		return "", false
	}
	if n <= len(home) && slices.Equal(own[:n], home[:n]) {
		if n < len(home) || other[n][0] == '.' || other[n] == "Library" {
			return "", false
		}
		if len(own) > n+1 && len(other) > n+2 { // ~/work/api beside ~/src/shop, and not all of ~/work
			n++
		}
	}
	pattern := "/" + strings.Join(other[:n+1], "/")
	isFolder := len(other) > n+1 || access.Op == List || access.Tree || path.Ext(pattern) == ""
	return Unescape(pattern), isFolder && !IsGlob(pattern) && b.CheckGrant(project, Unescape(pattern)) == nil
}
