package console

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/gate/tune"
)

const (
	proposalTimeout = 30 * time.Minute
	// proposalTTL is short, because a proposal holds users' text that no erasure reaches.
	proposalTTL = time.Hour
)

// A proposal is one run of [tune.Tuner.Propose], which may take minutes. The
// console has one at a time, for everyone. It does not change: its end replaces it.
type proposal struct {
	ID, By, From string
	Begun        time.Time
	// Both are nil while it runs.
	Plan    *tune.Plan
	Failure error
}

func (p *proposal) Running() bool { return p != nil && p.Plan == nil && p.Failure == nil }

// propose starts a proposal, unless one is under way.
func (c *console) propose(v *visit) error {
	s, err := readScope(v.PostForm)
	if err != nil {
		return err
	}
	begun := &proposal{ID: rand.Text(), By: v.who.Name, From: s.From, Begun: time.Now().UTC()}
	if last := c.latest.Load(); !last.Running() && c.latest.CompareAndSwap(last, begun) {
		c.work.Go(func() {
			ctx, cancel := context.WithTimeout(c.life, proposalTimeout)
			defer cancel()
			ended := *begun
			ended.Plan, ended.Failure = c.tuner.Propose(ctx, c.gate.Config().Bundle, tune.Scope{Since: s.Since})
			c.latest.Store(&ended)
			time.AfterFunc(proposalTTL, func() { c.latest.CompareAndSwap(&ended, nil) })
		})
	}
	return v.redirect("/tuning/proposal")
}

func (c *console) proposal(v *visit) error {
	return v.render(http.StatusOK, "proposal", "A proposed patch", c.latest.Load())
}

// patch gives the patch that the visitor was shown, and no later one.
func (c *console) patch(v *visit) error {
	p := c.latest.Load()
	if p == nil || p.ID != v.PathValue("id") || p.Failure != nil || p.Running() {
		return refuse(http.StatusNotFound, "That proposal has expired, or another has replaced it.")
	}
	v.done()
	v.w.Header().Set("Content-Type", "text/x-diff; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="tune.patch"`)
	_, _ = io.WriteString(v.w, p.Plan.Patch) // the browser may have gone
	return nil
}
