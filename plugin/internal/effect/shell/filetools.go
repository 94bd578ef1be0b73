package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

var here = literal(".")

func nothing(*invocation)  {}
func lists(v *invocation)  { v.use(files.List, false, v.operands...) }
func reads(v *invocation)  { v.use(files.Read, false, v.operands...) }
func writes(v *invocation) { v.change(false, v.operands...) }

// change records writes by a program to which "-" is a name like any other.
func (v *invocation) change(tree bool, names ...word) {
	for _, name := range names {
		v.touch(v.world, files.Write, tree, name)
	}
}

// fill records writes below folders, to names that an archive, a patch or git chooses.
func (v *invocation) fill(tree bool, folders ...word) {
	for _, folder := range folders {
		v.reach(v.world, files.Write, tree, folder)
	}
}

func (v *invocation) noOperands() {
	if len(v.operands) > 0 {
		v.refuse(v.operands[0])
	}
}

func orHere(names []word) []word {
	if len(names) == 0 {
		return []word{here}
	}
	return names
}

func listsOrHere(v *invocation) { v.use(files.List, false, orHere(v.operands)...) }

func listFolder(v *invocation) {
	listsOrHere(v)
	if len(v.given) > 0 && (len(v.given) > 1 || !v.has("1")) || len(v.operands) > 1 {
		return
	}
	v.out.lines = append([]word{{pattern: "*"}}, v.operands...)
}

func basename(v *invocation) {
	if len(v.given) > 0 || len(v.operands) == 0 || len(v.operands) > 2 || v.operands[0].many {
		return
	}
	name := v.operands[0].base()
	if len(v.operands) == 2 {
		name = withoutSuffix(name, v.operands[1], false)
	}
	if name.pattern != "" {
		v.out = exactly(name)
	}
}

func dirname(v *invocation) {
	if len(v.operands) != 1 || v.operands[0].opaque || v.operands[0].many || strings.Contains(v.operands[0].pattern, "**") {
		return
	}
	switch name := strings.TrimRight(v.operands[0].pattern, "/"); {
	case strings.LastIndex(name, "/") > 0:
		v.out = exactly(word{pattern: name[:strings.LastIndex(name, "/")]})
	case name != "" && name[0] != '/':
		v.out = exactly(here)
	}
}

func remove(v *invocation) {
	if v.use(files.Remove, v.has("r"), v.operands...); v.name != "rmdir" {
		v.destroy(v.has("r"), v.operands...)
	}
	for _, name := range v.operands {
		if v.has("p") && (strings.HasPrefix(name.pattern, "/") || strings.Contains(name.pattern, "..")) {
			v.refuse("-p with such a path")
		}
	}
}

// destination splits the operands of cp, mv and ln.
func (v *invocation) destination() (sources []word, target word, ok bool) {
	last := len(v.operands) - 1
	switch {
	case len(v.given["t"]) > 1:
		v.refuse("with two target folders")
	case v.has("t"):
		return v.operands, v.given["t"][0], true
	case last >= 0 && v.operands[last].many: // it may be several words, or none
		v.change(true, v.operands[max(0, last-1):]...)
		return v.operands, v.operands[last], true
	case last > 0:
		return v.operands[:last], v.operands[last], true
	case last == 0 && v.name == "ln":
		return v.operands, here, true
	}
	return nil, word{}, false
}

// arrive records the two places that source may end up in: target, and its own
// name inside target.
func (v *invocation) arrive(source, target word, tree bool) {
	name := source.base()
	if v.has("parents") {
		name = source
	}
	// A folder that takes the place of a hidden one brings its settings along.
	hidden := strings.HasPrefix(target.base().pattern, ".") && strings.Trim(target.base().pattern, ".") != "" && !strings.HasSuffix(target.pattern, "/")
	v.change(tree && (v.has("T") || hidden && !v.former), target)
	if !slices.Contains(sinks, target.pattern) {
		v.change(tree, target.join(literal("/")).join(name))
	}
}

