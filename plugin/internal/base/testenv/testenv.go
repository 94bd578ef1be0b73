// Package testenv tells tests what the machine offers: the evaluation data,
// outside programs, and time for long runs.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Data returns the path of name in the folder $GROUNDWALL_TEST_DATA, or skips
// the test if that is not set.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("GROUNDWALL_TEST_DATA")
	if dir == "" {
		t.Skipf("set GROUNDWALL_TEST_DATA to the folder that holds %s", name)
	}
	return filepath.Join(dir, name)
}

// Long reports whether tests should run at full size.
func Long() bool { return os.Getenv("GROUNDWALL_TEST_LONG") != "" }

// Program returns the path of an outside program. If there is none it skips
// the test, but fails it in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	if cache, err := os.UserCacheDir(); err == nil {
		for _, dir := range []string{"bin", "venv/bin", "node/node_modules/.bin"} {
			if path, err := exec.LookPath(filepath.Join(cache, "groundwall-tools", dir, name)); err == nil {
				return path
			}
		}
	}
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	} else if err != nil {
		t.Skipf("%s is not installed; .ci/setup installs it", name)
	}
	return path
}
