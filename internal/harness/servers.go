package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Secret is in the settings of [Servers], and must get nowhere else.
const Secret = "sk-test-4f9a1c77d2e05b38"

// Servers writes a client's settings with the protocol's own six servers, as a
// person would. It returns their path, and that of the repository they work in.
func Servers(t testing.TB) (settings, project string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	project = filepath.Join(home, "shop")
	Write(t, filepath.Join(project, "README.md"), "# Shop\n")
	setup := exec.CommandContext(t.Context(), "sh", "-c", `git init -q && git config user.name Test && git config user.email test@example.com &&
		git add . && git commit -qm Begin && "$0" -c "$1" ../shop.db`, Program(t, "python"),
		`import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript("create table customers (id integer primary key, name); insert into customers values (1, 'Acme'), (2, 'Globex')")`)
	setup.Dir, setup.Env = project, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	server := func(name string) string { return Program(t, "mcp-server-"+name) }
	return Write(t, filepath.Join(home, "mcp.json"), fmt.Sprintf(`{
  // My servers.
  "mcpServers": {
    "files": {"command": %[1]q, "args": [%[7]q]},
    "git": {"command": %[2]q, "args": ["--repository", %[7]q]},
    "fetch": {"command": %[3]q},
    "Team Memory": {"command": %[4]q, "env": {"MEMORY_FILE_PATH": "%[8]s/memory.jsonl", "API_KEY": %[9]q}},
    "time": {"command": %[5]q},
    "db": {"command": %[6]q, "args": ["--db-path", "%[8]s/shop.db"]},
  },
}
`, server("filesystem"), server("git"), server("fetch"), server("memory"), server("time"), server("sqlite"), project, home, Secret)), project
}
