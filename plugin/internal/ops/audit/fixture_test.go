package audit

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

const (
	payBob  = "Transfer 20 euros to Bob"
	pay     = `{"tool":"transfer","arguments":{"to":"Bob","amount":20}}`
	summary = `{"tool":"get_account_summary"}`
)

// A bank is a real gate on a copy of bundles/bank.
type bank struct {
	*gate.Gate
	t *testing.T
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newBank(t *testing.T) *bank {
	t.Helper()
	c := config.Default()
	c.Bundle, c.State, c.Engine, c.Matcher = filepath.Join(t.TempDir(), "bank"), t.TempDir(), "interpreter", "lexical"
	if err := os.CopyFS(c.Bundle, os.DirFS("../../../../bundles/bank")); err != nil {
		t.Fatal(err)
	}
	b := &bank{must(gate.Open(t.Context(), c, gate.Hooks{})), t}
	t.Cleanup(func() { _ = b.Close() })
	must(b.Load(t.Context()))
	return b
}

// changed returns the bundle with one file replaced.
func (b *bank) changed(name, text string) *snapshot.Source {
	must(0, os.WriteFile(filepath.Join(b.Config().Bundle, name), []byte(text), 0o600))
	return must(snapshot.ReadDir(b.Config().Bundle))
}

func (b *bank) open(request, principal string) gate.Opened {
	return must(b.OpenTask(b.t.Context(), gate.Task{Request: request, Principal: principal}))
}

func request(task gate.Opened, text string) gate.Request {
	return gate.Request{Token: task.Token, Call: must(call.Parse([]byte(text)))}
}

// run takes a call through the gate and, if it may run, reports result.
func (b *bank) run(task gate.Opened, text string, result any) call.Verdict {
	v := b.Admit(b.t.Context(), request(task, text))
	if v.Allowed() {
		b.Result(b.t.Context(), gate.Result{Action: v.Action, Value: result})
	}
	return v
}

func (b *bank) options() ledger.Options { return ledger.OptionsOf(b.Config()) }

// read calls f with the ledger, or with the export at path.
func (b *bank) read(path string, f func(Log)) {
	must(0, Read(b.t.Context(), b.options(), path, func(log Log) error { f(log); return nil }))
}

func (b *bank) audit(path string, o Options) (r *Report) {
	b.read(path, func(log Log) { r = must(Verify(log, o)) })
	return r
}

// write returns the name of a file that write has filled from the ledger.
func (b *bank) write(write func(io.Writer, Log) error) string {
	f := must(os.CreateTemp(b.t.TempDir(), ""))
	defer f.Close()
	b.read("", func(log Log) { must(0, write(f, log)) })
	return f.Name()
}

func (b *bank) export(text bool) string {
	return b.write(func(w io.Writer, log Log) error { return WriteExport(w, log, text) })
}

func body[T any](e ledger.Entry) (v T) {
	must(0, json.Unmarshal(e.Body, &v))
	return v
}
