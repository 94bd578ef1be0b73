package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// This file, and each use of analysis.former, keeps the answers of the first
// edition, so that the decisions of a stored policy replay. It must not change.

// Mended adds to the first edition's facts whatever else today's analysis finds of
// their kinds, and reports whether there was any. A policy that knows only those
// kinds still needs the first edition's, which cover what the newer kinds say.
func (f Facts) Mended(today Facts) (_ Facts, more bool) {
	more = slices.Contains([]bool{
		include(&f.Programs, today.Programs), include(&f.Accesses, today.Accesses), include(&f.Network, today.Network),
		include(&f.Processes, today.Processes), include(&f.Secrets, today.Secrets), include(&f.Unknown, today.Unknown),
	}, true)
	return f, more
}

// include appends the items that a list lacks, and reports whether there were any.
func include[T comparable](list *[]T, items []T) bool {
	has := make(map[T]bool, len(*list))
	for _, item := range *list {
		has[item] = true
	}
	lacking := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return has[item] })
	*list = append(slices.Clip(*list), lacking...)
	return len(lacking) > 0
}

func (a *analysis) formerStanding(name string, args []word) standing {
	return standing{trusted: !slices.Contains(strings.Split(name, "/"), "..") && slices.ContainsFunc(a.trust.entries, func(entry []string) bool {
		if ok, _ := path.Match(entry[0], name); !ok || len(entry) > len(args)+1 {
			return false
		}
		for i, want := range entry[1:] {
			if ok, _ := path.Match(want, args[i].text()); !ok || !args[i].known() {
				return false
			}
		}
		return true
	})}
}

func (a *analysis) formerGlance(name string, words []word, w world, trusted bool) {
	if !trusted && usesNetwork(name, words[1:]) {
		note(a, &a.facts.Network, name)
	} else if trusted {
		a.touch(w, files.Write, false, here)
	}
	if strings.Contains(words[0].pattern, "/") {
		a.touch(w, files.Read, false, words[0])
	}
	opOf := func(option string) files.Op {
		if name := strings.TrimLeft(option, "-"); name != option && slices.Contains(outputOptions, name) {
			return files.Write
		}
		return files.Read
	}
	op := files.Read
	for _, arg := range words[1:] {
		if option, value, ok := strings.Cut(arg.pattern, "="); ok && !strings.ContainsAny(option, "/ ") {
			arg.pattern, op = value, opOf(option)
		}
		if (!arg.opaque || trusted) && !strings.ContainsAny(arg.pattern, " \n") && !strings.Contains(arg.pattern, "://") && !strings.HasPrefix(arg.pattern, "-") {
			arg.pattern = strings.TrimPrefix(arg.pattern, "@")
			a.touch(w, op, false, arg)
		}
		op = opOf(arg.pattern)
	}
}
