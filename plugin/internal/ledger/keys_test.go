package ledger

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

func signerID(t *testing.T, l *Ledger, purpose string) string {
	t.Helper()
	kid, key, err := l.Signer(t.Context(), purpose)
	if ok(t, err); !public(key).Equal(must(l.Key(t.Context(), purpose, kid))(t)) {
		t.Fatalf("the halves of the %s key differ", purpose)
	}
	return kid
}

func wantText(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func testRotation(t *testing.T, at place) {
	ctx, o := t.Context(), at(t)
	busy, idle, verifier := open(t, o), open(t, o), open(t, o)
	first, old, kept := must(busy.Keys(ctx))(t), signerID(t, busy, evidence.ForTasks), sound(t, o).Checkpoint
	_, err := busy.Key(ctx, evidence.ForCertificates, old)
	wantError(t, err, ErrNotFound)

	next, _ := must(Rotate(ctx, o, Rotation{}))(t).Current(evidence.ForTasks)
	add(t, busy, note("t", "a commit brings the news"))
	idle.checked.Store(new(time.Now().Add(-keysFresh)))
	if a, b := signerID(t, busy, evidence.ForTasks), signerID(t, idle, evidence.ForTasks); a != next.ID || b != next.ID {
		t.Errorf("gates sign with %s and %s, want %s", a, b, next.ID)
	}
	must(verifier.Key(ctx, evidence.ForTasks, next.ID))(t)
	must(verifier.Key(ctx, evidence.ForTasks, old))(t)

	must(Rotate(ctx, o, Rotation{Purposes: []string{evidence.ForTasks}, Revoke: true}))(t)
	add(t, busy, note("t", "again"))
	_, err = busy.Key(ctx, evidence.ForTasks, old)
	wantText(t, err, "revoked")

	for name, trusted := range map[string]evidence.KeySet{"first": first, "last": must(busy.Keys(ctx))(t)[3:]} {
		if summary, faults := check(t, o, evidence.Audit{Trusted: trusted, Kept: []evidence.Checkpoint{kept}}); len(faults) > 0 || summary.Witnessed != 3 {
			t.Errorf("with the %s keys: %v", name, faults)
		}
	}
	if summary, _ := check(t, o, evidence.Audit{Trusted: must(open(t, onSQLite(t)).Keys(ctx))(t)}); summary.Signed {
		t.Error("another ledger's keys vouch for this one")
	}
}

func testLostKeys(t *testing.T, at place) {
	ctx, o := t.Context(), at(t)
	first := must(open(t, o).Keys(ctx))(t)
	ok(t, os.RemoveAll(o.keyring().folder))
	_, err := Open(ctx, o)
	wantText(t, err, "checkpoint key "+first[0].ID+" is not in")
	_, err = Rotate(ctx, o, Rotation{})
	wantText(t, err, "is not in")

	must(Rotate(ctx, o, Rotation{Lost: true}))(t)
	l := open(t, o)
	add(t, l, note("t", "text"))
	if summary, _ := check(t, o, evidence.Audit{Trusted: first}); summary.Signed {
		t.Error("the old key vouches for one that it never endorsed")
	}
	if _, faults := check(t, o, evidence.Audit{Trusted: must(l.Keys(ctx))(t)}); len(faults) > 0 {
		t.Error(faults)
	}
}

func TestMountedKeys(t *testing.T) {
	ctx, o := t.Context(), onSQLite(t)
	o.Keys = t.TempDir()
	mount := func(name string, seed byte) string {
		key := ed25519.NewKeyFromSeed(append(make([]byte, 31), seed))
		_ = os.Remove(filepath.Join(o.Keys, name))
		ok(t, o.keyring().save(name, key))
		return evidence.KeyID(public(key))
	}
	ok(t, os.WriteFile(filepath.Join(o.Keys, "checkpoint.pem"), []byte("hello"), 0o600))
	_, err := Open(ctx, o)
	wantText(t, err, "checkpoint.pem is not an unencrypted Ed25519 private key")
	mount("checkpoint.pem", 1)
	mount("task.pem", 1)
	_, err = Open(ctx, o)
	wantText(t, err, "each needs its own")

	task := mount("task.pem", 2)
	mount("certificate.pem", 3)
	path := filepath.Join(o.Keys, "task.pem") // as an editor on Windows saves it
	ok(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(must(os.ReadFile(path))(t)), "\n", "\r\n")), 0o600))
	if got := signerID(t, open(t, o), evidence.ForTasks); got != task {
		t.Errorf("the task key is %s, want %s", got, task)
	}
	_, err = Rotate(ctx, o, Rotation{Purposes: []string{evidence.ForCertificates}, File: path})
	wantText(t, err, "enrolled before")
	task = mount("next.pem", 4)
	must(Rotate(ctx, o, Rotation{Purposes: []string{evidence.ForTasks}, File: filepath.Join(o.Keys, "next.pem")}))(t)
	if got, files := signerID(t, open(t, o), evidence.ForTasks), must(os.ReadDir(o.Keys))(t); got != task || len(files) != 4 {
		t.Errorf("the task key is %s, want %s; files: %v", got, task, files)
	}
	backup := filepath.Join(t.TempDir(), "backup")
	must(Backup(ctx, o, backup))(t)
	for _, folder := range []string{o.State, backup} {
		if len(holding(t, folder, "PRIVATE KEY")) > 0 {
			t.Errorf("a mounted key was copied into %s", folder)
		}
	}
}
