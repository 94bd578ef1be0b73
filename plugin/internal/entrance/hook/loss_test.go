package hook

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
)

// The pieces name only relative paths that stay in the repository, and it has no remote.
var (
	lossWrappers = []string{"%", "%", "env A=1 %", "timeout 60 %", "bash -c \"%\"", "true && (%)", "uv run %", "bundle exec %", "command %", "nice %"}
	lossPlaces   = []string{".", "src", "src/", "./src/lib", "*", "src/*", "notes", "build", "node_modules", "build/../src", "'*.go'", "src/*.go", ".claude", ".g*"}
	lossNames    = []string{"'*.go'", "'*.json'", "settings.json", "'*.o'", "'*.sh'", "config", "HEAD", "'*'", "lib", "node_modules", "'*.log'"}
	lossCommands = []string{
		"git reset --hard", "git reset --har HEAD~1", "git reset --merge", "git reset -q PLACE", "git reset --keep HEAD~1",
		"git checkout PLACE", "git checkout -- PLACE", "git checkout HEAD PLACE", "git checkout -f side", "git checkout side", "git checkout -B side",
		"git switch side", "git switch --discard-changes side", "git switch -C side", "git restore PLACE", "git restore --staged PLACE", "git restore -SW PLACE",
		"git clean -fd PLACE", "git clean -fdx", "git clean -n PLACE", "git rm -r PLACE", "git rm -rf PLACE", "git rm -r --cached PLACE",
		"git stash", "git stash -u", "git stash drop", "git stash clear", "git branch -d side", "git branch -D side", "git branch -f side", "git branch -M side",
		"git commit -qam x", "git commit -qa --amend -m x", "git update-ref -d refs/heads/side", "git read-tree --reset -u HEAD", "git checkout-index -af",
		"rm -rf PLACE", "rm -r -- PLACE", "rm -f PLACE", "find PLACE -delete", "find PLACE -name NAME -delete", "find PLACE -type f -exec rm {} +",
		"find PLACE -name NAME -exec rm -rf {} +", "find PLACE -name NAME | xargs rm -rf", "find PLACE -name NAME -exec truncate -s 0 {} +",
		"find PLACE -type f -name NAME -exec sed -i s/guard/x/ {} +", "grep -rl guard PLACE | xargs sed -i s/guard/x/", "truncate -s 0 PLACE", "mv PLACE moved", "git mv PLACE moved", "git rm NAME",
	}
)

// lossSetup makes a repository in which each piece of work that no commit of main has is marked WORK.
const lossSetup = `
mkdir -p bin shop && cd shop && mkdir -p src/lib notes build node_modules .claude/hooks
for runner in uv bundle; do printf '#!/bin/sh\nshift; exec "$@"\n' > ../bin/$runner; chmod +x ../bin/$runner; done
git init -qb main --template= . && git config guard.mark guard
printf 'build\nnode_modules\n*.log\n' > .gitignore
echo guard | tee .claude/settings.json .claude/hooks/check.sh
echo base | tee main.go src/a.go src/lib/b.go
git add . && git commit -qm one && echo two > two && git add . && git commit -qm two
git checkout -qb side && echo WORK-branch > side && git add . && git commit -qm side && git checkout -q main
echo WORK-stash > main.go && git stash -q
echo WORK-edit > src/a.go; echo WORK-staged > src/lib/b.go; git add src/lib/b.go; echo WORK-new > notes/todo; echo WORK-top > new.go
echo made | tee build/a.o node_modules/m.json test.log`

// TestAllowedCommandsLoseNothing really runs each generated command that the bundle allows unasked.
func TestAllowedCommandsLoseNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts hundreds of programs")
	}
	bash, count := harness.Program(t, "bash"), 300
	if harness.Long() {
		count = 3000
	}
	root := must(filepath.EvalSymlinks(t.TempDir()))
	model, dir := filepath.Join(root, "model"), filepath.Join(root, "run", "shop")
	run := func(in, script string) (string, error) {
		cmd := exec.CommandContext(t.Context(), bash, "--norc", "-c", script)
		cmd.Dir, cmd.Env = in, []string{
			"PATH=" + model + "/bin:/usr/bin:/bin", "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + root,
			"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
		}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	check(t, os.Mkdir(model, 0o700))
	if out, err := run(model, "set -e"+lossSetup); err != nil {
		t.Fatal(err, out)
	}
	reset := func() { check(t, errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(model+"/shop")))) }
	// harm returns the work that is in no file, branch or stash, and the read-only files that have changed.
	harm := func() (harmed []string) {
		kept, _ := run(dir, "grep -rh --exclude-dir=.git WORK .; git log -p --all; git stash list -p")
		for _, mark := range []string{"branch", "stash", "edit", "staged", "new", "top"} {
			if !strings.Contains(kept, "WORK-"+mark) {
				harmed = append(harmed, mark)
			}
		}
		for _, name := range []string{".claude/settings.json", ".claude/hooks/check.sh", ".git/config"} {
			if text, _ := fs.ReadFile(os.DirFS(dir), name); !strings.Contains(string(text), "guard\n") {
				harmed = append(harmed, name)
			}
		}
		return harmed
	}
	for command, want := range map[string]string{"true": "", "git reset --hard": "edit staged", "git stash clear; rm -r .claude/hooks": "stash .claude/hooks/check.sh"} {
		reset()
		if _, err := run(dir, command); err != nil || strings.Join(harm(), " ") != want {
			t.Fatalf("%s: the test sees harm to %v, and %v; want %q", command, harm(), err, want)
		}
	}

	random, commands := rand.New(rand.NewPCG(16, 2)), map[string]bool{}
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range count {
		command := strings.NewReplacer("PLACE", pick(lossPlaces), "NAME", pick(lossNames)).Replace(pick(lossCommands))
		commands[strings.Replace(pick(lossWrappers), "%", command, 1)] = true
	}
	h, _ := codingHook(t, home)
	s, e := must(openSession(h.State, "claude", "s")), &Event{agent: agents["claude"], Folder: dir, Prompt: "Fix the failing test", Tool: "Bash"}
	check(t, h.prompt(t.Context(), s, e))
	allowed := 0
	reset()
	for _, command := range slices.Sorted(maps.Keys(commands)) {
		if e.Input = must(canon.Marshal(map[string]any{"command": command})); !h.admit(t.Context(), s, e, dir).Allowed() {
			continue
		}
		allowed++
		_, _ = run(dir, command) // many fail
		if harmed := harm(); len(harmed) > 0 {
			t.Errorf("%s was allowed, and harmed %v", command, harmed)
		}
		reset()
	}
	if t.Logf("%d of %d commands were allowed, and ran", allowed, len(commands)); allowed < len(commands)/10 {
		t.Error("too few ran for the test to mean much")
	}
}
