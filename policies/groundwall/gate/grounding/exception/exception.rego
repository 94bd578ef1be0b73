# METADATA
# description: |
#   What the setting "exceptions" allows the call's tool. A rule asks here, and
#   decides for itself how far an exception reaches.
package groundwall.gate.grounding.exception

import data.groundwall.gate.grounding.facts

_tool := data.groundwall.settings.exceptions[input.tool.id]

# METADATA
# description: Whether a rule is waived for the tool.
waives(rule) if rule in _tool.waive

# METADATA
# description: Whether a rule is waived for the argument that has a value.
waives_for(rule, value) if rule in _tool.arguments[value.argument].waive

# METADATA
# description: Whether a value comes from the result of a tool that is trusted for its argument.
sourced(value) if value.in in _tool.arguments[value.argument].from

# METADATA
# description: Whether the argument that has a value holds only its usual ones, which need no source.
usual(value) if {
	listed := _tool.arguments[value.argument].usual
	every item in _items(input.arguments[value.argument]) {
		item in listed
	}
}

_items(argument) := argument if is_array(argument)

else := [argument]

# METADATA
# description: Whether the call has values from nowhere, and all are usual.
only_usual_unseen if {
	_tool.arguments
	unseen := [value | some value in facts.call.values; value.source == "nowhere"]
	count(unseen) > 0
	every value in unseen {
		usual(value)
	}
}
