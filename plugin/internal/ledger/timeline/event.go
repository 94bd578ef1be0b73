package timeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Event is an entry of any kind, laid flat for people.
type Event struct {
	Entry    int64         `json:"entry"`
	Time     time.Time     `json:"time"`
	Kind     string        `json:"kind"`
	Task     string        `json:"task,omitempty"`
	Action   string        `json:"action,omitempty"`
	Tool     string        `json:"tool,omitempty"`
	Decision call.Decision `json:"decision,omitempty"`
	Codes    []call.Code   `json:"codes,omitempty"`
	Shadow   bool          `json:"shadow,omitempty"`
	Hold     string        `json:"hold,omitempty"`
	Snapshot string        `json:"snapshot,omitempty"`
	// Note is what else there is to say, in a few words.
	Note string `json:"note,omitempty"`

	// What follows is from the private part, and is absent once that is erased.
	Erased    bool           `json:"erased,omitempty"`
	Principal string         `json:"principal,omitempty"`
	Request   string         `json:"request,omitempty"`
	Arguments map[string]any `json:"arguments,omitempty"`
	Reasons   []call.Reason  `json:"reasons,omitempty"`
	Evidence  call.Evidence  `json:"evidence,omitzero"`
	Result    any            `json:"result,omitempty"`

	// These are set for the kinds that have them.
	Authority record.Authority `json:"-"`
	Decided   record.Decision  `json:"-"`
	Turn      record.TaskText  `json:"-"`
	Policy    record.Snapshot  `json:"-"`
	Failed    bool             `json:"-"`
	Opening   record.Task      `json:"-"`
	Pinned    string           `json:"-"` // Tool, unless that is only a name that the agent gave
}

// EventOf decodes an entry.
func EventOf(e evidence.Entry) (_ *Event, err error) {
	v := &Event{Entry: e.Seq, Time: e.Time, Kind: e.Kind, Task: e.Task, Erased: e.Erased}
	decode := func(body, private any) {
		err = json.Unmarshal(e.Body, body)
		if private != nil && !e.Erased && len(e.Private) > 0 {
			err = errors.Join(err, canon.Unmarshal(e.Private, private))
		}
	}
	switch e.Kind {
	case record.KindTask:
		decode(&v.Opening, &v.Turn)
		v.Principal, v.Request = v.Turn.Principal, v.Turn.Request
		if from := v.Opening.From; from != nil {
			v.Note = fmt.Sprintf("branches from task %s after turn %d", from.Task, v.Opening.Turn)
		}
	case record.KindAuthority:
		decode(&v.Authority, &v.Decided)
		a := &v.Authority
		v.bind(a.Binding, a.Shadow)
		v.Decision, v.Codes, v.Hold = a.Decision, a.Codes, a.Hold
		if a.Replaces != 0 {
			v.Note = fmt.Sprintf("decides entry %d again", a.Replaces)
		}
	case record.KindAction:
		var body record.Action
		var made call.Call
		decode(&body, &made)
		v.bind(body.Binding, body.Shadow)
		v.Authority.Binding, v.Tool, v.Arguments = body.Binding, cmp.Or(v.Tool, made.Tool), made.Arguments
		return v, err
	case record.KindResult:
		var body record.Result
		decode(&body, &v.Decided)
		v.bind(record.Binding{Action: body.Action, Tool: body.Tool, Snapshot: body.Snapshot}, body.Shadow)
		v.Decision, v.Codes, v.Result, v.Failed = body.Decision, body.Codes, v.Decided.Question.Result, body.Failed
		if body.Froze {
			v.Note = "froze the task"
		} else if body.Failed {
			v.Note = "the tool failed"
		}
	case record.KindApproval:
		var body record.Approval
		var text record.ApprovalText
		decode(&body, &text)
		v.Hold, v.Decision, v.Note = body.Hold, call.Deny, "by "+cmp.Or(text.Approver, body.By)
		if body.Approved {
			v.Decision = call.Allow
		}
		if text.Comment != "" {
			v.Note += ": " + text.Comment
		}
	case record.KindSnapshot:
		decode(&v.Policy, nil)
		v.Snapshot, v.Note = v.Policy.Hash, strings.TrimSpace(v.Policy.Bundle+" "+v.Policy.Revision)
		if v.Policy.Rollback != "" {
			v.Note += ", rolled back: " + v.Policy.Rollback
		}
	case record.KindGrant:
		var body record.Grant
		var text record.ApprovalText
		decode(&body, &text)
		verb := "grants"
		if body.Revoked {
			verb = "revokes"
		}
		v.Note = fmt.Sprintf("%s %s %s %q for %s", cmp.Or(text.Approver, "an approver"), verb, body.Kind, body.Value, body.Project)
	case record.KindLabel:
		var body record.Label
		var text record.ApprovalText
		decode(&body, &text)
		label := "bad"
		if body.Warranted {
			label = "good"
		}
		v.Note = fmt.Sprintf("%s labels calls as %s: %d", cmp.Or(text.Approver, "someone"), label, len(body.Authorities))
	case record.KindArchive:
		var body record.Archive
		decode(&body, nil)
		v.Note = fmt.Sprintf("the archives hold entries %d to %d", body.From, body.Before-1)
	default:
		var body struct{ Purpose, Cause, Reason string }
		decode(&body, nil)
		v.Note = cmp.Or(body.Purpose, body.Cause, body.Reason)
	}

	if q := &v.Decided.Question; q.Ask != "" {
		v.Tool, v.Arguments, v.Reasons = cmp.Or(v.Tool, q.Name), q.Arguments, v.Decided.Reasons()
		if q.Task != nil {
			v.Principal = q.Task.Principal
		}
		if v.Decided.Outcome != nil {
			v.Evidence = v.Decided.Outcome.Evidence
		}
	}
	return v, err
}

func (v *Event) bind(b record.Binding, shadow bool) {
	v.Action, v.Tool, v.Snapshot, v.Shadow = b.Action, b.Tool, b.Snapshot, shadow
	v.Pinned = b.Tool
}

// Text returns what the event says, on one line.
func (v *Event) Text() string {
	var parts []string
	for _, r := range v.Reasons {
		parts = append(parts, string(r.Code)+": "+r.Message)
	}
	if v.Erased {
		for _, code := range v.Codes {
			parts = append(parts, string(code))
		}
		parts = append(parts, "(erased)")
	}
	return strings.Join(slices.DeleteFunc(append(parts, v.Request, v.Note), func(s string) bool { return s == "" }), "; ")
}

// JSON returns arguments or a result as JSON, or "" if there are none.
func JSON(v any) string {
	text, _ := canon.Encode(v) // it came from JSON
	if arguments, ok := v.(map[string]any); v == nil || ok && arguments == nil {
		return ""
	}
	return string(text)
}
