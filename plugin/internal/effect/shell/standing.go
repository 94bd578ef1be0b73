package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// A standing is what the lists of [Options] make of a command.
type standing struct {
	// trusted says that it may run, and looks that it changes nothing.
	trusted, looks bool
	// words is how many of its words the entry names.
	words int
}

// standingOf looks a command up. Its name may be a path, as it was written.
func (a *analysis) standingOf(name string, args []word, w world) standing {
	if a.former {
		return a.formerStanding(name, args)
	}
	written, command := append([]word{literal(name)}, args...), bare(name, args)
	interpreted := strings.Contains(name, "/") && isInterpreter(name) && takesCode(command[1:])
	switch {
	case a.trust.excepts(written), interpreted, family(name) == guard && len(args) > 0 && slices.Contains(guardVerbs, args[0].text()):
		return standing{}
	case slices.Contains(strings.Split(name, "/"), ".."), path.IsAbs(name):
		if local, ok := a.inWork(name, w); ok {
			return a.standingOf(local, args, w)
		} else if path.Clean(name) != name || !path.IsAbs(name) {
			return standing{}
		}
	}
	if n := max(a.looks.match(written), a.looks.match(command)); n > 0 && !a.looks.excepts(written) {
		return standing{true, true, n}
	}
	n := max(a.trust.match(written), a.trust.match(command), a.granted(command))
	return standing{trusted: n > 0, words: n}
}

// inWork returns a program's path from the top of the work folder that holds it.
func (a *analysis) inWork(name string, w world) (string, bool) {
	access, err := files.At(files.Read, w.dir, files.Escape(name))
	for _, folder := range a.work {
		if rest, ok := strings.CutPrefix(access.Path, folder+"/"); ok && err == nil && !access.Glob {
			return "./" + rest, true
		}
	}
	return "", false
}

// glance records what can be told of a program without a model: it works in
// its folder, and any argument may be a path that it reads or changes.
func (a *analysis) glance(words []word, w world, s standing) {
	changes := s.trusted && !s.looks
	if changes {
		a.touch(w, files.Write, false, here)
	} else if s.looks {
		a.touch(w, files.List, false, here)
	}
	if strings.Contains(words[0].pattern, "/") {
		a.touch(w, files.Read, false, words[0])
	}
	script := isInterpreter(words[0].text()) // its first operand is only read
	previous := ""
	for _, arg := range words[1:] {
		option := previous
		if previous = arg.pattern; !strings.HasPrefix(option, "-") || strings.Contains(option, "=") {
			option = ""
		}
		if name, value, ok := strings.Cut(arg.pattern, "="); ok && !strings.ContainsAny(name, "/ ") {
			option, arg.pattern = name, value
		}
		if arg.opaque && !s.trusted || strings.Contains(arg.pattern, "://") || strings.HasPrefix(arg.pattern, "-") || isProse(arg) ||
			slices.Contains(patternOptions, option) {
			continue
		}
		arg.pattern = strings.TrimPrefix(arg.pattern, "@") // curl -d @file, and response files
		switch name := strings.TrimLeft(option, "-"); {
		case strings.HasPrefix(name, "exclude"), strings.HasPrefix(name, "ignore"):
			a.touch(w, files.List, false, arg)
		case name != option && slices.Contains(outputOptions, name) && !s.looks:
			a.touch(w, files.Write, false, arg)
		case changes && !script && !slices.Contains(inputOptions, name):
			a.hand(w, arg)
		default:
			a.touch(w, files.Read, false, arg)
		}
		script = script && (option != "" || arg.is("run"))
	}
}

var (
	outputOptions  = strings.Fields("o out output outdir out-dir outDir outfile output-dir prefix target coverprofile junitxml C")
	patternOptions = strings.Fields("--grep --jq --testNamePattern -run -skip")
	inputOptions   = strings.Fields("I L isystem include sysroot cp classpath python interpreter")
)

// isProse tells a message or a pattern from a path that has blanks in it.
func isProse(arg word) bool {
	return strings.Contains(arg.pattern, "\n") ||
		strings.Contains(arg.pattern, " ") && !strings.HasPrefix(arg.pattern, "../") && (arg.pattern[0] != '/' || strings.Count(arg.pattern, "/") < 3)
}

// hand records a path that is given to a program which may change it.
func (a *analysis) hand(w world, name word) {
	if access, ok := a.touch(w, files.Read, false, name); ok {
		access.Op = files.Write
		note(a, &a.facts.Handed, access)
		if !strings.HasSuffix(access.Path, "/**") {
			a.sweep(access)
		}
	}
}

// usesNetwork recognises well-known clients, so that a refusal can name the
// effect. It permits nothing: they are unknown programs in any case.
func usesNetwork(name string, args []word) bool {
	clients := "curl wget nc ncat netcat socat ssh scp sftp rsync ftp telnet ping dig nslookup host http aria2c gh aws gcloud kubectl"
	installers := "npm pnpm yarn pip pip3 uv cargo gem go apt apt-get brew docker"
	verbs := "install i ci add get publish pull push update upgrade download"
	return among(clients, name) || among(installers, name) && len(args) > 0 && among(verbs, args[0].text())
}

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

// fetchesCode reports whether a command downloads what it runs, as go run does for a version.
func fetchesCode(command []word) bool {
	if len(command) < 3 || !command[0].is("go") || !command[1].is("run") {
		return false
	}
	for _, arg := range command[2:] {
		if text := arg.text(); strings.HasPrefix(text, ".") || strings.HasSuffix(text, ".go") && !strings.Contains(text, "@") {
			break
		} else if strings.Contains(text, "@") {
			return true
		}
	}
	return false
}

// githubValued are the options of gh api that take any text.
const githubValued = "-q --jq -t --template -H --header -p --preview -f --raw-field -F --field"

// githubActs reports whether a call of GitHub's API by gh may change something.
// A field makes it a POST, unless the method is given or it is a GraphQL query.
func githubActs(args []word) bool {
	var fields, get, graphql, mutation bool
	for i, arg := range args {
		text := arg.text()
		method, named := strings.CutPrefix(strings.Replace(text, "--method", "-X", 1), "-X")
		if method == "" && i+1 < len(args) {
			method = args[i+1].text()
		}
		switch {
		case arg.opaque, named && !strings.EqualFold(strings.TrimPrefix(method, "="), "GET"),
			strings.HasPrefix(text, "--input"), strings.HasPrefix(text, "--hostname"), strings.Contains(text, "=@"),
			strings.HasPrefix(text, "http") && !strings.HasPrefix(text, "https://api.github.com/"),
			strings.HasPrefix(text, "-i") && text != "-i", strings.Contains(strings.ToLower(text), "method-override"):
			return true
		case slices.ContainsFunc([]string{"-f", "-F", "--field", "--raw-field"}, func(option string) bool { return strings.HasPrefix(text, option) }):
			fields = true
		}
		if i > 0 && among(githubValued, args[i-1].text()) {
			named = false // it is that option's value
		}
		get, graphql, mutation = get || named, graphql || text == "graphql" && i == 0, mutation || strings.Contains(text, "mutation")
	}
	return fields && !get && (!graphql || mutation)
}
