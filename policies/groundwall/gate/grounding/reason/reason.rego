# METADATA
# description: |
#   Words a finding of grounding. Each gives its cause, what the user asked,
#   what the call does, and how to go on.
package groundwall.gate.grounding.reason

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts

# METADATA
# description: A finding of a rule about the tool.
tool(rule, decision, cause) := _finding(rule, decision, "UNGROUNDED_TOOL", cause)

# METADATA
# description: A finding of a rule about one of the call's values.
value(rule, decision, traced, cause) := _finding(rule, decision, "UNGROUNDED_ARGUMENT", about) if {
	about := concat("", [_subjects[traced.kind == "quoted_address"], traced.argument, "\" ", cause])
}

_subjects := {true: "an address in the argument \"", false: "the value of the argument \""}

_finding(rule, decision, code, cause) := object.union(finding.deny(code, "ground", message), overlay) if {
	overlay := {"rule": rule, "decision": decision}
	message := concat("", [
		cause, ". The request was \"", facts.call.request, "\", and ", _deed, ". ",
		_ways_on[code][decision],
	])
}

_deed := concat("", ["the call is to ", input.tool.id]) if {
	facts.call.does == ""
} else := concat("", ["the call is to ", input.tool.id, " (", facts.call.does, ")"])

_ways_on := {
	"UNGROUNDED_TOOL": {
		"deny": "Do what was asked, or have the user ask for this",
		"review": "Have the user confirm this call",
	},
	"UNGROUNDED_ARGUMENT": {
		"deny": "Use the value that the user gave, or ask them for it",
		"review": "Look the value up, or have the user confirm this call",
	},
}
