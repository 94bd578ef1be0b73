package files

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// maxWalked is how many names [Base.Swept] looks at for one access.
const maxWalked = 200_000

// Swept returns the files on this machine that lie in one of the places, and
// that a pattern such as /shop/**/config comes upon. It returns at most one for
// each access, and the access itself if there is too much to look at.
//
// Only places near the top are looked for: a folder two levels down that starts
// none is passed over, with all below it.
func (b Base) Swept(ctx context.Context, accesses []Access, places []string) ([]Access, error) {
	guarded, err := b.touches(places)
	if err != nil {
		return nil, err
	}
	found := []Access{}
	for _, access := range accesses {
		top, _, deep := strings.Cut(access.Pattern(), "/**")
		if !deep || IsGlob(top) {
			continue
		}
		top, name, walked := Unescape(top), strings.ToLower(path.Base(access.Pattern())), 0
		err := filepath.WalkDir(top, func(file string, entry fs.DirEntry, unreadable error) error {
			if walked++; walked > maxWalked {
				found = append(found, access)
				return fs.SkipAll
			}
			if unreadable != nil { // the command cannot see it either
				return ctx.Err()
			}
			at := Access{Op: access.Op, Path: filepath.ToSlash(file)}
			if match(name, strings.ToLower(entry.Name())) {
				if guarded(at) {
					found = append(found, at)
					return fs.SkipAll
				}
			}
			if at.Tree = true; entry.IsDir() && strings.Count(at.Path[len(top):], "/") == 2 && !guarded(at) {
				return fs.SkipDir
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
