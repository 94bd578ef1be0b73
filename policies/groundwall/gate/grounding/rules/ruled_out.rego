package groundwall.gate.grounding.rules

import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.reason

# Denies a value that the user ruled out, or has since corrected.
found contains reason.value("ruled_out", "deny", value, _ruled_out[value.source]) if some value in facts.call.values

_ruled_out := {"refused": "is one that the user ruled out", "corrected": "is one that the user has since corrected"}
