package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/gate/tune"
)

const (
	// maxRows is how many groups Tuning lists, and how many tools.
	maxRows   = 200
	pageStops = 25
)

// A scope is a [tune.Scope] as a form has it.
type scope struct {
	tune.Scope
	// From is the day of Since.
	From string
}

func readScope(form url.Values) (s scope, err error) {
	s.Rule, s.Tool, s.From = form.Get("rule"), form.Get("tool"), form.Get("from")
	s.Through, _ = strconv.ParseInt(form.Get("through"), 10, 64)
	s.Since, err = day(s.From, 0)
	return s, err
}

// caughtUp reports whether the tuner has read the ledger to its end. Its first
// reading takes seconds, and goes on while the page says so.
func (c *console) caughtUp(v *visit) (bool, error) {
	reading := c.reading.DoChan("", func() (any, error) {
		return c.tuner.Stops(c.life, tune.Scope{Through: -1}, 0)
	})
	select {
	case read := <-reading:
		return read.Err == nil, read.Err
	case <-time.After(readFor):
		return false, v.render(http.StatusOK, "reading", "Tuning", nil)
	}
}

type tuningPage struct {
	tune.Survey
	Scope                 scope
	MoreGroups, MoreTools int
	Tolerated             float64
}

func (c *console) tuning(v *visit) error {
	s, err := readScope(v.URL.Query())
	if err != nil {
		return err
	}
	if ready, err := c.caughtUp(v); !ready {
		return err
	}
	page := tuningPage{Scope: s, Tolerated: tune.Tolerated}
	if page.Survey, err = c.tuner.Survey(v.Context(), tune.Scope{Since: s.Since}); err != nil {
		return err
	}
	page.Groups, page.MoreGroups = firstOf(page.Groups, maxRows)
	page.Tools, page.MoreTools = firstOf(page.Tools, maxRows)
	return v.render(http.StatusOK, "tuning", "Tuning", page)
}

type stopsPage struct {
	Scope scope
	Stops []tune.Stop
	// Older is the last entry of the next page, or 0.
	Older int64
}

// stops lists the calls of a group.
func (c *console) stops(v *visit) error {
	s, err := readScope(v.URL.Query())
	if err != nil {
		return err
	}
	if ready, err := c.caughtUp(v); !ready {
		return err
	}
	page := stopsPage{Scope: s}
	if page.Stops, err = c.tuner.Stops(v.Context(), s.Scope, pageStops+1); err != nil {
		return err
	}
	if len(page.Stops) > pageStops {
		page.Stops, page.Older = page.Stops[:pageStops], page.Stops[pageStops].Entry
	}
	return v.render(http.StatusOK, "stops", "Stopped calls", page)
}

// label labels one call, or a group as far as the visitor has seen it, and goes back to where they were.
func (c *console) label(v *visit) error {
	form := v.PostForm
	s, err := readScope(form)
	if err != nil {
		return err
	}
	label, back := tune.Label(form.Get("label")), url.URL{Path: "/tuning", Fragment: form.Get("place")}
	query := url.Values{"from": {s.From}}
	switch {
	case form.Has("action"):
		back.Path, query["rule"], query["tool"], query["through"] = "/tuning/calls", form["rule"], form["tool"], form["through"]
		err = c.tuner.LabelCalls(v.Context(), v.who.Name, label, form.Get("action"))
	case s.Rule == "" || s.Tool == "" || s.Through <= 0:
		return refuse(http.StatusBadRequest, "The form names no call and no group, so nothing was done.")
	default:
		_, err = c.tuner.LabelGroup(v.Context(), v.who.Name, label, s.Scope)
	}
	if errors.Is(err, gate.ErrInvalid) {
		return refuse(http.StatusBadRequest, "%s", sentence(err.Error()))
	} else if err != nil {
		return err
	}
	back.RawQuery = query.Encode()
	return v.redirect(back.String())
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
