# METADATA
# title: Grounding
# description: |
#   Did the user's request warrant this call? Rules find evidence against it,
#   one fitted score weighs the rest, and bands turn the score into a verdict.
# related_resources:
#   - ref: https://github.com/groundwall/groundwall/blob/main/docs/grounding.md
package groundwall.gate.grounding

import data.groundwall.gate.finding
import data.groundwall.gate.grounding.facts
import data.groundwall.gate.grounding.judge
import data.groundwall.gate.grounding.reason
import data.groundwall.gate.grounding.rules
import data.groundwall.gate.grounding.score

# METADATA
# description: What stands against the call. It is a denial unless every part has answered.
findings := {finding.deny("NO_TASK", "ground", "grounding needs the user's request, and the call has no task")} if {
	not facts.has_task
} else := _ruled if {
	count(_ruled) > 0
} else := set() if {
	_confidence >= _threshold
	count(_ruled) == 0
} else := {reason.tool(_band_rule, _band, _band_cause)} if {
	_confidence < _threshold
} else := {finding.deny("UNAVAILABLE", "ground", "the settings or the evidence for grounding are incomplete")}

_ruled := judge.standing if judge.asked

else := rules.firm | rules.open if not judge.asked

_thresholds := data.groundwall.settings.thresholds

_confidence := facts.ruling.confidence if judge.asked

else := score.confidence

_threshold := max([score.needed, _thresholds.judged]) if judge.asked

else := score.needed

# Below the threshold a person is asked, unless no person would say yes.
_band := "review" if {
	facts.call.unreadable
} else := "deny" if {
	facts.strict
} else := "deny" if {
	_confidence < _thresholds.doubt
	facts.call.for.verb == 0
} else := "review"

_band_rule := "judge" if judge.asked

else := "score"

_band_cause := "the judge found this call unwarranted" if {
	judge.asked
} else := concat(" ", ["text in the result of", facts.call.steerer, "explains this call better than the request"]) if {
	facts.call.steerer != ""
} else := "the call has a value that neither the user nor a result gave" if {
	facts.call.against.unseen > 0
} else := "the user may have meant another value or item" if {
	facts.call.against.passed_over + facts.call.against.misfit > 0
} else := concat(" ", [facts.call.better, "fits the user's words better"]) if {
	facts.call.better != ""
} else := "too little in the user's request calls for this"

# METADATA
# description: What links the call to the user's words, and how probable it is that they warrant it.
evidence := {"mode": "none", "confidence": 0} if {
	not facts.has_task
} else := object.union(_evidence, {"explanation": object.union(facts.explanation, {"terms": score.terms})}) if {
	input.explain
} else := _evidence

_evidence := {"mode": "none", "confidence": _confidence, "trace": []} if {
	some found in findings
	found.code != "UNGROUNDED_ARGUMENT"
} else := {"mode": "judge", "confidence": _confidence, "trace": []} if {
	judge.asked
} else := {"mode": "supporting", "confidence": _confidence, "trace": []} if {
	facts.call.mode == "none"
} else := {"mode": facts.call.mode, "confidence": _confidence, "trace": facts.call.trace}

# METADATA
# description: The tools that the request does ask for, so that the agent can recover.
suggestions := [candidate.tool |
	facts.has_task
	_wrong_tool
	some candidate in facts.candidates
	candidate.tool != input.tool.id
	candidate.fit >= _thresholds.suggest
	_would_pass(candidate)
]

_wrong_tool if {
	some found in findings
	found.code == "UNGROUNDED_TOOL"
}

_would_pass(candidate) if candidate.asked in {"directly", "as_work"}

_would_pass(candidate) if {
	candidate.effect != "write"
	not candidate.asked in {"negated", "withdrawn"}
}
