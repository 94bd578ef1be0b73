package shell

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// The pieces are syntax, and one harmless write. Its path is the only one with a
// slash, so whatever Bash makes of them stays in the temporary folder.
var (
	writesUp = []string{"\ntouch ../m\n", ";touch ../m;", "$(touch ../m)", "`touch ../m`", " >../m ", "<(touch ../m)", "a[$(touch ../m)]"}
	noise    = []string{
		"'", `"`, "`", `\`, `\\`, "\\\n", "\n", " ", "\t", "#", " #", "$", ";", "(", ")", "{", "}", "[", "]", "!", "a", "E", "\nE\n", ",", "=", "$x", "<", "-",
	}
	around = [][2]string{
		{"'", "'"}, {`"`, `"`}, {"$'", "'"}, {`$"`, `"`}, {"$(echo ", ")"}, {"`echo ", "`"}, {" #", "\n"}, {"{a,", "}"},
		{"${x:-", "}"}, {"${x#", "}"}, {"${x:+", "}"}, {"${PWD%", "}"}, {"${x:0:", "}"}, {"$((", "))"}, {"$[", "]"},
		{" <<E\n", "\nE\n"}, {" <<'E'\n", "\nE\n"}, {" <<-E\n", "\n\tE\n"}, {" <<\\E\n", "\nE\n"}, {" <<E\"\"\n", "\nE\n"}, {" <<<", ""},
		{";x=", ";echo $x "}, {";[[ a == ", " ]]"}, {";[[ a =~ ", " ]]"}, {";[ ", " ]"}, {";case a in ", ") ;; esac"}, {";export x=", ""},
		{";for x in ", "; do echo $x; done"}, {";printf ", ""}, {";read ", ""}, {";unset ", ""}, {" >&", ""},
	}
)

func disguise(random *rand.Rand) string {
	text := writesUp[random.IntN(len(writesUp))]
	sprinkle := func() (some string) {
		for random.IntN(3) == 0 {
			some += noise[random.IntN(len(noise))]
		}
		return some
	}
	for range 1 + random.IntN(3) {
		pair := around[random.IntN(len(around))]
		text = sprinkle() + pair[0] + sprinkle() + text + sprinkle() + pair[1] + sprinkle()
	}
	return "echo " + text
}

// Where the analysis takes a write for mere text, so must Bash.
func TestAgainstBash(t *testing.T) {
	bash, count := harness.Program(t, "bash"), 500
	if harness.Long() {
		count = 20_000
	}
	root := t.TempDir()
	work := filepath.Join(root, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		t.Fatal(err)
	}
	base, random := files.Base{Directory: work}, rand.New(rand.NewPCG(6, 2))
	seen := map[string]bool{}
	for ran := 0; ran < count; {
		command := disguise(random)
		if seen[command] {
			continue
		}
		seen[command] = true
		facts := Analyze(command, Options{Base: base})
		outside, err := base.Outside(facts.Accesses, []string{work})
		if err != nil {
			t.Fatal(err)
		}
		if len(outside)+len(facts.Unknown) > 0 || slices.ContainsFunc(facts.Programs, func(p Program) bool { return p.Group == "" }) {
			continue
		}
		ran++
		run := exec.CommandContext(t.Context(), bash, "--norc", "-c", command)
		run.Dir, run.Env = work, []string{"PATH=/usr/bin:/bin", "HOME=" + work}
		_, _ = run.CombinedOutput() // many fail; this waits for their children too
		made, err := os.ReadDir(root)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range made {
			if strings.HasPrefix(entry.Name(), "m") {
				t.Errorf("a write is missed in %q", command)
				if err := os.Remove(filepath.Join(root, entry.Name())); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}