func transfer(v *invocation) {
	sources, target, ok := v.destination()
	if !ok {
		return
	}
	tree := v.name == "mv" || v.has("r", "a")
	if v.name == "mv" && slices.Contains(sinks, target.pattern) {
		v.use(files.Remove, false, target) // it would replace the device
	}
	for _, source := range sources {
		v.touch(v.world, files.Read, tree, source)
		if v.name == "cp" && (tree || v.has("d", "P")) && !v.nearby(source) {
			v.unknown("cp of %s could bring in symbolic links that lead elsewhere", source)
		}
		if v.name == "mv" {
			v.use(files.Remove, true, source)
		}
		v.arrive(source, target, tree)
	}
}

// nearby reports whether a path lies in the folder where the command started.
func (v *invocation) nearby(name word) bool {
	access, err := files.At(files.Read, v.world.dir, name.pattern)
	if err != nil {
		return false
	}
	outside, err := v.base.Outside([]files.Access{access}, []string{v.base.Directory})
	return err == nil && len(outside) == 0
}

// link counts a link as a write to what it leads to. A symbolic link must lead
// downwards: then it stays inside wherever it is moved, and so does a .. after it.
func link(v *invocation) {
	sources, target, ok := v.destination()
	if !ok {
		return
	}
	if slices.Contains(sinks, target.pattern) {
		v.use(files.Remove, false, target)
	}
	for _, source := range sources {
		v.arrive(source, target, false)
		if !v.has("s") {
			v.change(false, source)
			continue
		}
		if strings.HasPrefix(source.pattern, "/") || slices.Contains(strings.Split(source.pattern, "/"), "..") || strings.Trim(source.pattern, "./") == "" {
			v.unknown("a symbolic link to %s could lead out of any folder; give a relative target without ..", source)
			continue
		}
		v.change(true, target.join(literal("/")).join(source))
		if len(sources) == 1 && !v.has("t") && !strings.HasSuffix(target.pattern, "/") && !target.is(".") {
			v.change(true, target.join(literal("/../")).join(source))
		}
	}
}

func chmod(v *invocation, args []word) {
	// A mode such as -x looks like an option.
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg.pattern) > 1 && arg.pattern[0] == '-' && strings.Trim(arg.pattern[1:], "rwxXst") == "" {
			args[i].pattern = "a" + arg.pattern
		}
	}
	v.parse(chmodOptions(), args)
	if len(v.operands) == 0 {
		return
	}
	mode := v.operands[0]
	digits := strings.TrimLeft(mode.text(), "+=0")
	if !mode.known() || strings.Contains(mode.text(), "s") || len(digits) > 3 && digits[0] >= '2' && digits[0] <= '9' {
		v.unknown("the mode %s may let a file run with another user's rights", mode)
	}
	for _, name := range v.operands[1:] {
		if v.change(v.has("R"), name); slices.Contains(sinks, name.pattern) {
			v.use(files.Remove, false, name)
		}
	}
}

var chmodOptions = lazy("R,recursive v,verbose c,changes f,silent,quiet")

func mktemp(v *invocation) {
	folder, name := literal("/tmp"), word{pattern: "tmp.?*"}
	if len(v.operands) > 0 {
		folder, name = here, v.operands[0]
		if v.has("t", "tmpdir") {
			folder = literal("/tmp")
		}
		if name.pattern, _, _ = strings.Cut(name.pattern, "XXX"); strings.Contains(v.operands[0].pattern[len(name.pattern):], "/") {
			name = anything
		}
		name = name.join(word{pattern: "?*"})
	}
	for _, given := range slices.Concat(v.given["p"], v.given["tmpdir"]) {
		if given.pattern != "" || given.opaque {
			folder = given
			v.change(false, folder)
		}
	}
	if !strings.HasPrefix(name.pattern, "/") {
		name = folder.join(literal("/")).join(name)
	}
	v.change(false, name)
	v.out = exactly(name)
}

func dd(v *invocation, args []word) {
	for _, arg := range args {
		key, value, _ := strings.Cut(arg.pattern, "=")
		arg.pattern = value
		switch {
		case arg.many, !slices.Contains(strings.Fields("if of bs ibs obs count skip seek conv status iflag oflag"), key):
			v.refuse(key)
		case key == "if":
			v.use(files.Read, false, arg)
		case key == "of":
			v.change(false, arg)
		}
	}
}
