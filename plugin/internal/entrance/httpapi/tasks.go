package httpapi

import (
	"cmp"
	"fmt"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/gate"
)

func (a *API) openTask(r *request) (any, error) {
	var body struct {
		Request      string         `json:"request"`
		Principal    string         `json:"principal"`
		Attributes   map[string]any `json:"attributes"`
		AllowedTools []string       `json:"allowed_tools"`
		Selected     []string       `json:"selected"`
		TTL          string         `json:"ttl"`
	}
	if err := r.bind(&body); err != nil {
		return nil, err
	}
	if body.Request == "" {
		return nil, fmt.Errorf("%w: request must hold the user's words", gate.ErrInvalid)
	}
	ttl, err := time.ParseDuration(cmp.Or(body.TTL, "0"))
	if err != nil {
		return nil, fmt.Errorf("%w: ttl must be a duration such as 15m or 8h", gate.ErrInvalid)
	}
	return a.gate.OpenTask(r.Context(), gate.Task{
		Request: body.Request, Principal: body.Principal, Attributes: body.Attributes,
		AllowedTools: body.AllowedTools, Selected: body.Selected, TTL: ttl,
	})
}

func (a *API) addTurn(r *request) (any, error) {
	var turn gate.Turn
	if err := r.bind(&turn); err != nil {
		return nil, err
	}
	return struct{}{}, a.gate.AddTurn(r.Context(), r.PathValue("id"), turn)
}

func (a *API) endTask(r *request) (any, error) {
	return struct{}{}, a.gate.EndTask(r.Context(), r.PathValue("id"))
}
