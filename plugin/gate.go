package plugin

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/config"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// Verdict is the gate's answer, with the fields of the HTTP verdict: Decision
// ("allow", "deny" or "review"), Tool, Reasons (each with Code, Stage, Rule and
// Message), Evidence, Suggestions, Certificate, Action and Hold.
//
// Its method Allowed says whether the call may run, Has whether a reason has a
// code, and Message explains a refusal to the model. Its zero value allows nothing.
type Verdict = call.Verdict

// Errors that [errors.Is] finds in those of a [Gate].
var (
	// ErrInvalid means that the request itself is at fault.
	ErrInvalid = gate.ErrInvalid
	// ErrNoTask means that the task is unknown, over or full.
	ErrNoTask = gate.ErrNoTask
)

// Options say what a [Gate] runs on.
type Options struct {
	// Bundle is the policy folder. It is read once.
	Bundle string
	// State is the folder of keys and ledger. It is made on first use.
	State string
	// Settings are any others, by the keys of groundwall.yaml. Variables named
	// GROUNDWALL_KEY win over all three.
	Settings map[string]any
	// Reports promises that the program shows the agent no result before
	// [Gate.Result] has allowed it, as [Wrap] does. Without that promise a task's
	// history counts as partial while a result is missing, which can hold
	// calls that run in parallel.
	Reports bool
}

// Gate verifies calls in this process. It may be used concurrently, and share
// its state folder with other gates.
type Gate struct {
	core    *gate.Gate
	reports bool
}

// Open returns a gate with the bundle in force.
func Open(ctx context.Context, o Options) (*Gate, error) {
	values := map[string]any{"bundle": o.Bundle}
	if o.State != "" {
		values["state"] = o.State
	}
	maps.Copy(values, o.Settings)
	c, err := config.Load(config.Sources{Values: values, SkipLocalFile: true})
	if err != nil {
		return nil, err
	}
	if c.Bundle == "" {
		return nil, errors.New("no policy folder is named")
	}
	core, err := gate.Open(ctx, c, gate.Hooks{})
	if err != nil {
		return nil, err
	}
	if _, err := core.Load(ctx); err != nil {
		return nil, errors.Join(err, core.Close())
	}
	_ = core.Prepare(ctx) // without the model, the calls that need it say so
	return &Gate{core, o.Reports}, nil
}

// Close waits for the writes under way, and closes the ledger.
func (g *Gate) Close() error { return g.core.Close() }

// Task is what the application knows when its user first speaks.
type Task struct {
	// Request is the user's own words, never the agent's.
	Request   string
	Principal string
	// Attributes are JSON values that contracts read as input.task.attributes.
	Attributes map[string]any
	// AllowedTools, unless nil, are the only tools that the task may use.
	AllowedTools []string
	// Selected, unless nil, are the tools that the model has chosen.
	Selected []string
	// TTL is how long the task stays open. The default is the setting task_ttl.
	TTL time.Duration
	// Assistant is the message that Request answers, as the user saw it.
	Assistant string
	// Instructions are the operator's words to the model. They can supply values, and ask for no action.
	Instructions string
	// Now is the user's time, in their zone. The task's clock runs on from it.
	// The default is the gate's own time, in UTC.
	Now time.Time
}

// OpenTask is a task that takes calls.
type OpenTask struct {
	ID string
	// Token is the only part for the agent, which passes it with each call.
	Token string
	// Salt lets a verifier check a certificate against the task's words.
	Salt    string
	Expires time.Time
}

// Turn extends a task. Any of its parts may be absent, but not all.
type Turn struct {
	Request string
	// Confirms is the Hold of a verdict whose call the user saw and confirmed.
	Confirms string
	// Selected replaces the model's earlier choices.
	Selected []string
	// Assistant is the message that Request answers, as the user saw it. Given
	// alone, it waits for the next Request.
	Assistant string
}

// OpenTask records the user's request.
func (g *Gate) OpenTask(ctx context.Context, t Task) (OpenTask, error) {
	opened, err := g.core.OpenTask(ctx, gate.Task(t))
	return OpenTask(opened), err
}

// AddTurn records what the user said next.
func (g *Gate) AddTurn(ctx context.Context, id string, t Turn) error {
	return g.core.AddTurn(ctx, id, gate.Turn(t))
}

// EndTask withdraws a task, and with it every certificate that is not yet spent.
func (g *Gate) EndTask(ctx context.Context, id string) error { return g.core.EndTask(ctx, id) }

// Verify decides a call, given as JSON in any dialect. If the verdict allows,
// it has a certificate. A failure of any kind is a denial.
func (g *Gate) Verify(ctx context.Context, token string, call []byte) Verdict {
	return g.core.Verify(ctx, g.request(token, call))
}

// Redeem spends a certificate on its call. If the verdict allows, run the call
// once, and report its result.
func (g *Gate) Redeem(ctx context.Context, token string, call []byte, certificate string) Verdict {
	return g.core.Redeem(ctx, g.request(token, call), certificate)
}

// Admit is [Gate.Verify] and [Gate.Redeem] in one.
func (g *Gate) Admit(ctx context.Context, token string, call []byte) Verdict {
	return g.core.Admit(ctx, g.request(token, call))
}

// Result reports what the call of a verdict's Action returned, or the error
// with which it failed. Unless the verdict allows, keep it from the agent.
func (g *Gate) Result(ctx context.Context, action string, result any, failure error) Verdict {
	if failure != nil {
		return g.core.Result(ctx, gate.Result{Action: action, Value: failure.Error(), Failed: true})
	}
	return g.core.Result(ctx, gate.Result{Action: action, Value: result})
}

func (g *Gate) request(token string, text []byte) gate.Request {
	r := gate.Request{Token: token, Entrance: "go", Reports: g.reports}
	r.Call, r.Unreadable = call.Parse(text)
	return r
}
