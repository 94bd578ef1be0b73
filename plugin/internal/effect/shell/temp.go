package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// assumedTemp stands for $TMPDIR where [Options] do not give it. It is /tmp,
// spelt so that [analysis.checkTemp] can tell.
const assumedTemp = "/tmp/./."

const topFolders = "Applications Library System Users Volumes bin boot dev etc home lib lib64 media mnt opt private proc root run sbin srv sys usr var"

// checkTemp refuses a path below $TMPDIR that would do harm if the variable
// were empty, as $TMPDIR/* and $TMPDIR/home would.
func (a *analysis) checkTemp(name word) {
	rest, ok := strings.CutPrefix(name.pattern, assumedTemp)
	if !ok || rest == "" {
		return
	}
	top := func(path string) string { first, _, _ := strings.Cut(strings.TrimLeft(path, "/"), "/"); return first }
	first := top(rest)
	ours := slices.ContainsFunc(append([]string{a.base.Home, a.base.Directory}, a.work...), func(folder string) bool { return top(folder) == first })
	if rest[0] != '/' || first == "" || first[0] == '.' || files.Wildcard(first) == 0 || ours || among(topFolders, first) {
		a.unknown("$TMPDIR may be empty, and %s is then another path; write ${TMPDIR:-/tmp}", literal("$TMPDIR"+files.Unescape(rest)))
	}
}
