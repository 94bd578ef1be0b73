package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// The browser's tests are in Python, for Playwright. They run the binary as an operator would.
func TestTheConsoleInChromium(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), harness.Installed(t, "venv", "bin", "python"), "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "testdata/console")
	cmd.Env = append(os.Environ(), "TEST_BINARY="+harness.Binary(t), "TEST_CHROMIUM="+harness.Program(t, "chromium"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
