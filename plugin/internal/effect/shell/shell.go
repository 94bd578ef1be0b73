// Package shell says what a Bash command can do, without running it.
//
// [Analyze] parses the command and interprets it over patterns instead of
// strings. It follows every branch, since any cd can fail and any test can go
// either way, and it knows the options of common programs (see programs.go).
// Whatever it cannot follow is listed in [Facts.Unknown]: the other facts are
// complete only when that list is empty.
//
// It assumes that programs are what their names say, that the shell starts
// with default options and no aliases, and that no existing file's name starts
// with a dash or holds a word such as "..". It reports a command that would
// make such a name as unknown.
package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// Limits of the analysis. Past any of them a command is unknown.
const (
	maxCommand   = 256 << 10 // bytes, here-documents included
	maxDepth     = 64        // nested commands
	maxWorlds    = 64        // distinct states at one point of the command
	maxFields    = 1024      // words after expanding one word
	maxParts     = 256       // quoted pieces, expansions or braces in one word
	maxVariables = 256
	maxScript    = 16 << 10 // bytes of a script for sed or awk
	maxSteps     = 20_000   // commands, words and paths interpreted
	bytesPerStep = 256      // a long word counts as several steps
)

// Options say where a command starts, and which programs need no analysis.
type Options struct {
	files.Base
	// Temp is the value of $TMPDIR, if it is known.
	Temp string `json:"temp"`

	// These name commands by their first words, as a [list] does. Those in Trust
	// are taken at their word, those in Looks change nothing either, and those in
	// Runners only run the command that follows.
	Trust   []string `json:"trust"`
	Looks   []string `json:"looks"`
	Runners []string `json:"runners"`
	// Granted are further commands to trust, each of which passes [CheckGrant].
	Granted []string `json:"granted"`

	// Work lists the folders that hold the user's work, and Disposable the names
	// of what can be made again there, such as node_modules and *.o.
	Work       []string `json:"work"`
	Disposable []string `json:"disposable"`

	// Former asks for the answers of the first edition, which stored policies expect.
	Former bool `json:"-"`
}

// Facts are everything that a command can do.
type Facts struct {
	Programs []Program      `json:"programs"`
	Accesses []files.Access `json:"accesses"`
	// Handed are the paths given to trusted programs, which may change them.
	Handed []files.Access `json:"handed"`
	// Sweeps are the changes that walk down from the top of a work folder. One
	// with Tree takes every name that it meets.
	Sweeps []files.Access `json:"sweeps"`
	Deeds  []Deed         `json:"deeds"`
	// Grantable are the grants that would let untrusted commands run.
	Grantable []string `json:"grantable"`
	// Interactive names the programs that will run what is typed into them.
	Interactive []string `json:"interactive"`
	// Network and Processes name what uses the network, and what outlives the
	// command or signals other processes.
	Network   []string `json:"network"`
	Processes []string `json:"processes"`
	// Secrets names the environment variables read that may hold credentials;
	// "*" is the whole environment.
	Secrets []string `json:"secrets"`
	// Unknown says, in sentences, what could not be analysed.
	Unknown []string `json:"unknown"`
	// Subcommands are the programs with the plain words that follow them: "gh pr merge".
	Subcommands []string `json:"-"`
}

// A Program is one that the command runs. Group is "builtin" for the shell's
// own, "trusted" for one that [Options] list, and "" for one we do not know.
type Program struct {
	Name  string `json:"name"`
	Group string `json:"group"`
}

// Analyze returns the facts of a command line or script.
func Analyze(command string, options Options) Facts {
	a, start := begin(options)
	a.script(command, syntax.LangBash, start)
	return a.facts
}

// AnalyzeArgv returns the facts of a program that is started without a shell.
func AnalyzeArgv(argv []string, options Options) Facts {
	a, start := begin(options)
	if len(argv) == 0 {
		a.unknown("the command is empty")
		return a.facts
	}
	a.descend()
	a.run(literals(argv), start, stream{})
	return a.facts
}

type analysis struct {
	facts  Facts
	former bool

	base                     files.Base
	temp                     string
	trust, looks, runners    list
	grants, work, disposable []string

	seen  map[any]bool
	depth int
	steps int
	// sharing counts the enclosing commands whose parts share an input with known lines.
	sharing int
	jumps   []world // where break and continue left the innermost loop
}

