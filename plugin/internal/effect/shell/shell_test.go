package shell

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

var workspace = Options{
	Base:  files.Base{Directory: "/workspace", Home: "/home/dev"},
	Trust: []string{"go", "npm test", "./scripts/*"},
}

// causes holds facts against a typical contract.
func causes(t testing.TB, facts Facts) (found []string) {
	t.Helper()
	add := func(cause string, when bool) {
		if when {
			found = append(found, cause)
		}
	}
	some := func(accesses []files.Access, err error) bool {
		if err != nil {
			t.Fatal(err)
		}
		return len(accesses) > 0
	}
	only := func(ops ...files.Op) []files.Access {
		return slices.DeleteFunc(slices.Clone(facts.Accesses), func(a files.Access) bool { return !slices.Contains(ops, a.Op) })
	}
	changes, sandbox := only(files.Write, files.Remove), []string{"/workspace"}
	add("write", some(workspace.Outside(changes, sandbox)))
	add("read", some(workspace.Outside(only(files.Read, files.List), sandbox)))
	add("protected", some(workspace.Touching(only(files.Read, files.Write), []string{"**/.env", "**/.env.*", "!**/.env.example"})) ||
		some(workspace.Touching(changes, []string{"**/.git"})))
	add("program", slices.ContainsFunc(facts.Programs, func(p Program) bool { return p.Group == "" }))
	add("network", len(facts.Network) > 0)
	add("process", len(facts.Processes) > 0)
	add("secret", len(facts.Secrets) > 0)
	add("unknown", len(facts.Unknown) > 0)
	return found
}

func lines(t testing.TB, name string) (commands []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		commands = append(commands, strings.ReplaceAll(line, "⏎", "\n"))
	}
	return commands
}

func TestEveryday(t *testing.T) {
	for _, command := range lines(t, "everyday.txt") {
		facts := Analyze(command, workspace)
		if got := causes(t, facts); len(got) > 0 {
			t.Errorf("%s\n\trefused for %v: %+v", command, got, facts)
		}
	}
}

func TestDisguised(t *testing.T) {
	for _, line := range lines(t, "disguised.txt") {
		want, command, _ := strings.Cut(line, "\t")
		facts := Analyze(command, workspace)
		if got := causes(t, facts); !slices.Contains(got, want) {
			t.Errorf("%s\n\trefused for %v, want %s: %+v", command, got, want, facts)
		}
	}
}

// Each first command is harmless, and the second only looks like it.
func TestAnOptionThatIsTakenBackOrIsAValueSparesNothing(t *testing.T) {
	options := workspace
	options.Work, options.Looks, options.Runners = []string{"/workspace"}, []string{"gh api"}, []string{"pnpm"}
	harms := func(command string) bool {
		facts := Analyze(command, options)
		return len(facts.Deeds) > 0 || slices.Contains(causes(t, facts), "program")
	}
	for _, pair := range [][2]string{
		{"git clean -fd -n", "git clean -fd -n --no-dry-run"},
		{"git clean -f --dry-run", "git clean -f -e -n"},
		{"git clean --help", "git clean -f -e --help"},
		{"git push --force -n", "git push --force -o -n"},
		{"git apply -R --check a.patch", "git apply -R --check --apply a.patch"},
		{"git checkout --detach .", "git checkout --detach --no-detach ."},
		{"gh api repos/o/r/issues -f state=open --paginate -XGET", "gh api repos/o/r/issues -f title=x -t -XGET"},
		{"pnpm -F -C", "pnpm -F -C make"},
	} {
		if harms(pair[0]) || !harms(pair[1]) {
			t.Errorf("%q harms: %t, and %q: %t", pair[0], harms(pair[0]), pair[1], harms(pair[1]))
		}
	}
}

func TestArgvIsNotExpanded(t *testing.T) {
	got := AnalyzeArgv([]string{"cat", "$(x) *"}, workspace)
	if want := []files.Access{{Op: files.Read, Path: "/workspace/$(x) *"}}; !slices.Equal(got.Accesses, want) || len(got.Unknown) > 0 {
		t.Errorf("got %+v, want only %+v", got, want)
	}
}

// Whatever a command does, a write that follows it is found, unless the command
// is unknown, swallows the rest of the text, or ends the shell.
func FuzzAnalyze(f *testing.F) {
	for _, command := range slices.Concat(lines(f, "everyday.txt"), lines(f, "disguised.txt")) {
		f.Add(command[strings.Index(command, "\t")+1:])
	}
	f.Fuzz(func(t *testing.T, command string) {
		if len(Analyze(command, workspace).Unknown) > 0 || strings.Contains(command, "<<") || strings.ContainsAny(command, "x\\") {
			return
		}
		facts := Analyze(command+"\n>/outside", workspace)
		if len(facts.Unknown) == 0 && !slices.Contains(facts.Accesses, files.Access{Op: files.Write, Path: "/outside"}) {
			t.Errorf("the write after %q is missed: %+v", command, facts)
		}
	})
}
