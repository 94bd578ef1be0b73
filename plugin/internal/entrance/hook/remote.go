package hook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/entrance/httpapi"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// Remote is a running gate, reached over HTTP.
type Remote struct {
	caller, executor string
	client           *httpapi.Client
}

// NewRemote returns the gate at address, whose tokens are in the folder state.
func NewRemote(address, state string) (*Remote, error) {
	return newRemote(address, state, &http.Transport{}) // through no proxy that the environment names
}

func newRemote(address, state string, transport http.RoundTripper) (*Remote, error) {
	client, err := httpapi.NewClient(address, transport)
	if err != nil {
		return nil, err
	}
	r := &Remote{client: client}
	for role, token := range map[auth.Role]*string{auth.Caller: &r.caller, auth.Executor: &r.executor} {
		if *token, err = auth.ReadToken(auth.TokenPath(state, role)); err != nil {
			return nil, fmt.Errorf("%w\nhint: --state must name the running gate's state folder", err)
		}
	}
	return r, nil
}

// OpenTask implements [Gate].
func (r *Remote) OpenTask(ctx context.Context, t gate.Task) (opened gate.Opened, _ error) {
	body := map[string]any{"request": t.Request, "principal": t.Principal, "attributes": t.Attributes, "now": t.Now}
	err := r.post(ctx, httpapi.Request{Path: "tasks", Credential: r.caller, Body: body}, &opened)
	return opened, err
}

// AddTurn implements [Gate].
func (r *Remote) AddTurn(ctx context.Context, id string, turn gate.Turn) error {
	return r.post(ctx, httpapi.Request{Path: "tasks/" + url.PathEscape(id) + "/turns", Credential: r.caller, Body: turn}, new(struct{}))
}

// Admit implements [Gate].
func (r *Remote) Admit(ctx context.Context, asked gate.Request) call.Verdict {
	if asked.Unreadable == nil {
		return r.ask(ctx, httpapi.Request{Path: "admit", Task: asked.Token, Reports: asked.Reports, Body: map[string]any{"call": asked.Call}})
	}
	if bad, ok := errors.AsType[*unreadableCall](asked.Unreadable); ok {
		r.ask(ctx, httpapi.Request{Path: "admit", Task: asked.Token, Body: slices.Concat([]byte(`{"call":`), bad.text, []byte("}"))}) // for the record
	}
	return call.Denial("", call.BadCall, "read", asked.Unreadable.Error())
}

// Result implements [Gate].
func (r *Remote) Result(ctx context.Context, result gate.Result) call.Verdict {
	body := map[string]any{"action": result.Action, "result": result.Value, "failed": result.Failed, "partial": result.Partial}
	return r.ask(ctx, httpapi.Request{Path: "result", Credential: r.executor, Body: body})
}

// Observe implements [Gate].
func (r *Remote) Observe(ctx context.Context, token string, o gate.Observation) error {
	body := map[string]any{"source": o.Source, "result": o.Value, "partial": o.Partial}
	return r.post(ctx, httpapi.Request{Path: "observe", Credential: r.executor, Task: token, Body: body}, new(struct{}))
}

func (r *Remote) ask(ctx context.Context, req httpapi.Request) (v call.Verdict) {
	if err := r.post(ctx, req, &v); err != nil {
		return call.Denial("", call.Unavailable, "hook", err.Error())
	}
	return v
}

func (r *Remote) post(ctx context.Context, req httpapi.Request, answer any) error {
	req.Method = http.MethodPost
	err := r.client.Do(ctx, req, answer)
	if refusal, ok := errors.AsType[*httpapi.StatusError](err); ok && refusal.Status == http.StatusNotFound {
		return errors.Join(err, gate.ErrNoTask)
	}
	return err
}
