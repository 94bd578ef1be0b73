package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// guard is our own program, and guardVerbs are its commands that lift the guard.
const guard = "groundwall"

var guardVerbs = []string{"grants", "approvals", "hook"}

const (
	// interpreters run the code that they are given.
	interpreters = "sh bash dash zsh ksh fish csh tcsh nu pwsh powershell python pypy ipython node nodejs bun deno tsx ts-node " +
		"ruby irb perl php lua luajit Rscript R julia tclsh expect osascript elixir iex groovy jshell"
	// launchers run the commands that they are given, here or elsewhere.
	launchers = "sudo doas su pkexec runuser chroot nsenter unshare ssh mosh tmux screen script watch parallel flock at batch crontab " +
		"systemd-run launchctl busybox strace ltrace gdb lldb vi vim nvim emacs ed ex open xdg-open eval exec source . " +
		"npx bunx pnpx uvx pipx nix-shell concurrently nodemon hyperfine entr claude codex gemini " + guard
)

// tmuxLooks are the subcommands of tmux that run nothing, unless a later word does.
const tmuxLooks = "capture-pane has-session list-sessions list-windows list-panes"

func isInterpreter(name string) bool { return among(interpreters, family(name)) }

// takesCode reports whether an interpreter's arguments name no script or module,
// so that its code is on the command line or comes from its input.
func takesCode(args []word) bool {
	return len(args) == 0 || !args[0].known() || strings.HasPrefix(args[0].pattern, "/dev/") ||
		strings.HasPrefix(args[0].pattern, "-") && !among("-m -V --version --help --test", args[0].text())
}

// awaitsCommands reports whether a program will run whatever is typed into it.
func awaitsCommands(name string, args []word) bool {
	if !isInterpreter(name) {
		return false
	}
	for _, arg := range args {
		switch text := arg.text(); {
		case text == "-", text == "-i" && family(name) != "perl", text == "-s" && isShell(name):
			return true
		case !strings.HasPrefix(text, "-"), among("-v -V -h --version --help --test", text), codeOption().MatchString(text):
			return false
		}
	}
	return true
}

var codeOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-[cm]|^-[ep]\S{3}|^--(eval|print)`) })

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@./][\w@./:+-]*$`) })

// CheckGrant returns why a person cannot allow a command for good, or nil. The
// command is a program, perhaps with the words of a subcommand.
func CheckGrant(command string) error {
	words := strings.Fields(command)
	if len(words) == 0 {
		return errors.New("the command is empty")
	}
	for i, text := range words {
		if !plainWord().MatchString(text) && (i != 1 || text != "-m" || len(words) < 3) {
			return fmt.Errorf("%q is not the plain name of a program or a subcommand", text)
		}
	}
	r, length := findRunner(literals(words))
	script := len(words) > 2 && words[1] == "-m" || len(words) > 1 && strings.Contains(words[1], ".")
	switch name := family(words[0]); {
	case name == guard:
		return errors.New("no grant covers groundwall itself")
	case showsSecret(literals(words)):
		return fmt.Errorf("%s may show credentials, which no grant covers", command)
	case name == "tmux" && len(words) > 1 && among(tmuxLooks, words[1]):
	case r != nil && r.fetches && len(words) > length:
		return CheckGrant(strings.Join(words[length:], " "))
	case r != nil && r.fetches, among(launchers, name), isInterpreter(name) && !script && (len(words) == 1 || name != "bun" && name != "deno" || among("eval repl exec run", words[1])),
		len(words) > 1 && among("docker podman kubectl nerdctl", name) && slices.ContainsFunc(words, func(text string) bool { return among("run exec", text) }):
		return fmt.Errorf("%s runs whatever it is given, so no grant covers it", command)
	}
	return nil
}

func literals(texts []string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i] = literal(text)
	}
	return words
}

// subcommand returns the words with which a command starts, up to its first option or odd word.
func subcommand(command []word, most int) (texts []string) {
	for i, w := range command[:min(most, len(command))] {
		if !w.known() || !plainWord().MatchString(w.text()) && (i != 1 || !w.is("-m")) {
			break
		}
		texts = append(texts, w.text())
	}
	return texts
}

// showsSecret recognises commands such as "gh auth token" by their verbs.
func showsSecret(command []word) bool {
	verbs := subcommand(command, 4)
	return len(verbs) > 1 && slices.ContainsFunc(verbs[1:], func(verb string) bool {
		return !strings.ContainsAny(verb, "./") && credential().MatchString(strings.ReplaceAll(verb, "-", "_"))
	})
}

// granted returns the length of the grant that covers a command, or 0.
func (a *analysis) granted(command []word) int {
	if command[0].is("tmux") && slices.ContainsFunc(command, func(arg word) bool { return !arg.known() || strings.ContainsAny(arg.text(), ";(") }) {
		return 0
	}
	words := subcommand(command, 8)
	for _, grant := range a.grants {
		if want := strings.Fields(grant); len(want) > 0 && len(want) <= len(words) && slices.Equal(words[:len(want)], want) &&
			CheckGrant(grant) == nil && CheckGrant(strings.Join(words[:max(len(want), min(len(words), 4))], " ")) == nil {
			return len(want)
		}
	}
	return 0
}

// offer notes the narrowest grant that would let a command and its like run. It has at least the given number of words.
func (a *analysis) offer(command []word, least int) {
	depth := max(least, a.trust.depth(command), a.looks.depth(command))
	if isInterpreter(command[0].text()) {
		depth = max(depth, 2)
		if len(command) > 1 && command[1].is("-m") {
			depth = max(depth, 3)
		}
	}
	words := subcommand(command, depth)
	grant := strings.Join(words, " ")
	trial := analysis{grants: []string{grant}}
	if len(words) == depth && !a.trust.excepts(command) && !slices.Contains(strings.Split(words[0], "/"), "..") && trial.granted(command) > 0 {
		note(a, &a.facts.Grantable, grant)
	}
}