func begin(options Options) (*analysis, world) {
	a := &analysis{
		facts: Facts{
			Programs: []Program{}, Accesses: []files.Access{}, Handed: []files.Access{}, Sweeps: []files.Access{}, Deeds: []Deed{},
			Grantable: []string{}, Interactive: []string{}, Network: []string{}, Processes: []string{}, Secrets: []string{}, Unknown: []string{},
		},
		former: options.Former, base: options.Base, temp: cmp.Or(options.Temp, assumedTemp),
		trust: newList(options.Trust), looks: newList(options.Looks), runners: newList(options.Runners),
		grants: options.Granted, disposable: options.Disposable,
		seen: map[any]bool{},
	}
	for _, folder := range options.Work {
		if access, err := options.Name(files.List, folder); err != nil {
			a.unknown("the work folder is not clear: %v", err)
		} else {
			a.work = append(a.work, access.Path)
		}
	}
	return a, world{dir: files.Escape(options.Directory)}
}

func (a *analysis) script(text string, dialect syntax.LangVariant, w world) {
	switch {
	case len(text) > maxCommand:
		a.unknown("the command is longer than %d bytes", maxCommand)
	case strings.ContainsAny(text, "\x00\r"):
		// The parser and the shell disagree on where such a line ends.
		a.unknown("the command has a NUL or a carriage return")
	case a.spend(len(text)):
		file, err := parse(text, dialect)
		if err != nil {
			a.unknown("the command does not parse: %v", err)
			return
		}
		a.list(file.Stmts, []world{w}, stream{})
	}
}

// note adds an item to one of the facts, once.
func note[T comparable](a *analysis, list *[]T, item T) {
	if key := [2]any{list, item}; !a.seen[key] {
		a.seen[key] = true
		*list = append(*list, item)
	}
}

func (a *analysis) unknown(format string, args ...any) {
	const most, longest = 8, 240
	if len(a.facts.Unknown) < most {
		note(a, &a.facts.Unknown, fmt.Sprintf("%.*s", longest, fmt.Sprintf(format, args...)))
	}
}

// spend counts one step over some bytes, and reports whether the analysis may go on.
func (a *analysis) spend(size int) bool {
	if a.steps += 1 + size/bytesPerStep; a.steps > maxSteps {
		a.unknown("the command takes more than %d steps to follow", maxSteps)
		return false
	}
	return true
}

// descend goes one level down, if it may. The command itself is not a level.
func (a *analysis) descend() bool {
	if a.depth > maxDepth {
		a.unknown("the command is nested more than %d levels deep", maxDepth)
		return false
	}
	a.depth++
	return true
}

func (a *analysis) ascend() { a.depth-- }

var (
	sinks   = []string{"/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2"}
	sources = []string{"/dev/stdin", "/dev/fd/0", "/dev/zero", "/dev/random", "/dev/urandom"}
)

// touch records an access to the path that a word names, if it names one.
func (a *analysis) touch(w world, op files.Op, tree bool, name word) (_ files.Access, ok bool) {
	access, ok := a.reach(w, op, tree, name)
	if ok && (op == files.Write || op == files.Remove) {
		a.sweep(access)
	}
	return access, ok
}

// reach is touch for a program that chooses names of its own below the path, as tar does.
func (a *analysis) reach(w world, op files.Op, tree bool, name word) (none files.Access, ok bool) {
	if name.pipe || name.known() && name.pattern == "" || !a.spend(len(name.pattern)) {
		return none, false
	}
	if name.opaque {
		a.unknown("the path %s depends on a value that is not known before the command runs", name)
		return none, false
	}
	access, err := files.At(op, w.dir, name.pattern)
	if err != nil {
		a.unknown("%v", err)
		return none, false
	}
	access.Tree = tree
	changes := op == files.Write || op == files.Remove
	switch {
	case op != files.Remove && slices.Contains(sinks, access.Path), !changes && slices.Contains(sources, access.Path):
		return none, false
	case op == files.Write && hazardous(access.Path, access.Glob):
		a.unknown("a wildcard could later turn the name %s into an option or another path", name)
	}
	a.checkTemp(name)
	note(a, &a.facts.Accesses, access)
	return access, true
}

var unquoted = strings.NewReplacer(`"`, "", "'", "", `\`, "")

// hazardous reports whether a path could be misread after globbing or word
// splitting. "My notes - draft" is not.
func hazardous(path string, glob bool) bool {
	for segment := range strings.SplitSeq(path, "/") {
		segment = unquoted.Replace(segment) // as by xargs
		for i, piece := range strings.Fields(segment) {
			if piece == ".." || !glob && piece[0] == '.' && strings.ContainsAny(piece, "*?[") || piece[0] == '-' && piece != "-" || i > 0 && piece[0] == '.' {
				return true
			}
		}
		if strings.TrimSpace(segment) != segment || strings.Contains(segment, "\n") {
			return true
		}
	}
	return false
}
