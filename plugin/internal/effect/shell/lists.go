package shell

import (
	"path"
	"slices"
	"strings"
)

// A list names commands by their first words, such as "npm test".
//
// A word may have alternatives, split by |, and wildcards: * stays within one
// folder, ** does not, and neither starts an option or a URL. A last word of $
// says that only options may follow. An entry that starts with ! is an
// exception, whose later words may stand anywhere among the arguments.
type list struct{ entries, exceptions [][]string }

func newList(entries []string) (l list) {
	for _, entry := range entries {
		entry, exception := strings.CutPrefix(entry, "!")
		switch words := strings.Fields(entry); {
		case len(words) == 0:
		case exception:
			l.exceptions = append(l.exceptions, words)
		default:
			l.entries = append(l.entries, words)
		}
	}
	return l
}

// match returns how many of a command's words the longest entry for it has, or 0.
func (l list) match(command []word) (length int) {
	for _, entry := range l.entries {
		n := shared(entry, command)
		closed := n == len(entry)-1 && entry[n] == "$" && !slices.ContainsFunc(command[n:], func(arg word) bool { return !looksLikeOption(arg) })
		if n == len(entry) || closed {
			length = max(length, n)
		}
	}
	return length
}

// excepts reports whether an exception covers the command.
func (l list) excepts(command []word) bool {
	return slices.ContainsFunc(l.exceptions, func(entry []string) bool {
		if !fits(entry[0], command[0].text()) {
			return false
		}
		wanted := entry[1:]
		for _, arg := range command[1:] {
			if len(wanted) > 0 && fits(wanted[0], arg.text()) {
				wanted = wanted[1:]
			}
		}
		return len(wanted) == 0
	})
}

// depth returns how many of a command's words it takes to tell it from the
// entries: 3 for "gh pr merge" beside "gh pr view", and 1 for a program that has none.
func (l list) depth(command []word) int {
	depth := 1
	for _, entry := range l.entries {
		if n := shared(entry, command); n < len(entry) && entry[0] != "*" && entry[n] != "$" {
			depth = max(depth, n+1)
		} else if n < len(entry) && entry[0] != "*" {
			depth = max(depth, n)
		}
	}
	return depth
}

// shared counts the words with which both an entry and a command start.
func shared(entry []string, command []word) (n int) {
	for n < min(len(entry), len(command)) && entry[n] != "$" && command[n].known() && fits(entry[n], command[n].text()) {
		n++
	}
	return n
}

func fits(pattern, text string) bool {
	for want := range strings.SplitSeq(pattern, "|") {
		have := text
		switch {
		case want == have:
			return true
		case !strings.ContainsAny(want, `*?[\`), strings.HasPrefix(have, "-") != strings.HasPrefix(want, "-"), strings.Contains(have, "://"):
			continue
		case strings.Contains(want, "**"):
			want, have = strings.ReplaceAll(want, "/", "\x00"), strings.ReplaceAll(have, "/", "\x00")
		}
		if ok, _ := path.Match(want, have); ok {
			return true
		}
	}
	return false
}

// leadingOptions are those that a program takes before its subcommand or
// script, and that run nothing. One that ends in = has a value.
var leadingOptions = map[string]string{
	"npm":     "-s --silent -w= --workspace= --workspaces -ws --prefix=",
	"pnpm":    "-s --silent -r --recursive -w --workspace-root -F= --filter= -C= --dir= --parallel --stream",
	"yarn":    "-s --silent --cwd= workspace=",
	"bun":     "--bun --silent --watch --hot --check -F= --filter= --cwd=",
	"cargo":   "-q --quiet -v --locked --offline --frozen +stable +beta +nightly",
	"go":      "-C=",
	"gh":      "-R= --repo=",
	"mvn":     "-q --quiet -B --batch-mode -o --offline -pl= -am -f= -ntp",
	"gradle":  "-q --quiet --offline --no-daemon -p=",
	"kubectl": "-n= --namespace= --context=",
	"python":  "-u -B -I -E -s -O -W= -X=",
	"node":    "--check -c --no-warnings --enable-source-maps --experimental-strip-types --experimental-vm-modules --max-old-space-size= --watch",
	"bash":    "-n -x -e -u",
	"sh":      "-n -x -e -u",
}

// bare returns a command without its leading options, as lists name it.
func bare(name string, args []word) []word {
	options := strings.Fields(leadingOptions[family(name)])
	for len(args) > 0 && args[0].known() {
		option, _, attached := strings.Cut(args[0].text(), "=")
		switch valued := slices.Contains(options, option+"="); {
		case valued && !attached && len(args) > 1 && args[1].known():
			args = args[2:]
		case valued && attached, slices.Contains(options, args[0].text()):
			args = args[1:]
		default:
			return append([]word{literal(name)}, args...)
		}
	}
	return append([]word{literal(name)}, args...)
}

// family returns a program's name without its folder and version: python for .venv/bin/python3.12.
func family(name string) string { return strings.TrimRight(path.Base(name), "0123456789.") }
