package httpapi

import (
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

func (a *API) holds(r *request) (any, error) {
	holds, err := a.gate.Holds(r.Context())
	return map[string]any{"holds": holds}, err
}

func (a *API) hold(r *request) (any, error) { return a.gate.Hold(r.Context(), r.PathValue("id")) }

func (a *API) approve(r *request) (any, error) { return a.settle(r, true) }

func (a *API) deny(r *request) (any, error) { return a.settle(r, false) }

func (a *API) settle(r *request, approve bool) (any, error) {
	var body struct {
		Comment string `json:"comment"`
		Name    string `json:"name"`
	}
	if r.ContentLength != 0 {
		if err := r.bind(&body); err != nil {
			return nil, err
		}
	}
	if r.who.Claims == nil && body.Name != "" { // a shared token names nobody, so its holder may
		r.who.Name = fmt.Sprintf("%.200s (%s)", body.Name, r.who.Name)
	}
	return struct{}{}, a.gate.Settle(r.Context(), r.PathValue("id"), gate.Answer{
		Approver: record.Approver{Name: r.who.Name, By: record.ByApprover, Claims: r.who.Claims},
		Approve:  approve,
		Comment:  body.Comment,
	})
}
