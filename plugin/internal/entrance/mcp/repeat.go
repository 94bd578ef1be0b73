package mcp

import (
	"crypto/rand"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/gate"
)

// A stateless server that needs more input answers input_required, and the
// client repeats the call with the requestState that it was given. We wrap that
// state as "groundwall:NONCE" or "groundwall:NONCE:THEIRS". The nonce is good
// once, for the same call in the same task. Any other repeat is a new call.
const statePrefix = "groundwall:"

// maxRounds is how often one action may be repeated for more input.
const maxRounds = 64

// A repeat is what a nonce stands for: an action that goes on, or a held call
// about which we asked the user.
type repeat struct {
	binding string
	action  *action
	hold    string
}

func binding(req gate.Request) string {
	digest, err := canon.Hash([]any{req.Token, req.Call.Tool, req.Call.Arguments})
	if err != nil || req.Unreadable != nil {
		return rand.Text() // matches nothing
	}
	return digest
}

// remember returns an input_required result with our state around its own.
func (g *Guard) remember(result wire.Object, r repeat) wire.Object {
	nonce := rand.Text()
	g.repeats.Set(nonce, r)
	state := statePrefix + nonce
	if result.Has("requestState") {
		state += ":" + result.Text("requestState")
	}
	return result.With("requestState", state)
}

// recall returns m with the server's own state back in place, and what the call
// repeats, if anything.
func (g *Guard) recall(m *wire.Message, req gate.Request) (*wire.Message, repeat) {
	state, ours := strings.CutPrefix(m.Params.Text("requestState"), statePrefix)
	if !ours || g.opt.Blind {
		return m, repeat{}
	}
	nonce, theirs, wrapped := strings.Cut(state, ":")
	params := m.Params.Without("requestState")
	if wrapped {
		params = m.Params.With("requestState", theirs)
	}
	r, known := g.repeats.Take(nonce)
	if !known || r.binding != binding(req) {
		r = repeat{}
	}
	return m.With("params", params), r
}

// pause remembers an action whose server has asked for more input.
func (g *Guard) pause(a *action, m *wire.Message) *wire.Message {
	if a.rounds == maxRounds {
		return m
	}
	next := *a
	next.rounds++
	next.cacheKey = "" // the result will depend on more than the arguments
	return m.With("result", g.remember(m.Result, repeat{binding: a.binding, action: &next}))
}
