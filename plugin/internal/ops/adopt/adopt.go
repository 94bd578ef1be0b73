// Package adopt puts the MCP servers of a client's settings behind one guard,
// and takes them out again.
//
// The entries move, with their secrets, to a private folder in the state
// folder, beside a backup of the file. One entry takes their place, which runs
// groundwall proxy --servers on them.
package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/clientconfig"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

// Options say where things are.
type Options struct {
	// Bundle, State and Program are absolute paths, as is Config unless it is "".
	Bundle, State, Config, Program string
	// Visit sends a person to sign in to a server.
	Visit func(server, page string)
	// Compile is how the proxy will compile the bundle.
	Compile snapshot.Options
}

// A Report says what [Run] did.
type Report struct {
	Settings string    `json:"settings"`
	Servers  []Outcome `json:"servers"`
	// Entry is the guard's name in the settings. It is "" if no server could be
	// guarded, and the file is then as it was.
	Entry  string `json:"entry,omitempty"`
	Shadow bool   `json:"shadow"`
	// Moved is the file that has the servers' own entries now.
	Moved  string `json:"moved,omitempty"`
	Backup string `json:"backup,omitempty"`
}

// Run pins the servers of the settings at path, and rewrites the file. It takes
// a file that it has rewritten before, and never takes a server out of the guard.
func Run(ctx context.Context, path string, o Options) (*Report, error) {
	current, err := clientconfig.Read(path)
	if err != nil {
		return nil, err
	}
	before, err := recall(current)
	if err != nil {
		return nil, err
	}
	file, err := clientconfig.Parse(path, before.text)
	if err != nil {
		return nil, err
	}
	servers := file.Servers()
	if len(servers) == 0 {
		return nil, fmt.Errorf(`%s lists no MCP server under "mcpServers" or "servers"`, path)
	}
	home := keepOf(o.State, file.Path)
	if before.keep != home {
		if err := home.refuseLoss(file); err != nil {
			return nil, err
		}
	}
	report := &Report{Settings: file.Path, Servers: pinAll(ctx, servers, o)}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	chosen := map[clientconfig.Key]bool{}
	for i, s := range servers {
		if outcome := &report.Servers[i]; outcome.Problem == "" || before.guarded[s.Key] {
			outcome.Guarded, chosen[s.Key] = true, true
		}
	}
	if len(chosen) == 0 {
		return report, nil
	}
	if err := prepareBundle(ctx, o, report); err != nil {
		return nil, err
	}

	guard := newGuard(before.guard, file, chosen, home.servers(), o)
	moved, err := file.Move(chosen, guard)
	if err != nil {
		return nil, err
	}
	if err := home.write(before.text, moved.Raw); err != nil {
		return nil, err
	}
	// This commits. Until then the client runs what it ran before.
	if err := replace(current, file.Bytes()); err != nil {
		return nil, err
	}
	report.Entry, report.Shadow, report.Moved, report.Backup = guard.Label, shadowed(guard), home.servers(), home.backup()
	if before.keep != home {
		err = before.keep.remove()
	}
	return report, err
}

// What [Undo] did.
const (
	Restored = "restored"    // the file is as it was, byte for byte
	Merged   = "merged"      // the servers are back, and later changes are kept
	Absent   = "not_adopted" // there was nothing to undo
)

// Undo puts the servers back in the settings at path. The bundle stays.
func Undo(path string) (status string, _ error) {
	current, err := clientconfig.Read(path)
	if err != nil {
		return "", err
	}
	before, err := recall(current)
	if err != nil || before.guard == nil {
		return Absent, err
	}
	if err := replace(current, before.text); err != nil {
		return "", err
	}
	if status = Merged; before.exact {
		status = Restored
	}
	return status, before.keep.remove()
}

// replace writes text in the place of a file that is still as it was read.
func replace(file *clientconfig.File, text []byte) error {
	switch now, err := os.ReadFile(file.Path); {
	case err != nil, bytes.Equal(now, text):
		return err
	case !bytes.Equal(now, file.Raw):
		return errors.New(file.Path + " has changed meanwhile, and was left alone\nhint: close the client, and run this again")
	}
	return durable.Rewrite(file.Path, text) // a link into a dotfiles repository stays one
}
