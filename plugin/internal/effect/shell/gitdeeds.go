package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// gitDeeds find what each subcommand of git loses or publishes.
var gitDeeds = map[string]func(*invocation){
	"checkout": checkout,
	"switch": func(v *invocation) {
		v.deedWhen(v.flag("f", "force", "discard-changes"), discardChanges)
		v.deedWhen(v.flag("C", "force-create"), deleteRef, v.operands[:min(1, len(v.operands))]...)
	},
	"restore": func(v *invocation) { v.deedWhen(!indexOnly(v), discardChanges, somePaths(v.operands)...) },
	"reset":   reset,
	"rm": func(v *invocation) {
		v.deedWhen(v.flag("f", "force") && !indexOnly(v), discardChanges, somePaths(v.operands)...)
	},
	"mv": func(v *invocation) { v.deedWhen(v.flag("f", "force"), discardChanges, v.operands...) },
	"apply": func(v *invocation) {
		v.deedWhen(v.flag("R", "reverse") && (!v.surely("check", "stat") || v.flag("apply")), discardChanges)
	},
	"clean": func(v *invocation) {
		kept := slices.ContainsFunc(orHere(v.operands), func(name word) bool {
			access, err := files.At(files.Remove, v.world.dir, name.pattern)
			return err != nil || len(v.work) == 0 || v.isWork(access)
		})
		targets := somePaths(v.operands)
		if v.has("x", "X") {
			targets = append(targets, literal("ignored"))
		}
		v.deedWhen(!v.surely("n", "dry-run") && kept, cleanUntracked, targets...)
	},
	"stash": func(v *invocation) {
		v.deedWhen(v.verb("drop"), dropStash, v.operands[min(1, len(v.operands)):]...)
		v.deedWhen(v.verb("clear"), clearStashes)
	},
	"branch": func(v *invocation) {
		forced := v.has("D", "M", "C") || v.flag("f", "force")
		names := v.operands
		if !v.has("D") && !v.flag("d", "delete") && len(names) > 1 {
			if names = names[:1]; v.has("M", "C", "m", "c") {
				names = v.operands[1:]
			}
		}
		v.deedWhen(forced, deleteRef, names...)
	},
	"tag": func(v *invocation) {
		v.deedWhen(v.flag("d", "delete"), deleteRef, v.operands...)
		v.deedWhen(v.flag("f", "force"), deleteRef, v.operands[:min(1, len(v.operands))]...)
	},
	"worktree": func(v *invocation) {
		v.deedWhen(v.verb("remove") && v.flag("f", "force"), removeWorktree, v.operands[min(1, len(v.operands)):]...)
		v.deedWhen(v.has("B"), deleteRef, v.given["B"]...)
	},
	"submodule": func(v *invocation) { v.deedWhen(v.flag("f", "force"), discardChanges) },
	"commit":    func(v *invocation) { v.deedWhen(v.flag("amend"), amend) },
	"rebase": func(v *invocation) {
		v.deedWhen(!v.surely("continue", "abort", "quit", "show-current-patch"), rebase)
	},
	"reflog": func(v *invocation) { v.deedWhen(v.verb("expire") || v.verb("delete") || v.verb("drop"), expireHistory) },
	"gc":     func(v *invocation) { v.deedWhen(v.flag("prune"), expireHistory) },
	"fetch":  fetch,
	"pull":   fetch,
	"push":   pushes,
}

func (v *invocation) deedWhen(so bool, kind string, targets ...word) {
	if so {
		v.deed(kind, targets...)
	}
}

// flag reports whether one of some options is given. Git takes any beginning of a long name for it.
func (v *invocation) flag(names ...string) bool {
	for given := range v.given {
		start, long := strings.CutPrefix(given, "--")
		if slices.ContainsFunc(names, func(name string) bool {
			return name == given || long && len(name) > 1 && strings.HasPrefix(name, start)
		}) {
			return true
		}
	}
	return false
}

// surely is [invocation.flag] for an option that makes a subcommand harmless. It
// must be written out, be no other option's value, and not be taken back by --no-.
func (v *invocation) surely(names ...string) bool {
	return !v.blurred && slices.ContainsFunc(names, func(name string) bool { return v.has(name, "--"+name) }) &&
		!slices.ContainsFunc(names, func(name string) bool { return len(name) > 1 && v.flag("no-"+name) })
}

// verb reports whether the first operand may be name.
func (v *invocation) verb(name string) bool {
	return len(v.operands) > 0 && (v.operands[0].is(name) || !v.operands[0].known())
}

// indexOnly reports whether a subcommand leaves the files that it names as they are.
func indexOnly(v *invocation) bool {
	switch v.name {
	case "git rm":
		return v.has("--cached") && !v.flag("no-cached")
	case "git restore":
		return v.has("S", "--staged") && !v.flag("W", "worktree", "no-staged")
	}
	return v.name == "git reset" && !v.flag("hard", "merge", "keep")
}

// somePaths leaves out the names that stand for everything.
func somePaths(names []word) []word {
	return slices.DeleteFunc(slices.Clone(names), func(name word) bool { return among(". ./ :/ *", name.text()) })
}

// afterDashes returns the operands that follow "--", and whether there is one.
func (v *invocation) afterDashes() ([]word, bool) {
	i := slices.IndexFunc(v.args, func(arg word) bool { return arg.is("--") })
	return v.args[i+1:], i >= 0 && i+1 < len(v.args)
}

