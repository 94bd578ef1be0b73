package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// A Deed is a part of a command that cannot be taken back: it loses work, or publishes it.
type Deed struct {
	Kind string `json:"kind"`
	// Command is the program with its arguments, cut short if they are long.
	Command string `json:"command"`
	// Targets are what it singles out: paths, branches, a remote.
	Targets []string `json:"targets"`
	// IfExists is set where a name may be a branch or a path, or a file or a folder.
	// It is a deed only if this path exists.
	IfExists string `json:"if_exists,omitempty"`
}

// The kinds of deed.
const (
	deleteFiles     = "delete_files" // a folder, or all that a pattern matches
	discardChanges  = "discard_changes"
	cleanUntracked  = "clean_untracked"
	dropStash       = "drop_stash"
	clearStashes    = "clear_stashes"
	deleteRef       = "delete_ref" // or moves it by force
	deleteRemoteRef = "delete_remote_ref"
	removeWorktree  = "remove_worktree"
	amend           = "amend"
	rebase          = "rebase"
	dropCommits     = "drop_commits"
	expireHistory   = "expire_history"
	push            = "push"
	forcePush       = "force_push"
)

func (v *invocation) deed(kind string, targets ...word) { v.deedIf("", kind, targets...) }

func (v *invocation) deedIf(exists, kind string, targets ...word) {
	const longest = 60
	d := Deed{Kind: kind, Command: v.program, Targets: []string{}, IfExists: exists}
	for _, arg := range v.args[:min(len(v.args), 12)] {
		if text := arg.text(); len(text) <= longest && !strings.ContainsAny(text, " \n") {
			d.Command += " " + text
		} else {
			d.Command += " …"
		}
	}
	for _, target := range targets {
		d.Targets = append(d.Targets, target.text())
	}
	if key := [4]string{kind, d.Command, exists, strings.Join(d.Targets, "\x00")}; !v.seen[key] {
		v.seen[key] = true
		v.facts.Deeds = append(v.facts.Deeds, d)
	}
}

// destroy notes a deed if a path whose content goes is many files of work.
func (v *invocation) destroy(tree bool, names ...word) {
	for _, name := range names {
		access, err := files.At(files.Remove, v.world.dir, name.pattern)
		switch {
		case err != nil, !tree && !access.Glob, !v.isWork(access):
		case !access.Glob && path.Base(access.Path)[0] != '.' && fileEnding().MatchString(path.Ext(access.Path)):
			v.deedIf(access.Path+"/.", deleteFiles, name) // it is named like one file
		default:
			v.deed(deleteFiles, name)
		}
	}
}

// isWork reports whether an access may reach something in a work folder that is not disposable.
func (a *analysis) isWork(access files.Access) bool {
	return slices.ContainsFunc(a.work, func(folder string) bool {
		below, reaches := access.Below(folder)
		return reaches && !slices.ContainsFunc(below, func(segment string) bool {
			return slices.ContainsFunc(a.disposable, func(name string) bool { ok, _ := path.Match(name, segment); return ok })
		})
	})
}

// sweep notes a change that walks down from the top of a work folder, hidden folders included.
func (a *analysis) sweep(access files.Access) {
	if slices.ContainsFunc(a.work, func(folder string) bool {
		below, reaches := access.Below(folder)
		return reaches && (len(below) == 0 && access.Tree || len(below) > 0 && below[0] == "**")
	}) {
		access.Tree = access.Tree && !access.Glob || strings.HasSuffix(access.Path, "/**")
		note(a, &a.facts.Sweeps, access)
	}
}
