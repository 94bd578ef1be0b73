package audit

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
)

// Filter selects the events that meet all of its conditions that are set.
type Filter struct {
	Kind, Task, Principal, Code string
	// Decision is one, or several with commas between them.
	Decision string
	// Tool is an id, a bare name, or a pattern such as "github/*".
	Tool         string
	Since, Until time.Time
}

// Events calls f with each event that the filter selects, in the log's order.
func Events(log Log, filter Filter, f func(*Event) error) error {
	selects := filter.selector()
	var needles []string
	if filter.Task != "" {
		needles = []string{filter.Task}
	}
	return scan(log, func(e *Event) error {
		if !selects(e) {
			return nil
		}
		return f(e)
	}, needles...)
}

// selector returns the filter as a test, which must see the events in order.
func (f Filter) selector() func(*Event) bool {
	theirs := map[string]bool{} // the principal's tasks
	decisions := strings.Split(f.Decision, ",")
	is := func(want, got string) bool { return want == "" || want == got }
	return func(e *Event) bool {
		if f.Principal != "" && e.Principal == f.Principal {
			theirs[e.Task] = true
		}
		fits, _ := path.Match(f.Tool, e.Tool)
		_, name, _ := strings.Cut(e.Tool, "/")
		return is(f.Kind, e.Kind) && is(f.Task, e.Task) && (f.Decision == "" || slices.Contains(decisions, string(e.Decision))) &&
			(is(f.Tool, e.Tool) || name == f.Tool || fits) &&
			(f.Principal == "" || theirs[e.Task]) &&
			(f.Code == "" || slices.Contains(e.Codes, call.Code(f.Code))) &&
			!e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until))
	}
}

// Story returns all that bears on one action: the snapshots that decided it,
// what the user had said, its approval, its authorities, itself and its result.
func Story(log Log, action string) ([]*Event, error) {
	var own []*Event
	if err := scan(log, func(e *Event) error {
		if e.Action == action {
			own = append(own, e)
		}
		return nil
	}, action); err != nil {
		return nil, err
	}
	if len(own) == 0 {
		return nil, fmt.Errorf("the log has no action %.64q", action)
	}

	task := own[0].Task
	story, snapshots := slices.Clone(own), map[int64]*Event{} // the one in force, by own entry
	err := scan(log, func(e *Event) error {
		for _, o := range own {
			switch {
			case e.Entry >= o.Entry || slices.Contains(story, e):
			case e.Kind == record.KindSnapshot && e.Snapshot == o.Snapshot && e.Policy.Bundle == o.Authority.Bundle:
				snapshots[o.Entry] = e
			case e.Kind == record.KindTask && e.Task == task && o.Kind == record.KindAuthority,
				e.Kind == record.KindApproval && e.Entry == o.Authority.Approval:
				story = append(story, e)
			}
		}
		return nil
	}, task, `"kind":"snapshot"`, `"kind":"approval"`)
	for _, e := range snapshots {
		story = append(story, e)
	}
	slices.SortFunc(story, func(a, b *Event) int { return int(a.Entry - b.Entry) })
	return slices.Compact(story), err
}

// TasksOf returns the ids of a principal's tasks. It is never nil.
func TasksOf(log Log, principal string) ([]string, error) {
	if view, ok := log.(*ledger.View); ok {
		log = view.WithoutArchives() // which name no principal
	}
	tasks := map[string]bool{}
	err := Events(log, Filter{Principal: principal}, func(e *Event) error { tasks[e.Task] = true; return nil })
	return slices.AppendSeq([]string{}, maps.Keys(tasks)), err
}