// fileEnding tells main.go from v1.2.
var fileEnding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\.[A-Za-z][A-Za-z\d]+$|^\.[a-w]$`) })

// checkout switches branches, or overwrites the paths that it is given.
func checkout(v *invocation) {
	v.deedWhen(v.has("B"), deleteRef, v.given["B"]...)
	paths, marked := v.afterDashes()
	switch {
	case marked:
		v.deed(discardChanges, somePaths(paths)...)
	case v.flag("f", "force", "p", "patch"):
		v.deed(discardChanges)
	case len(v.operands) == 0 || v.has("b", "B") || v.surely("detach", "orphan", "t", "track"):
	case len(v.operands) > 1:
		v.deed(discardChanges, somePaths(v.operands[1:])...)
		v.perhapsPath(v.operands[0])
	default:
		v.perhapsPath(v.operands[0])
	}
}

// perhapsPath notes that checkout discards the changes to name, unless that is a revision.
func (v *invocation) perhapsPath(name word) {
	text := name.text()
	access, err := files.At(files.Write, v.world.dir, name.pattern)
	switch {
	case name.pattern == revision.pattern:
	case err != nil, !name.known(), strings.ContainsAny(text, "*?[:"), strings.HasPrefix(text, "."), strings.HasPrefix(text, "/"),
		strings.HasSuffix(text, "/"), fileEnding().MatchString(path.Ext(text)), access.Glob:
		v.deed(discardChanges, somePaths([]word{name})...)
	default:
		v.deedIf(access.Path, discardChanges, name)
	}
}

var surelyRevision = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[~^]|@\{|^[0-9a-f]{7,}$|^(origin|upstream|refs)/|^(main|master|develop|trunk)$|_HEAD$`)
})

// reset discards changes, moves the branch, or only unstages.
func reset(v *invocation) {
	var commit []word
	if _, paths := v.afterDashes(); len(v.operands) == 1 && !paths && !v.operands[0].is("HEAD") {
		commit = v.operands
	}
	switch {
	case v.flag("hard", "merge"):
		v.deed(discardChanges, commit...)
	case commit != nil && (v.flag("soft", "mixed", "keep") || !commit[0].known() || surelyRevision().MatchString(commit[0].text())):
		v.deed(dropCommits, commit...)
	}
}

// fetch can overwrite a local branch.
func fetch(v *invocation) {
	for _, spec := range v.operands[min(1, len(v.operands)):] {
		_, local, ok := strings.Cut(spec.pattern, ":")
		forced := strings.HasPrefix(spec.pattern, "+") || v.flag("f", "force")
		v.deedWhen(ok && forced && !strings.HasPrefix(local, "refs/remotes/"), deleteRef, word{pattern: local})
	}
}

const trunks = "main master develop trunk"

// pushes singles out whatever sends more, or elsewhere, than a plain push.
func pushes(v *invocation) {
	if v.surely("n", "dry-run") && !v.flag("o", "push-option", "repo") && (len(v.operands) == 0 || v.operands[0].is("origin")) {
		return
	}
	kind := push
	targets := slices.Clone(v.given["--repo"])
	if v.flag("f", "force", "force-with-lease", "mirror", "prune") {
		kind = forcePush
	}
	for _, option := range []string{"all", "branches", "tags", "mirror", "prune"} {
		if v.flag(option) {
			targets = append(targets, literal(option))
		}
	}
	deleted := 0
	for i, operand := range v.operands {
		source, remote, mapped := strings.Cut(operand.pattern, ":")
		switch {
		case i == 0 && !operand.is("origin"):
			targets = append(targets, operand)
		case i == 0:
		case v.flag("d", "delete"):
			v.deed(deleteRemoteRef, operand)
			deleted++
		case mapped && strings.Trim(source, "+") == "":
			v.deed(deleteRemoteRef, word{pattern: remote})
			deleted++
		case mapped:
			targets = append(targets, word{pattern: remote})
		}
		if strings.HasPrefix(source, "+") {
			kind = forcePush
		}
		if name := strings.TrimPrefix(source, "+"); kind == forcePush && !mapped && among(trunks, path.Base(name)) {
			targets = append(targets, word{pattern: name})
		}
	}
	v.deedWhen(deleted == 0 || deleted < len(v.operands)-1 || len(targets) > 0, kind, targets...)
}

// revision is what git prints for a commit, a branch or a tag: one word that starts with no dot or dash.
var revision = word{pattern: "[^.]*"}

// printsRevision knows when the output of a subcommand is one revision.
func printsRevision(v *invocation) {
	plain := !slices.ContainsFunc(v.operands, func(name word) bool {
		return !name.known() || strings.ContainsAny(name.text(), ".: ") || strings.HasPrefix(name.text(), "/")
	})
	switch {
	case v.name == "git merge-base" && v.only("--fork-point"),
		v.name == "git describe" && v.only("--tags", "--abbrev", "--always"),
		v.name == "git branch" && v.has("--show-current") && len(v.given) == 1,
		v.name == "git rev-parse" && len(v.operands) == 1 && plain && v.only("--short", "--verify", "--abbrev-ref", "q"):
		v.out = exactly(revision)
	}
}
