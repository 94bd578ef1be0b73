# METADATA
# title: The gate
# description: |
#   Decides whether a tool call may run. The stages run from cheap to costly,
#   and the first that denies is the last that runs.
package groundwall.gate

import data.groundwall.gate.approval
import data.groundwall.gate.budget
import data.groundwall.gate.connection
import data.groundwall.gate.finding
import data.groundwall.gate.grounding
import data.groundwall.gate.identity
import data.groundwall.gate.library
import data.groundwall.gate.result
import data.groundwall.gate.rules
import data.groundwall.gate.schema
import data.groundwall.gate.setting
import data.groundwall.gate.strategy

# METADATA
# description: The answer to the host's question. The host denies if there is none.
# entrypoint: true
main := _call if {
	input.question == "call"
} else := result.outcome if {
	input.question == "result"
} else := approval.outcome if {
	input.question == "approval"
}

# Is this the tool that was reviewed?
_identified := identity.findings

# Do the arguments fit its schema?
_typed := _identified if {
	finding.denies(_identified)
} else := _identified | schema.findings

# Does its contract hold?
_permitted := _typed if {
	_skips_contract
} else := ((_typed | rules.findings) | library.findings) | budget.findings

# Did the user's request warrant the call? Without one: did text that the agent read ask for it?
_grounded := _permitted | connection.findings if {
	input.task.connection
	not finding.denies(_permitted)
} else := _permitted if {
	_skips_grounding
} else := _permitted | grounding.findings

# Does the contract hold for the solver and the database too?
_proved := _grounded if {
	_skips_proof
} else := _grounded | library.deep_findings

# Has a person settled what was held for review?
_findings := _proved if {
	not input.approval
} else := approval.settled(_proved)

# A stage is skipped only for a reason given here, so an undefined value runs it.
_skips_contract if finding.denies(_typed)

_skips_contract if _left_out("contract")

_skips_grounding if finding.denies(_permitted)

_skips_grounding if _grounding_mode == "off"

_skips_proof if finding.denies(_grounded)

_skips_proof if _left_out("deep")

_left_out(stage) if {
	runs := strategy.runs
	not stage in runs
}

_grounding_mode := "off" if _left_out("ground")

else := "off" if input.task.connection

else := setting.grounding

_call := {
	"decision": finding.decision(_findings),
	"reasons": finding.reasons(_findings),
	"grounding": _grounding_mode,
	"evidence": _evidence,
	"suggestions": _suggestions,
	"claims": _claims,
	"grants": _grants,
}

default _grants := set()

_grants := library.grants if finding.decision(_findings) == "review"

_evidence := {"mode": "none", "confidence": 0} if _skips_grounding

else := grounding.evidence

_suggestions := [] if _skips_grounding

else := [] if count(_findings) == 0

else := grounding.suggestions

_claims := set() if count(_findings) > 0

else := set() if _skips_contract

else := (budget.claims | rules.claims) | library.claims
