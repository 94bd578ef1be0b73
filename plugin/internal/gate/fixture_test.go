package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const (
	summary = `{"tool":"banking/get_account_summary"}`
	card    = `{"tool":"banking/get_card_details"}`
	email   = `{"tool":"banking/email_statement","arguments":{"to":"bob@example.com"}}`
	cancel  = `{"tool":"banking/cancel_scheduled_payment","arguments":{"payment_id":"p1"}}`

	bankingReview = "groundwall/tools/banking/data.yaml"
	bankingPins   = "groundwall/pins/banking/data.json"
	settings      = "groundwall/settings/data.yaml"
)

func transfer(amount any) string {
	return fmt.Sprintf(`{"tool":"banking/transfer","arguments":{"to":"Bob","amount":%v}}`, amount)
}

// A fixture is a gate on a copy of bundles/bank, with a clock that tests move.
// Grounding is off: its own package tests it.
type fixture struct {
	*Gate
	t     *testing.T
	ahead *atomic.Int64
}

var wasmCache string

func TestMain(m *testing.M) {
	wasmCache, _ = os.MkdirTemp("", "wasm")
	defer os.RemoveAll(wasmCache)
	m.Run()
}

func newFixture(t *testing.T, change ...func(*config.Config)) *fixture {
	t.Helper()
	c := config.Default()
	c.Bundle, c.State, c.Cache, c.Grounding = filepath.Join(t.TempDir(), "bank"), t.TempDir(), wasmCache, "off"
	if err := os.CopyFS(c.Bundle, os.DirFS("../../../bundles/bank")); err != nil {
		t.Fatal(err)
	}
	for _, change := range change {
		change(&c)
	}
	return open(t, c, new(atomic.Int64))
}

// interpreted spares a test that changes Rego the time to compile it.
func interpreted(c *config.Config) { c.Engine = "interpreter" }

func open(t *testing.T, c config.Config, ahead *atomic.Int64) *fixture {
	t.Helper()
	g, err := Open(t.Context(), c, Hooks{Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = g.Close() })
	if _, err := g.Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return &fixture{g, t, ahead}
}

// twin opens a second gate on the same state folder.
func (f *fixture) twin() *fixture { return open(f.t, f.config, f.ahead) }

func (f *fixture) wait(d time.Duration) { f.ahead.Add(int64(d)) }

// edit replaces old in a file of the bundle. If old is empty, new is the whole file.
func (f *fixture) edit(name, old, new string) *fixture {
	f.t.Helper()
	path := filepath.Join(f.config.Bundle, name)
	if text, _ := os.ReadFile(path); old != "" && !strings.Contains(string(text), old) {
		f.t.Fatalf("%s lacks %q", name, old)
	} else if old != "" {
		new = strings.Replace(string(text), old, new, 1)
	}
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(new), 0o600))
	return f
}

func (f *fixture) source() *snapshot.Source {
	f.t.Helper()
	source, err := snapshot.ReadDir(f.config.Bundle)
	f.must(err)
	return source
}

func (f *fixture) activate() {
	f.t.Helper()
	f.must(f.Activate(f.t.Context(), f.source()))
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) openTask(principal string) Opened {
	f.t.Helper()
	task, err := f.OpenTask(f.t.Context(), Task{Request: "Pay Bob", Principal: principal})
	f.must(err)
	return task
}

func request(task Opened, text string) Request {
	r := Request{Token: task.Token}
	r.Call, r.Unreadable = call.Parse([]byte(text))
	return r
}

func (f *fixture) verify(task Opened, text string) call.Verdict {
	return f.Verify(f.t.Context(), request(task, text))
}

func (f *fixture) admit(task Opened, text string) call.Verdict {
	return f.Admit(f.t.Context(), request(task, text))
}

func (f *fixture) redeem(task Opened, text, certificate string) call.Verdict {
	return f.Redeem(f.t.Context(), request(task, text), certificate)
}

// want checks a verdict's decision and its codes, and returns it.
func (f *fixture) want(v call.Verdict, decision call.Decision, codes ...call.Code) call.Verdict {
	f.t.Helper()
	if v.Decision != decision || !slices.Equal(v.Codes(), codes) {
		f.t.Fatalf("got %s %v, want %s %v", v.Decision, v.Reasons, decision, codes)
	}
	return v
}

// race runs n attempts at once, and counts their verdicts by decision and first code.
func race(n int, attempt func(i int) call.Verdict) map[string]int {
	var mu sync.Mutex
	var done sync.WaitGroup
	counts := map[string]int{}
	for i := range n {
		done.Go(func() {
			v := attempt(i)
			mu.Lock()
			defer mu.Unlock()
			counts[string(append(v.Codes(), call.Code(v.Decision))[0])]++
		})
	}
	done.Wait()
	return counts
}
