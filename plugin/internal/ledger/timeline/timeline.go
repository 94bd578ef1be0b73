// Package timeline shows the ledger to people. An [Event] is one entry laid flat,
// and a [Timeline] is a task's events as HTML, in the console and in the audit's report.
package timeline

import (
	"cmp"
	_ "embed" // for the template and its style
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// maxShownRunes is how much of any one text a step shows.
const maxShownRunes = 2000

// CSS is the style of the templates.
//
//go:embed timeline.css
var CSS template.CSS

//go:embed timeline.html
var templates string

// Templates returns a new set that has "step", for a [Step], and "counts", for a
// [Tally]. A step ends with the block "step-link", which is empty.
func Templates(name string) *template.Template {
	return template.Must(template.New(name).Parse(templates))
}

// A Tally counts decisions. Shadow counts the calls that ran and would have been stopped.
type Tally struct{ Allow, Review, Deny, Shadow int }

// Count returns the tally of one decided call.
func Count(e *Event) Tally {
	switch {
	case e.Decision == call.Allow:
		return Tally{Allow: 1}
	case e.Shadow:
		return Tally{Shadow: 1}
	case e.Decision == call.Review:
		return Tally{Review: 1}
	}
	return Tally{Deny: 1}
}

// Sum returns the number of calls.
func (t Tally) Sum() int { return t.Allow + t.Review + t.Deny + t.Shadow }

// Plus returns the sum of two tallies.
func (t Tally) Plus(u Tally) Tally {
	return Tally{t.Allow + u.Allow, t.Review + u.Review, t.Deny + u.Deny, t.Shadow + u.Shadow}
}

// A Timeline is the events of one task. Its zero value is empty.
type Timeline struct {
	Principal string
	Tally
	Steps []Step

	// turns are the user's words. They are known only if the task was seen from its start.
	turns []string
	begun bool
}

// Branch starts t with the first turns of another task.
func (t *Timeline) Branch(from *Timeline, turns int) {
	t.turns, t.begun = slices.Clone(from.turns[:min(max(turns, 0), len(from.turns))]), from.begun
}

// Add takes the task's next event. One that is not shown still gives its words to later ones.
func (t *Timeline) Add(e *Event, shown bool) {
	t.Principal = cmp.Or(t.Principal, e.Principal)
	if e.Kind == record.KindTask && e.Opening.From == nil {
		if t.begun = t.begun || e.Turn.Salt != ""; t.begun && (e.Request != "" || e.Turn.Salt != "") {
			t.turns = append(t.turns, e.Request)
		}
	}
	if !shown || e.Kind == record.KindAction || e.Kind == record.KindBookmark { // an action's authority and result tell its story
		return
	}
	if e.Kind == record.KindAuthority {
		t.Tally = t.Plus(Count(e))
	}
	step := StepOf(e)
	step.Marked = mark(t.turns, e.Evidence.Trace)
	t.Steps = append(t.Steps, step)
}

// A Step is what is shown of an event. It is small, where a result may be megabytes.
type Step struct {
	Entry int64
	Time  time.Time
	// Label says what happened, and Class gives its colour.
	Label, Class          string
	Task, Principal, Tool string
	Text, Detail          string
	// Assistant is the message that a turn answers.
	Assistant string
	Reasons   []call.Reason
	// Marked is the turn that reached the tool, cut where the matched words begin and end.
	Marked     []fragment
	Mode       string
	Confidence float64
}

type fragment struct {
	Text    string
	Matched bool
}

// StepOf returns what is shown of e.
func StepOf(e *Event) Step {
	s := Step{
		Entry: e.Entry, Time: e.Time.UTC(), Task: e.Task, Principal: shorten(e.Principal), Tool: Visible(e.Tool),
		Detail: Visible(shorten(JSON(e.Arguments))), Mode: e.Evidence.Mode, Confidence: e.Evidence.Confidence,
	}
	s.Label, s.Class = label(e)
	s.Assistant = Visible(shorten(e.Turn.Assistant))
	if e.Kind == record.KindResult {
		s.Detail = Visible(shorten(JSON(e.Result)))
	}
	for _, r := range e.Reasons {
		r.Message = Visible(shorten(r.Cause()))
		s.Reasons = append(s.Reasons, r)
	}
	rest := *e
	rest.Reasons = nil
	s.Text = shorten(rest.Text())
	return s
}

func label(e *Event) (text, class string) {
	stopped := map[call.Decision]string{call.Review: "held", call.Deny: "denied"}[e.Decision]
	switch {
	case e.Kind == record.KindTask && e.Request == "" && e.Turn.Assistant != "":
		return "assistant", ""
	case e.Kind == record.KindTask:
		return "user", ""
	case e.Kind == record.KindRevocation:
		return "ended", ""
	case e.Kind == record.KindAction:
		return "ran", "allow"
	case e.Kind == record.KindApproval && stopped == "":
		return "approved", "allow"
	case e.Kind == record.KindApproval:
		return "refused", "deny"
	case e.Kind == record.KindAuthority && stopped == "":
		return "allowed", "allow"
	case stopped == "":
		return e.Kind, ""
	case e.Kind == record.KindResult:
		stopped = "withheld"
	}
	if e.Shadow {
		return "would be " + stopped, "shadow"
	}
	return stopped, string(e.Decision)
}

// mark cuts the turn of the first span at the edges of its spans.
func mark(turns []string, trace []call.Span) (fragments []fragment) {
	if len(trace) == 0 || trace[0].Turn < 0 || trace[0].Turn >= len(turns) {
		return nil
	}
	turn, at := turns[trace[0].Turn], 0
	for _, s := range slices.SortedFunc(slices.Values(trace), func(a, b call.Span) int { return a.Start - b.Start }) {
		if start := max(s.Start, at); s.Turn == trace[0].Turn && start < s.End && s.End <= len(turn) {
			fragments = append(fragments, fragment{shorten(turn[at:start]), false}, fragment{shorten(turn[start:s.End]), true})
			at = s.End
		}
	}
	return append(fragments, fragment{shorten(turn[at:]), false})
}

func shorten(text string) string {
	runes := 0
	for i := range text {
		if runes++; runes > maxShownRunes {
			return text[:i] + "…"
		}
	}
	return text
}

// Visible escapes what in an agent's text could hide from a reader, or turn a
// line around. Lines and tabs stay.
func Visible(text string) string {
	var out strings.Builder
	for {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return out.String() + canon.Printable(text)
		}
		out.WriteString(canon.Printable(text[:end]) + text[end:end+1])
		text = text[end+1:]
	}
}
