package ledger

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
)

const derivedText = "what the agent read"

// derive keeps derivedText as if it came from a new entry of task "a".
func derive(t *testing.T, l *Ledger) Derivation {
	e := must(l.Entry(t.Context(), add(t, l, note("a", "source")).Seq))(t)
	d := Derivation{Method: "a test", From: []evidence.Salt{e.Salt}}
	l.KeepDerived(d, []byte(derivedText))
	return d
}

func derivedFiles(t *testing.T, o Options) []string {
	return must(filepath.Glob(filepath.Join(o.State, derivedFolder, "*", "*")))(t)
}

func TestDerivedDataOpensOnlyWithItsEntriesSalts(t *testing.T) {
	o := Options{State: t.TempDir()}
	l := open(t, o)
	d := derive(t, l)
	if got := string(l.Derived(d)); got != derivedText {
		t.Fatalf("got %q", got)
	}
	if found := holding(t, o.State, derivedText); len(found) > 0 {
		t.Errorf("it can be read in %s", found)
	}
	file := derivedFiles(t, o)[0]
	sealed := must(os.ReadFile(file))(t)
	for name, other := range map[string]Derivation{"an erased salt": {d.Method, []evidence.Salt{{}}}, "another method": {"another", d.From}} {
		ok(t, os.WriteFile(filepath.Join(filepath.Dir(file), other.file()), sealed, 0o600))
		if got := l.Derived(other); got != nil {
			t.Errorf("%s opens %q", name, got)
		}
	}
	for _, size := range []int{len(sealed) - 1, 5, 0} {
		ok(t, os.Truncate(file, int64(size)))
		if got := l.Derived(d); got != nil {
			t.Errorf("%d bytes of the file give %q", size, got)
		}
	}
}

func TestErasureRemovesDerivedData(t *testing.T) {
	o := Options{State: t.TempDir()}
	l := open(t, o)
	derive(t, l)
	for _, step := range []struct {
		dry  bool
		left int
	}{{true, 1}, {false, 0}} {
		must(l.Erase(t.Context(), Erasure{Tasks: []string{"a"}, DryRun: step.dry}))(t)
		if files := derivedFiles(t, o); len(files) != step.left {
			t.Errorf("with DryRun %v, these are left: %s", step.dry, files)
		}
	}
}

func TestDerivedDataGoesWhenItIsNotUsed(t *testing.T) {
	now := noon
	o := Options{State: t.TempDir(), Now: func() time.Time { return now }}
	l := open(t, o)
	used, _ := derive(t, l), derive(t, l)
	for day := range 3 {
		now = now.AddDate(0, 0, 1)
		must(l.Retain(t.Context()))(t)
		if l.Derived(used) == nil {
			t.Fatalf("what is used daily is gone after %d days", day+1)
		}
	}
	if files := derivedFiles(t, o); len(files) != 1 {
		t.Errorf("these are left: %s", files)
	}
}
