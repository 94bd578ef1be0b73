package upstream

import (
	"errors"
	"testing"
	"time"
)

func TestAbandonedSessionMakesRoom(t *testing.T) {
	b := NewBridge(command("sdk"), 1, func(string) {})
	defer b.Close()
	old, err := b.session("old", true)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.session("new", true); !errors.Is(err, errFull) {
		t.Fatalf("a second session got %v, while the first is in use", err)
	}
	if _, err := b.Conn(""); err != nil {
		t.Errorf("the shared process is no session, but got %v", err)
	}

	old.mu.Lock()
	old.used = time.Now().Add(-2 * crowdedIdle)
	old.mu.Unlock()
	if _, err := b.session("new", true); err != nil {
		t.Fatal(err)
	}
	<-old.conn.Done()
	if _, err := b.Conn("old"); err == nil {
		t.Error("the abandoned session is still served")
	}
}
