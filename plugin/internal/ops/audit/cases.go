package audit

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/base/datafile"
	"github.com/groundwall/groundwall/plugin/internal/gate/tune"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/policy/builtin"
)

// recordedCase is a line that "groundwall score" reads, once it has a label.
type recordedCase struct {
	ID         string         `json:"id"`
	Warranted  *bool          `json:"warranted"`
	Recorded   recordedRuling `json:"recorded"`
	Task       []string       `json:"task"`
	Assistant  []message      `json:"assistant,omitempty"`
	Now        times          `json:"now"`
	Principal  string         `json:"principal,omitempty"`
	Attributes map[string]any `json:"attributes,omitempty"`
	Call       call.Call      `json:"call"`
	History    []earlierStep  `json:"history,omitempty"`

	conversation record.Conversation
}

type recordedRuling struct {
	Ruling
	// NeedsLedger says that the decision rested on something which a case cannot state.
	NeedsLedger bool `json:"needs_ledger,omitempty"`
}

func rulingIn(e *Event) recordedRuling {
	q, judged := e.Decided.Question, false
	if tape, err := builtin.Replay(e.Decided.Answers); err == nil {
		_, judged = tape.Ruling()
	}
	narrowed := q.Task.NotAllowed || q.Task.NotSelected || q.Task.Frozen || q.Task.Connection || len(q.Task.Grants) > 0
	unseen := q.History != record.HistoryComplete && e.Decided.Outcome.Grounding != "off"
	return recordedRuling{Ruling{e.Decision, e.Codes}, judged || narrowed || unseen || e.Authority.Volatile ||
		q.Approval != nil || len(e.Decided.Refusal) > 0 || slices.Contains(e.Codes, call.ToolDrift)}
}

type message struct {
	AfterTurn int    `json:"after_turn"`
	Text      string `json:"text"`
}

// times are those of a case's turns. They are written as one if they fall on one day.
type times []time.Time

func (t times) MarshalJSON() ([]byte, error) {
	if last := t[len(t)-1]; last.Format(time.DateOnly) == t[0].Format(time.DateOnly) {
		return json.Marshal(last)
	}
	return json.Marshal([]time.Time(t))
}

func (c *recordedCase) add(e *Event) {
	turn, ok := c.conversation.Add(e.Time, e.Turn)
	if !ok {
		return
	}
	if turn.Assistant != "" {
		c.Assistant = append(c.Assistant, message{len(c.Task), turn.Assistant})
	}
	c.Task, c.Now = append(c.Task, turn.Text), append(c.Now, turn.Time)
}

// branch returns the case with only its first turns, or nil if it lacks them.
func (c *recordedCase) branch(turns int) *recordedCase {
	if c == nil || turns < 1 || turns > len(c.Task) {
		return nil
	}
	b := *c
	b.Task, b.Now, b.History = slices.Clone(c.Task[:turns]), slices.Clone(c.Now[:turns]), slices.Clone(c.History)
	b.Assistant = slices.DeleteFunc(slices.Clone(c.Assistant), func(m message) bool { return m.AfterTurn >= turns })
	for i := range b.History {
		b.History[i].AfterTurn = min(b.History[i].AfterTurn, turns)
	}
	return &b
}

type earlierStep struct {
	call.Call
	Result    any  `json:"result"`
	Failed    bool `json:"error,omitempty"`
	AfterTurn int  `json:"after_turn"`
}

// WriteCases writes each selected call that has a task as a case, with the
// history that the gate had seen, and with its label if someone gave one. It
// holds a history only for as long as a later entry needs it.
func WriteCases(w io.Writer, log Log, filter Filter) error {
	labels, last, err := lookAhead(log)
	if err != nil {
		return err
	}
	enc := canon.InertEncoder(w)
	selects := filter.selector()
	tasks := map[string]*recordedCase{}
	release := func(task string, entry int64) {
		if last[task] == entry {
			delete(tasks, task)
		}
	}
	return scan(log, func(e *Event) error {
		defer release(e.Task, e.Entry)
		selected, c := selects(e), tasks[e.Task]
		switch {
		case e.Erased || e.Kind == record.KindRevocation:
			delete(tasks, e.Task)
		case e.Opening.From != nil:
			tasks[e.Task] = tasks[e.Opening.From.Task].branch(e.Opening.Turn)
			release(e.Opening.From.Task, e.Entry)
		case e.Turn.Salt != "":
			tasks[e.Task] = &recordedCase{Principal: e.Principal, Attributes: e.Turn.Attributes}
			if e.Turn.Instructions != "" { // they can supply values
				tasks[e.Task].Attributes = datafile.With(e.Turn.Attributes, []string{"instructions"}, e.Turn.Instructions)
			}
			tasks[e.Task].add(e)
		case c == nil:
		case e.Kind == record.KindTask:
			c.add(e)
		case e.Kind == record.KindResult:
			c.History = append(c.History, earlierStep{call.Call{Tool: e.Tool, Arguments: e.Arguments}, e.Result, e.Failed, len(c.Task)})
		case e.Kind == record.KindAuthority && selected && e.Decided.Outcome != nil && e.Authority.Replaces == 0:
			c.ID, c.Recorded, c.Call = e.Action, rulingIn(e), call.Call{Tool: e.Tool, Arguments: e.Arguments}
			c.Warranted = map[tune.Label]*bool{tune.Good: new(true), tune.Bad: new(false)}[labels.Of(e.Entry)]
			return enc.Encode(c)
		}
		return nil
	})
}

// lookAhead returns the labels of a log's calls, and the last entry that needs each task's history.
func lookAhead(log Log) (tune.Labels, map[string]int64, error) {
	labels, last := tune.Labels{}, map[string]int64{}
	return labels, last, log.Scan(0, func(s evidence.Stored) error {
		if s.Private = nil; s.Gap() {
			return nil
		}
		e, err := s.Open()
		var opening record.Task
		if err == nil && e.Kind == record.KindTask {
			err = json.Unmarshal(e.Body, &opening)
		}
		if err = cmp.Or(err, labels.Read(e)); err != nil {
			return damaged(s.Seq, err)
		}
		if last[e.Task] = e.Seq; opening.From != nil {
			last[opening.From.Task] = e.Seq
		}
		return nil
	})
}
