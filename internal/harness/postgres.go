package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
)

// PostgresServer is a throwaway PostgreSQL, which postgres.sh runs.
type PostgresServer struct {
	// URL names the superuser's empty database.
	URL string

	in  io.Writer
	out io.Reader
}

// Postgres starts a server that lasts until the test ends. Without PostgreSQL
// it skips the test, but fails it in CI.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	_, port, _ := net.SplitHostPort(FreeAddr(t))
	cmd := exec.CommandContext(context.Background(), "sh", Root("internal", "harness", "postgres.sh"), port)
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe() // Start reports what goes wrong
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	s := &PostgresServer{"postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable", in, out}
	s.Start(t)
	return s
}

// Start starts the server again after a crash, and waits until it serves.
func (s *PostgresServer) Start(t testing.TB) { t.Helper(); s.tell(t, "start") }

// Crash ends the server at once, without a checkpoint.
func (s *PostgresServer) Crash(t testing.TB) { t.Helper(); s.tell(t, "crash") }

func (s *PostgresServer) tell(t testing.TB, command string) {
	t.Helper()
	var answer string
	_, _ = fmt.Fprintln(s.in, command) // the answer says what became of it
	if _, err := fmt.Fscanln(s.out, &answer); answer == "missing" {
		Program(t, "initdb")
	} else if err != nil {
		t.Fatalf("PostgreSQL did not %s: %v", command, err)
	}
}
