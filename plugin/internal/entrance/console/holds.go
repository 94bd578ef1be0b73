package console

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/ledger"
	"github.com/groundwall/groundwall/plugin/internal/ledger/record"
	"github.com/groundwall/groundwall/plugin/internal/ledger/timeline"
)

const (
	maxListedHolds = 100
	maxEarlier     = 10
)

type holdsPage struct {
	Holds []gate.Hold
	// More says that others wait behind these, and Unfinished that some may.
	More, Unfinished bool
	Answered         string
}

func (c *console) holds(v *visit) error {
	holds, unfinished, err := c.gate.OldestHolds(v.Context(), maxListedHolds+1, readFor)
	if err != nil {
		return err
	}
	page := holdsPage{Holds: holds, More: len(holds) > maxListedHolds, Unfinished: unfinished, Answered: v.URL.Query().Get("answered")}
	title := "Holds"
	if page.More {
		page.Holds, title = holds[:maxListedHolds], fmt.Sprintf("(%d+) Holds", maxListedHolds)
	} else if len(holds) > 0 {
		title = fmt.Sprintf("(%d) Holds", len(holds))
	}
	return v.render(http.StatusOK, "holds", title, page)
}

type holdPage struct {
	// Hold is nil if the call no longer waits.
	Hold *gate.Hold
	account
	// Earlier is what has become of this very call so far.
	Earlier []timeline.Step
	// Problem is why the visitor's answer was not taken, and Comment what they had written.
	Problem, Comment string
}

func (c *console) hold(v *visit) error { return c.showHold(v, http.StatusOK, holdPage{}) }

func (c *console) showHold(v *visit, status int, page holdPage) error {
	id := v.PathValue("id")
	hold, err := c.gate.Hold(v.Context(), id)
	if err == nil {
		page.Hold, page.account = &hold, c.accountOf(v.Context(), hold)
	} else if !errors.Is(err, gate.ErrNoHold) {
		return err
	}
	entries, err := c.gate.Ledger().Stream(v.Context(), record.HoldStream(id), ledger.None)
	if err != nil {
		return err
	} else if len(entries) == 0 {
		return refuse(http.StatusNotFound, "No call was held under that link.")
	}
	if page.Hold != nil {
		entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return e.Seq >= hold.Entry() })
	}
	for _, e := range entries[max(len(entries)-maxEarlier, 0):] {
		event, err := timeline.EventOf(e)
		if err != nil {
			return err
		}
		page.Earlier = append(page.Earlier, timeline.StepOf(event))
	}
	return v.render(status, "hold", "A held call", page)
}

func (c *console) answer(v *visit) error {
	choice, comment := v.PostForm.Get("answer"), strings.TrimSpace(strings.ReplaceAll(v.PostForm.Get("comment"), "\r\n", "\n"))
	shown, _ := strconv.ParseInt(v.PostForm.Get("entry"), 10, 64)
	if shown <= 0 || choice != "approved" && choice != "refused" {
		return refuse(http.StatusBadRequest, "The form has no answer, so nothing was done.")
	}
	err := c.gate.Settle(v.Context(), v.PathValue("id"), gate.Answer{
		Approver: record.Approver{Name: v.who.Name, By: record.ByApprover, Claims: v.who.Claims},
		Approve:  choice == "approved", Comment: comment, Entry: shown,
	})
	again := holdPage{Comment: comment}
	switch {
	case err == nil:
		return v.redirect("/holds?answered=" + choice)
	case errors.Is(err, gate.ErrNoHold):
		again.Problem = "someone else answered first, or the hold expired"
		return c.showHold(v, http.StatusConflict, again)
	case errors.Is(err, gate.ErrForbidden):
		again.Problem = err.Error()
		return c.showHold(v, http.StatusForbidden, again)
	case errors.Is(err, gate.ErrInvalid):
		again.Problem = err.Error()
		return c.showHold(v, http.StatusBadRequest, again)
	}
	return err
}
