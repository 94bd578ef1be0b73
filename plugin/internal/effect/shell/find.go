package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

var (
	findFlags = strings.Fields(`( ) -a -and -true -false -empty -readable -writable -executable -nouser -nogroup
		-depth -xdev -mount -daystart -noleaf -prune -quit -print -print0 -ls -not ! -o -or ,`)
	findTests = strings.Fields(`-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -size -perm
		-user -group -uid -gid -links -inum -mtime -atime -ctime -mmin -amin -cmin -newermt -maxdepth -mindepth -fstype -printf
		-newer -anewer -cnewer -samefile`)
)

func find(v *invocation, args []word) {
	for len(args) > 0 && (args[0].is("-P") || args[0].is("-H") || args[0].is("-L")) {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(arg word) bool { return strings.HasPrefix(arg.pattern, "-") || arg.is("(") || arg.is("!") })
	if n < 0 {
		n = len(args)
	}
	roots, args := orHere(args[:n]), args[n:]
	v.use(files.List, false, roots...)

	// A -name narrows what is found only in a plain chain of tests.
	chain := !slices.ContainsFunc(args, func(arg word) bool { return arg.is("-o") || arg.is("-or") || arg.is(",") })
	var name word
	negated, plain := false, true
	for len(args) > 0 {
		primary := args[0].text()
		if !args[0].known() {
			v.refuse(args[0])
			return
		}
		args = args[1:]
		switch {
		case slices.Contains(findFlags, primary):
			plain = plain && primary != "-ls"
			if primary == "-print" || primary == "-print0" || primary == "(" && negated {
				chain = chain && len(args) == 0
			}
		case slices.Contains(findTests, primary) && len(args) > 0:
			if args[0].many && args[0].opaque {
				v.refuse(args[0])
			}
			if (primary == "-name" || primary == "-iname") && !negated && !args[0].opaque {
				name = glob(args[0].text())
			}
			plain, args = plain && primary != "-printf", args[1:]
		case primary == "-delete":
			v.use(files.Remove, false, found(roots, name, chain)...)
			v.destroy(false, found(roots, name, chain)...)
		case primary == "-exec" || primary == "-execdir":
			args, plain = v.execute(primary, args, found(roots, name, chain)), false
		case (primary == "-fprint" || primary == "-fprint0" || primary == "-fls") && len(args) > 0:
			v.change(false, args[0])
			args = args[1:]
		default:
			v.refuse(primary)
			return
		}
		negated = primary == "!" || primary == "-not"
	}
	if plain {
		v.out.lines = found(roots, name, chain)
	}
}

// found returns the paths that find can come upon.
func found(roots []word, name word, narrow bool) []word {
	paths := make([]word, len(roots))
	for i, root := range roots {
		paths[i] = root.below()
		itself, _ := path.Match(strings.ToLower(name.pattern), strings.ToLower(root.base().text()))
		if narrow && name.pattern != "" && !itself && root.known() && !strings.Contains(name.pattern, "/") && !name.is("..") {
			paths[i] = paths[i].join(literal("/")).join(name)
		}
		paths[i].many = false
	}
	return paths
}

// execute follows the command of an -exec, and returns the arguments after it.
func (v *invocation) execute(primary string, args, paths []word) []word {
	end := -1
	for i, arg := range args {
		if arg.opaque { // it could be the ; that ends the command
			break
		}
		if arg.is(";") || arg.is("+") && i > 0 && args[i-1].is("{}") {
			end = i
			break
		}
	}
	if end < 1 {
		v.refuse(primary + " with this command")
		return nil
	}
	for _, name := range paths {
		w := v.world
		if primary == "-execdir" {
			w, name = v.enter(w, name.join(literal("/.."))), literal("./").join(name.base())
		}
		name.many = args[end].is("+")
		v.run(v.substitute(args[:end], literal("{}"), name), w, stream{})
	}
	return args[end+1:]
}
