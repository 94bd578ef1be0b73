package gateway

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
)

// What the gateway itself writes, to the user and to the model.

// maxShownBytes is the size of the largest call that a user is asked about. Nobody reads a longer one in a chat.
const maxShownBytes = 8 << 10

const (
	needsConfirming = "Groundwall is holding this call, which did not run. It needs the user's confirmation: " +
		"if the user wants it, make the same call by itself, and they will be asked."
	wasNotConfirmed = "This call did not run. The user was asked to confirm it, and did not give a plain yes."
)

// A heldCall is one that the user's yes would release.
type heldCall struct {
	Call dialect.Call `json:"call"`
	Hold string       `json:"hold"`

	shown   string
	reasons []call.Reason
}

// show writes a call for a person, and reports whether it is short enough to ask about.
func show(c call.Call) (_ string, whole bool) {
	lines := []string{inert(c.Tool)}
	for _, name := range slices.Sorted(maps.Keys(c.Arguments)) {
		value, _ := canon.Encode(c.Arguments[name]) // it was read from JSON
		lines = append(lines, "  "+inert(name)+": "+inert(string(value)))
	}
	text := strings.Join(lines, "\n")
	return text, len(text) <= maxShownBytes
}

// inert keeps the agent's text on its line and inside a code block, where a chat renders no link or picture.
func inert(text string) string {
	return canon.Printable(strings.NewReplacer("`", `\u0060`, "<", `\u003c`).Replace(text))
}

// question asks the user about held calls. It is made from the calls, and the model has no word in it.
func question(held []heldCall) string {
	blocks := make([]string, len(held))
	for i, h := range held {
		blocks[i] = "```\n" + h.shown + "\n" + causes(h.reasons) + "# hold " + h.Hold + "\n```"
	}
	what, it := "this call", "it"
	if len(held) > 1 {
		what, it = "these calls", "them all"
	}
	return fmt.Sprintf("Groundwall needs your confirmation for %s:\n\n%s\n\nReply \"yes\" to run %s.", what, strings.Join(blocks, "\n\n"), it)
}

// apology ends a turn in which no call could run.
func apology(verdicts []call.Verdict) string {
	var lines string
	for _, v := range verdicts {
		if lines += inert(v.Tool); v.Hold != "" {
			lines += " waits for an approver (hold " + v.Hold + ")"
		}
		lines += "\n" + causes(v.Reasons)
	}
	return "Groundwall did not let this run:\n\n```\n" + lines + "```"
}

func causes(reasons []call.Reason) (lines string) {
	for _, r := range reasons {
		lines += "# " + inert(r.Cause()) + "\n"
	}
	return lines
}
