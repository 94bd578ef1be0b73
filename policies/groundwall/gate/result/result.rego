# METADATA
# description: Does a result keep its tool's postconditions? If not, it is withheld.
package groundwall.gate.result

import data.groundwall.gate.finding
import data.groundwall.gate.library
import data.groundwall.gate.rules

outcome := {
	"decision": finding.decision(_findings),
	"reasons": finding.reasons(_findings),
	"freeze": _freeze,
}

_findings := ((_unpinned | _misfits) | rules.result_findings) | library.result_findings

# Its postconditions went with the tool, so they would all pass.
_unpinned contains finding.by("unknown_tool", finding.deny("UNKNOWN_TOOL", "result", message)) if {
	not input.tool
	message := sprintf("%s is not pinned, so its result cannot be checked", [input.name])
}

_misfits contains finding.by("output_schema", finding.deny("POSTCONDITION", "result", message)) if {
	some error in input.schema_errors
	message := concat("", ["the result does not fit the tool's output schema: ", error])
}

default _freeze := false

_freeze if count(rules.freezes) > 0

_freeze if library.freeze
