package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// Git is taken to work on the repository of its working folder, whose
// configuration and hooks are trusted. So a contract should keep .git read-only,
// and the model refuses the ways in which git itself changes them.

var gitOptions = lazy("+ C= c= P,no-pager no-optional-locks literal-pathspecs no-replace-objects v")

// gitRisks are options that mean the same to every subcommand that has them.
const gitRisks = "* % output> ext-diff! exec! upload-pack! receive-pack! template! separate-git-dir! pathspec-from-file! " +
	"open-files-in-pager! unsafe-paths! recurse-submodules! exclude-from< orderfile! "

const gitLogOptions = "O< S= G= L= n,max-count= grep= author= committer= since= until= after= before= format? pretty? date= " +
	"exclude= color? stat? text no-index"

const gitCommitOptions = "m,message= F,file< author= date= strategy! strategy-option= X= cleanup= "

type gitCommand struct {
	op      files.Op // on the working folder
	options func() *grammar
	then    func(*invocation)
}

var gitCommands = func() map[string]gitCommand {
	all := map[string]gitCommand{}
	add := func(names string, op files.Op, options string, then func(*invocation)) {
		for name := range strings.FieldsSeq(names) {
			all[name] = gitCommand{op, lazy(gitRisks + options), then}
		}
	}
	add("status rev-parse describe merge-base show-ref for-each-ref count-objects check-ignore ls-tree name-rev version", files.List, "format= sort=", nothing)
	add("ls-files", files.List, "X< x,exclude=", listTracked)
	add("diff log show shortlog whatchanged rev-list diff-tree diff-index diff-files range-diff cherry cat-file", files.Read, gitLogOptions, gitReads)
	add("blame annotate", files.Read, "L= S< contents< ignore-rev= ignore-revs-file<", gitReads)
	add("grep", files.Read, "O! e= f< A= B= C= m= no-index", func(v *invocation) {
		if !v.has("e", "f") && len(v.operands) > 0 && !v.operands[0].many {
			v.operands = v.operands[1:]
		}
		gitReads(v)
	})
	add("add stage", files.Write, "", gitReads)
	add("commit", files.Write, gitCommitOptions+"t< C= c= fixup= squash= trailer=", gitReads)
	add("merge cherry-pick revert", files.Write, gitCommitOptions, strategies)
	add("rebase", files.Write, "x! s! strategy! strategy-option= X= onto=", nothing)
	add("tag notes", files.Write, "m,message= F,file< format= sort=", nothing)
	add("branch switch reflog gc fsck", files.Write, "format= sort=", nothing)
	add("stash", files.Write, "m,message=", gitWrites)
	add("checkout restore reset rm mv", files.Write, "b= B= s,source=", gitWrites)
	add("clean", files.Write, "e,exclude= n,dry-run", func(v *invocation) {
		if !v.has("n") || !v.former && !v.surely("n", "dry-run") {
			v.fill(true, orHere(v.operands)...)
		}
	})
	add("init", files.List, "b,initial-branch= bare!", func(v *invocation) { v.change(false, orHere(v.operands)...) })
	add("apply am", files.Write, "directory! build-fake-ancestor> exclude= include=", func(v *invocation) { reads(v); v.applies() })
	add("format-patch", files.Write, "o,output-directory> signature-file< O<", nothing)
	add("archive", files.Read, "o> remote! format= prefix= add-file<", gitReads)
	add("worktree", files.Write, "b= B= reason=", func(v *invocation) { v.change(false, v.operands[min(1, len(v.operands)):]...) })
	add("bisect", files.Write, "", subcommands("start", "good", "bad", "new", "old", "skip", "reset", "log"))
	add("remote", files.Read, "v,verbose", remote)
	add("submodule", files.Read, "", func(v *invocation) {
		if len(v.operands) > 0 && !v.operands[0].is("status") {
			v.network("git submodule")
			subcommands("update", "init", "sync")(v)
		}
	})
	add("config", files.Read, "global system f,file! blob! e,edit! l,list get get-all get-regexp type= default=", gitConfig)
	add("fetch pull push ls-remote", files.Write, "s! strategy!", func(v *invocation) { v.network(v.name); lists(v) })
	add("clone", files.Write, "u! c,config! b,branch= depth= o,origin= reference<", func(v *invocation) {
		v.network(v.name)
		lists(v)
		v.change(false, v.operands[min(1, len(v.operands)):]...)
	})
	return all
}()

func git(v *invocation, args []word) {
	v.parse(gitOptions(), args)
	for _, folder := range v.given["C"] {
		v.world = v.enter(v.world, folder)
	}
	for _, setting := range v.given["c"] {
		key, value, _ := strings.Cut(setting.pattern, "=")
		v.setting(key, word{pattern: value, opaque: setting.opaque})
	}
	if len(v.operands) == 0 {
		return
	}
	name, args := v.operands[0], v.operands[1:]
	command, ok := gitCommands[name.text()]
	if !ok || !name.known() {
		if slices.Contains([]string{"send-email", "svn", "lfs", "daemon", "fetch-pack", "send-pack", "request-pull"}, name.text()) {
			v.network("git " + name.text())
		}
		v.refuse(name)
		return
	}
	if v.name += " " + name.text(); len(v.given) > 0 && !v.former { // lists name it without git's own options
		v.trusted = v.trusted || v.standingOf("git", v.operands, v.world).trusted
	}
	v.parse(command.options(), args)
	if command.op == files.Write && onlyLists(v) && !v.former {
		command.op = files.List
	}
	v.use(command.op, false, here)
	command.then(v)
	if deeds := gitDeeds[name.text()]; deeds != nil && (!v.has("help") || len(v.given) > 1) {
		deeds(v)
	}
	if !v.former {
		printsRevision(v)
	}
}

