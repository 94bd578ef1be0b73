package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// A runner is a program that prepares an environment, and runs the command
// after its own words in it. That command is judged as if it stood alone.
type runner struct {
	options func() *grammar
	// skip counts its own operands, and after says that they end at "--".
	skip  int
	after bool
	// tasks says that a name which is no program of ours is one of the project's tasks.
	tasks bool
	// fetches says that it downloads a program which is not installed.
	fetches bool
	// python says that it takes a script, or -m and a module, for Python.
	python bool
}

var runners = func() map[string]*runner {
	all := map[string]*runner{}
	add := func(commands, options string, r runner) {
		r.options = lazy("+ " + options)
		for command := range strings.SplitSeq(commands, ", ") {
			all[command] = &r
		}
	}
	add("uv run", "q,quiet v,verbose frozen locked offline no-sync no-dev dev active isolated no-project all-extras all-groups all-packages "+
		"extra= group= only-group= no-group= package= p,python= project< directory= env-file< no-cache m,module s,script "+
		"w,with! with-editable! with-requirements!", runner{python: true})
	add("poetry run, pipenv run, rye run, bundle exec, asdf exec, pyenv exec, rbenv exec, pnpm exec, yarn exec, composer exec", "", runner{})
	add("pdm run, hatch run, pixi run, yarn run", "e,environment=", runner{tasks: true})
	add("bun run", "b,bun silent watch hot if-present F,filter= directory,cwd=", runner{tasks: true})
	add("conda run, mamba run, micromamba run", "n,name= no-capture-output live-stream directory,cwd=", runner{})
	add("coverage run", "a,append p,parallel-mode branch source= include= omit= rcfile< m,module", runner{python: true})
	add("mise exec, mise x", "", runner{after: true})
	add("direnv exec, rustup run", "", runner{skip: 1})
	add("xvfb-run", "a,auto-servernum s,server-args=", runner{})
	add("valgrind", "* log-file> xml-file>", runner{})
	add("time", "p v l f,format= o,output>", runner{})
	add("npx, bunx, bun x, npm exec, npm x", "y,yes no no-install q,quiet bun p,package! c,call!", runner{fetches: true})
	add("uvx, pipx run, pnpm dlx, pnpx, yarn dlx", "q,quiet from! with! spec!", runner{fetches: true})
	return all
}()

// findRunner returns the runner with which a command starts, and the number of its words.
func findRunner(command []word) (*runner, int) {
	for words := subcommand(command, 2); len(words) > 0; words = words[:len(words)-1] {
		if r := runners[strings.Join(words, " ")]; r != nil {
			return r, len(words)
		}
	}
	return nil, 0
}

var listedRunner = &runner{options: lazy("+")}

// lookThrough follows the command inside a runner, and reports whether name is one.
func (a *analysis) lookThrough(name string, args []word, w world, in stream) bool {
	command := bare(name, args)
	r, length := findRunner(command)
	listed := a.runners.match(command)
	if r == nil && listed > 0 {
		r, length = listedRunner, listed
	}
	if r == nil {
		return false
	}
	v := &invocation{analysis: a, name: strings.Join(subcommand(command, length), " "), world: w}
	for i, arg := range args[:len(args)+1-len(command)] { // its leading options may move it
		if option, folder, attached := strings.Cut(arg.pattern, "="); among("-C --dir --cwd --prefix", option) {
			if v.world = a.enter(v.world, word{pattern: folder}); !attached && i+1 < len(args) {
				v.world = a.enter(w, args[i+1])
			}
		}
	}
	v.parse(r.options(), command[length:])
	for _, folder := range v.given["directory"] {
		v.world = a.enter(v.world, folder)
	}
	inner := r.inner(v)
	whole := slices.Concat(command[:length], inner)
	s := a.standingOf(name, whole[1:], v.world)
	if s.trusted = s.trusted || listed > 0; !s.trusted {
		note(a, &a.facts.Programs, Program{name, ""})
		if r.fetches {
			a.offer(whole, length+1)
		} else {
			a.offer(whole, length)
		}
	} else {
		note(a, &a.facts.Programs, Program{name, "trusted"})
		a.touch(v.world, files.Write, false, here)
	}
	switch {
	case len(inner) == 0:
	case r.tasks && inner[0].known() && !isKnown(inner[0].text()):
		a.glance(inner, v.world, s)
	case a.descend():
		// An entry such as "npx tsc" speaks for the program inside, too, and so would a grant.
		a.start(inner, v.world, in, (s.words > length || r.fetches && !s.trusted) && !isKnown(inner[0].text()))
		a.ascend()
	}
	return true
}

// inner returns the command that a runner starts.
func (r *runner) inner(v *invocation) []word {
	inner := v.operands[min(r.skip, len(v.operands)):]
	if i := slices.IndexFunc(inner, func(arg word) bool { return arg.is("--") }); r.after && i > 0 {
		if slices.ContainsFunc(inner[:i], func(tool word) bool { return !tool.known() || strings.ContainsAny(tool.text(), ":/-") }) {
			v.refuse("with these tools")
		}
		inner = inner[i+1:]
	}
	switch {
	case len(inner) == 0:
	case inner[0].is("-") || strings.Contains(inner[0].pattern, "://"):
		v.unknown("%s runs code from its input or the network", v.name)
	case r.python && v.has("m"):
		return slices.Concat(literals([]string{"python", "-m"}), inner)
	case r.python && (v.has("s") || strings.HasSuffix(inner[0].pattern, ".py")):
		return slices.Concat(literals([]string{"python"}), inner)
	}
	return inner
}

// isKnown reports whether a name is surely a program's, and not a task's.
func isKnown(name string) bool {
	_, modelled := programs()[name]
	return modelled || isInterpreter(name) || among(launchers, name) || usesNetwork(name, nil)
}
