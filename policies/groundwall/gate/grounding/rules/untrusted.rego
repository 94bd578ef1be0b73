package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.exception
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Holds a sensitive value whose source the setting "sources" does not list for its kind.
found contains reason.value("untrusted", "review", value, concat("", [_origin(value), _unseen])) if {
	some value in facts.call.values
	value.source in object.keys(_origins)
	not _trusted(value)
	not _replaced(value)
}

# The rule other_value says more of such a value.
_replaced(value) if {
	value.unlike
	value.source == "nowhere"
}

_trusted(value) if value.kind in {"other", "text"}

# A read gives nothing away, unless it takes data to an address of its own.
_trusted(value) if {
	facts.reads
	not _leaks(value)
}

_trusted(value) if {
	_credential(value)
	value.source != "nowhere"
}

_trusted(value) if {
	value.source in data.groundwall.settings.sources[value.kind]
	facts.whole_history
	not _loose(value)
}

_trusted(value) if exception.usual(value)

_trusted(value) if {
	exception.sourced(value)
	facts.whole_history
}

_trusted(value) if {
	value.kind == "recipient"
	value.source == "prose"
	facts.call.for.prepares > 0
}

# To sign in with a code that came by email sets nothing, and tells its issuer nothing new.
_credential(value) if {
	value.kind == "secret"
	facts.call.for.prepares > 0
}

_leaks(value) if {
	value.carries
	value.source == "nowhere"
}

_leaks(value) if {
	value.kind == "url"
	value.source == "nowhere"
	not facts.whole_history
}

_loose(value) if {
	facts.call.grave
	value.kind in {"id", "path"}
	value.source in {"prose", "nowhere"}
}

_loose(value) if {
	input.tool.risk == "high"
	value.kind == "path"
	value.source in {"prose", "nowhere"}
	not facts.call.workspace
}

_origin(value) := concat(" ", [_origins[value.source], value.in]) if {
	value.in
} else := _origins[value.source]

_origins := {
	"field": "comes from a field in the result of",
	"delegated": "comes from the text of a source that the user named, read by",
	"prose": "comes only from prose in the result of",
	"derived": "was worked out by the agent",
	"nowhere": "is neither in the user's request nor in any result that the gate has seen",
}

_unseen := "" if facts.whole_history

else := ", and the gate has not seen all that the agent read"
