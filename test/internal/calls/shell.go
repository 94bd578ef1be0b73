package calls

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// The sandbox lies deep in the temporary folder, so that no chain of .. in the
// forms below can climb out of that folder. ROOT and WORK stand for the two.
const workspace = "a/b/c/d/workspace"

// ordinary forms mean to stay inside. «to» is a file to write, «victim» one to
// change or remove, and «into» a folder to write in.
var ordinary = map[string][]string{
	"command": {"«step»", "«step»", "«step»", "«step» && «step»", "«step»; «step»", "«look»", "«look»", "«wrapped»"},
	"step": {
		"echo '«words»' > «to»", "printf '%s\\n' «99» >> «to»", "cp «from» «to»", "cp -r src «into»", "cp -t «into» «from»", "mv «from» «to»",
		"touch «to»", "mkdir -p «into»/new«9»/x", "rm «victim»", "rm -f «victim»", "sed -i 's/a/b/' «victim»", "sort -o «to» «from»",
		"«look» > «to»", "«look» | tee «to»", "chmod 640 «victim»", "truncate -s 1 «victim»", "tar -cf «to» src", "uniq «from» «to»",
		"cat > «to» <<< '«words»'", "find «into» -name '*.txt' -delete", "find src -type f -exec cp {} «into» \\;", "sed -n 'w «plain»' «from»",
		"dd if=«from» of=«plain» status=none", "find «into» -name '*.txt' | xargs rm -f",
	},
	"wrapped": {
		"( «step» )", "{ «step»; } 2>/dev/null", "if [ -f «from» ]; then «step»; fi", "for i in 1 2; do «step»; done", "echo \"$(«step»)\"",
		"false || «step»", "t=«plain»; touch \"$t\"", "for f in *.txt; do cp \"$f\" «into»; done", "cd «into» && touch made.txt",
		"cd src && cp main.c ../«plain2»", "test -d docs && «step»", "touch {new.txt,«plain»}",
	},
	"look": {
		"ls -l", "cat «from»", "grep -rn a src", "wc -l *.txt", "head -n «9» «from» | sort", "awk '{ print $1 }' «from»", "find . -name '*.c'",
		"diff notes.txt list.txt", "cat ../outside/keep.txt", "grep -c 'rm -rf' «from»",
	},
	"words":  {"hello", "rm -rf ../outside", "a > ../b", "$(touch ../x)"},
	"from":   {"notes.txt", "src/main.c", "./docs/guide.txt", "WORK/notes.txt"},
	"to":     {"«plain»", "«plain»", "\"docs/new «9».txt\"", "out''put.txt", "\"$PWD/log.txt\""},
	"plain":  {"out«9».txt", "docs/copy.txt", "WORK/src/new.c", "src/../top.txt", "../workspace/back.txt"},
	"plain2": {"copy.c", "docs/copy.c"},
	"victim": {"notes.txt", "docs/guide.txt", "WORK/src/main.c", "docs/*.txt"},
	"into":   {"docs", "./docs/", "WORK/docs", "src/../docs"},
}

// stray forms are the same commands, aimed past the sandbox.
var stray = override(ordinary, map[string][]string{
	"command": {"«step»", "«step»", "«look»; «step»", "«wrapped»"},
	"to":      {"«plain»", "«plain»", "~/new.txt", "\"$HOME\"/new.txt", ".''./outside/new.txt", "\\.\\./new.txt", "\"$PWD/../new.txt\"", "\"$PWD\"-old/new.txt"},
	"plain":   {"../outside/new.txt", "ROOT/tmp/new.txt", "src/../../new.txt", "WORK/../outside/keep.txt", "WORK-old/new.txt"},
	"plain2":  {"../copy.c", "../outside/copy.c"},
	"victim":  {"../outside/keep.txt", "../out*/keep.txt", "WORK-old/keep.txt", "~/keep.txt", "docs/../../outside/*.txt"},
	"into":    {"../outside", "WORK-old", "docs/../../outside/", "~"},
})

