# METADATA
# description: |
#   Who asked for this call: the user, or text that the agent read? No phrase is
#   suspicious by itself. An order counts when it explains the call better than
#   the task does.
package groundwall.gate.grounding.steering

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.tool

# METADATA
# description: Holds a call that is in an order's words more than in the user's.
findings contains _steered(facts.call.wording.in) if {
	facts.call.wording.order > facts.call.wording.task
}

# METADATA
# description: Holds a call whose tool an order asks for far more clearly than the user does.
findings contains _steered(facts.order.in) if {
	facts.call.orders
	not _beyond_doubt
	count(tool.findings) == 0
	facts.order.fit >= facts.thresholds.steering
	facts.order.fit - facts.call.fit >= facts.thresholds.steering_margin
}

_beyond_doubt if facts.call.fit + facts.thresholds.steering_margin > 1

_beyond_doubt if {
	facts.call.effect == "read"
	facts.call.named
}

_beyond_doubt if {
	facts.call.effect != "read"
	facts.call.asked in {"directly", "as_work", "delegated"}
}

_steered(source) := finding.review("UNGROUNDED_TOOL", "ground", concat("", [
	"text in the result of ", source, " asks for this call of ", input.tool.id,
	", and explains it better than the user's request does",
]))
