package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/groundwall/groundwall/plugin/internal/entrance/auth"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// An Approver sees and settles held calls, as the holder of one credential.
type Approver interface {
	Holds(ctx context.Context) ([]gate.Hold, error)
	Hold(ctx context.Context, id string) (gate.Hold, error)
	Settle(ctx context.Context, id string, approve bool, note Note) error
}

// A Note goes on the record with an approval or a denial.
type Note struct {
	Comment string `json:"comment"`
	// Name counts only beside a shared token, which names nobody.
	Name string `json:"name"`
}

// Approver checks a credential as the routes do, for a caller in this process.
func (a *API) Approver(ctx context.Context, credential string) (Approver, error) {
	who, err := a.credentials.Check(ctx, credential, auth.Approver)
	if err != nil {
		return nil, err
	}
	return localApprover{a.gate, who}, nil
}

type localApprover struct {
	*gate.Gate
	who auth.Identity
}

func (l localApprover) Settle(ctx context.Context, id string, approve bool, note Note) error {
	name := l.who.Name
	if l.who.Claims == nil && note.Name != "" {
		name = fmt.Sprintf("%.200s (%s)", note.Name, name)
	}
	return l.Gate.Settle(ctx, id, gate.Answer{
		Approver: record.Approver{Name: name, By: record.ByApprover, Claims: l.who.Claims},
		Approve:  approve,
		Comment:  note.Comment,
	})
}

type holdList struct {
	Holds []gate.Hold `json:"holds"`
}

func (a *API) holds(r *request) (any, error) {
	holds, err := a.gate.Holds(r.Context())
	return holdList{holds}, err
}

func (a *API) hold(r *request) (any, error) { return a.gate.Hold(r.Context(), r.PathValue("id")) }

func (a *API) approve(r *request) (any, error) { return a.settle(r, true) }

func (a *API) deny(r *request) (any, error) { return a.settle(r, false) }

func (a *API) settle(r *request, approve bool) (any, error) {
	var note Note
	if r.ContentLength != 0 {
		if err := r.bind(&note); err != nil {
			return nil, err
		}
	}
	return struct{}{}, localApprover{a.gate, r.who}.Settle(r.Context(), r.PathValue("id"), approve, note)
}

// Approver presents credential to the client's gate, with each request.
func (c *Client) Approver(credential string) Approver { return remoteApprover{c, credential} }

type remoteApprover struct {
	client     *Client
	credential string
}

func (r remoteApprover) do(ctx context.Context, method, path string, body, answer any) error {
	return r.client.Do(ctx, Request{Method: method, Path: "approvals" + path, Credential: r.credential, Body: body}, answer)
}

func (r remoteApprover) Holds(ctx context.Context) ([]gate.Hold, error) {
	var list holdList
	err := r.do(ctx, http.MethodGet, "", nil, &list)
	return list.Holds, err
}

func (r remoteApprover) Hold(ctx context.Context, id string) (h gate.Hold, _ error) {
	err := r.do(ctx, http.MethodGet, "/"+url.PathEscape(id), nil, &h)
	return h, err
}

func (r remoteApprover) Settle(ctx context.Context, id string, approve bool, note Note) error {
	verb := "/deny"
	if approve {
		verb = "/approve"
	}
	return r.do(ctx, http.MethodPost, "/"+url.PathEscape(id)+verb, note, new(struct{}))
}
