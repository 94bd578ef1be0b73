package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// stopGrace is how long a command gets to exit at each step of stopping it.
const stopGrace = 2 * time.Second

// A child is a server that we run, on its standard input and output.
type child struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu    sync.Mutex
	stdin io.WriteCloser
}

func startChild(e Endpoint, receive func(*wire.Message), end func(error)) (*child, error) {
	cmd := exec.CommandContext(context.Background(), e.program(), e.Command[1:]...)
	// Our own settings may hold the task and the ledger's password.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GROUNDWALL_") })
	cmd.Env, cmd.Dir = append(cmd.Env, e.Env...), e.Dir
	stdout, sink := io.Pipe()
	cmd.Stdout, cmd.Stderr = sink, e.stderr()
	cmd.WaitDelay = stopGrace // for a grandchild that keeps the pipes open
	isolate(cmd)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the MCP server: %w", err)
	}

	c := &child{cmd: cmd, stdin: stdin, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells the story
		close(c.exited)
		sink.CloseWithError(fmt.Errorf("the MCP server %s ended (%s)", e.Command[0], cmd.ProcessState))
	}()
	go func() {
		for line, err := range wire.Lines(stdout, e.limit()) {
			if err != nil {
				end(err)
				return
			}
			m, err := line.FromServer()
			if fault, ok := errors.AsType[*wire.Fault](err); ok {
				c.stray(e.stderr(), line, fault)
				continue
			}
			receive(m)
		}
	}()
	return c, nil
}

// program looks for the command on the PATH that it is given, if it is given one.
func (e Endpoint) program() string {
	name := e.Command[0]
	for _, variable := range e.Env {
		folders, isPath := strings.CutPrefix(variable, "PATH=")
		if !isPath || name != filepath.Base(name) {
			continue
		}
		for _, folder := range filepath.SplitList(folders) {
			if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(found) {
				return found
			}
		}
	}
	return name
}

// stray deals with output that is no message: a banner, a log line, or a
// request that we cannot pass on and so must answer.
func (c *child) stray(stderr io.Writer, line *wire.Frame, fault *wire.Fault) {
	if fault.ID != nil {
		go func() { _ = c.Send(wire.Failure(fault.ID, fault.Code, fault.Error())) }()
	}
	if line.Over() {
		_, _ = fmt.Fprintf(stderr, "groundwall: dropped a line from the MCP server: %v\n", fault)
		return
	}
	_, _ = fmt.Fprintf(stderr, "%s\n", line.Bytes())
}

func (c *child) Send(m *wire.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.stdin.Write(m.Line()); err != nil {
		select {
		case <-c.exited: // the reader is about to end the connection, with the better reason
		case <-time.After(stopGrace):
			return fmt.Errorf("cannot write to the MCP server: %w", err)
		}
	}
	return nil
}

// Close stops the server as the protocol asks: end of input, then a request to
// terminate, then force.
func (c *child) Close() {
	_ = c.stdin.Close()
	for _, force := range []bool{false, true} {
		select {
		case <-c.exited:
			return
		case <-time.After(stopGrace):
			terminate(c.cmd.Process, force)
		}
	}
	select {
	case <-c.exited:
	case <-time.After(stopGrace): // its last output has no reader
	}
}
