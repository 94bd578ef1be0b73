package hook

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/cert"
)

func TestSessionOutlivesItsTask(t *testing.T) {
	h, g := codingHook(t, home)
	certified := func() *cert.Certificate {
		v := judgeSteps(t, h, "claude", "Go on", []step{{"Bash", map[string]any{"command": "ls"}}})[0]
		return must(cert.Open(v.Certificate, func(kid string) (ed25519.PublicKey, error) {
			return g.Ledger().Key(t.Context(), "certificate", kid)
		}, time.Now()))
	}
	first, second := certified(), certified()
	if first.Evidence.History != "complete" || second.Task.ID != first.Task.ID || second.Task.Turns != 2 {
		t.Errorf("two prompts gave %+v and %+v", first, second)
	}
	check(t, g.EndTask(t.Context(), first.Task.ID))
	if next := certified(); next.Task.ID == first.Task.ID || next.Evidence.History != "partial" {
		t.Errorf("after the task's end: %+v", next)
	}
}

func TestEqualCallsEachTakeOneAction(t *testing.T) {
	const calls = 16
	s, e := must(openSession(t.TempDir(), "gemini", "s")), &Event{Tool: "read_file", Input: []byte(`{}`)}
	for i := range calls {
		check(t, s.put(e, pending{Action: string(rune('a' + i))}))
	}
	var taken sync.Map
	var group sync.WaitGroup
	for range calls {
		group.Go(func() {
			p, err := s.take(e)
			if _, twice := taken.LoadOrStore(p.Action, true); twice || p.Action == "" || err != nil {
				t.Errorf("took %+v, %v", p, err)
			}
		})
	}
	group.Wait()
	if p := must(s.take(e)); p != (pending{}) {
		t.Errorf("%+v is left", p)
	}
}

func TestIdleSessionsArePruned(t *testing.T) {
	state := t.TempDir()
	open := func(id string) *session { return must(openSession(state, "codex", id)) }
	for _, id := range []string{"idle", "busy"} {
		s := open(id)
		s.Task.ID = id
		check(t, s.save())
	}
	check(t, os.Chtimes(open("idle").dir, time.Time{}, time.Now().Add(-sessionLife-time.Hour)))
	check(t, open("new").save())
	if open("idle").Task.ID != "" || open("busy").Task.ID != "busy" {
		t.Error("want only the idle session gone")
	}

	check(t, os.WriteFile(filepath.Join(open("busy").dir, "task.json"), []byte(`{"version":2}`), 0o600))
	if _, err := openSession(state, "codex", "busy"); err == nil {
		t.Error("read a session of another version")
	}
}

func TestWhatTheHookDidNotSeeMakesTheHistoryPartial(t *testing.T) {
	h, g := codingHook(t, home)
	const ls = `"tool_name":"Bash","tool_input":{"command":"ls"},"tool_use_id":"1"`
	for _, c := range []struct{ agent, source, want string }{
		{"claude", "startup", "complete"}, {"claude", "clear", "complete"}, {"claude", "fork", "partial"}, {"gemini", "resume", "partial"},
		{"codex", "startup", "partial"}, // its command is slow
	} {
		serve := func(k kind, members string) *Event {
			e := event("claude", "PreToolUse", members)
			e.agent, e.kind, e.Session = agents[c.agent], k, c.source
			if reply := must(h.Serve(t.Context(), e)); reply != nil {
				t.Fatal(reply)
			}
			return e
		}
		serve(started, `"source":"`+c.source+`"`)
		serve(prompted, `"prompt":"Go on"`)
		serve(calling, ls)
		time.Sleep(agents[c.agent].yieldsAfter)
		e := serve(returned, ls+`,"tool_response":"the last chunk"`)
		v := h.admit(t.Context(), must(openSession(h.State, c.agent, c.source)), e, e.Folder)
		got := must(cert.Open(v.Certificate, func(kid string) (ed25519.PublicKey, error) {
			return g.Ledger().Key(t.Context(), "certificate", kid)
		}, time.Now()))
		if got.Evidence.History != c.want {
			t.Errorf("%s after %s: the history is %s", c.agent, c.source, got.Evidence.History)
		}
	}
}

func TestAFrozenSessionStillOpens(t *testing.T) {
	s := must(openSession(filepath.Join(harness.Frozen(t, "desktop-1"), "state"), "claude", "s"))
	ran, asked := must(s.take(&Event{CallID: "u1"})), must(s.take(&Event{CallID: "u2"}))
	if s.Task.Token == "" || s.Task.Project != "/home/dev/shop" || ran.Action == "" || ran.Since.IsZero() || asked.AskedIn != "/home/dev/shop" {
		t.Errorf("got %+v, with %+v and %+v", s.Task, ran, asked)
	}
}
