package httpapi

import (
	"cmp"
	"fmt"
	"strings"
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
		Assistant    string         `json:"assistant"`
		Now          string         `json:"now"`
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
	now, err := time.Parse(time.RFC3339, strings.ToUpper(body.Now))
	if err != nil && body.Now != "" {
		return nil, fmt.Errorf("%w: now must be a time with the user's offset, such as 2025-03-01T14:30:00+01:00", gate.ErrInvalid)
	}
	return a.gate.OpenTask(r.Context(), gate.Task{
		Request: body.Request, Principal: body.Principal, Attributes: body.Attributes,
		AllowedTools: body.AllowedTools, Selected: body.Selected, TTL: ttl, Assistant: body.Assistant, Now: now,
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
