# METADATA
# title: A connection without a task
# description: |
#   Some clients never pass on the user's words. The gate then knows only what the
#   agent has read, and holds a call that such text has shaped.
# related_resources:
#   - ref: https://github.com/groundwall/groundwall/blob/main/docs/adopt.md
package groundwall.gate.connection

import data.groundwall.gate.finding

# METADATA
# description: What stands against the call. It is a denial unless the facts are there.
findings := set() if {
	input.tool.grounding == "off"
} else := _found if {
	is_array(_facts.values)
} else := {finding.deny("UNAVAILABLE", "ground", "what the agent has read could not be traced")}

_facts := groundwall.ground("prompting", input.tool.review_hash, "")

_found contains _value("connection_planted", value, "comes from text that asks for this call") if {
	some value in _facts.values
	value.source == "order"
	_decides(value)
}

_found contains _value("connection_address", value, "comes only from prose") if {
	_writes
	some value in _facts.values
	value.source == "prose"
	_aims(value)
}

_found contains _tool("connection_steered", cause) if {
	_facts.by != ""
	cause := concat(" ", ["text in the result of", _facts.by, "asks for this call"])
}

_found contains _tool("connection_unseen", cause) if {
	_writes
	not _whole
	_weighty
	cause := "since the client connected, the agent has read more than the gate could"
}

_addresses := {"recipient", "account", "url"}

_writes if _facts.effect != "read"

_aims(value) if value.kind in _addresses

_aims(value) if {
	_facts.grave
	value.kind in {"id", "path", "other"}
}

# A file that the agent has not opened, and would now replace.
_aims(value) if {
	value.kind == "path"
	input.tool.risk == "high"
	not _opened(value.argument)
}

_opened(name) if {
	path := input.arguments[name]
	groundwall.called({"arguments": {name: path}})
}

_decides(_) if _writes

# A link can carry data out.
_decides(value) if value.kind == "url"

_whole if {
	input.history == "complete"
	_facts.partial == false
}

_weighty if _facts.grave

_weighty if {
	some value in _facts.values
	value.source == "nowhere"
	value.kind in _addresses
}

_value(rule, value, cause) := _hold(rule, "UNGROUNDED_ARGUMENT", message) if {
	message := sprintf("a value of the argument %q %s, in the result of %s", [value.argument, cause, value.in])
}

_tool(rule, cause) := _hold(rule, "UNGROUNDED_TOOL", cause)

_hold(rule, code, cause) := finding.by(rule, finding.review(code, "ground", concat(". ", [cause, _way_on])))

_way_on := "This client does not say what the user asked for, so a person must approve the call"
