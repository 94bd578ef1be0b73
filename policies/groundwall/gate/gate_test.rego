package groundwall.gate_test

import data.groundwall.gate
import data.groundwall.gate.finding

_call := {
	"question": "call",
	"name": "pay",
	"tool": {"id": "bank/pay", "server": "bank", "name": "pay", "manifest_hash": "sha256:1", "tags": []},
	"arguments": {"amount": 5},
	"task": {"id": "t", "principal": "alice"},
	"overrides": {"grounding": "balanced"},
}

_doubt := finding.review("UNGROUNDED_TOOL", "ground", "doubtful")

_refusal := finding.deny("UNGROUNDED_TOOL", "ground", "unasked")

# The decision and its codes, given what grounding and the solver would find.
_verdict(call, grounding, proof) := [answer.decision, {reason.code | some reason in answer.reasons}] if {
	answer := gate.main with input as call
		with gate.grounding.findings as grounding
		with gate.grounding.evidence as {"mode": "exact", "confidence": 1}
		with gate.grounding.suggestions as []
		with gate.library.deep_findings as proof
		with data.groundwall.settings.checks as {"allowed_tools": true, "selected": true}
}

_with(changes) := object.union(_call, changes)

test_no_findings_allow if _verdict(_call, set(), set()) == ["allow", set()]

test_a_doubt_holds if _verdict(_call, {_doubt}, set()) == ["review", {"UNGROUNDED_TOOL"}]

test_a_denial_wins_over_a_doubt if {
	proof := {finding.deny("PRECONDITION", "proof", "counterexample")}
	_verdict(_call, {_doubt}, proof) == ["deny", {"UNGROUNDED_TOOL", "PRECONDITION"}]
}

test_the_first_stage_that_denies_is_the_last if {
	proof := {finding.deny("PRECONDITION", "proof", "counterexample")}
	misfit := _with({"schema_errors": ["amount: got string"]})
	_verdict(object.remove(misfit, {"tool"}), {_refusal}, proof) == ["deny", {"UNKNOWN_TOOL"}]
	_verdict(misfit, {_refusal}, proof) == ["deny", {"SCHEMA"}]
	_verdict(_call, {_refusal}, proof) == ["deny", {"UNGROUNDED_TOOL"}]
}

test_a_finding_of_no_known_shape_denies if {
	_verdict(_call, {{"code": "X", "stage": "ground", "message": ""}}, set()) == ["deny", {"X"}]
}

test_a_task_is_needed_unless_grounding_is_off if {
	_verdict(object.remove(_call, {"task"}), set(), set()) == ["deny", {"NO_TASK"}]
	off := _with({"overrides": {"grounding": "off"}})
	_verdict(object.remove(off, {"task"}), {_refusal}, set()) == ["allow", set()]
}

test_a_live_definition_must_be_the_pinned_one if {
	_verdict(_with({"live": "sha256:1"}), set(), set()) == ["allow", set()]
	_verdict(_with({"live": "sha256:2"}), set(), set()) == ["deny", {"TOOL_DRIFT"}]
}

test_an_unconfirmed_review_holds if {
	call := _with({"tool": {"unconfirmed": true, "behavior_hash": "sha256:3"}})
	_verdict(call, set(), set()) == ["review", {"TOOL_DRIFT"}]
}

test_a_confirmation_waives_a_doubt_but_no_denial if {
	confirmed := _with({"approval": {"approved": true, "by": "user", "reasons": []}})
	_verdict(confirmed, {_doubt}, set()) == ["allow", set()]
	_verdict(confirmed, {_refusal}, set()) == ["deny", {"UNGROUNDED_TOOL"}]
}

test_a_refused_call_is_denied if {
	refused := _with({"approval": {"approved": false, "by": "approver", "reasons": []}})
	_verdict(refused, {_doubt}, set()) == ["deny", {"UNGROUNDED_TOOL"}]
}

test_an_unknown_question_has_no_answer if not gate.main with input as {"question": "other"}

_rules(call, grounding) := {reason.rule | some reason in answer.reasons} if {
	answer := gate.main with input as call
		with gate.grounding.findings as grounding
		with gate.grounding.evidence as {"mode": "exact", "confidence": 1}
		with gate.grounding.suggestions as []
}

test_a_finding_keeps_its_rule if _rules(_call, {finding.by("weak_match", _doubt)}) == {"weak_match"}

test_a_bundle_may_name_its_rules if {
	denials := {"plain", {"message": "named", "rule": "refund_limit"}, {"message": "odd", "rule": 7}}
	_rules(_call, set()) == {"bundle_rule", "refund_limit"} with data.groundwall.shared.deny as denials
}
