package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/durable"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/clientconfig"
)

// A keep is the private folder for one client's settings, or "".
type keep string

func keepOf(state, settings string) keep {
	return keep(filepath.Join(state, clientconfig.MovedFolder, strings.TrimPrefix(canon.Sum([]byte(settings)), "sha256:")[:12]))
}

func (k keep) servers() string { return filepath.Join(string(k), "servers.json") }
func (k keep) backup() string  { return filepath.Join(string(k), "backup.json") }

func (k keep) write(backup, servers []byte) error {
	if err := durable.MakeFolder(string(k), 0o700); err != nil {
		return err
	}
	return errors.Join(durable.Replace(k.backup(), backup, 0o600), durable.Replace(k.servers(), servers, 0o600))
}

// refuseLoss fails if the keep has the only entry of a server, as after the guard's own was deleted by hand.
func (k keep) refuseLoss(file *clientconfig.File) error {
	kept, err := clientconfig.Read(k.servers())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	listed := file.Keys()
	for _, s := range kept.Servers() {
		if !listed[s.Key] {
			return fmt.Errorf("%s has the only entry of the server %q, from before %s lost its guard\nhint: copy back the entries that you want, and delete %s",
				k.servers(), s.Label, file.Path, k)
		}
	}
	return nil
}

// remove deletes our copies of the servers' secrets.
func (k keep) remove() error {
	if k == "" {
		return nil
	}
	_ = os.Remove(k.backup()) // it may be gone
	defer os.Remove(string(k))
	return os.Remove(k.servers())
}

// A past is a client's settings as they would be without the guard.
type past struct {
	text []byte
	// exact says that text is the backup.
	exact bool

	guard   *clientconfig.Guard // nil if the file has none
	guarded map[clientconfig.Key]bool
	keep    keep // "" if the servers are those of another file, of which this is a copy
}

func recall(current *clientconfig.File) (past, error) {
	guard := current.Guard()
	if guard == nil {
		return past{text: current.Raw}, nil
	}
	moved, err := clientconfig.Read(guard.Flag("--servers"))
	if err != nil {
		return past{}, fmt.Errorf("the servers behind %q cannot be read: %w", guard.Label, err)
	}
	p, home := past{guard: guard, guarded: moved.Keys()}, keep(filepath.Dir(moved.Path))
	if moved.Origin == current.Path {
		p.keep = home
	}
	if backup, err := os.ReadFile(home.backup()); err == nil && leadsTo(backup, guard, current, moved) {
		p.text, p.exact = backup, true
		return p, nil
	}
	file, err := clientconfig.Parse(current.Path, current.Raw)
	if err != nil {
		return past{}, err
	}
	file.Restore(moved, guard)
	p.text = file.Bytes()
	return p, nil
}

// leadsTo reports whether nothing but the guard's own entry has changed since the backup.
func leadsTo(backup []byte, guard *clientconfig.Guard, current, moved *clientconfig.File) bool {
	file, err := clientconfig.Parse(moved.Origin, backup)
	if err != nil {
		return false
	}
	again, err := file.Move(moved.Keys(), guard)
	return err == nil && bytes.Equal(again.Raw, moved.Raw) && clientconfig.Same(file, current)
}
