// Package harness is what all tests share. It finds the data and the outside
// programs that they need, and runs the groundwall binary as a user would.
package harness

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Root returns a path in the repository.
func Root(path ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, path...)...)
}

// Build brings bin/groundwall up to date, once, and returns its path.
var Build = sync.OnceValues(func() (string, error) {
	path := Root("bin", "groundwall")
	build := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/groundwall")
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// Binary returns the path of the groundwall binary.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Command returns groundwall with args, ready to start. Unless they name a
// state folder, it gets one of its own.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(context.Background(), Binary(t), args...)
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+t.TempDir())
	return cmd
}

// Output is what a command left behind.
type Output struct {
	Stdout, Stderr string
	Exit           int
}

// Run runs groundwall to its end.
func Run(t testing.TB, stdin string, args ...string) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := Command(t, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Must runs groundwall, demands exit status 0, and returns what it printed.
func Must(t testing.TB, args ...string) string {
	t.Helper()
	out := Run(t, "", args...)
	if out.Exit != 0 {
		t.Fatalf("groundwall %s: exit %d\n%s%s", strings.Join(args, " "), out.Exit, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Decode reads JSON text as a T.
func Decode[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in: %s", err, text)
	}
	return v
}

// Gzip returns text compressed.
func Gzip(text string) string {
	var b strings.Builder
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text)) // to memory
	_ = z.Close()
	return b.String()
}

// Write makes a file, with the folders above it, and returns its path.
func Write(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// Bundle returns a copy of one of the example bundles, which the test may change.
func Bundle(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(dir, os.DirFS(Root("bundles", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}
