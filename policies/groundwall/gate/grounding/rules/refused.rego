package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Denies what the user asked not to do.
found contains reason.tool("refused", "deny", "the user asked not to do this") if facts.call.asked == "negated"
