package hook

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settingsFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.json")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// commands returns the commands of one event.
func commands(t testing.TB, path, event string) (all []string) {
	t.Helper()
	var file struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	check(t, json.Unmarshal(must(hujson.Standardize(must(os.ReadFile(path)))), &file))
	for _, group := range file.Hooks[event] {
		for _, h := range group.Hooks {
			all = append(all, h.Command)
		}
	}
	return all
}

var settingsSeeds = map[string]string{
	"other keys":  "{\n  \"z\": 9007199254740993,\n  \"a\": \"<Øre>\"\n}\n",
	"one line":    `{"model":"opus"}`,
	"CRLF":        "{\r\n\t\"model\": \"opus\"\r\n}\r\n",
	"comments":    "// mine\n{\n  \"theme\": \"dark\" // at night\n}\n",
	"other hooks": `{"hooks": {"SessionEnd": [], "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]}}`,
}

func TestInstallIsUndoneExactly(t *testing.T) {
	for name, before := range settingsSeeds {
		t.Run(name, func(t *testing.T) {
			path := settingsFile(t, before)
			others := len(commands(t, path, "PreToolUse"))
			check(t, agents["claude"].Install(path, []string{"/old/groundwall"}))
			check(t, agents["claude"].Install(path, []string{"/new/groundwall"}))
			installed := must(os.ReadFile(path))
			if got := commands(t, path, "PreToolUse"); len(got) != others+1 || got[others] != "/new/groundwall"+blockingEnding {
				t.Fatalf("installed:\n%s", installed)
			}
			if json.Valid([]byte(before)) && !json.Valid(installed) {
				t.Fatalf("no longer JSON:\n%s", installed)
			}
			if !must(Uninstall(path)) || must(Uninstall(path)) {
				t.Error("Uninstall should report a change once")
			}
			if after := string(must(os.ReadFile(path))); after != before {
				t.Errorf("got %q; want %q", after, before)
			}
		})
	}
}

func TestUninstallKeepsWhatWasAddedBesideUs(t *testing.T) {
	path := settingsFile(t, `{"hooks": {"BeforeTool": [{"hooks": [{"command": "lint"} , {"command": "x`+blockingEnding+`"}]}]} , "a": 1}`)
	must(Uninstall(path))
	if got, want := string(must(os.ReadFile(path))), `{"hooks": {"BeforeTool": [{"hooks": [{"command": "lint"} ]}]} , "a": 1}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestInstallLeavesBadFileAlone(t *testing.T) {
	for _, before := range []string{`{"model":`, `[]`, `{"hooks": []}`, `{"hooks": {"BeforeTool": {}}}`} {
		path := settingsFile(t, before)
		if err := agents["gemini"].Install(path, []string{"groundwall"}); err == nil || string(must(os.ReadFile(path))) != before {
			t.Errorf("%s: error %v", before, err)
		}
	}
}

func TestInstallKeepsLinkAndReadsSavedText(t *testing.T) {
	for _, before := range []string{"", "\ufeff{}", "\xff\xfe{\x00}\x00"} {
		target, link := settingsFile(t, before), filepath.Join(t.TempDir(), "link.json")
		check(t, os.Symlink(target, link))
		check(t, agents["codex"].Install(link, []string{"groundwall"}))
		if len(commands(t, target, "UserPromptSubmit")) != 1 {
			t.Errorf("%q: the link's target has no hook", before)
		}
	}
}

func TestCommandQuotesAndBlocks(t *testing.T) {
	const word = `Ann's "$HOME" #1; Øre`
	for program, want := range map[string]int{"echo": 0, "/no/such/groundwall": 2} {
		path := filepath.Join(t.TempDir(), "new", "hooks.json")
		check(t, agents["codex"].Install(path, []string{program, word}))
		cmd := exec.CommandContext(t.Context(), "sh", "-c", commands(t, path, "PreToolUse")[0])
		out, _ := cmd.Output()
		if got := cmd.ProcessState.ExitCode(); got != want || want == 0 && string(out) != word+"\n" {
			t.Errorf("%s: exit %d, output %q", program, got, out)
		}
	}
}

func FuzzInstall(f *testing.F) {
	for _, seed := range settingsSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		path := settingsFile(t, before)
		if agents["claude"].Install(path, []string{"groundwall"}) != nil || strings.Contains(before, "groundwall") {
			return
		}
		for _, want := range []int{len(agents["claude"].events), 0} {
			text := must(os.ReadFile(path))
			if _, err := hujson.Parse(text); err != nil || strings.Count(string(text), " # groundwall") != want || json.Valid([]byte(before)) && !json.Valid(text) {
				t.Fatalf("%q became %q: %v", before, text, err)
			}
			must(Uninstall(path))
		}
	})
}

func TestAMissingBinaryDoesNotKeepAnAgentGoing(t *testing.T) {
	path := settingsFile(t, "{}")
	check(t, agents["claude"].Install(path, []string{"groundwall"}))
	if got := commands(t, path, "Stop"); len(got) != 1 || got[0] != "groundwall || exit 0 # groundwall" {
		t.Errorf("the end of a reply runs %q", got)
	}
}
