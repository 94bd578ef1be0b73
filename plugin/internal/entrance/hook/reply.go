package hook

import "github.com/groundwall/groundwall/plugin/internal/base/canon"

// A Reply is the JSON that a hook prints. A nil one prints nothing, which
// leaves the agent's own permission checks in force: we never answer "allow".
type Reply map[string]any

// permission answers a call with "deny" or "ask".
func (e *Event) permission(decision, reason string) Reply {
	if e.Name == "BeforeTool" {
		return Reply{"decision": decision, "reason": reason}
	}
	return Reply{"hookSpecificOutput": map[string]any{
		"hookEventName": e.Name, "permissionDecision": decision, "permissionDecisionReason": reason,
	}}
}

// withhold keeps a result from the model, and gives it reason instead.
func (e *Event) withhold(reason string) Reply {
	reply := Reply{"decision": "block", "reason": reason}
	if e.agent.Name != "claude" || e.kind != returned {
		return reply
	}
	// Claude Code shows the output beside the reason, unless it is replaced by
	// one of the same shape.
	var output any = []any{map[string]any{"type": "text", "text": reason}}
	if _, builtin := e.toolName(); builtin {
		output = nil
		_ = canon.Unmarshal(e.Response, &output) // as in result
		output = blank(output)
	}
	reply["hookSpecificOutput"] = map[string]any{"hookEventName": e.Name, "updatedToolOutput": output}
	return reply
}

// blank empties the text in a value, but for the members that tell its shape.
func blank(v any) any {
	switch v := v.(type) {
	case string:
		return ""
	case []any:
		return []any{}
	case map[string]any:
		for key, member := range v {
			if key != "type" && key != "mode" && key != "status" {
				v[key] = blank(member)
			}
		}
	}
	return v
}
