package console

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/evidence"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

type activityPage struct {
	Query *query
	Views []view
	Steps []timeline.Step
	stretch
}

// activity lists the events that a query selects, the latest first.
func (c *console) activity(v *visit) error {
	q, err := readQuery(v.URL.Query())
	if err != nil {
		return err
	}
	page := activityPage{Query: q, Views: views}
	err = c.gate.Ledger().View(v.Context(), func(log *ledger.View) error {
		from, before, err := q.span(log)
		if err != nil {
			return err
		}
		principals := map[string]string{"": ""}
		return log.ScanBack(min(before, cursor(v, "before", before)), func(s evidence.Stored) error {
			if s.Seq < from || page.full(v.URL, len(page.Steps), "before", s.Seq+1) {
				return errEnough
			}
			if !q.mayMatch(s) {
				return nil
			}
			e, err := decode(s)
			if err == nil && e.Principal == "" {
				e.Principal, err = principalOf(log, e.Task, principals)
			}
			if err == nil && q.matches(e) {
				page.Steps = append(page.Steps, timeline.StepOf(e))
			}
			return err
		})
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return v.render(http.StatusOK, "activity", "Activity", page)
}

// span returns the positions between which the query's days lie.
func (q *query) span(log *ledger.View) (from, before int64, err error) {
	if before = log.Size(); q.From != "" {
		from, err = log.Seek(q.since.Add(-clockSlack))
	}
	if q.To != "" && err == nil {
		before, err = log.Seek(q.until.Add(clockSlack))
	}
	return from, before, err
}

func cursor(v *visit, name string, otherwise int64) int64 {
	if seq, err := strconv.ParseInt(v.URL.Query().Get(name), 10, 64); err == nil {
		return seq
	}
	return otherwise
}

// principalOf returns whom a task acts for, which only some of its entries say.
func principalOf(log *ledger.View, task string, known map[string]string) (string, error) {
	if _, ok := known[task]; !ok {
		first, err := opening(log, task)
		if errors.Is(err, ledger.ErrNotFound) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		known[task] = first.Principal
	}
	return known[task], nil
}

func opening(log *ledger.View, task string) (*timeline.Event, error) {
	first, err := log.First(record.TaskStream(task))
	if err != nil {
		return nil, err
	}
	return timeline.EventOf(first)
}

type taskPage struct {
	ID     string
	Opened time.Time
	timeline.Timeline
	stretch
}

// task shows a task's timeline, from its opening to its end.
func (c *console) task(v *visit) error {
	page := taskPage{ID: v.PathValue("id")}
	last, err := c.gate.Ledger().Last(v.Context(), record.TaskStream(page.ID))
	if errors.Is(err, ledger.ErrNotFound) {
		return refuse(http.StatusNotFound, "The ledger's database has no such task. If it is archived, groundwall audit report shows it.")
	} else if err != nil {
		return err
	}
	err = c.gate.Ledger().View(v.Context(), func(log *ledger.View) error {
		first, err := opening(log, page.ID)
		if err != nil {
			return err
		}
		page.Opened, page.Principal = first.Time.UTC(), first.Principal
		ended := first.Opening.Expires
		if last.Kind == record.KindRevocation || last.Time.After(ended) {
			ended = last.Time
		}
		end, err := log.Seek(ended.Add(clockSlack))
		if err != nil {
			return err
		}
		needle := []byte(page.ID)
		return log.WithoutArchives().Scan(max(first.Entry, cursor(v, "from", 0)), func(s evidence.Stored) error {
			if s.Seq >= end || page.full(v.URL, len(page.Steps), "from", s.Seq) {
				return errEnough
			}
			if !bytes.Contains(s.Leaf, needle) {
				return nil
			}
			e, err := decode(s)
			if err == nil && e.Task == page.ID {
				page.Add(e, true)
			}
			return err
		})
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return v.render(http.StatusOK, "task", "A task", page)
}
