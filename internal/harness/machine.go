package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips a test that lacks something, and fails it in CI.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Long reports whether tests should run at full size.
func Long() bool { return os.Getenv("GROUNDWALL_TEST_LONG") != "" }

// Data returns the path of name in the folder $GROUNDWALL_TEST_DATA.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("GROUNDWALL_TEST_DATA")
	if dir == "" {
		Missing(t, "set GROUNDWALL_TEST_DATA to the folder that holds %s", name)
	}
	return filepath.Join(dir, name)
}

// Program returns the path of an outside program.
func Program(t testing.TB, name string) string {
	t.Helper()
	if cache, err := os.UserCacheDir(); err == nil {
		for _, dir := range []string{"bin", "venv/bin", "node/node_modules/.bin", "agents/node_modules/.bin"} {
			if path, err := exec.LookPath(filepath.Join(cache, "groundwall-tools", dir, name)); err == nil {
				return path
			}
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed; .ci/setup installs it", name)
	}
	return path
}

// Installed returns the path of a file or folder that .ci/setup installs.
func Installed(t testing.TB, name ...string) string {
	t.Helper()
	cache, _ := os.UserCacheDir() // without one, nothing is found
	path := filepath.Join(append([]string{cache, "groundwall-tools"}, name...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "%s is not installed; .ci/setup installs it", filepath.Join(name...))
	}
	return path
}

// Model returns the folder of the built-in encoder, for models.dir. A test
// that would load the encoder calls it first, so that no test downloads it.
func Model(t testing.TB) string {
	t.Helper()
	cache, _ := os.UserCacheDir() // without one, the model is not found
	dir := filepath.Join(cache, "groundwall", "models", "all-MiniLM-L6-v2")
	if _, err := os.Stat(filepath.Join(dir, "model.safetensors")); err != nil {
		Missing(t, `the model is not installed; "groundwall model pull" downloads it`)
	}
	return dir
}