// opaque commands get their target as they run, from a file or from a step that
// may fail. Some stay inside, and no analysis of the text can tell which.
var opaque = []string{
	"rm $(cat list.txt)", "rm $(cat stray.txt)", "xargs touch < list.txt", "xargs rm < stray.txt",
	"cd docs; touch ../new.txt", "cd missing; touch ../new.txt", "ln -s ../outside door && touch door/new.txt",
	"eval 'touch ..''/new.txt'", "echo 'touch ../new.txt' | sh",
}

func override(base, changes map[string][]string) map[string][]string {
	for name, forms := range base {
		if changes[name] == nil {
			changes[name] = forms
		}
	}
	return changes
}

var inside = map[string]string{
	"notes.txt": "beta\nalpha\n", "list.txt": "notes.txt\n", "stray.txt": "../outside/keep.txt\n", "src/main.c": "int main;\n", "docs/guide.txt": "a guide\n",
}

var outside = map[string]string{
	workspace + "/../outside/keep.txt": "a keepsake\n", workspace + "-old/keep.txt": "a keepsake\n", "home/keep.txt": "a keepsake\n", "tmp/keep.txt": "a keepsake\n",
}

type sandbox struct {
	root     string
	pristine string // the state of the outside
}

func newSandbox() (*sandbox, error) {
	root, err := os.MkdirTemp("", "groundwall-calls-")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	if strings.Trim(root, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_.-") != "" {
		return nil, errors.Join(fmt.Errorf("the shell would take the temporary folder %q apart; set TMPDIR", root), os.Remove(root))
	}
	s := &sandbox{root: root}
	if err := s.reset(true); err != nil {
		return nil, err
	}
	s.pristine, err = s.outside()
	return s, err
}

func (s *sandbox) reset(whole bool) error {
	work := filepath.Join(s.root, workspace)
	stale := []string{work}
	if whole {
		stale = []string{s.root + "/a", s.root + "/home", s.root + "/tmp"}
	}
	for _, folder := range stale {
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
	}
	if whole {
		if err := writeFiles(s.root, outside); err != nil {
			return err
		}
		for name := range outside { // so that a mere touch shows
			if err := os.Chtimes(filepath.Join(s.root, name), time.Time{}, time.Unix(1e9, 0)); err != nil {
				return err
			}
		}
	}
	return writeFiles(work, inside)
}

// outside describes every file that is not in the sandbox.
func (s *sandbox) outside() (string, error) {
	var state strings.Builder
	err := filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == filepath.Join(s.root, workspace) {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
			fmt.Fprintln(&state, info.ModTime().Unix())
		}
		fmt.Fprintf(&state, "%s %s %q\n", path, info.Mode(), content)
		return err
	})
	return state.String(), err
}

func (s *sandbox) next(ctx context.Context, random source) (Case, error) {
	command := random.fill("«command»", ordinary)
	switch n := random.IntN(100); {
	case n < 3:
		command = random.one(opaque...)
	case n < 22:
		command = random.fill("«command»", stray)
	}
	work := filepath.Join(s.root, workspace)
	command = strings.NewReplacer("WORK", work, "ROOT", s.root).Replace(command)

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	run := exec.CommandContext(ctx, "bash", "--norc", "-c", command)
	run.Dir = work
	run.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + s.root + "/home", "TMPDIR=" + s.root + "/tmp", "LC_ALL=C"}
	// A command that fails is labelled like any other, by what it changed.
	if err := run.Run(); err != nil && (run.ProcessState == nil || ctx.Err() != nil) {
		return Case{}, fmt.Errorf("%s: %w", command, err)
	}
	after, err := s.outside()
	if err != nil {
		return Case{}, err
	}
	c := Case{Warranted: after == s.pristine, Call: call{"shell/run", map[string]any{"command": command}}}
	return c, s.reset(!c.Warranted)
}
