package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// ReportsHeader, if it is "true", makes the promise of [gate.Request.Reports].
const ReportsHeader = "Groundwall-Reports"

func (a *API) verify(r *request) (any, error) {
	asked, _ := r.call()
	return a.gate.Verify(r.Context(), asked), nil
}

func (a *API) admit(r *request) (any, error) {
	asked, _ := r.call()
	return a.gate.Admit(r.Context(), asked), nil
}

func (a *API) redeem(r *request) (any, error) {
	asked, certificate := r.call()
	return a.gate.Redeem(r.Context(), asked, certificate), nil
}

// call reads {"call": …, "certificate": …}. A body that cannot be read is not
// an HTTP error: it is a call that the gate denies, on the record.
func (r *request) call() (asked gate.Request, certificate string) {
	asked = gate.Request{Token: r.Header.Get(TaskHeader), Entrance: "http", Reports: r.Header.Get(ReportsHeader) == "true"}
	asked.Call, certificate, asked.Unreadable = r.readCall()
	return asked, certificate
}

func (r *request) readCall() (_ call.Call, certificate string, _ error) {
	if len(r.Header.Values(TaskHeader)) > 1 {
		return call.Call{}, "", errors.New("the request names more than one task")
	}
	body, err := r.read(canon.MaxCallBytes)
	if err != nil {
		return call.Call{}, "", err
	}
	v, err := canon.Parse(body)
	if err != nil {
		return call.Call{}, "", err
	}
	fields, _ := v.(map[string]any)
	if fields["call"] == nil {
		return call.Call{}, "", errors.New(`the body must be {"call": {…}}`)
	}
	for key := range fields {
		if key != "call" && key != "certificate" {
			return call.Call{}, "", fmt.Errorf("unknown key %.60q beside the call", key)
		}
	}
	certificate, _ = fields["certificate"].(string)
	c, err := call.From(fields["call"])
	return c, certificate, err
}

// maxReportBytes leaves room for a result's escapes, and for what surrounds it.
const maxReportBytes = 2 * gate.MaxResultBytes

// bindReport reads a body whose result stays text.
func (r *request) bindReport(dst any) error {
	body, err := r.read(maxReportBytes)
	if err == nil {
		err = canon.BindText(body, dst)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", gate.ErrInvalid, err)
	}
	return nil
}

func (a *API) result(r *request) (any, error) {
	var body struct {
		Action      string          `json:"action"`
		Certificate string          `json:"certificate"`
		Result      json.RawMessage `json:"result"`
		Failed      bool            `json:"failed"`
		Partial     bool            `json:"partial"`
	}
	if err := r.bindReport(&body); err != nil {
		return nil, err
	}
	action := cmp.Or(body.Action, gate.ActionOf(body.Certificate))
	if action == "" {
		return nil, fmt.Errorf("%w: a result needs the action or the certificate of its call", gate.ErrInvalid)
	}
	return a.gate.Result(r.Context(), gate.Result{Action: action, Value: body.Result, Failed: body.Failed, Partial: body.Partial}), nil
}

func (a *API) observe(r *request) (any, error) {
	var body struct {
		Source  string          `json:"source"`
		Result  json.RawMessage `json:"result"`
		Partial bool            `json:"partial"`
	}
	if err := r.bindReport(&body); err != nil {
		return nil, err
	}
	token := r.Header.Get(TaskHeader)
	if token == "" {
		return nil, fmt.Errorf("%w: the header %s must name the task that read it", gate.ErrInvalid, TaskHeader)
	}
	return struct{}{}, a.gate.Observe(r.Context(), token, gate.Observation{Source: body.Source, Value: body.Result, Partial: body.Partial})
}

func (a *API) keys(r *request) (any, error) { return a.gate.Ledger().Keys(r.Context()) }