// onlyLists reports whether a subcommand that can change things is asked only to show them.
func onlyLists(v *invocation) bool {
	switch v.name {
	case "git branch", "git tag":
		return len(v.operands) == 0 && v.only("a", "r", "v", "l", "format", "sort", "--all", "--list", "--show-current")
	case "git stash", "git worktree":
		return len(v.operands) == 1 && v.operands[0].is("list")
	}
	return false
}

// gitPaths returns the operands as paths. A revision reads as a harmless
// relative path; rev:path and :(magic)path give the path too.
func gitPaths(v *invocation) []word {
	var paths []word
	for _, operand := range v.operands {
		paths = append(paths, operand)
		if i := strings.LastIndexAny(operand.pattern, ":)"); i >= 0 && !strings.HasPrefix(operand.pattern[i+1:], "!") {
			operand.pattern = "./" + operand.pattern[i+1:]
			paths = append(paths, operand)
		}
		if text := operand.text(); operand.known() && strings.ContainsAny(text, "*?") && !strings.HasPrefix(text, ":") {
			paths = append(paths, glob(text)) // git matches wildcards itself
		}
	}
	return paths
}

func gitReads(v *invocation) {
	v.use(files.Read, v.has("no-index"), gitPaths(v)...)
	if v.name == "git diff" && v.has("--name-only") && v.only("--name-only", "--cached", "--staged", "--diff-filter") {
		v.out.lines = []word{here.below()}
	}
}

func gitWrites(v *invocation) {
	switch {
	case v.former:
		v.use(files.Write, false, gitPaths(v)...)
	case indexOnly(v):
		v.use(files.List, false, gitPaths(v)...)
	case v.name == "git rm":
		v.change(v.has("r"), gitPaths(v)...)
		for _, name := range v.operands {
			if text := name.text(); name.known() && strings.HasPrefix(text, "*") { // to git, * crosses folders
				v.change(false, here.below().join(literal("/")).join(glob(text)))
			}
		}
	case v.name == "git mv" && len(v.operands) > 0:
		v.fill(true, v.operands[:len(v.operands)-1]...)
		v.fill(false, gitPaths(v)...)
	default:
		v.fill(false, gitPaths(v)...)
		for _, name := range v.operands {
			if base := name.base().text(); strings.HasPrefix(base, ".") && strings.Trim(base, ".") != "" { // a hidden folder holds settings
				v.fill(true, name)
			}
		}
	}
}

func listTracked(v *invocation) {
	if lists(v); v.only("z", "m", "o", "--others", "--modified", "--exclude-standard") {
		for _, operand := range orHere(v.operands) {
			if strings.Contains(operand.pattern, `\`) && !strings.Contains(operand.pattern, "..") && operand.pattern[0] != ':' {
				operand = here
			}
			v.out.lines = append(v.out.lines, operand.below())
		}
	}
}

// strategies refuses -s where it names a program, git-merge-NAME.
func strategies(v *invocation) {
	if v.name == "git merge" && v.has("s") {
		v.refuse("-s")
	}
}

func subcommands(names ...string) func(*invocation) {
	return func(v *invocation) {
		if len(v.operands) > 0 && (!v.operands[0].known() || !slices.Contains(names, v.operands[0].text())) {
			v.refuse(v.operands[0])
		}
	}
}

// remote counts changing where a later push goes as use of the network.
func remote(v *invocation) {
	if len(v.operands) > 0 && !v.operands[0].is("get-url") {
		v.network("git remote " + v.operands[0].text())
	}
}

func gitConfig(v *invocation) {
	operands := v.operands
	if len(operands) > 0 && operands[0].is("set") {
		operands = operands[1:]
	}
	shows := v.has("l", "get", "get-all", "get-regexp")
	if !v.former {
		shows = v.surely("l", "list", "get", "get-all", "get-regexp") && !v.flag("comment", "value")
	}
	if shows || len(operands) > 0 && (operands[0].is("get") || operands[0].is("list")) ||
		len(operands) == 1 && operands[0].known() && v.only("global", "system", "--local") {
		return
	}
	if len(operands) == 0 || !operands[0].known() || !v.only("global", "system", "--local", "--add", "--unset", "--bool", "type") {
		v.refuse("with these arguments")
		return
	}
	v.setting(operands[0].text(), operands[min(1, len(operands)-1)])
	v.change(false, here)
	if v.has("system") {
		v.change(false, literal("/etc/gitconfig"))
	}
	if v.has("global") {
		v.change(false, v.lookup("HOME", v.world).join(literal("/.gitconfig")))
	}
}

var gitSettings = strings.Fields(`user.name user.email init.defaultbranch core.autocrlf core.eol core.filemode core.quotepath
	core.ignorecase core.abbrev commit.gpgsign tag.gpgsign pull.rebase pull.ff merge.ff merge.conflictstyle push.default
	push.autosetupremote fetch.prune rebase.autosquash rebase.autostash diff.renames diff.algorithm log.date log.decorate`)

// setting permits the configuration keys that name no program and no file.
func (v *invocation) setting(key string, value word) {
	key = strings.ToLower(key)
	inert := (key == "core.pager" || key == "core.editor") && (value.is("cat") || value.is("true") || value.is(""))
	if !inert && !slices.Contains(gitSettings, key) && !strings.HasPrefix(key, "color.") && !strings.HasPrefix(key, "advice.") {
		v.unknown("git's setting %s may name a program or a file", key)
	}
}
