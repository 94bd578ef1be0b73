package hook

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/durable"
)

const (
	sessionVersion = 1
	// sessionLife is how long an idle session's folder is kept.
	sessionLife = 30 * 24 * time.Hour
)

// A session is a folder under STATE/hooks. It has the task's token in
// task.json, and a file for each call whose result is awaited. Files are only
// ever written whole, renamed and removed, so parallel calls need no lock.
type session struct {
	dir  string
	Task struct {
		Version int    `json:"version"`
		ID      string `json:"id"`
		Token   string `json:"token"`
		Project string `json:"project,omitempty"`
		// Inherits says that the session began with a history that no task has seen.
		Inherits bool `json:"inherits,omitempty"`
	}
}

// pending is a call that was admitted as Action, or about which the user was
// asked while the agent was in the folder AskedIn.
type pending struct {
	Version int    `json:"version"`
	Action  string `json:"action,omitempty"`
	AskedIn string `json:"asked_in,omitempty"`
	// Since is when the call was let go.
	Since time.Time `json:"since,omitzero"`
}

// fileName makes a safe name of whatever an agent calls something.
func fileName(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

func openSession(state, agent, id string) (*session, error) {
	s := &session{dir: filepath.Join(state, "hooks", fileName(agent, id))}
	if err := readVersioned(filepath.Join(s.dir, "task.json"), &s.Task, &s.Task.Version); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return s, nil
}

func (s *session) save() error {
	s.Task.Version = sessionVersion
	if err := s.write("task.json", s.Task); err != nil {
		return err
	}
	prune(filepath.Dir(s.dir))
	return nil
}

// callKey is the same before and after a call. Gemini CLI gives calls no id.
func callKey(e *Event) string {
	if e.CallID != "" {
		return fileName(e.CallID)
	}
	return fileName(e.Tool, string(e.Input))
}

func (s *session) put(e *Event, p pending) error {
	p.Version, p.Since = sessionVersion, time.Now()
	return s.write(fmt.Sprintf("%s-%d-%d.json", callKey(e), time.Now().UnixNano(), os.Getpid()), p)
}

// take removes and returns the event's pending call, or a zero one. Of equal
// calls it takes the latest, since the user may have declined an earlier one.
func (s *session) take(e *Event) (pending, error) {
	files, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return pending{}, err
	}
	key := callKey(e)
	for _, file := range slices.Backward(files) {
		if !strings.HasPrefix(file.Name(), key) {
			continue
		}
		var p pending
		path := filepath.Join(s.dir, file.Name())
		if err = readVersioned(path, &p, &p.Version); err == nil {
			err = os.Remove(path) // of two processes, one succeeds
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return pending{}, nil
}

func (s *session) write(name string, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(s.dir, name), text, 0o600)
}

func readVersioned(path string, v any, version *int) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil || *version != sessionVersion {
		return fmt.Errorf("%s is damaged, or from a newer groundwall; start a new session", path)
	}
	return nil
}

// prune removes the sessions that have long been idle. One that stays does no harm.
func prune(dir string) {
	sessions, _ := os.ReadDir(dir)
	for _, s := range sessions {
		if info, err := s.Info(); err == nil && time.Since(info.ModTime()) > sessionLife {
			_ = os.RemoveAll(filepath.Join(dir, s.Name()))
		}
	}
}

// replaceFile leaves path as it was or with all of text, even after a crash.
func replaceFile(path string, text []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.Replace(path, text, mode)
}
