package call

import (
	"cmp"
	"strings"
)

var plainCodes = map[Code]string{
	BadCall:            "The call cannot be read",
	NoTask:             "No request of a user's came with it",
	UnknownTool:        "Nobody has reviewed this tool",
	ToolDrift:          "The tool has changed since its review",
	NotSelected:        "The tool is not one of those chosen for this task",
	Schema:             "Its values do not fit the tool",
	Precondition:       "A rule of the policy applies",
	SideEffect:         "It has effects that the policy limits",
	Budget:             "It goes over a budget",
	UngroundedTool:     "The user may not have asked for this",
	UngroundedArgument: "A value may not be the user's",
	Postcondition:      "Its result breaks a rule",
	GroundingWall:      "It lacks a valid certificate or approval",
	Unavailable:        "The gate could not check it",
}

// Plain says what a code means, to someone who is no engineer.
func (c Code) Plain() string { return cmp.Or(plainCodes[c], string(c)) }

// Cause returns a reason's message for a person who sees the request and the call.
// Grounding goes on to repeat both for the agent, and to tell it what to do.
func (r Reason) Cause() string {
	if r.Code != UngroundedTool && r.Code != UngroundedArgument {
		return r.Message
	}
	cause, _, _ := strings.Cut(r.Message, `. The request was "`)
	return cause
}
