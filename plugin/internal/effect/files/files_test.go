package files

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var base = Base{Directory: "/w", Home: "/home/dev"}

func TestName(t *testing.T) {
	for name, want := range map[string]string{
		"a.txt": "/w/a.txt", "./a//b/../c": "/w/a/c", "../../../etc": "/etc", "~/.ssh": "/home/dev/.ssh",
		"app/[id]/*.tsx": "/w/app/[id]/*.tsx", "100%.txt": "/w/100%.txt",
		"": "", "~root/x": "", `..\x`: "", "C:/x": "", "file:///etc": "", "$HOME/x": "", "%2e%2e/x": "", "a\x00b": "", " /etc": "",
	} {
		got, err := base.Name(Read, name)
		if got.Path != want || got.Glob || (err != nil) != (want == "") {
			t.Errorf("Name(%q) = %+v, %v; want %q", name, got, err, want)
		}
	}
}

func TestGlob(t *testing.T) {
	for pattern, want := range map[string]string{
		"**/*.go": "/w/**/*.go", "src/*.{ts,tsx}": "/w/src/**", "/etc/*": "/etc/*", "**/../*": "/**/*", "{/etc,a}/*": "", "a/{..,b}/*": "",
	} {
		if got, err := base.Glob(List, pattern); got.Path != want || (err != nil) != (want == "") {
			t.Errorf("Glob(%q) = %+v, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestTouching(t *testing.T) {
	for _, c := range []struct {
		place, pattern string
		tree, want     bool
	}{
		{"/w/state", "state/key", false, true},
		{"/w/state", "State", false, true},
		{"/w/state", "statement", false, false},
		{"/w/state", ".", false, false},
		{"/w/state", ".", true, true},
		{"/w/state", "*/key", false, true},
		{"/w/.state", "*", true, false},
		{"/w/.state", "**/*.go", false, true},
		{"~/.ssh", "/home/*/.ss?/id", false, true},
		{"**/.env", "a/b/.env", false, true},
		{"**/.env", ".", true, false},
		{"**/*.pem", "*", false, false},
		{"**/*.pem", "*.go", false, false},
		{"**/*.pem", "*.p?m", false, true},
		{"**/id_rsa*", "id_*", false, true},
		{"**/.agent/settings.json", ".agent", true, true},
		{"**/.agent/settings.json", ".agent", false, false},
		{"**/.agent/settings.json", "settings.json", false, false},
	} {
		access, err := At(Read, "/w", c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		access.Tree = c.tree
		if got, err := base.Touching([]Access{access}, []string{c.place}); err != nil || (len(got) == 1) != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	if _, err := (Base{}).Touching(nil, []string{"~/.ssh"}); err == nil {
		t.Error("a place in an unknown home folder is accepted")
	}
}

func TestFollow(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(root+"/in/real", 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"up": "..", "dangling": root + "/new", "loop": "loop", "same": "real"} {
		if err := os.Symlink(target, root+"/in/"+link); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		"up/x": root + "/x", "dangling": root + "/new", "same/a/b": root + "/in/real/a/b", "u*/x": root + "/x",
		"up/../x": path.Dir(root) + "/x", "up/**/*.go": root + "/**/*.go", "loop": "",
	} {
		access, _ := At(Write, root+"/in", pattern)
		got, err := Follow(access)
		if want == "" && err == nil || want != "" && (len(got) != 1 || got[0].Path != want) {
			t.Errorf("Follow(%q) = %+v, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestPatch(t *testing.T) {
	for patch, want := range map[string][]string{
		"*** Begin Patch\n*** Update File: a.go\n *** Move to: ../b.go\n*** End Patch": {"/w/a.go", "/b.go"},
		"--- /dev/null\r\n+++ b/new.txt\t2020\r\n@@ -0,0 +1 @@\r\n+x":                  {"/w/new.txt"},
		"diff --git a/l b/l\nnew file mode 120000":                                     nil,
		"hello": nil,
	} {
		accesses, err := base.Patch(patch)
		var got []string
		for _, access := range accesses {
			got = append(got, access.Path)
		}
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("Patch(%q) = %v, %v; want %v", patch, got, err, want)
		}
	}
}

// A name is inside the sandbox just when the standard library's cleaning says so.
func FuzzOutside(f *testing.F) {
	for _, seed := range []string{"a", "../w/a", "/w2", "a/../..", "[*]/..", "--- a\n+++ b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		_, _ = base.Patch(name)
		access, err := base.Name(Write, name)
		if err != nil || name[0] == '~' {
			return
		}
		if !path.IsAbs(name) {
			name = "/w/" + name
		}
		outside, err := base.Outside([]Access{access}, []string{"/w"})
		if inside := strings.HasPrefix(path.Clean(name)+"/", "/w/"); err != nil || inside != (len(outside) == 0) {
			t.Errorf("%q: outside is %v, %v", name, outside, err)
		}
	})
}
