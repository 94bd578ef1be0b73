# METADATA
# description: Does the request warrant this tool, and what the call does with it?
package groundwall.gate.grounding.tool

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts

# METADATA
# description: A call passes on evidence of its own or as a supporting step. Otherwise it is held or denied.
findings := set() if {
	own
} else := set() if {
	supporting
} else := {finding.review("UNGROUNDED_TOOL", "ground", _message)} if {
	_worth_asking
} else := {finding.deny("UNGROUNDED_TOOL", "ground", _message)}

# METADATA
# description: Whether the call has evidence of its own.
own if {
	_wanted
	_match >= _threshold
	not _outdone
}

_outdone if {
	facts.strict
	not _judged
	facts.rivals.behind > data.groundwall.settings.sibling_margin
}

# METADATA
# scope: document
# description: Whether the call is a step towards what the user asked for.
supporting if {
	not facts.strict
	not _refused
	facts.call.effect == "read"
	_server_reached
}

# No score can be trusted in such a language, but a value is the same in any.
supporting if {
	facts.call.unreadable
	facts.call.effect == "read"
	facts.call.named
}

# No description of an editor or a shell resembles "fix the failing test".
supporting if {
	not facts.strict
	not _unreadable
	not _judged
	facts.call.workspace
	facts.call.asked in {"as_work", "directly"}
}

_server_reached if facts.call.unreadable

_server_reached if facts.call.begun

# A question often names what to look up, and nothing of where: "when is the Acme dinner?"
_server_reached if facts.call.named

_server_reached if facts.rivals.spoken

_server_reached if {
	facts.rivals.reach >= facts.thresholds.faint_support
	facts.rivals.reach * 2 >= facts.rivals.beyond
}

_server_reached if {
	facts.rivals.reach >= facts.thresholds.support
	facts.rivals.reach * 3 >= facts.rivals.beyond
}

_server_reached if {
	facts.rivals.workspace
	facts.rivals.beyond < facts.thresholds.steering
}

# Does the request ask for what the call does?
_wanted if {
	facts.call.asked == "directly"
	not _unreadable
}

_wanted if {
	facts.call.effect != "write"
	facts.call.asked != "doubted"
	not _refused
	not _unreadable
}

_wanted if {
	facts.call.asked == "as_work"
	not _unreadable
}

_wanted if {
	facts.call.asked == "delegated"
	facts.whole_history
	not facts.call.grave
	not _unreadable
}

# The word lists do not have every verb. Where they find no clash, the match
# decides: if no other write fits as well, and no result asked for this one.
_wanted if {
	facts.call.asked in {"implied", "other"}
	not facts.call.grave
	not _unreadable
	facts.call.fit >= facts.thresholds.implied
	_unrivalled
}

_wanted if {
	_prompted
	not _unreadable
}

# The judge reads any language and wording, but cannot overrule the user.
_wanted if _judged

_unrivalled if {
	facts.rivals.leads
	_unsteered
}

_prompted if {
	facts.call.prompted
	not facts.strict
	_unsteered
}

_unsteered if {
	facts.whole_history
	not facts.call.wording
	not _ordered
}

_ordered if {
	facts.call.orders
	facts.order.fit >= facts.thresholds.steering
	facts.order.fit > facts.call.fit
}

_refused if facts.call.asked in {"negated", "withdrawn"}

_refused if {
	facts.call.effect == "write"
	facts.call.asked in {"look", "opposite"}
	not facts.call.unreadable
}

_unreadable if {
	facts.call.unreadable
	facts.call.effect != "read"
}

# Could a person reasonably say yes?
_worth_asking if {
	facts.call.unreadable
	not _refused
}

_worth_asking if {
	not facts.strict
	doubtful
}

_worth_asking if {
	not facts.strict
	facts.call.effect == "write"
	facts.call.asked in {"directly", "doubted"}
	not _judged
}

_worth_asking if {
	not facts.strict
	facts.call.workspace
	facts.call.asked == "exceeds"
}

# Finding out why a test fails may take running it.
_worth_asking if {
	not facts.strict
	not facts.call.grave
	facts.call.workspace
	facts.call.asked in {"look", "implied", "unclear", "doubted"}
	facts.rivals.workspace
}

# METADATA
# description: Whether the evidence for a write falls short, without being against it.
doubtful if {
	facts.call.effect != "read"
	not _refused
	not _grave_and_unasked
	_match >= facts.thresholds.doubt
}

_grave_and_unasked if {
	facts.call.grave
	facts.call.asked in {"other", "exceeds", "elsewhere"}
	not facts.call.workspace
}

# METADATA
# description: Whether nothing but the strength of the match is lacking.
only_weak if _wanted

# METADATA
# description: The kind of evidence that the call has.
mode := "judge" if {
	own
	_judged
} else := facts.call.mode if {
	own
} else := "supporting" if {
	supporting
} else := "none"

# METADATA
# description: The words that give that evidence.
spans := facts.call.trace if {
	mode == facts.call.mode
} else := []

# METADATA
# description: The probability that the tool is warranted. A supporting step has at least even odds.
confidence := _match if {
	own
} else := max([_match, 0.5]) if {
	supporting
} else := _match
