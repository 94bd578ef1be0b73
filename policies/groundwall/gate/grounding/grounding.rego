# METADATA
# title: Grounding
# description: |
#   Did the user's request warrant this call? It must warrant the tool, it must
#   account for the values, and no result may explain the call better.
# related_resources:
#   - ref: https://github.com/groundwall/groundwall/blob/main/docs/grounding.md
package groundwall.gate.grounding

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.steering
import data.groundwall.gate.grounding.tool
import data.groundwall.gate.grounding.values

# METADATA
# description: What stands against the call. It is a denial unless every part has answered.
findings := {finding.deny("NO_TASK", "ground", "grounding needs the user's request, and the call has no task")} if {
	not facts.has_task
} else := found if {
	found := (tool.findings | values.findings) | steering.findings
} else := {finding.deny("UNAVAILABLE", "ground", "the settings or the evidence for grounding are incomplete")}

# METADATA
# description: What links the call to the user's words, and how probable it is that they warrant it.
evidence := {"mode": "none", "confidence": 0} if {
	not facts.has_task
} else := object.union(_evidence, {"explanation": facts.explanation}) if {
	input.explain
} else := _evidence

_evidence := {"mode": tool.mode, "confidence": _confidence, "trace": tool.spans}

# A finding that rests on more than the match makes the call less probable than
# the match says.
_confidence := tool.confidence if {
	count(findings) == 0
} else := tool.confidence if {
	tool.only_weak
	findings == tool.findings
} else := round(tool.confidence * 6000) / 10000 if {
	_effect_is_a_guess
	findings == tool.findings
} else := round(tool.confidence * 500) / 10000 if {
	finding.denies(findings)
	not tool.doubtful
} else := round(tool.confidence * 2500) / 10000

_effect_is_a_guess if {
	not input.tool.annotated
	not facts.call.grave
	not facts.call.asked in {"negated", "withdrawn", "opposite"}
	facts.strict
}

# METADATA
# description: The tools that the request does ask for, so that the agent can recover.
suggestions := [candidate.tool |
	facts.has_task
	count(tool.findings) > 0
	some candidate in facts.candidates
	candidate.tool != input.tool.id
	candidate.fit >= facts.thresholds.suggest
	_would_pass(candidate)
]

_would_pass(candidate) if candidate.asked in {"directly", "as_work"}

_would_pass(candidate) if {
	candidate.effect != "write"
	not candidate.asked in {"negated", "withdrawn"}
}
