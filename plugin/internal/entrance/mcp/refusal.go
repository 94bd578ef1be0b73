package mcp

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/registry"
)

// refusal is a verdict's message with what only this entrance knows: the names
// under which its client has the tools, and how a task can be given.
func (x *Exchange) refusal(v call.Verdict) string {
	v.Suggestions = slices.Clone(v.Suggestions)
	for i, id := range v.Suggestions {
		if v.Suggestions[i] = strings.TrimPrefix(id, x.guard.id("")); x.guard.opt.Spell != nil {
			v.Suggestions[i] = x.guard.opt.Spell(registry.Split(id))
		}
	}
	switch {
	case !v.Has(call.NoTask) || x.taskToken() != "":
		return v.Message()
	case x.guard.opt.Entrance != EntranceProxy:
		return v.Message() + "\nRetrying will not help. The application must open a task with the user's request, " +
			"and send its token in the " + wire.HeaderTask + " header."
	}
	return v.Message() + "\nRetrying will not help. Tell the user that whoever set this up must do one of these:\n" +
		`- start groundwall proxy with --task "what the user wants done";` + "\n" +
		"- have the application open a task, and send its token in the " + wire.HeaderTask +
		` header or as _meta["` + wire.MetaKey(wire.HeaderTask) + `"];` + "\n" +
		"- set " + HistorySetting + ": true in the bundle, with which a proxy on stdio judges a call by what the agent has read;\n" +
		"- start groundwall proxy with --grounding off, which keeps every check but that against the user's request."
}

// EntranceProxy is the name of groundwall proxy in the ledger.
const EntranceProxy = "proxy"

func withheld(reasons []call.Reason) wire.Object { return toolError(call.Withheld(reasons)) }

// toolError returns a failed result, in a shape that fits every revision.
// Clients show this to the model, where a JSON-RPC error may never reach it.
func toolError(text string) wire.Object {
	content := wire.Object{}.With("type", "text").With("text", text)
	return wire.Object{}.With("resultType", "complete").With("isError", true).With("content", []json.RawMessage{content.Bytes()})
}
