package tune

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ops/cases"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a gate in shadow mode, and its tuner.
type rig struct {
	*Tuner
	t   *testing.T
	dir string
}

func open(t *testing.T, dir string, change func(*config.Config)) *rig {
	c := config.Default()
	c.Bundle, c.State, c.Shadow, c.Engine = dir, t.TempDir(), true, "interpreter"
	change(&c)
	g := must(gate.Open(t.Context(), c, gate.Hooks{}))
	t.Cleanup(func() { _ = g.Close() })
	must(g.Load(t.Context()))
	return &rig{New(g), t, dir}
}

const shopPins = `{"tools": [
	{"name": "cancel_order", "description": "Cancel an order", "inputSchema": {"type": "object", "properties": {"order_id": {"type": "string"}}}},
	{"name": "send_invoice", "description": "Send an invoice", "inputSchema": {"type": "object", "required": ["email"], "properties": {"email": {"type": "string"}}}},
	{"name": "send_reminder", "description": "Send a reminder", "inputSchema": {"type": "object", "required": ["email"], "properties": {"email": {"type": "string"}}}},
	{"name": "create_parcel", "description": "Create a parcel", "inputSchema": {"type": "object", "required": ["depot"], "properties": {"depot": {"type": "string"}}}},
	{"name": "create_booking", "description": "Create a booking", "inputSchema": {"type": "object", "required": ["account"], "properties": {"account": {"type": "string"}}}},
	{"name": "create_payee", "description": "Create a payee", "inputSchema": {"type": "object", "required": ["account"], "properties": {"account": {"type": "string"}}}},
	{"name": "create_login", "description": "Create a login", "inputSchema": {"type": "object", "required": ["password"], "properties": {"password": {"type": "string"}}}},
	{"name": "create_label", "description": "Create a label", "inputSchema": {"type": "object", "required": ["shelf", "remark"], "properties": {"shelf": {"type": "string"}, "remark": {"type": "string"}}}},
	{"name": "list_orders", "description": "List the orders", "inputSchema": {"type": "object"}}
]}`

// shop needs no model.
func shop(t *testing.T, change ...func(*config.Config)) *rig {
	dir := t.TempDir()
	pin(t, dir, []byte(strings.ReplaceAll(shopPins, `{"name"`, `{"server": "shop", "name"`)))
	harness.Write(t, filepath.Join(dir, "groundwall/settings/data.yaml"), "# Ours.\nmatcher:   lexical\n")
	return open(t, dir, append(change, func(*config.Config) {})[0])
}

// ask makes a call in a task of its own, whose agent has read some texts.
func (r *rig) ask(request, made string, read ...any) call.Verdict {
	task := must(r.gate.OpenTask(r.t.Context(), gate.Task{Request: request, Principal: "ann"}))
	for _, text := range read {
		r.gate.Report(r.t.Context(), task.Token, call.Call{Tool: "shop/list_orders", Arguments: map[string]any{}}, gate.Result{Value: text})
	}
	return r.gate.Verify(r.t.Context(), gate.Request{Token: task.Token, Call: must(call.Parse([]byte(made)))})
}

// stop is [rig.ask] for a call that must be stopped, and gets a label unless that is "".
func (r *rig) stop(label Label, request, made string, read ...any) call.Verdict {
	r.t.Helper()
	v := r.ask(request, made, read...)
	if v.Shadow == call.Allow {
		r.t.Fatalf("%q allows %s", request, made)
	}
	if label != "" {
		must(0, r.LabelCalls(r.t.Context(), "kim", label, v.Action))
	}
	return v
}

func (r *rig) survey() Survey { return must(r.Survey(r.t.Context(), Scope{})) }

// apply applies a patch as a person would, and returns how many cases the folder then has. All must pass.
func (r *rig) apply(patch string) int {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), harness.Program(r.t, "git"), "apply")
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(patch)
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s\n%s", err, out, patch)
	}
	runner := cases.Runner{Source: must(snapshot.ReadDir(r.dir)), Options: gate.Options(r.gate.Config(), nil), Engines: []string{"interpreter"}}
	results := must(runner.Run(r.t.Context(), must(cases.Read(r.dir))))
	for _, result := range results {
		if result.Status != "pass" {
			r.t.Errorf("%+v", result)
		}
	}
	return len(results)
}
